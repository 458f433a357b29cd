//! The one place that decides what deserves another attempt, and when.

use std::time::Duration;

use trawlnet_proto::{Answer, Attempt, Failure, Outcome, Pace, outcome};

const FIRST_BACKOFF: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(60);

/// How long to wait before trying again, after this many earlier attempts. `None` ends the URL.
pub fn backoff(outcome: &Outcome, earlier_attempts: u32, pace: &Pace) -> Option<Duration> {
    let may_pass = match outcome.result.as_ref()? {
        outcome::Result::Answer(answer) => answer.is_transient(),
        outcome::Result::Failure(failure) => failure.is_of_the_network() && !failure.is_final,
        outcome::Result::Located(_) | outcome::Result::Withheld(_) => false,
    };
    let is_worth_it = may_pass && earlier_attempts < pace.retries && outcome.pause_ms <= pace.max_wait_ms;
    is_worth_it.then(|| FIRST_BACKOFF.saturating_mul(2u32.saturating_pow(earlier_attempts)).min(MAX_BACKOFF))
}

pub fn attempt_of(outcome: &Outcome) -> Attempt {
    let status = || format!("HTTP {}", outcome.answer().map_or(0, |answer| answer.status));
    Attempt { at: outcome.fetched_at, outcome: outcome.failure().map_or_else(status, ToString::to_string) }
}

/// The error, if this result shows a site in trouble or refusing us. A missing page does not.
pub fn error_of(result: &Result<Answer, Failure>) -> Option<String> {
    match result {
        Err(failure) => Some(failure.to_string()),
        Ok(answer) => {
            (answer.is_transient() || matches!(answer.status, 401 | 403)).then(|| format!("HTTP {}", answer.status))
        }
    }
}
