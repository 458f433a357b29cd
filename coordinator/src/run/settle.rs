//! What follows from a request's outcome: a record, a retry, or an origin's robots.txt.

use std::time::Duration;

use bytes::Bytes;
use trawlnet_proto::{Failure, FailureKind, Outcome, outcome};
use trawlnet_shared::{robots, spec::MAX_DURATION};

use super::{
    LiveRun, Step,
    outcomes::{Ending, Response},
    retry,
};
use crate::{
    scheduler::{Errand, Refusal, RobotsRequest, Ticket, WorkerId},
    store::{Queued, Result, RobotsFile},
};

pub struct Fetched {
    pub ticket: Ticket,
    pub outcome: Outcome,
    pub worker: WorkerId,
}

impl LiveRun {
    /// Moves outcomes from the inbox into the batch, until one is empty or the other full.
    pub fn fill_batch(&mut self, step: &mut Step) -> Result<()> {
        // Its held redirects may have their records already, so a late outcome has no place.
        if self.run().tally().is_out_of_time || !self.run().is_open() {
            self.inbox.clear();
        }
        let pages = self.inbox.iter_mut().filter_map(|fetched| match &mut fetched.ticket.errand {
            Errand::Page(queued) => Some(queued),
            Errand::Robots(_) => None,
        });
        self.frontier.apply_shortcuts(pages, step.store)?;
        self.frontier.expect_outcomes(self.inbox.len());
        while !self.frontier.batch_is_full() {
            self.restore_next(step.store)?;
            let Some(fetched) = self.inbox.pop_front() else { break };
            self.settle(fetched, step);
        }
        self.frontier.look_up_unsure(step.store)?;
        for (domain, cookies) in self.jars.take_unsaved() {
            self.frontier.changes().jars.insert(domain, cookies);
        }
        let unreserved = step.scheduler.unreserved(self.id());
        *unreserved = unreserved.saturating_add(self.frontier.take_freed_places());
        Ok(())
    }

    fn settle(&mut self, Fetched { mut ticket, outcome, worker }: Fetched, step: &mut Step) {
        if let Some(cause) = outcome.failure().and_then(cause_to_pause) {
            self.frontier.pause_by_itself(cause);
            return step.scheduler.push(ticket, None);
        }
        let attempts = match &ticket.errand {
            Errand::Page(queued) => queued.history.as_ref().map_or(0, |history| history.attempts),
            Errand::Robots(request) => request.attempts,
        };
        let backoff = retry::backoff(&outcome, attempts, self.run().spec().pace());
        if outcome.pause_ms > 0 {
            let pause = Duration::from_millis(outcome.pause_ms).max(backoff.unwrap_or_default()).min(MAX_DURATION);
            step.scheduler.hold(ticket.domain, step.now + pause);
            let until = self.frontier.changes().holds.entry(ticket.domain).or_default();
            *until = (*until).max(step.now_ms + pause.as_millis() as i64);
        }
        if !outcome.set_cookies.is_empty() {
            self.jars.set(ticket.domain, ticket.url(), &outcome.set_cookies, worker);
        }
        if outcome.failure().is_some_and(|failure| failure.needs_fetch) {
            return self.fetch_in_full(ticket, step);
        }
        if let Some(backoff) = backoff {
            match &mut ticket.errand {
                Errand::Page(queued) => self.frontier.charge_attempt(queued, retry::attempt_of(&outcome)),
                Errand::Robots(request) => request.attempts += 1,
            }
            return step.scheduler.push(ticket, Some(step.now + backoff));
        }
        let result = match outcome.result {
            Some(outcome::Result::Withheld(withheld)) if matches!(ticket.errand, Errand::Page(_)) => {
                let Errand::Page(queued) = ticket.errand else { return };
                self.heads.dequeued(&queued);
                self.budgets.release(&queued);
                return self.frontier.withhold(queued, withheld);
            }
            Some(outcome::Result::Answer(answer)) => Ok(answer),
            Some(outcome::Result::Failure(failure)) => Err(failure),
            _ => Err(Failure::new(FailureKind::Internal, "the worker reported no result")),
        };
        match ticket.errand {
            Errand::Page(queued) => {
                let cookies_changed = !outcome.set_cookies.is_empty();
                let ending =
                    Ending { result, fetched_at: outcome.fetched_at, cookies_changed, sitemaps: ticket.sitemaps };
                self.count_streak(&queued, &ending.result);
                self.end(queued, ending);
            }
            Errand::Robots(request) => self.settle_robots(request, result, step),
        }
    }

    /// Without robots.txt to meet it first, a dead domain would count too.
    fn count_streak(&mut self, queued: &Queued, result: &Response) {
        let is_dead = result.as_ref().is_err_and(|failure| failure.unreached || failure.is_final);
        if !(queued.role.is_sitemap() || is_dead && self.run().spec().frontier().ignores_robots) {
            self.frontier.count_streak(retry::error_of(result).map(|error| format!("{}: {error}", queued.url)));
        }
    }

    /// RFC 9309 2.3.1.
    fn settle_robots(&mut self, request: RobotsRequest, result: Response, step: &mut Step) {
        let answer = match result {
            Ok(answer) if answer.is_transient() => {
                let message = format!(
                    "{} answered {}, and no page may be fetched until it can be read",
                    request.url, answer.status
                );
                return self.gate.could_not_fetch(
                    &request.origin,
                    Failure::new(FailureKind::Robots, message),
                    step.now_ms,
                );
            }
            Ok(answer) => answer,
            Err(mut failure) => {
                if failure.kind() != FailureKind::PrivateAddress && !failure.is_final || request.redirects > 0 {
                    failure.message += " (while fetching robots.txt)";
                }
                if request.redirects > 0 {
                    // The origin itself has answered.
                    (failure.unreached, failure.lacks_tls) = (false, false);
                }
                return self.gate.could_not_fetch(&request.origin, failure, step.now_ms);
            }
        };
        match answer.redirect {
            Some(url) if request.redirects < robots::MAX_REDIRECTS && !self.frontier.is_blocked(&url) => {
                self.request_robots(RobotsRequest { url, redirects: request.redirects + 1, ..request }, step);
            }
            _ => {
                let file = if answer.is_success() { answer.body } else { Bytes::new() };
                let robots = RobotsFile { origin: request.origin, fetched_at: step.now_ms, file };
                self.gate.fetched(&robots);
                self.frontier.changes().robots.insert(robots.origin.clone(), robots);
            }
        }
    }

    /// Ends a ticket that the scheduler will not grant.
    pub fn refuse(&mut self, ticket: Ticket, refusal: Refusal, step: &mut Step) {
        if self.frontier.is_at_limit() || !self.run().is_open() {
            return;
        }
        let failure = match refusal {
            Refusal::LongWait(wait) => too_long_a_wait(FailureKind::RetryAfter, "the site's Retry-After", wait),
            Refusal::KillsWorkers => {
                Failure::new(FailureKind::Crash, "workers died or hung each time that they fetched it")
            }
        };
        match ticket.errand {
            Errand::Page(queued) => self.fail_unfetched(queued, ticket.is_reserved, failure, step),
            Errand::Robots(request) => self.gate.could_not_fetch(&request.origin, failure, step.now_ms),
        }
    }

    /// A record counts against the page limit even without a request. Past it, the URL stays queued.
    pub(super) fn fail_unfetched(&mut self, queued: Queued, is_reserved: bool, failure: Failure, step: &mut Step) {
        let unreserved = step.scheduler.unreserved(self.id());
        if let Some(left) = unreserved.checked_sub(u64::from(!is_reserved && !queued.role.is_sitemap())) {
            *unreserved = left;
            self.end(
                queued,
                Ending { result: Err(failure), fetched_at: step.now_ms, cookies_changed: false, sitemaps: None },
            );
        } else {
            self.unplaced.push((queued, failure));
        }
    }
}

/// For a failure that is no URL's fault, and that every other would meet too.
fn cause_to_pause(failure: &Failure) -> Option<String> {
    match failure.kind() {
        FailureKind::Proxy => Some(format!("because no proxy works: {}", failure.message)),
        FailureKind::Worker => Some(format!("because a worker cannot do its part: {}", failure.message)),
        _ => None,
    }
}

pub fn too_long_a_wait(kind: FailureKind, source: &str, wait: Duration) -> Failure {
    let wait = humantime::format_duration(Duration::from_secs(wait.as_secs_f64().ceil() as u64));
    Failure::new(kind, format!("{source} asks for a wait of {wait}; raise --max-wait to sit it out"))
}
