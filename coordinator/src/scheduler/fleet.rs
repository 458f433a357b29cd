//! The workers, and how much each has been given.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use trawlnet_proto::Orders;

use super::{WorkerId, domain::SLOT};

/// Leases beyond a worker's concurrency keep it busy while others await a commit.
const OVERBOOKING: u64 = 2;

/// An answer shows for this long that the worker's network is up.
const VOUCHES_FOR: Duration = Duration::from_secs(1);
const STRAIN_LASTS: Duration = Duration::from_secs(3);
const MAX_REST: Duration = Duration::from_secs(16);

/// What is known of a worker's network.
#[derive(Default)]
pub struct Reach {
    last_answer: Option<Instant>,
    /// Since then.
    pub has_failed: bool,
    rests: u32,
    rests_until: Option<Instant>,
}

impl Reach {
    pub fn answered(&mut self, now: Instant) {
        *self = Self { last_answer: Some(now), ..Self::default() };
    }

    /// Starts a rest, twice as long as the last, unless it is resting already.
    pub fn bench(&mut self, now: Instant) -> bool {
        let is_new = self.rests_until.is_none();
        if is_new {
            self.rests_until = Some(now + Duration::from_secs(2u64.saturating_pow(self.rests)).min(MAX_REST));
            self.rests += 1;
        }
        is_new
    }
}

#[derive(Default)]
pub struct Worker {
    pub concurrency: u32,
    pub has_browser: bool,
    pub load: u64,
    pub is_draining: bool,
    pub reach: Reach,
    /// When it last reported, if it then had no time to spare.
    pub strained_at: Option<Instant>,
    /// Decided and not yet sent.
    pub orders: Orders,
    last_pick: u64,
}

impl Worker {
    fn fullness(&self) -> u64 {
        self.load * 1024 / (u64::from(self.concurrency) * SLOT * OVERBOOKING)
    }

    /// The share of its slots that its leases keep busy, or all of them while its threads have no time to spare.
    pub fn usage(&self, now: Instant) -> f32 {
        let is_strained = self.strained_at.is_some_and(|then| now < then + STRAIN_LASTS);
        if is_strained { 1.0 } else { (self.load as f32 / (u64::from(self.concurrency) * SLOT) as f32).min(1.0) }
    }

    pub fn is_working(&self) -> bool {
        !self.is_draining && self.reach.rests_until.is_none()
    }

    fn has_room(&self, may_overbook: bool, needs_browser: bool) -> bool {
        self.is_working() && self.has_browser >= needs_browser && (may_overbook || self.fullness() < 1024)
    }
}

#[derive(Default)]
pub struct Fleet {
    pub workers: BTreeMap<WorkerId, Worker>,
    picks: u64,
}

impl Fleet {
    pub fn join(&mut self, id: WorkerId, concurrency: u32, has_browser: bool) {
        self.workers.insert(id, Worker { concurrency, has_browser, ..Worker::default() });
    }

    pub fn get(&mut self, id: WorkerId) -> &mut Worker {
        self.workers.get_mut(&id).expect("leases end when their worker leaves")
    }

    fn working(&self) -> impl Iterator<Item = &Worker> {
        self.workers.values().filter(|worker| worker.is_working())
    }

    pub fn has_room(&self, may_overbook: bool, needs_browser: bool) -> bool {
        self.workers.values().any(|worker| worker.has_room(may_overbook, needs_browser))
    }

    /// The load that fills every worker.
    pub fn capacity(&self) -> u64 {
        self.working().map(|worker| u64::from(worker.concurrency) * SLOT * OVERBOOKING).sum()
    }

    pub fn end_rests(&mut self, now: Instant) {
        self.workers.values_mut().for_each(|worker| _ = worker.reach.rests_until.take_if(|until| *until <= now));
    }

    /// Whether nothing vouches for this worker's network, and another worker has a better record.
    pub fn might_do_better_than(&self, id: WorkerId, now: Instant) -> bool {
        let last_answer = self.workers[&id].reach.last_answer;
        let mut others = self.workers.iter().filter(|&(&other, worker)| other != id && !worker.is_draining);
        last_answer.is_none_or(|then| then + VOUCHES_FOR < now)
            && others.any(|(_, other)| !other.reach.has_failed || other.reach.last_answer > last_answer)
    }

    /// An even share of all slots for one of this many domains, and the workers to spread it over.
    pub fn share(&self, domains: usize) -> (u32, u32) {
        let (workers, slots) =
            self.working().fold((0u64, 0), |(n, slots), worker| (n + 1, slots + u64::from(worker.concurrency)));
        let domains = domains.max(1) as u64;
        // A few leases for each worker even out the load; more would only scatter connections.
        let spread = (4 * workers).div_ceil(domains).min(workers).max(1);
        ((slots * OVERBOOKING).div_ceil(domains).try_into().unwrap_or(u32::MAX), spread as u32)
    }

    /// Whether another worker has less than half as much to do.
    pub fn is_overloaded(&self, id: WorkerId, needs_browser: bool) -> bool {
        let Some(this) = self.workers.get(&id) else { return true };
        let is_lighter =
            |other: &Worker| 2 * other.load * u64::from(this.concurrency) < this.load * u64::from(other.concurrency);
        !this.is_working() || self.working().filter(|other| other.has_browser >= needs_browser).any(is_lighter)
    }

    /// A worker with room: the preferred one within reason, else the least busy, in rotation.
    pub fn pick(
        &mut self,
        preferred: Option<WorkerId>,
        may_overbook: bool,
        needs_browser: bool,
        is_eligible: impl Fn(WorkerId) -> bool,
    ) -> Option<WorkerId> {
        let candidates = || {
            self.workers.iter().filter(|&(&id, worker)| worker.has_room(may_overbook, needs_browser) && is_eligible(id))
        };
        let (&id, _) = candidates()
            .find(|&(&id, _)| Some(id) == preferred && !self.is_overloaded(id, needs_browser))
            .or_else(|| candidates().min_by_key(|(_, worker)| (worker.fullness(), worker.last_pick)))?;
        self.picks += 1;
        self.get(id).last_pick = self.picks;
        Some(id)
    }
}
