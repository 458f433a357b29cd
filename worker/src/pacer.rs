//! Keeps each lease's pace. It owns no socket, clock or task: events and the time go in, and tasks
//! come out when they may start.
//!
//! The delay runs from one request's being written to the next one's start, so time spent
//! connecting, or waiting for the CPU, never shortens the gap that the site sees.

use std::{
    cmp::Reverse,
    collections::{BinaryHeap, VecDeque},
    time::{Duration, Instant},
};

use foldhash::HashMap;
use trawlnet_proto::{Grant, Task};
use trawlnet_shared::identity::DomainKey;

#[derive(Default)]
struct Lease {
    slots: u32,
    delay: Duration,
    not_before: Option<Instant>,
    last_sent: Option<Instant>,
    /// A task that has started under a delay and has not been written yet.
    unsent: Option<u64>,
    in_flight: u32,
    tasks: VecDeque<Task>,
    /// Its first task is watched, and has been announced.
    awaits_clearance: bool,
    /// In `candidates` or in `timers`.
    is_listed: bool,
}

pub struct Start {
    pub domain: DomainKey,
    pub task: Task,
    /// `sent` must be called when its request is written.
    pub is_paced: bool,
}

/// Its size is set by the coordinator, which grants about half a second of work.
pub struct Pacer {
    concurrency: u32,
    in_flight: u32,
    leases: HashMap<DomainKey, Lease>,
    /// Domains that may be able to start a task, taking turns.
    candidates: VecDeque<DomainKey>,
    timers: BinaryHeap<Reverse<(Instant, DomainKey)>>,
    announcements: Vec<(DomainKey, u64)>,
}

impl Pacer {
    pub fn new(concurrency: u32) -> Self {
        Self {
            concurrency,
            in_flight: 0,
            leases: HashMap::default(),
            candidates: VecDeque::new(),
            timers: BinaryHeap::new(),
            announcements: Vec::new(),
        }
    }

    pub fn grant(&mut self, grant: Grant, now: Instant) {
        let domain = DomainKey(grant.domain);
        let lease = self.leases.entry(domain).or_default();
        (lease.slots, lease.delay) = (grant.slots, Duration::from_micros(grant.delay_us));
        // On a standing lease we know better than the coordinator when our last request went out.
        if lease.last_sent.is_none() {
            lease.not_before = lease.not_before.max(Some(now + Duration::from_micros(grant.wait_us)));
        }
        for task in grant.tasks {
            if task.urgent { lease.tasks.push_front(task) } else { lease.tasks.push_back(task) }
        }
        self.list(domain);
    }

    /// Gives up the domain's unstarted tasks.
    pub fn recall(&mut self, domain: DomainKey) -> impl Iterator<Item = u64> {
        self.leases.get_mut(&domain).into_iter().flat_map(|lease| lease.tasks.drain(..)).map(|task| task.id)
    }

    pub fn recall_all(&mut self) -> impl Iterator<Item = u64> {
        self.leases.values_mut().flat_map(|lease| lease.tasks.drain(..)).map(|task| task.id)
    }

    pub fn release(&mut self, domain: DomainKey) {
        self.leases.remove(&domain);
    }

    pub fn next(&mut self, now: Instant) -> Option<Start> {
        while let Some(&Reverse((_, domain))) = self.timers.peek().filter(|Reverse((due, _))| *due <= now) {
            self.timers.pop();
            self.candidates.push_back(domain);
        }
        while self.in_flight < self.concurrency {
            let domain = self.candidates.pop_front()?;
            let Some(lease) = self.leases.get_mut(&domain).filter(|lease| lease.is_listed) else { continue };
            if let Some(due) =
                lease.last_sent.map(|sent| sent + lease.delay).max(lease.not_before).filter(|&due| due > now)
            {
                self.timers.push(Reverse((due, domain)));
                continue;
            }
            lease.is_listed = false;
            let is_free = lease.in_flight < lease.slots && lease.unsent.is_none();
            let Some(task) = lease.tasks.pop_front_if(|task| is_free && !task.watched) else {
                if is_free && !lease.tasks.is_empty() && !std::mem::replace(&mut lease.awaits_clearance, true) {
                    let about_to_start =
                        lease
                            .tasks
                            .iter()
                            .take(if lease.delay.is_zero() { lease.slots - lease.in_flight } else { 1 } as usize);
                    self.announcements.extend(about_to_start.filter(|task| task.watched).map(|task| (domain, task.id)));
                }
                continue;
            };
            lease.unsent = Some(task.id).filter(|_| !lease.delay.is_zero());
            lease.in_flight += 1;
            self.in_flight += 1;
            let is_paced = lease.unsent.is_some();
            self.list(domain);
            return Some(Start { domain, task, is_paced });
        }
        None
    }

    /// Watched tasks that would start now, and wait to be cleared.
    pub fn take_announcements(&mut self) -> Vec<(DomainKey, u64)> {
        std::mem::take(&mut self.announcements)
    }

    /// Returns whether the task is still here.
    pub fn clear(&mut self, domain: DomainKey, task: u64) -> bool {
        let Some(lease) = self.leases.get_mut(&domain) else { return false };
        lease.awaits_clearance = false;
        let is_here =
            lease.tasks.iter_mut().find(|waiting| waiting.id == task).map(|task| task.watched = false).is_some();
        self.list(domain);
        is_here
    }

    pub fn next_timer(&self) -> Option<Instant> {
        self.timers.peek().map(|&Reverse((due, _))| due)
    }

    pub fn sent(&mut self, domain: DomainKey, task: u64, at: Instant) {
        if let Some(lease) = self.leases.get_mut(&domain).filter(|lease| lease.unsent == Some(task)) {
            (lease.unsent, lease.last_sent) = (None, Some(at));
            self.list(domain);
        }
    }

    /// Frees a slot, and starts the pause that the site asked for. Returns a time no earlier than
    /// the writing of the task's request.
    pub fn finished(&mut self, domain: DomainKey, task: u64, pause: Duration, now: Instant) -> Instant {
        self.in_flight -= 1;
        self.sent(domain, task, now);
        let Some(lease) = self.leases.get_mut(&domain) else { return now };
        lease.in_flight -= 1;
        if !pause.is_zero() {
            lease.not_before = lease.not_before.max(Some(now + pause));
        }
        let sent = lease.last_sent.filter(|_| !lease.delay.is_zero()).unwrap_or(now);
        lease.last_sent = Some(sent);
        self.list(domain);
        sent
    }

    /// Frees the slot of a task that made no request, and so starts no delay.
    pub fn abandoned(&mut self, domain: DomainKey, task: u64) {
        self.in_flight -= 1;
        if let Some(lease) = self.leases.get_mut(&domain) {
            lease.in_flight -= 1;
            lease.unsent.take_if(|unsent| *unsent == task);
            self.list(domain);
        }
    }

    /// Whether a slot here will stand empty until the coordinator sends more, with nothing else to
    /// fill the worker.
    pub fn is_starved(&self, domain: DomainKey) -> bool {
        self.in_flight < self.concurrency && self.leases.get(&domain).is_some_and(|lease| lease.tasks.is_empty())
    }

    fn list(&mut self, domain: DomainKey) {
        if let Some(lease) = self.leases.get_mut(&domain)
            && !(lease.is_listed || lease.tasks.is_empty() || lease.in_flight >= lease.slots || lease.unsent.is_some())
        {
            lease.is_listed = true;
            self.candidates.push_back(domain);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: DomainKey = DomainKey(1);
    const SECOND: Duration = Duration::from_secs(1);

    fn grant(domain: DomainKey, slots: u32, delay: Duration, ids: std::ops::Range<u64>) -> Grant {
        let tasks = ids.map(|id| Task { id, ..Task::default() }).collect();
        Grant { domain: domain.0, slots, delay_us: delay.as_micros() as u64, tasks, ..Grant::default() }
    }

    fn started(pacer: &mut Pacer, now: Instant) -> Vec<u64> {
        std::iter::from_fn(|| pacer.next(now)).map(|start| start.task.id).collect()
    }

    #[test]
    fn the_delay_runs_from_when_a_request_is_written() {
        let (mut pacer, zero) = (Pacer::new(8), Instant::now());
        pacer.grant(grant(A, 4, SECOND, 0..3), zero);
        assert_eq!(started(&mut pacer, zero), [0]);
        assert_eq!(started(&mut pacer, zero + 2 * SECOND), [0; 0], "still connecting");
        pacer.sent(A, 0, zero + 2 * SECOND);
        assert_eq!(started(&mut pacer, zero + 2 * SECOND), [0; 0]);
        assert_eq!(pacer.next_timer(), Some(zero + 3 * SECOND));
        assert_eq!(started(&mut pacer, zero + 3 * SECOND), [1]);
    }

    #[test]
    fn domains_share_the_worker_in_turn() {
        let (mut pacer, now) = (Pacer::new(4), Instant::now());
        pacer.grant(grant(A, 9, Duration::ZERO, 0..9), now);
        pacer.grant(grant(DomainKey(2), 1, Duration::ZERO, 10..19), now);
        assert_eq!(started(&mut pacer, now), [0, 10, 1, 2]);
        pacer.finished(A, 0, Duration::ZERO, now);
        assert_eq!(started(&mut pacer, now), [3]);
    }

    #[test]
    fn a_pause_holds_tasks_that_arrive_later() {
        let (mut pacer, zero) = (Pacer::new(4), Instant::now());
        pacer.grant(grant(A, 1, Duration::ZERO, 0..2), zero);
        assert_eq!(started(&mut pacer, zero), [0]);
        pacer.finished(A, 0, 3 * SECOND, zero);
        assert_eq!(pacer.recall(A).collect::<Vec<_>>(), [1]);
        pacer.grant(grant(A, 1, Duration::ZERO, 2..3), zero);
        assert_eq!(started(&mut pacer, zero + 2 * SECOND), [0; 0]);
        assert_eq!(started(&mut pacer, zero + 3 * SECOND), [2]);
    }
}
