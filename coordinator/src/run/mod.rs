//! A run that is being crawled. Its URLs go round:
//!
//! ```text
//! store → heads → gate → scheduler → worker → inbox → frontier → store
//! ```

mod gate;
mod heads;
mod jars;
mod retry;
mod settle;

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use trawlnet_proto::{FailureKind, Run};
use trawlnet_shared::{identity::DomainKey, robots, scope::Reason, urls::Parts};

use crate::{
    frontier::Frontier,
    scheduler::{Errand, RobotsRequest, Scheduler, Ticket},
    store::{Queued, Result, RunId, Store},
};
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
    heads: Heads,
    gate: Gate,
}

impl LiveRun {
    pub fn load(run: Run, step: &mut Step) -> Result<Self> {
        let (id, pace, heads) = (run.id, *run.spec().pace(), Heads::new(run.id, run.tally().queued == 0));
        let frontier = Frontier::load(run, step.store)?;
        step.scheduler.add_run(id, pace, frontier.pages_left());
        Ok(Self { frontier, jars: Jars::default(), inbox: VecDeque::new(), heads, gate: Gate::new(id) })
    }

    pub fn run(&self) -> &Run {
        &self.frontier.run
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
        self.frontier.batch().is_some() || !self.inbox.is_empty() || self.heads.has_work() || self.gate.has_work()
    }

    /// Brings committed URLs to the scheduler. Call it right after `committed`.
    pub fn supply(&mut self, step: &mut Step) -> Result<()> {
        self.frontier.conclude(step.store)?;
        if self.frontier.is_at_page_limit() {
            return Ok(());
        }
        let supply = self.heads.load(step.store, step.now)?;
        self.jars.follow(&supply, self.id(), step.store)?;
        self.gate.admit(supply.urls, step.store, step.now_ms)?;
        for (queued, verdict) in self.gate.judge() {
            self.act_on(verdict, queued, step);
        }
        while let Some(origin) = self.gate.next_to_fetch(*step.scheduler.unreserved(self.id())) {
            let url = format!("{origin}{}", robots::PATH);
            self.request_robots(RobotsRequest { origin, url, redirects: 0, attempts: 0 }, step);
        }
        Ok(())
    }

    fn act_on(&mut self, verdict: Verdict, queued: Queued, step: &mut Step) {
        let pace = self.run().spec().pace();
        match verdict {
            Verdict::Allowed { crawl_delay }
                if crawl_delay > pace.max_wait().max(Duration::from_micros(pace.delay_us())) =>
            {
                let failure =
                    settle::too_long_a_wait(FailureKind::CrawlDelay, "the Crawl-delay in robots.txt", crawl_delay);
                self.fail_unfetched(queued, false, failure, step);
            }
            Verdict::Allowed { crawl_delay } => {
                let (domain, trust) = (queued.key.domain, self.frontier.trust(Parts::of(&queued.url).origin));
                let errand = Errand::Page(queued);
                step.scheduler
                    .push(Ticket { run: self.id(), domain, errand, trust, crawl_delay, is_reserved: false }, None);
            }
            Verdict::Forbidden { line } => {
                self.heads.dequeued(&queued);
                self.frontier.skip_queued(queued, &Reason::Robots { line });
            }
            Verdict::Unknowable(failure) => self.fail_unfetched(queued, false, failure, step),
        }
    }

    /// Each hop waits its turn on its own domain, like any request.
    fn request_robots(&self, request: RobotsRequest, step: &mut Step) {
        let (domain, trust) = (DomainKey::of(&request.url), self.frontier.trust(Parts::of(&request.url).origin));
        let errand = Errand::Robots(request);
        step.scheduler.push(
            Ticket { run: self.id(), domain, errand, trust, crawl_delay: Duration::ZERO, is_reserved: true },
            None,
        );
    }
}
