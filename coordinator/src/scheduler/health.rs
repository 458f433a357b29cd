//! Whether a domain's requests are going well, for those who watch. No decision depends on it.

use std::time::{Duration, Instant};

use trawlnet_proto::{FailureKind, Outcome};

use super::domain::Domain;

/// One outcome that took this long tells as much as several quick ones.
const LONG: Duration = Duration::from_secs(5);
const LEAST_WEIGHT: f32 = 1.0 / 3.0;

#[derive(Clone, Copy, Default)]
pub struct Health {
    /// Of the last few outcomes.
    failed_share: f32,
    last_failure: Option<Result<u32, FailureKind>>,
}

impl Health {
    pub fn note(&mut self, outcome: &Outcome, took: Duration) {
        let status = outcome.answer().filter(|answer| answer.is_transient()).map(|answer| Ok(answer.status));
        let error = outcome.failure().filter(|failure| failure.is_of_the_network()).map(|failure| Err(failure.kind()));
        let (failure, weight) = (status.or(error), took.div_duration_f32(LONG).clamp(LEAST_WEIGHT, 1.0));
        self.failed_share += (f32::from(failure.is_some()) - self.failed_share) * weight;
        self.last_failure = failure.or(self.last_failure);
    }

    pub fn is_failing(&self) -> bool {
        self.failed_share > 0.5
    }

    pub fn fails_with(&self) -> Option<String> {
        let failure = self.last_failure.filter(|_| self.is_failing())?;
        Some(failure.map_or_else(FailureKind::name, |status| format!("HTTP {status}")))
    }
}

impl Domain {
    /// How long a request has been open without any ending, if that is unusual.
    pub fn silence(&self, now: Instant) -> Option<Duration> {
        let leased = self.leases.iter().map(|lease| lease.opened).min()?;
        let since = [self.recent.map(|(_, heard)| heard), self.ready_at()].into_iter().flatten().fold(leased, Ord::max);
        Some(now.saturating_duration_since(since)).filter(|&silence| silence > LONG + self.latency.unwrap_or_default())
    }
}
