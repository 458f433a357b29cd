//! A run that is being crawled. Its URLs go round:
//!
//! ```text
//! store → heads → gate → scheduler → worker → inbox → frontier → store
//! ```

mod budgets;
mod gate;
mod heads;
mod jars;
mod outcomes;
mod retry;
mod reuse;
mod settle;

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use prost::Message;
use trawlnet_proto::{Cookie, Failure, FailureKind, Run, RunState};
use trawlnet_shared::{identity::DomainKey, robots, scope::Reason, urls::Parts};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    frontier::{Frontier, SitemapEnd},
    scheduler::{Backlog, Errand, RobotsRequest, Scheduler, Ticket},
    store::{Queued, Result, RunId, Store},
};
use budgets::Budgets;
use gate::{Gate, Verdict};
use heads::Heads;
use jars::Jars;
pub use settle::Fetched;

/// What a run works with during one turn of the engine.
pub struct Step<'a> {
    pub store: &'a mut Store,
    pub scheduler: &'a mut Scheduler,
    pub now: Instant,
    /// The same moment, in Unix milliseconds.
    pub now_ms: i64,
}

pub struct LiveRun {
    pub frontier: Frontier,
    pub jars: Jars,
    /// Bounded by the workers' windows of unacknowledged reports.
    pub inbox: VecDeque<Fetched>,
    pub heads: Heads,
    gate: Gate,
    budgets: Budgets,
    /// Failures that wait for a place under the page limit. The heads bound them.
    unplaced: Vec<(Queued, Failure)>,
    /// Whether this coordinator crawls it. If not, it is loaded only to be changed.
    pub is_on_duty: bool,
    /// Up to when its time of crawling has been counted.
    counted_until: Instant,
}

impl LiveRun {
    pub fn load(run: Run, is_on_duty: bool, step: &mut Step) -> Result<Self> {
        let (id, heads) = (run.id, Heads::new(run.id, run.tally().queued == 0, step.now));
        let budgets = Budgets::new(run.spec().frontier().max_pages_per_domain);
        let frontier = Frontier::load(run, step.store)?;
        step.scheduler.add_run(id, frontier.run.spec(), frontier.pages_left());
        let (jars, inbox, gate) = (Jars::default(), VecDeque::new(), Gate::new(id));
        Ok(Self {
            frontier,
            jars,
            inbox,
            heads,
            gate,
            budgets,
            unplaced: Vec::new(),
            is_on_duty,
            counted_until: step.now,
        })
    }

    fn is_crawling(&self) -> bool {
        self.is_on_duty && self.run().state() == RunState::Running
    }

    /// Whether it can be dropped from memory with nothing lost. Call it right after `committed`.
    pub fn is_spent(&self, scheduler: &Scheduler) -> bool {
        !self.run().is_open()
            || !(self.is_crawling() || self.frontier.is_withdrawing() || scheduler.has_tasks_out(self.id()))
    }

    pub fn retry_failures(&mut self) {
        self.gate.forget_failures();
        self.frontier.begin_retry();
    }

    /// Call it between batches. The same cookies again would undo what sites have set since.
    pub fn import_cookies(&mut self, cookies: &[Cookie], store: &mut Store) -> Result<()> {
        let digest = xxh3_64(&Vec::from_iter(cookies.iter().flat_map(Message::encode_length_delimited_to_vec)));
        if !cookies.is_empty() && digest != self.run().tally().cookies_digest {
            let jars = self.jars.import(cookies, self.id(), store)?;
            self.frontier.changes().jars.extend(jars);
            self.frontier.tally().cookies_digest = digest;
        }
        Ok(())
    }

    pub fn run(&self) -> &Run {
        &self.frontier.run
    }

    /// A budget may end a domain at any URL, so then none counts that it has not let through.
    pub fn backlog(&self, domain: DomainKey) -> Backlog {
        let spare = self.frontier.pages_left().map_or(0, |left| self.run().tally().queued.saturating_sub(left));
        let has_budget = self.run().spec().frontier().max_pages_per_domain.is_some();
        Backlog { spare, ..if has_budget { Backlog::default() } else { self.heads.backlog(domain) } }
    }

    fn id(&self) -> RunId {
        self.run().id
    }

    pub fn committed(&mut self, runs_sharing_memory: usize, now: Instant) {
        self.heads.committed(self.frontier.committed(runs_sharing_memory), runs_sharing_memory, now);
        self.gate.trim(runs_sharing_memory);
    }

    /// Whether another turn would get something done without any new event.
    pub fn has_work(&self) -> bool {
        let has_supplies =
            self.is_crawling() && (self.heads.has_work() || self.gate.has_work()) && !self.frontier.is_at_limit();
        self.frontier.batch().is_some() || !self.inbox.is_empty() || has_supplies
    }

    /// Brings committed URLs to the scheduler. Call it right after `committed`.
    pub fn supply(&mut self, step: &mut Step) -> Result<()> {
        self.count_time(step.now);
        if self.frontier.is_withdrawing() {
            self.frontier.withdraw_failures(step.store)?;
        } else if self.is_crawling() {
            self.frontier.conclude(step.store)?;
        }
        let lacks_browser = self.run().spec().extraction().rendering.is_some() && !step.scheduler.has_browser();
        if self.is_crawling() && lacks_browser != self.run().tally().lacks_browser {
            self.frontier.tally().lacks_browser = lacks_browser;
        }
        let is_wanted = self.is_crawling() && !self.frontier.is_at_limit() && !self.frontier.is_rechecking();
        step.scheduler.set_paused(self.id(), !is_wanted || lacks_browser);
        if !is_wanted {
            return Ok(());
        }
        let mut supply = self.heads.load(step.store, step.now)?;
        self.frontier.recall(&mut supply.urls, step.now_ms, step.store)?;
        self.frontier.attach_data(&mut supply.urls, step.store)?;
        self.jars.follow(&supply, self.id(), step.store)?;
        self.budgets.follow(&supply, self.id(), step.store)?;
        match self.run().spec().frontier().ignores_robots {
            true => self.gate.wave_through(supply.urls),
            false => self.gate.admit(supply.urls, step.store, step.now_ms)?,
        }
        while *step.scheduler.unreserved(self.id()) > 0
            && let Some((queued, failure)) = self.unplaced.pop()
        {
            self.fail_unfetched(queued, false, failure, step);
        }
        for (queued, verdict) in self.gate.judge() {
            self.act_on(verdict, queued, step);
        }
        while let Some(origin) = self.gate.next_to_fetch(*step.scheduler.unreserved(self.id())) {
            let url = format!("{origin}{}", robots::PATH);
            self.request_robots(RobotsRequest { origin, url, redirects: 0, attempts: 0 }, step);
        }
        self.frontier.look_up_unsure(step.store)
    }

    fn count_time(&mut self, now: Instant) {
        let millis = now.saturating_duration_since(self.counted_until).as_millis() as u64;
        self.counted_until += Duration::from_millis(millis);
        if self.is_crawling() {
            self.frontier.run.tally.get_or_insert_default().active_ms += millis;
        }
    }

    fn act_on(&mut self, verdict: Verdict, mut queued: Queued, step: &mut Step) {
        if queued.past.as_ref().is_some_and(|past| past.is_skipped) {
            return self.skip_judged(queued, verdict.sitemaps(), &Reason::Cached);
        } else if queued.role.is_sitemap() {
            if self.budgets.is_spent(&queued) {
                return self.end_sitemap(queued, SitemapEnd::Unwanted);
            }
        } else if !matches!(verdict, Verdict::Forbidden { .. }) && !self.budgets.reserve(&queued) {
            return self.skip(queued, &Reason::DomainBudget);
        }
        let pace = self.run().spec().pace();
        let (crawl_delay, refusal) = match &verdict {
            Verdict::Allowed { crawl_delay, .. } => {
                let is_too_long = *crawl_delay > pace.max_wait().max(Duration::from_micros(pace.delay_us()));
                let source = "the Crawl-delay in robots.txt";
                (
                    *crawl_delay,
                    is_too_long.then(|| settle::too_long_a_wait(FailureKind::CrawlDelay, source, *crawl_delay)),
                )
            }
            Verdict::Forbidden { line, .. } if queued.role.is_sitemap() => {
                return self.end_sitemap(queued, SitemapEnd::Absent(format!("line {line} of robots.txt forbids it")));
            }
            &Verdict::Forbidden { line, .. } => {
                return self.skip_judged(queued, verdict.sitemaps(), &Reason::Robots { line });
            }
            Verdict::Unknowable(failure) => (Duration::ZERO, Some(failure.clone())),
        };
        // The crawl's own copy needs no leave from the site. Another crawl's must not get round the address guard.
        let own_copy =
            queued.past.as_mut().filter(|past| past.cached.as_ref().is_some_and(|(stored, _)| !stored.is_borrowed));
        match (refusal, own_copy) {
            (Some(failure), None) => return self.fail_unfetched(queued, false, failure, step),
            (refusal, Some(past)) => past.otherwise = refusal,
            (None, None) => {}
        }
        let trust = self.frontier.trust(Parts::of(&queued.url).origin);
        let sitemaps = verdict.sitemaps().filter(|_| self.frontier.brings_sitemaps(&queued)).cloned();
        let is_download = self.frontier.is_download(&queued.url);
        let mut ticket = Ticket::new(self.id(), Errand::Page(queued), trust, crawl_delay);
        (ticket.sitemaps, ticket.is_download) = (sitemaps, is_download);
        step.scheduler.push(ticket, None);
    }

    /// Its origin's sitemaps are read all the same.
    fn skip_judged(&mut self, queued: Queued, sitemaps: Option<&Arc<[String]>>, reason: &Reason) {
        if let Some(sitemaps) = sitemaps.filter(|_| self.frontier.brings_sitemaps(&queued)) {
            self.frontier.offer_sitemaps(&queued.url, queued.rank, sitemaps);
        }
        self.skip(queued, reason);
    }

    fn skip(&mut self, queued: Queued, reason: &Reason) {
        self.heads.dequeued(&queued);
        self.frontier.skip_queued(queued, reason);
    }

    /// Each hop waits its turn on its own domain, like any request.
    fn request_robots(&self, request: RobotsRequest, step: &mut Step) {
        let trust = self.frontier.trust(Parts::of(&request.url).origin);
        step.scheduler.push(Ticket::new(self.id(), Errand::Robots(request), trust, Duration::ZERO), None);
    }
}
