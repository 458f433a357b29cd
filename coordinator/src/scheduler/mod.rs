//! Decides which worker may fetch what, and when. It owns no socket, clock or task: events and the
//! time go in, and orders come out.
//!
//! Invariants, for each domain over all runs, which debug builds check after each decision:
//!
//! 1. Its leases never get more slots between them than the strictest run allows.
//! 2. Under a delay it has one lease, whose worker keeps the delay. The next lease starts no sooner
//!    than a delay after the last request that the previous one can have made.
//! 3. A ticket is in one lane or with one worker, never both.
//!
//! A lease lasts while it has unreported tasks. To end one, the scheduler stops topping it up.

mod deal;
mod domain;
mod fleet;
mod lane;
mod ticket;

use std::{
    collections::{BTreeSet, VecDeque},
    time::{Duration, Instant},
};

use foldhash::{HashMap, HashSet};
use trawlnet_proto::{Orders, Outcome, Pace};
use trawlnet_shared::{identity::DomainKey, spec::MAX_DURATION};

use crate::store::RunId;
use domain::Domain;
use fleet::Fleet;
use lane::Limits;
pub use ticket::{Errand, RobotsRequest, Ticket};

pub type WorkerId = u64;

/// Its size follows that of the queue heads, which bound the tickets that it is given.
#[derive(Default)]
pub struct Scheduler {
    domains: HashMap<DomainKey, Domain>,
    /// Domains with work and no delay, which share the workers' slots evenly.
    unpaced: HashSet<DomainKey>,
    runs: HashMap<RunId, Limits>,
    fleet: Fleet,
    granted: HashMap<u64, (WorkerId, Ticket)>,
    tasks_granted: u64,
    /// Domains to look at in the next plan.
    dirty: Vec<DomainKey>,
    /// Domains that have work and found every worker full, in order of arrival.
    waiting: VecDeque<DomainKey>,
    timers: BTreeSet<(Instant, DomainKey)>,
    /// When an earlier leader's workers may last have made a request, on any domain.
    predecessor_stopped: Option<Instant>,
    refused: Vec<(Ticket, Duration)>,
}

impl Scheduler {
    pub fn new(predecessor_stopped: Option<Instant>) -> Self {
        Self { predecessor_stopped, ..Self::default() }
    }

    pub fn add_run(&mut self, run: RunId, pace: Pace, pages_left: Option<u64>) {
        self.runs.insert(run, Limits { pace, unreserved: pages_left.unwrap_or(u64::MAX) });
    }

    pub fn set_pace(&mut self, run: RunId, pace: Pace) {
        self.runs.entry(run).and_modify(|limits| limits.pace = pace);
        self.domains_of(run).into_iter().for_each(|key| _ = self.touch(key));
    }

    /// Drops the run's tickets, and recalls those that are with workers.
    pub fn remove_run(&mut self, run: RunId) {
        for key in self.domains_of(run) {
            let domain = self.touch(key);
            if domain.lanes.extract_if(.., |lane| lane.run == run).any(|lane| lane.granted > 0) {
                self.recall(key);
            }
        }
        self.runs.remove(&run);
    }

    fn domains_of(&self, run: RunId) -> Vec<DomainKey> {
        let with_lane = self.domains.iter().filter(|(_, domain)| domain.lanes.iter().any(|lane| lane.run == run));
        with_lane.map(|(&key, _)| key).collect()
    }

    /// Places under the run's page limit that no ticket has yet.
    pub fn unreserved(&mut self, run: RunId) -> &mut u64 {
        &mut self.runs.get_mut(&run).expect("the run was added").unreserved
    }

    pub fn push(&mut self, ticket: Ticket, not_before: Option<Instant>) {
        let Some(limits) = self.runs.get(&ticket.run) else { return };
        let (key, has_no_delay) = (ticket.domain, limits.pace.delay_us == Some(0));
        let domain = self.touch(key);
        let is_new = domain.lanes.is_empty();
        domain.lane_for(&ticket).push(ticket, not_before);
        // Counted before the first of them is served, or that one would take every slot.
        if is_new && has_no_delay {
            self.unpaced.insert(key);
        }
    }

    /// Stops the whole domain, in every run, because the site asked.
    pub fn hold(&mut self, key: DomainKey, until: Instant) {
        self.touch(key).hold_until(until);
        self.recall(key);
    }

    pub fn join(&mut self, worker: WorkerId, concurrency: u32) {
        self.fleet.join(worker, concurrency);
    }

    /// The worker gets no more tasks.
    pub fn drain(&mut self, worker: WorkerId) {
        self.fleet.workers.entry(worker).and_modify(|worker| worker.is_draining = true);
    }

    /// Call it only once the worker can have no request in flight. Its tickets go to others.
    pub fn remove_worker(&mut self, worker: WorkerId, now: Instant) {
        let mut tasks: Vec<_> =
            self.granted.iter().filter(|(_, (holder, _))| *holder == worker).map(|(&task, _)| task).collect();
        tasks.sort_unstable();
        for task in tasks {
            let key = self.granted[&task].1.domain;
            self.touch(key).last_start = Some(now);
            self.hand_back(worker, task);
        }
        self.domains.values_mut().for_each(|domain| domain.leases.retain(|lease| lease.worker != worker));
        self.fleet.workers.remove(&worker);
    }

    pub fn hand_back(&mut self, worker: WorkerId, task: u64) {
        if let Some(ticket) = self.take(worker, task) {
            self.push(ticket, None);
        }
    }

    /// The ticket that an outcome answers, unless that worker no longer holds it.
    pub fn finish(&mut self, worker: WorkerId, outcome: &Outcome, now: Instant) -> Option<Ticket> {
        let ticket = self.take(worker, outcome.task)?;
        let span = |micros| Duration::from_micros(micros).min(MAX_DURATION);
        let started = now.checked_sub(span(outcome.sent_ago_us)).unwrap_or(now);
        self.touch(ticket.domain).note_answer(started, span(outcome.took_us), now);
        Some(ticket)
    }

    fn take(&mut self, worker: WorkerId, task: u64) -> Option<Ticket> {
        self.granted.get(&task).filter(|(holder, _)| *holder == worker)?;
        let (_, ticket) = self.granted.remove(&task)?;
        let domain = self.touch(ticket.domain);
        domain.lanes.iter_mut().filter(|lane| lane.run == ticket.run).for_each(|lane| lane.granted -= 1);
        domain.leases.iter_mut().filter(|lease| lease.worker == worker).for_each(|lease| lease.tasks -= 1);
        Some(ticket)
    }

    /// Makes every decision that the events since the last plan allow.
    pub fn plan(&mut self, now: Instant) {
        while let Some(&(_, key)) = self.timers.first().filter(|&&(due, _)| due <= now) {
            self.timers.pop_first();
            self.touch(key).timer = None;
        }
        for key in std::mem::take(&mut self.dirty) {
            let is_first_in_line = self.waiting.is_empty();
            self.serve(key, is_first_in_line, now);
        }
        while self.fleet.has_room()
            && let Some(key) = self.waiting.pop_front()
        {
            self.domains.entry(key).and_modify(|domain| domain.is_waiting = false);
            self.serve(key, true, now);
        }
    }

    /// When to plan again if nothing else happens.
    pub fn next_timer(&self) -> Option<Instant> {
        self.timers.first().map(|&(due, _)| due)
    }

    pub fn take_orders(&mut self, worker: WorkerId) -> Orders {
        std::mem::take(&mut self.fleet.get(worker).orders)
    }

    /// Tickets whose domain is held for longer than their run will wait, and for how long.
    pub fn take_refused(&mut self) -> Vec<(Ticket, Duration)> {
        std::mem::take(&mut self.refused)
    }

    fn touch(&mut self, key: DomainKey) -> &mut Domain {
        let domain = self.domains.entry(key).or_insert_with(|| Domain::last_started(self.predecessor_stopped));
        if !std::mem::replace(&mut domain.is_dirty, true) {
            self.dirty.push(key);
        }
        domain
    }
}
