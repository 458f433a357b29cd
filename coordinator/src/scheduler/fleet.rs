//! The workers, and how much each has been given.

use std::collections::BTreeMap;

use trawlnet_proto::Orders;

use super::{WorkerId, domain::SLOT};

/// Leases beyond a worker's concurrency keep it busy while others await a commit.
const OVERBOOKING: u64 = 2;

#[derive(Default)]
pub struct Worker {
    pub concurrency: u32,
    pub load: u64,
    pub is_draining: bool,
    /// Decided and not yet sent.
    pub orders: Orders,
    last_pick: u64,
}

impl Worker {
    fn fullness(&self) -> u64 {
        self.load * 1024 / (u64::from(self.concurrency) * SLOT * OVERBOOKING)
    }

    fn has_room(&self) -> bool {
        !self.is_draining && self.fullness() < 1024
    }
}

#[derive(Default)]
pub struct Fleet {
    pub workers: BTreeMap<WorkerId, Worker>,
    picks: u64,
}

impl Fleet {
    pub fn join(&mut self, id: WorkerId, concurrency: u32) {
        self.workers.insert(id, Worker { concurrency, ..Worker::default() });
    }

    pub fn get(&mut self, id: WorkerId) -> &mut Worker {
        self.workers.get_mut(&id).expect("leases end when their worker leaves")
    }

    fn working(&self) -> impl Iterator<Item = &Worker> {
        self.workers.values().filter(|worker| !worker.is_draining)
    }

    pub fn has_room(&self) -> bool {
        self.workers.values().any(Worker::has_room)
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
    pub fn is_overloaded(&self, id: WorkerId) -> bool {
        let Some(this) = self.workers.get(&id) else { return true };
        let is_lighter =
            |other: &Worker| 2 * other.load * u64::from(this.concurrency) < this.load * u64::from(other.concurrency);
        this.is_draining || self.working().any(is_lighter)
    }

    /// A worker with room: the preferred one within reason, else the least busy, in rotation.
    pub fn pick(&mut self, preferred: Option<WorkerId>, is_eligible: impl Fn(WorkerId) -> bool) -> Option<WorkerId> {
        let candidates = || self.workers.iter().filter(|&(&id, worker)| worker.has_room() && is_eligible(id));
        let (&id, _) = candidates()
            .find(|&(&id, _)| Some(id) == preferred && !self.is_overloaded(id))
            .or_else(|| candidates().min_by_key(|(_, worker)| (worker.fullness(), worker.last_pick)))?;
        self.picks += 1;
        self.get(id).last_pick = self.picks;
        Some(id)
    }
}
