//! What a worker does next in a session. Like the pacer, it owns no socket, clock or task.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use foldhash::HashSet;
use trawlnet_proto::{Orders, Outcome, Report, outcome};
use trawlnet_shared::identity::DomainKey;

use crate::{
    outbox::Outbox,
    pacer::{Pacer, Start},
};

/// A session that runs out abandons its requests, and they are made again. So none starts this close to its end.
const LAST_CALL: Duration = Duration::from_secs(1);

pub struct Agenda {
    pacer: Pacer,
    outbox: Outbox,
    is_draining: bool,
    /// Watched tasks, each with the number of the report that announces it.
    announced: VecDeque<(u64, DomainKey, u64)>,
    /// Those of them that may be in flight.
    watched: HashSet<u64>,
    /// Domains that have finished a task since the last report was considered.
    maybe_starved: Vec<DomainKey>,
}

impl Agenda {
    pub fn new(concurrency: u32) -> Self {
        let (pacer, outbox) = (Pacer::new(concurrency), Outbox::default());
        Self {
            pacer,
            outbox,
            is_draining: false,
            announced: VecDeque::new(),
            watched: HashSet::default(),
            maybe_starved: Vec::new(),
        }
    }

    pub fn obey(&mut self, orders: Orders, now: Instant) {
        orders.releases.into_iter().for_each(|domain| self.pacer.release(DomainKey(domain)));
        for domain in orders.recalls {
            self.outbox.hand_back(self.pacer.recall(DomainKey(domain)), now);
        }
        orders.grants.into_iter().for_each(|grant| self.pacer.grant(grant, now));
        let acknowledged = self.outbox.acknowledged(orders.acked_reports);
        while let Some((_, domain, task)) = self.announced.pop_front_if(|(report, ..)| *report <= acknowledged) {
            self.watched.extend(self.pacer.clear(domain, task).then_some(task));
        }
        if self.is_draining {
            self.hand_back_all(now);
        }
    }

    /// From now on nothing starts.
    pub fn drain(&mut self, now: Instant) {
        self.is_draining = true;
        self.outbox.hand_back(self.pacer.recall_all(), now);
    }

    pub fn is_draining(&self) -> bool {
        self.is_draining
    }

    /// A task whose request is to be made now.
    pub fn next_start(&mut self, now: Instant, session_ends: Instant) -> Option<Start> {
        if self.outbox.has_room() && now + LAST_CALL < session_ends { self.pacer.next(now) } else { None }
    }

    pub fn sent(&mut self, domain: DomainKey, task: u64, at: Instant) {
        self.pacer.sent(domain, task, at);
    }

    pub fn finished(&mut self, domain: DomainKey, outcome: Outcome, now: Instant) {
        let sent_at = if let Some(outcome::Result::Located(_) | outcome::Result::Withheld(_)) = outcome.result {
            self.pacer.abandoned(domain, outcome.task);
            now
        } else {
            self.pacer.finished(domain, outcome.task, Duration::from_millis(outcome.pause_ms), now)
        };
        // Other workers on the domain must hear of a pause.
        let is_urgent = self.watched.remove(&outcome.task) || outcome.pause_ms > 0;
        self.outbox.push(outcome, sent_at, is_urgent, now);
        self.maybe_starved.push(domain);
    }

    /// For a task that was started, and of which no request was made.
    pub fn abandon(&mut self, domain: DomainKey, task: u64, now: Instant) {
        self.pacer.abandoned(domain, task);
        self.watched.remove(&task);
        self.outbox.hand_back(std::iter::once(task), now);
    }

    /// Call it once all that can start has started.
    pub fn next_report(&mut self, now: Instant) -> Option<Report> {
        if self.maybe_starved.drain(..).any(|domain| self.pacer.is_starved(domain)) {
            self.outbox.hurry();
        }
        for (domain, task) in self.pacer.take_announcements() {
            self.announced.push_back((self.outbox.announce(task, now), domain, task));
        }
        self.outbox.take_if_due(now).map(|report| Report { draining: self.is_draining, ..report })
    }

    /// Call it only once no request is in flight.
    pub fn goodbye(&mut self, now: Instant) -> Report {
        Report { goodbye: true, ..self.outbox.take(now) }
    }

    /// When there will be more to do, if nothing happens before.
    pub fn wake_at(&self, now: Instant) -> Option<Instant> {
        self.pacer.next_timer().filter(|&due| due > now).into_iter().chain(self.outbox.due()).min()
    }

    fn hand_back_all(&mut self, now: Instant) {
        let mut tasks = self.pacer.recall_all().peekable();
        if tasks.peek().is_some() {
            self.outbox.hand_back(tasks, now);
        }
    }
}
