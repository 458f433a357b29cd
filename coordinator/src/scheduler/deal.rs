//! The decisions for one domain: which leases it has, and which tickets each gets.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use trawlnet_proto::Grant;
use trawlnet_shared::{identity::DomainKey, spec::DEFAULT_DELAY};

use super::{
    Scheduler, Ticket,
    domain::{Domain, Lease, LeaseState},
    fleet::Fleet,
    lane::Limits,
};
use crate::store::RunId;

type Runs = HashMap<RunId, Limits>;

impl Scheduler {
    /// `may_open` is false while other domains are ahead of it for a new lease.
    pub(super) fn serve(&mut self, key: DomainKey, may_open: bool, now: Instant) {
        let Some(domain) = self.domains.get_mut(&key) else { return };
        domain.is_dirty = false;
        domain.hold.take_if(|until| *until <= now);
        let held_for = domain.hold.map(|until| until - now);
        for lane in &mut domain.lanes {
            if let Some(wait) = held_for.filter(|&wait| wait > self.runs[&lane.run].pace.max_wait()) {
                self.refused.extend(lane.drain().map(|ticket| (ticket, wait)));
            }
        }
        domain.lanes.retain(|lane| !lane.is_empty());
        domain.delay = domain.lanes.iter().map(|lane| lane.delay(&self.runs[&lane.run])).max().unwrap_or(domain.delay);
        if domain.delay.is_zero() && !domain.lanes.is_empty() {
            self.unpaced.insert(key);
        } else {
            self.unpaced.remove(&key);
        }
        let next_retry = domain.lanes.iter_mut().filter_map(|lane| lane.wake_retries(now)).min();
        let wake_at = domain.hold.or(next_retry);

        self.review_leases(key, now);
        if held_for.is_none() {
            self.deal(key, may_open, now);
        }
        self.release_spent_leases(key, |_| true);
        self.sleep_or_forget(key, wake_at, now);
    }

    /// Recalls leases that a stricter pace has overtaken, and lets those run out whose turn is over.
    fn review_leases(&mut self, key: DomainKey, now: Instant) {
        let domain = self.domains.get_mut(&key).expect("it is being served");
        for lease in domain.leases.iter_mut().filter(|lease| lease.state == LeaseState::Open) {
            let is_draining = self.fleet.get(lease.worker).is_draining;
            let should_move = || is_draining || lease.has_had_its_turn(now) && self.fleet.is_overloaded(lease.worker);
            if should_move() {
                (lease.state, domain.last_worker) = (LeaseState::Yielding, None);
            } else if lease.has_had_its_turn(now) && !self.waiting.is_empty() {
                lease.state = LeaseState::Yielding;
            }
        }
        if !domain.keeps_its_pace(&self.runs) {
            self.recall(key);
        }
        self.release_spent_leases(key, |lease| lease.state != LeaseState::Open);
    }

    fn deal(&mut self, key: DomainKey, may_open: bool, now: Instant) {
        let domain = self.domains.get_mut(&key).expect("it is being served");
        let ready: usize = domain.lanes.iter().map(|lane| lane.ready(&self.runs[&lane.run])).sum();
        if ready == 0 || domain.leases.iter().any(|lease| lease.state == LeaseState::Recalled) {
            return;
        }
        let work = ready as u32 + domain.leases.iter().map(|lease| lease.tasks).sum::<u32>();
        let (share, spread) = if domain.delay.is_zero() { self.fleet.share(self.unpaced.len()) } else { (u32::MAX, 1) };
        let wanted = domain.slot_limit(&self.runs).min(share).min(work);
        domain.spread_slots(wanted, spread, may_open, &mut self.fleet, now);
        if domain.leases.is_empty() {
            if !std::mem::replace(&mut domain.is_waiting, true) {
                self.waiting.push_back(key);
            }
            return;
        }

        let slots = domain.slots();
        let per_slot = domain.tasks_per_slot(slots, now).min(work as f32 / slots as f32);
        let wait = domain.ready_at().map_or(Duration::ZERO, |ready_at| ready_at.saturating_duration_since(now));
        for at in 0..domain.leases.len() {
            let (lease, load) = (&domain.leases[at], domain.load_of(domain.leases[at].slots));
            let target = (per_slot * lease.slots as f32).ceil() as u32;
            // Topping up at a low-water mark keeps grants few, but no slot may wait for it.
            let is_low = lease.tasks * 4 <= target * 3 || lease.tasks < lease.slots;
            let room = if is_low && lease.state == LeaseState::Open { target.saturating_sub(lease.tasks) } else { 0 };
            let (worker, mut tasks) = (lease.worker, Vec::new());
            for ticket in std::iter::from_fn(|| domain.pop(&mut self.runs)).take(room as usize) {
                self.tasks_granted += 1;
                tasks.push(ticket.task(self.tasks_granted));
                self.granted.insert(self.tasks_granted, (worker, ticket));
            }
            if !tasks.is_empty() {
                let (lease, worker) = (&mut domain.leases[at], self.fleet.get(worker));
                worker.load = worker.load - lease.load + load;
                (lease.load, lease.delay) = (load, domain.delay);
                lease.tasks += tasks.len() as u32;
                lease.served = lease.served.saturating_add(tasks.len() as u32);
                let (delay_us, wait_us) = (micros_at_least(domain.delay), micros_at_least(wait));
                worker.orders.grants.push(Grant {
                    domain: key.0,
                    slots: lease.slots,
                    delay_us,
                    wait_us,
                    jars: vec![],
                    tasks,
                });
            }
        }
        debug_assert!(domain.keeps_its_pace(&self.runs));
    }

    pub(super) fn recall(&mut self, key: DomainKey) {
        let leases = self.domains.get_mut(&key).into_iter().flat_map(|domain| &mut domain.leases);
        for lease in leases.filter(|lease| lease.state != LeaseState::Recalled) {
            lease.state = LeaseState::Recalled;
            self.fleet.get(lease.worker).orders.recalls.push(key.0);
        }
    }

    fn release_spent_leases(&mut self, key: DomainKey, may_end: impl Fn(&Lease) -> bool) {
        let leases = &mut self.domains.get_mut(&key).expect("it is being served").leases;
        for lease in leases.extract_if(.., |lease| lease.tasks == 0 && may_end(lease)) {
            let worker = self.fleet.get(lease.worker);
            worker.load -= lease.load;
            worker.orders.releases.push(key.0);
        }
    }

    /// An idle domain is remembered until any new request would be polite.
    fn sleep_or_forget(&mut self, key: DomainKey, mut wake_at: Option<Instant>, now: Instant) {
        let domain = self.domains.get_mut(&key).expect("it is being served");
        let is_idle = domain.lanes.is_empty() && domain.leases.is_empty() && !domain.is_waiting;
        if is_idle {
            // The next crawl to come here may have a delay where the last had none.
            let quiet_at = domain.ready_at().max(domain.last_start.map(|start| start + DEFAULT_DELAY));
            wake_at = quiet_at.filter(|&at| at > now);
        }
        if domain.timer != wake_at {
            domain.timer.map(|old| self.timers.remove(&(old, key)));
            self.timers.extend(wake_at.map(|at| (at, key)));
            domain.timer = wake_at;
        }
        if is_idle && wake_at.is_none() {
            self.domains.remove(&key);
        }
    }
}

impl Domain {
    fn slots(&self) -> u32 {
        self.leases.iter().map(|lease| lease.slots).sum()
    }

    fn slot_limit(&self, runs: &Runs) -> u32 {
        self.lanes.iter().map(|lane| runs[&lane.run].pace.per_domain).fold(self.slots_while_recovering(), u32::min)
    }

    fn keeps_its_pace(&self, runs: &Runs) -> bool {
        let is_slow_enough = self.leases.iter().all(|lease| lease.delay >= self.delay);
        self.slots() <= self.slot_limit(runs) && is_slow_enough && (self.delay.is_zero() || self.leases.len() <= 1)
    }

    /// Widens the leases and opens more, towards `wanted` slots on about `spread` workers.
    fn spread_slots(&mut self, wanted: u32, spread: u32, may_open: bool, fleet: &mut Fleet, now: Instant) {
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
            && may_open
            && (self.delay.is_zero() || self.leases.is_empty())
            && let Some(worker) = fleet.pick(self.last_worker, |id| self.leases.iter().all(|lease| lease.worker != id))
        {
            let (delay, state) = (self.delay, LeaseState::Open);
            let mut lease = Lease { worker, slots: 0, delay, tasks: 0, load: 0, opened: now, served: 0, state };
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

    /// The runs take turns.
    fn pop(&mut self, runs: &mut Runs) -> Option<Ticket> {
        (0..self.lanes.len()).find_map(|_| {
            self.lanes.rotate_left(1);
            let lane = &mut self.lanes[0];
            lane.pop(runs.get_mut(&lane.run)?).inspect(|_| lane.granted += 1)
        })
    }
}

fn micros_at_least(span: Duration) -> u64 {
    span.as_nanos().div_ceil(1000) as u64
}
