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

mod addresses;
mod blame;
mod deal;
mod domain;
mod fleet;
mod health;
mod lane;
mod leases;
mod share;
mod survey;
mod suspects;
mod ticket;
mod traces;

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque, hash_map::Entry},
    net::IpAddr,
    time::{Duration, Instant},
};

use foldhash::HashMap;
use trawlnet_proto::{Orders, Outcome, Spec, outcome};
use trawlnet_shared::{identity::DomainKey, spec::MAX_DURATION};

use crate::store::RunId;
use addresses::{Crowd, Standing, Whereabouts};
use domain::Domain;
use fleet::Fleet;
use share::Share;
pub use survey::Backlog;
use suspects::{Quarantine, Suspicion};
pub use ticket::{Errand, RobotsRequest, Ticket};
use traces::Tracer;

pub type WorkerId = u64;
type Runs = BTreeMap<RunId, Share>;

/// No run has this id. It marks the tickets that a removed run left with workers, so that their
/// outcomes are ignored even if the run comes back.
const REMOVED: RunId = 0;

/// Why a ticket will not be granted.
pub enum Refusal {
    /// Its domain is held for this long, which is more than its run will wait.
    LongWait(Duration),
    KillsWorkers,
}

/// Its size follows that of the queue heads, which bound the tickets that it is given.
#[derive(Default)]
pub struct Scheduler {
    domains: HashMap<DomainKey, Domain>,
    crowds: HashMap<IpAddr, Crowd>,
    runs: Runs,
    fleet: Fleet,
    granted: HashMap<u64, (WorkerId, Ticket)>,
    tasks_granted: u64,
    quarantine: Quarantine,
    /// Domains to look at in the next plan.
    dirty: Vec<DomainKey>,
    /// As the present plan began: whether domains waited for room, and the runs with unpaced domains.
    is_crowded: bool,
    unpaced_runs: usize,
    timers: BTreeSet<(Instant, DomainKey)>,
    /// When an earlier leader's workers may last have made a request, on any domain.
    predecessor_stopped: Option<Instant>,
    refused: Vec<(Ticket, Refusal)>,
    tracer: Tracer,
}

impl Scheduler {
    pub fn new(predecessor_stopped: Option<Instant>) -> Self {
        Self { predecessor_stopped, ..Self::default() }
    }

    pub fn add_run(&mut self, run: RunId, spec: &Spec, pages_left: Option<u64>) {
        self.runs.insert(run, Share::new(spec, pages_left.unwrap_or(u64::MAX)));
    }

    pub fn set_spec(&mut self, run: RunId, spec: &Spec) {
        self.share(run).follow(spec);
        // They were taken from the rota that has just been replaced.
        self.granted.values_mut().filter(|(_, ticket)| ticket.run == run).for_each(|(_, ticket)| ticket.proxy = None);
        self.domains_of(run).into_iter().for_each(|key| _ = self.touch(key));
    }

    /// A paused run's unstarted tasks are recalled, and it is granted no more.
    pub fn set_paused(&mut self, run: RunId, is_paused: bool) {
        if std::mem::replace(&mut self.share(run).is_paused, is_paused) != is_paused {
            for key in self.domains_of(run) {
                if self.touch(key).lanes.iter().any(|lane| lane.run == run && lane.granted > 0) && is_paused {
                    self.recall(key);
                }
            }
        }
    }

    pub fn has_tasks_out(&self, run: RunId) -> bool {
        self.runs[&run].granted > 0
    }

    /// Drops the run's tickets, and recalls those that are with workers.
    pub fn remove_run(&mut self, run: RunId) {
        self.set_paused(run, true);
        self.domains_of(run).into_iter().for_each(|key| self.touch(key).lanes.retain(|lane| lane.run != run));
        for (_, ticket) in self.granted.values_mut().filter(|(_, ticket)| ticket.run == run) {
            (ticket.run, ticket.suspicion) = (REMOVED, Suspicion::default());
        }
        self.refused.retain(|(ticket, _)| ticket.run != run);
        self.quarantine.remove_run(run);
        self.runs.remove(&run);
    }

    fn domains_of(&self, run: RunId) -> Vec<DomainKey> {
        self.domains_where(|domain| domain.lanes.iter().any(|lane| lane.run == run))
    }

    /// In order, so that the same events always give the same decisions.
    fn domains_where(&self, holds: impl Fn(&Domain) -> bool) -> Vec<DomainKey> {
        let mut keys: Vec<_> = self.domains.iter().filter(|(_, domain)| holds(domain)).map(|(&key, _)| key).collect();
        keys.sort_unstable();
        keys
    }

    fn share(&mut self, run: RunId) -> &mut Share {
        self.runs.get_mut(&run).expect("the run was added")
    }

    /// Places under the run's page limit that no ticket has yet.
    pub fn unreserved(&mut self, run: RunId) -> &mut u64 {
        &mut self.share(run).unreserved
    }

    pub fn push(&mut self, mut ticket: Ticket, not_before: Option<Instant>) {
        ticket.trace = None;
        if let Some(ticket) = self.quarantine.screen(ticket) {
            self.put_in_lane(ticket, not_before);
        }
    }

    fn put_in_lane(&mut self, ticket: Ticket, not_before: Option<Instant>) {
        let (key, run) = (ticket.domain, ticket.run);
        let Some(has_no_delay) = self.runs.get(&run).map(|share| share.pace.delay_us == Some(0)) else { return };
        let domain = self.touch(key);
        let is_new = domain.lanes.is_empty();
        domain.lane_for(&ticket).push(ticket, not_before);
        // Counted before the first of them is served, or that one would take every slot.
        if is_new && has_no_delay {
            self.share(run).unpaced.insert(key);
        }
    }

    /// Stops the whole domain, in every run.
    pub fn hold(&mut self, key: DomainKey, until: Instant) {
        self.touch(key).hold_until(until);
        self.recall(key);
    }

    pub fn join(&mut self, worker: WorkerId, concurrency: u32, has_browser: bool) {
        self.fleet.join(worker, concurrency, has_browser);
    }

    pub fn has_browser(&self) -> bool {
        self.fleet.has_room(true, true)
    }

    /// The worker gets no more tasks.
    pub fn drain(&mut self, worker: WorkerId) {
        self.fleet.workers.entry(worker).and_modify(|worker| worker.is_draining = true);
    }

    pub fn note_strain(&mut self, worker: WorkerId, is_strained: bool, now: Instant) {
        self.fleet.get(worker).strained_at = is_strained.then_some(now);
    }

    pub fn hand_back(&mut self, worker: WorkerId, task: u64) {
        if let Some(ticket) = self.take(worker, task) {
            self.push(ticket, None);
        }
    }

    /// The ticket that an outcome settles, unless that worker no longer holds it or it is excused.
    pub fn finish(&mut self, worker: WorkerId, outcome: &Outcome, now: Instant) -> Option<Ticket> {
        let mut ticket = self.take(worker, outcome.task)?;
        // Its worker has survived it.
        ticket.suspicion = Suspicion::default();
        let domain = self.touch(ticket.domain);
        if let Some(outcome::Result::Located(address)) = &outcome.result {
            if domain.whereabouts == Whereabouts::Unknown {
                let at = address.parse().map(|address| Whereabouts::At(address, Standing::Outside));
                domain.whereabouts = at.unwrap_or(Whereabouts::Uncounted);
            }
            self.push(ticket, None);
            return None;
        }
        if let Some(outcome::Result::Withheld(_)) = outcome.result {
            return Some(ticket);
        }
        domain.note_outcome(outcome, now);
        if outcome.pause_ms > 0 {
            self.hold(ticket.domain, now + Duration::from_millis(outcome.pause_ms).min(MAX_DURATION));
        }
        if self.is_proxy_to_blame(&mut ticket, outcome, now) || self.is_excused(&mut ticket, worker, outcome, now) {
            self.push(ticket, None);
            return None;
        }
        Some(ticket)
    }

    fn take(&mut self, worker: WorkerId, task: u64) -> Option<Ticket> {
        let (_, mut ticket) = match self.granted.entry(task) {
            Entry::Occupied(granted) if granted.get().0 == worker => granted.remove(),
            _ => return None,
        };
        self.quarantine.let_go(&mut ticket);
        self.runs.entry(ticket.run).and_modify(|share| share.take_back(&ticket));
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
        if let Some(suspect) = self.quarantine.next_to_try() {
            self.put_in_lane(suspect, None);
        }
        self.fleet.end_rests(now);
        self.is_crowded = self.runs.values().any(|share| !share.line.is_empty() && share.allowance(now) > 0);
        self.unpaced_runs = self.runs.values().filter(|share| !share.unpaced.is_empty()).count();
        self.serve_dirty(now);
        self.call_lines(now);
        self.serve_dirty(now);
    }

    /// Serving one domain may free a seat for another.
    fn serve_dirty(&mut self, now: Instant) {
        while !self.dirty.is_empty() {
            std::mem::take(&mut self.dirty).into_iter().for_each(|key| self.serve(key, None, now));
        }
    }

    /// The runs take turns to send a domain from their line, the least served first.
    fn call_lines(&mut self, now: Instant) {
        let mut turns: VecDeque<_> =
            self.runs.iter().map(|(&run, share)| (share.load, run, share.line.len())).collect();
        turns.make_contiguous().sort_unstable();
        while let Some((load, run, calls_left)) = turns.pop_front() {
            let share = &self.runs[&run];
            // A metered domain may be waiting only to top up a lease that it has.
            let has_room = self.fleet.has_room(self.is_underserved(run), share.needs_browser)
                || share.is_metered() && share.granted > 0;
            if calls_left > 0
                && has_room
                && share.allowance(now) > 0
                && let Some(key) = self.share(run).line.pop_front()
            {
                self.serve(key, Some(run), now);
                turns.push_back((load, run, calls_left - 1));
            }
        }
    }

    /// Such a run may overbook the workers, so that a large crawl never keeps a small one waiting.
    fn is_underserved(&self, run: RunId) -> bool {
        self.runs.len() > 1 && self.runs[&run].load * (self.runs.len() as u64) < self.fleet.capacity()
    }

    /// When to plan again if nothing else happens.
    pub fn next_timer(&self, now: Instant) -> Option<Instant> {
        let waiting = self.runs.values().filter(|share| !share.line.is_empty());
        let by_rate = waiting
            .flat_map(|share| [share.next_grant, share.proxies.next_timer(None, now)])
            .flatten()
            .filter(|&due| due > now);
        by_rate.chain(self.timers.first().map(|&(due, _)| due)).min()
    }

    pub fn take_orders(&mut self, worker: WorkerId) -> Orders {
        std::mem::take(&mut self.fleet.get(worker).orders)
    }

    pub fn take_refused(&mut self) -> Vec<(Ticket, Refusal)> {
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
