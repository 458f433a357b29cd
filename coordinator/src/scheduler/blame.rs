//! When a request fails to reach its site, the URL may not be to blame. An excused failure is not
//! charged against its retries, and whoever is to blame backs off. Every excuse runs out, so a list
//! of dead domains still finishes.

use std::time::{Duration, Instant};

use trawlnet_proto::{Outcome, outcome};
use trawlnet_shared::proxies::{Finding, Sign};

use super::{Errand, Scheduler, Ticket, WorkerId, domain::timing_of};

/// For one ticket, on the ground that another worker might do better.
const MAX_SECOND_OPINIONS: u8 = 5;
/// Before a domain backs off, it must fail this often in a row, and have this many URLs at stake.
const FAILURES_OF_A_DOMAIN: u32 = 3;
const MAX_DOMAIN_BACKOFF: Duration = Duration::from_secs(60);

impl Scheduler {
    /// Once every proxy is given up, the failure goes through, and pauses the run.
    pub(super) fn is_proxy_to_blame(&mut self, ticket: &mut Ticket, outcome: &Outcome, now: Instant) -> bool {
        let finding = match ticket.proxy.zip(self.runs.get_mut(&ticket.run)) {
            Some((at, share)) => {
                let (started, took) = timing_of(outcome, now);
                share.proxies.sent(at, ticket.domain, started);
                let status = outcome.answer().map_or(0, |answer| answer.status);
                share.proxies.judge(at, Sign::of(outcome.failure().map_or(Ok(status), Err)), took, now)
            }
            None if outcome.proxy_is_in_doubt => Finding::Doubtful,
            None => Finding::Stands,
        };
        match finding {
            Finding::Dead => true,
            Finding::Doubtful if ticket.second_opinions < MAX_SECOND_OPINIONS => {
                ticket.second_opinions += 1;
                true
            }
            _ => false,
        }
    }

    pub(super) fn is_excused(
        &mut self,
        ticket: &mut Ticket,
        worker: WorkerId,
        outcome: &Outcome,
        now: Instant,
    ) -> bool {
        let is_unreached = outcome.failure().is_some_and(|failure| failure.unreached);
        if !is_unreached && !outcome.worker_is_offline {
            if let Some(outcome::Result::Answer(_)) = outcome.result {
                self.fleet.get(worker).reach.answered(now);
            }
            return false;
        }
        let is_in_doubt = ticket.second_opinions < MAX_SECOND_OPINIONS && self.fleet.might_do_better_than(worker, now);
        self.fleet.get(worker).reach.has_failed = true;
        if !(is_in_doubt || outcome.worker_is_offline) {
            // Its robots.txt was read, so this domain has worked.
            return matches!(ticket.errand, Errand::Page(_)) && self.back_off_domain(ticket, now);
        }
        ticket.second_opinions += u8::from(!outcome.worker_is_offline);
        if self.fleet.get(worker).reach.bench(now) {
            tracing::warn!("worker {worker:x} may have no network; it rests, and its URLs are not charged");
            self.domains_where(|domain| domain.leases.iter().any(|lease| lease.worker == worker))
                .into_iter()
                .for_each(|key| self.recall(key));
        }
        true
    }

    fn back_off_domain(&mut self, ticket: &Ticket, now: Instant) -> bool {
        let Some(pace) = self.runs.get(&ticket.run).map(|share| share.pace) else { return false };
        let domain = self.touch(ticket.domain);
        domain.failures += 1;
        let at_stake: usize = domain.lanes.iter().map(|lane| lane.len()).sum();
        if domain.failures < FAILURES_OF_A_DOMAIN || at_stake < FAILURES_OF_A_DOMAIN as usize {
            return false;
        }
        if domain.hold.is_some_and(|until| until > now) {
            return true;
        }
        if domain.backoffs >= pace.retries.saturating_mul(2) {
            return false;
        }
        let wait =
            Duration::from_secs(2u64.saturating_pow(domain.backoffs)).min(MAX_DOMAIN_BACKOFF).min(pace.max_wait());
        domain.backoffs += 1;
        self.hold(ticket.domain, now + wait);
        true
    }
}
