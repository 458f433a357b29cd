//! What follows from a request's outcome: a record, a retry, or an origin's robots.txt.

use std::time::Duration;

use bytes::Bytes;
use trawlnet_proto::{Failure, FailureKind, Outcome, Record, outcome};
use trawlnet_shared::spec::MAX_DURATION;

use super::{LiveRun, Step, retry};
use crate::{
    scheduler::{Errand, Refusal, RobotsRequest, Ticket, WorkerId},
    store::{Queued, Result, RobotsFile},
};

/// RFC 9309 2.3.1.2. Beyond them the file counts as missing.
const MAX_ROBOTS_REDIRECTS: u32 = 5;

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
        while !self.frontier.batch_is_full()
            && let Some(fetched) = self.inbox.pop_front()
        {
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
        if let Some(backoff) = backoff {
            match &mut ticket.errand {
                Errand::Page(queued) => self.frontier.charge_attempt(queued),
                Errand::Robots(request) => request.attempts += 1,
            }
            return step.scheduler.push(ticket, Some(step.now + backoff));
        }
        let missing = || outcome::Result::Failure(Failure::new(FailureKind::Internal, "the worker reported no result"));
        let result = outcome.result.unwrap_or_else(missing);
        match ticket.errand {
            Errand::Page(queued) => {
                self.frontier.count_streak(retry::error_of(&result).map(|error| format!("{}: {error}", queued.url)));
                self.record(queued, result, outcome.fetched_at, !outcome.set_cookies.is_empty());
            }
            Errand::Robots(request) => self.settle_robots(request, result, step),
        }
    }

    fn record(&mut self, queued: Queued, result: outcome::Result, fetched_at: i64, cookies_changed: bool) {
        let record = match result {
            outcome::Result::Failure(failure) => {
                Record { error: Some(failure.to_string()), fetched_at, ..Record::default() }
            }
            outcome::Result::Answer(answer) => Record {
                status: Some(answer.status),
                redirect: answer.redirect,
                content_type: answer.content_type,
                size: answer.size,
                title: answer.title,
                fields: answer.fields,
                links: answer.links,
                nofollow: answer.nofollow,
                body: answer.body,
                body_place: answer.body_place,
                fetched_at,
                ..Record::default()
            },
        };
        if let Some(spent) = self.budgets.spend(&queued) {
            self.frontier.changes().budgets.insert(queued.key.domain, spent);
        }
        self.heads.dequeued(&queued);
        self.frontier.finish(queued, record, cookies_changed);
    }

    /// RFC 9309 2.3.1.
    fn settle_robots(&mut self, request: RobotsRequest, result: outcome::Result, step: &mut Step) {
        let answer = match result {
            outcome::Result::Answer(answer) if retry::is_transient(answer.status) => {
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
            outcome::Result::Answer(answer) => answer,
            outcome::Result::Failure(mut failure) => {
                if failure.kind() != FailureKind::PrivateAddress || request.redirects > 0 {
                    failure.message += " (while fetching robots.txt)";
                }
                return self.gate.could_not_fetch(&request.origin, failure, step.now_ms);
            }
        };
        match answer.redirect {
            Some(url) if request.redirects < MAX_ROBOTS_REDIRECTS => {
                self.request_robots(RobotsRequest { url, redirects: request.redirects + 1, ..request }, step);
            }
            _ => {
                let file = if (200..300).contains(&answer.status) { answer.body } else { Bytes::new() };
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
        if let Some(left) = unreserved.checked_sub(u64::from(!is_reserved)) {
            *unreserved = left;
            self.record(queued, outcome::Result::Failure(failure), step.now_ms, false);
        }
    }
}

pub fn too_long_a_wait(kind: FailureKind, source: &str, wait: Duration) -> Failure {
    let wait = humantime::format_duration(Duration::from_secs(wait.as_secs_f64().ceil() as u64));
    Failure::new(kind, format!("{source} asks for a wait of {wait}; raise --max-wait to sit it out"))
}
