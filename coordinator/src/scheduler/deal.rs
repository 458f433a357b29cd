//! The decisions for one domain: whether it waits, and which tickets each of its leases gets.

use std::time::{Duration, Instant};

use trawlnet_proto::Grant;
use trawlnet_shared::{identity::DomainKey, spec::DEFAULT_DELAY};

use super::{Refusal, Scheduler, Whereabouts, domain::LeaseState, leases::Opener};
use crate::store::RunId;

impl Scheduler {
    /// `called_by` is the run whose line it has just left the front of.
    pub(super) fn serve(&mut self, key: DomainKey, called_by: Option<RunId>, now: Instant) {
        let Some(domain) = self.domains.get_mut(&key) else { return };
        domain.is_dirty &= called_by.is_some();
        domain.lanes.iter_mut().for_each(|lane| lane.is_in_line &= called_by != Some(lane.run));
        domain.hold.take_if(|until| *until <= now);
        let (hold, next_retry) = (domain.hold, self.review_lanes(key, now));
        let had_leases = !self.domains[&key].leases.is_empty();
        self.review_leases(key, now);
        if had_leases {
            self.leave_seat(key);
        }
        let ready_at = if hold.is_none() { self.deal(key, called_by, now) } else { None };
        self.release_spent_leases(key, |_| true);
        self.leave_seat(key);
        self.sleep_or_forget(key, hold.or(ready_at.into_iter().chain(next_retry).min()), now);
    }

    /// Takes the strictest delay, and drops the lanes that are done. Says when the next retry is due.
    fn review_lanes(&mut self, key: DomainKey, now: Instant) -> Option<Instant> {
        let domain = self.domains.get_mut(&key).expect("it is being served");
        for lane in &mut domain.lanes {
            let held_for = domain.hold.map(|until| until - now);
            if let Some(wait) = held_for.filter(|&wait| wait > self.runs[&lane.run].pace.max_wait()) {
                for mut ticket in lane.drain() {
                    self.quarantine.let_go(&mut ticket);
                    self.refused.push((ticket, Refusal::LongWait(wait)));
                }
            }
        }
        let busy = domain.lanes.iter().filter(|lane| !lane.is_empty());
        domain.delay = busy.map(|lane| lane.delay(&self.runs[&lane.run])).max().unwrap_or(domain.delay);
        domain.lanes.retain(|lane| {
            let unpaced = &mut self.runs.get_mut(&lane.run).expect("lanes go with their run").unpaced;
            _ = if domain.delay.is_zero() && !lane.is_empty() { unpaced.insert(key) } else { unpaced.remove(&key) };
            !lane.is_empty()
        });
        domain.lanes.iter_mut().filter_map(|lane| lane.wake_retries(now)).min()
    }

    /// Returns when to come back, if its tickets must not be granted ahead of their time.
    fn deal(&mut self, key: DomainKey, called_by: Option<RunId>, now: Instant) -> Option<Instant> {
        let (domain, runs) = (&self.domains[&key], &self.runs);
        let mut with_work = domain.lanes.iter().filter(|lane| lane.ready(&runs[&lane.run]) > 0).peekable();
        if with_work.peek().is_none() || domain.leases.iter().any(|lease| lease.state == LeaseState::Recalled) {
            return None;
        }
        let is_metered = with_work.clone().any(|lane| lane.is_metered(&runs[&lane.run]));
        let too_soon = domain.ready_at().filter(|&ready_at| is_metered && ready_at > now);
        if too_soon.is_some() {
            return too_soon;
        }
        if is_metered && called_by.is_none() {
            self.join_lines(key, |_| true);
            return None;
        }
        let first_in_line = || with_work.map(|lane| lane.run).find(|run| runs[run].line.is_empty());
        let opener = called_by.or_else(first_in_line).map(|run| Opener {
            run,
            may_overbook: self.is_underserved(run),
            needs_browser: self.needs_browser(key),
        });
        if !self.take_seat(key) {
            return None;
        }
        let work = self.size_leases(key, opener, now);
        let has_lease = !self.domains[&key].leases.is_empty();
        if has_lease {
            self.top_up(key, work, is_metered, now);
        }
        self.join_lines(key, |share| !has_lease || share.allowance(now) == 0 || share.proxies.has_limits());
        debug_assert!(self.domains[&key].keeps_its_pace(&self.runs));
        let shares = self.domains[&key].lanes.iter().map(|lane| &self.runs[&lane.run]);
        shares
            .filter(|share| share.proxies.has_limits())
            .filter_map(|share| share.proxies.next_timer(Some(key), now))
            .min()
    }

    fn join_lines(&mut self, key: DomainKey, must_wait: impl Fn(&super::Share) -> bool) {
        for lane in &mut self.domains.get_mut(&key).expect("it is being served").lanes {
            let share = self.runs.get_mut(&lane.run).expect("lanes go with their run");
            if lane.ready(share) > 0 && must_wait(share) && !std::mem::replace(&mut lane.is_in_line, true) {
                share.line.push_back(key);
            }
        }
    }

    /// Gives the domain the slots that it can use and is due. Returns how many tickets they share.
    fn size_leases(&mut self, key: DomainKey, opener: Option<Opener>, now: Instant) -> u32 {
        let (domain, runs) = (self.domains.get_mut(&key).expect("it is being served"), &self.runs);
        let ready = domain.lanes.iter().map(|lane| lane.grantable(&runs[&lane.run], now));
        let work = ready.sum::<u64>() as u32 + domain.leases.iter().map(|lease| lease.tasks).sum::<u32>();
        let rivals = domain.lanes.iter().map(|lane| runs[&lane.run].unpaced.len() * self.unpaced_runs.max(1)).min();
        let (due, spread) =
            rivals.filter(|_| domain.delay.is_zero()).map_or((u32::MAX, 1), |rivals| self.fleet.share(rivals));
        domain.spread_slots(domain.slot_limit(runs).min(due).min(work), spread, opener, &mut self.fleet, now);
        work
    }

    fn top_up(&mut self, key: DomainKey, work: u32, is_metered: bool, now: Instant) {
        let domain = self.domains.get_mut(&key).expect("it is being served");
        let per_slot = domain.tasks_per_slot(domain.slots(), now).min(work as f32 / domain.slots() as f32);
        let wait = domain.ready_at().map_or(Duration::ZERO, |ready_at| ready_at.saturating_duration_since(now));
        for at in 0..domain.leases.len() {
            let (lease, load) = (&domain.leases[at], domain.load_of(domain.leases[at].slots));
            let target = match (is_metered, domain.delay.is_zero()) {
                (false, _) => (per_slot * lease.slots as f32).ceil() as u32,
                (true, true) => lease.slots,
                (true, false) => 1,
            };
            // Topping up at a low-water mark keeps grants few, but no slot may wait for it.
            let is_low = lease.tasks * 4 <= target * 3 || lease.tasks < lease.slots;
            let room = if is_low && lease.state == LeaseState::Open { target.saturating_sub(lease.tasks) } else { 0 };
            let (worker, mut tasks) = (lease.worker, Vec::with_capacity(room as usize));
            while tasks.len() < room as usize
                && let Some(ticket) = domain.pop(&mut self.runs, now)
            {
                self.tasks_granted += 1;
                let is_located = domain.whereabouts != Whereabouts::Unknown;
                tasks.push(ticket.task(self.tasks_granted, &self.runs[&ticket.run], is_located));
                self.granted.insert(self.tasks_granted, (worker, ticket));
            }
            if tasks.is_empty() {
                continue;
            }
            if let Some(trace) = self.tracer.open(&mut tasks, worker, now) {
                for task in &tasks {
                    self.granted.entry(task.id).and_modify(|(_, ticket)| ticket.trace = Some(trace.clone()));
                }
            }
            let (lease, worker) = (&mut domain.leases[at], self.fleet.get(worker));
            worker.load = worker.load - lease.load + load;
            self.runs.entry(lease.run).and_modify(|share| share.load = share.load.saturating_sub(lease.load) + load);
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

    /// An idle domain is remembered until any new request would be polite.
    fn sleep_or_forget(&mut self, key: DomainKey, mut wake_at: Option<Instant>, now: Instant) {
        let domain = self.domains.get_mut(&key).expect("it is being served");
        let is_idle = domain.lanes.is_empty() && domain.leases.is_empty();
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

fn micros_at_least(span: Duration) -> u64 {
    span.as_nanos().div_ceil(1000) as u64
}
