//! How a domain's leases open, widen and end.

use std::time::Instant;

use trawlnet_shared::identity::DomainKey;

use super::{
    Runs, Scheduler,
    domain::{Domain, Lease, LeaseState},
    fleet::Fleet,
};
use crate::store::RunId;

/// The run that a new lease is counted against.
#[derive(Clone, Copy)]
pub struct Opener {
    pub run: RunId,
    pub may_overbook: bool,
    pub needs_browser: bool,
}

impl Scheduler {
    /// Recalls leases that a stricter pace has overtaken, and lets those run out whose turn is over.
    pub(super) fn review_leases(&mut self, key: DomainKey, now: Instant) {
        let is_in_the_way = self.is_crowded || self.is_seat_wanted(key);
        let needs_browser = self.needs_browser(key);
        let domain = self.domains.get_mut(&key).expect("it is being served");
        for lease in domain.leases.iter_mut().filter(|lease| lease.state == LeaseState::Open) {
            let worker = self.fleet.get(lease.worker);
            let is_fit = worker.is_working() && worker.has_browser >= needs_browser;
            if !is_fit || lease.has_had_its_turn(now) && self.fleet.is_overloaded(lease.worker, needs_browser) {
                (lease.state, domain.last_worker) = (LeaseState::Yielding, None);
            } else if lease.has_had_its_turn(now) && is_in_the_way {
                lease.state = LeaseState::Yielding;
            }
        }
        if !domain.keeps_its_pace(&self.runs) {
            self.recall(key);
        }
        self.release_spent_leases(key, |lease| lease.state != LeaseState::Open);
    }

    /// Whether the domain is for workers that have one. While there is none, its other runs go on.
    pub(super) fn needs_browser(&self, key: DomainKey) -> bool {
        self.domains[&key].lanes.iter().any(|lane| self.runs[&lane.run].needs_browser) && self.has_browser()
    }

    pub(super) fn recall(&mut self, key: DomainKey) {
        let leases = self.domains.get_mut(&key).into_iter().flat_map(|domain| &mut domain.leases);
        for lease in leases.filter(|lease| lease.state != LeaseState::Recalled) {
            lease.state = LeaseState::Recalled;
            self.fleet.get(lease.worker).orders.recalls.push(key.0);
        }
    }

    pub(super) fn release_spent_leases(&mut self, key: DomainKey, may_end: impl Fn(&Lease) -> bool) {
        let leases = &mut self.domains.get_mut(&key).expect("it is being served").leases;
        for lease in leases.extract_if(.., |lease| lease.tasks == 0 && may_end(lease)) {
            let worker = self.fleet.get(lease.worker);
            worker.load -= lease.load;
            worker.orders.releases.push(key.0);
            self.runs.entry(lease.run).and_modify(|share| share.load = share.load.saturating_sub(lease.load));
        }
    }
}

impl Domain {
    pub fn slots(&self) -> u32 {
        self.leases.iter().map(|lease| lease.slots).sum()
    }

    pub fn slot_limit(&self, runs: &Runs) -> u32 {
        self.lanes.iter().map(|lane| lane.slots(&runs[&lane.run])).fold(self.slots_while_recovering(), u32::min)
    }

    pub fn keeps_its_pace(&self, runs: &Runs) -> bool {
        let is_slow_enough = self.leases.iter().all(|lease| lease.delay >= self.delay);
        self.slots() <= self.slot_limit(runs) && is_slow_enough && (self.delay.is_zero() || self.leases.len() <= 1)
    }

    /// Widens the leases and opens more, towards `wanted` slots on about `spread` workers.
    pub fn spread_slots(&mut self, wanted: u32, spread: u32, opener: Option<Opener>, fleet: &mut Fleet, now: Instant) {
        let each = wanted.div_ceil(spread);
        let mut free = wanted.saturating_sub(self.slots());
        let mut widen = |lease: &mut Lease, up_to: u32, fleet: &mut Fleet| {
            let more = up_to.min(fleet.get(lease.worker).concurrency).saturating_sub(lease.slots).min(free);
            lease.slots += more;
            free -= more;
            free
        };
        let mut unplaced = wanted.saturating_sub(self.slots());
        for lease in self.leases.iter_mut().filter(|lease| lease.state == LeaseState::Open) {
            unplaced = widen(lease, each, fleet);
        }
        while unplaced > 0
            && let Some(Opener { run, may_overbook, needs_browser }) = opener
            && (self.delay.is_zero() || self.leases.is_empty())
            && let Some(worker) = fleet.pick(self.last_worker, may_overbook, needs_browser, |id| {
                self.leases.iter().all(|lease| lease.worker != id)
            })
        {
            let (delay, state) = (self.delay, LeaseState::Open);
            let mut lease = Lease { worker, run, slots: 0, delay, tasks: 0, load: 0, opened: now, served: 0, state };
            unplaced = widen(&mut lease, each, fleet);
            self.leases.reserve_exact(1);
            self.leases.push(lease);
            self.last_worker = Some(worker);
        }
        // What small workers cannot take goes to the large ones.
        if self.leases.len() >= spread as usize {
            self.leases
                .iter_mut()
                .filter(|lease| lease.state == LeaseState::Open)
                .for_each(|lease| _ = widen(lease, wanted, fleet));
        }
    }
}
