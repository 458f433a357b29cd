//! A worker's process, and the network between it and its coordinator.

use std::{
    collections::VecDeque,
    sync::Arc,
    time::{Duration, Instant},
};

use fastrand::Rng;
use tokio::sync::mpsc::{self, error::TryRecvError};
use trawlnet_proto::{Failure, FailureKind, Hello, Orders, Outcome, Report, outcome};
use trawlnet_worker::{Agenda, Start};

use super::{leader::Seat, web::Web};
use crate::{
    clock,
    engine::{Event, Sessions},
};

/// Until a stream that loses everything is found to be dead.
const KEEPALIVE: Duration = Duration::from_secs(7);

pub struct Worker {
    concurrency: u32,
    session: Option<Session>,
    last_session: Option<u64>,
    pub frozen_until: Instant,
    pub offline_until: Instant,
}

struct Session {
    id: u64,
    seat: usize,
    sessions: Arc<Sessions>,
    agenda: Agenda,
    orders: mpsc::UnboundedReceiver<Orders>,
    /// On their way, each with its time of arrival.
    reports: VecDeque<(Instant, Report)>,
    has_said_goodbye: bool,
    requests: Vec<Request>,
    next_heartbeat: Instant,
    valid_until: Instant,
    loses_reports: bool,
    loses_orders: bool,
    loses_heartbeats: bool,
    breaks_at: Option<Instant>,
}

struct Request {
    start: Start,
    due: Instant,
    /// Present once it is written. The site counts it as in flight for as long as the token lives.
    answer: Option<(Outcome, Arc<()>)>,
}

impl Worker {
    pub fn new(concurrency: u32) -> Self {
        Self { concurrency, session: None, last_session: None, frozen_until: clock::now(), offline_until: clock::now() }
    }

    pub fn crash(&mut self) {
        (self.session, self.last_session) = (None, None);
    }

    pub fn drain(&mut self) {
        self.session.iter_mut().for_each(|session| session.agenda.drain(clock::now()));
    }

    pub fn lose_messages(&mut self, rng: &mut Rng) {
        if let Some(session) = self.session.as_mut().filter(|session| session.breaks_at.is_none()) {
            (session.loses_reports, session.loses_orders, session.loses_heartbeats) =
                (rng.bool(), rng.bool(), rng.bool());
            session.breaks_at = Some(clock::now() + if rng.bool() { KEEPALIVE } else { Duration::ZERO });
        }
    }

    pub fn step(&mut self, seats: &mut [Seat], web: &mut Web, rng: &mut Rng) {
        let now = clock::now();
        match &mut self.session {
            // A site finishes its answer even if nobody is awake to read it.
            Some(session) if now < self.frozen_until => {
                let answered = session.requests.iter_mut().filter(|request| request.due <= now);
                answered.flat_map(|request| &mut request.answer).for_each(|(_, token)| *token = Arc::new(()));
            }
            None if now >= self.frozen_until && rng.u8(..20) == 0 => self.connect(seats, rng),
            None => {}
            Some(session) => {
                if session.talk(&mut seats[session.seat], now) {
                    session.work(web, now < self.offline_until, rng, now);
                } else {
                    self.session = None;
                }
            }
        }
    }

    fn connect(&mut self, seats: &mut [Seat], rng: &mut Rng) {
        let (id, seat, now) = (rng.u64(..), rng.usize(..seats.len()), clock::now());
        let Some(sessions) = seats[seat].sessions() else { return };
        let hello =
            Hello { concurrency: self.concurrency, replaces: self.last_session.replace(id), ..Hello::default() };
        let (sender, orders) = mpsc::unbounded_channel();
        seats[seat].send(Event::Join { worker: id, hello, orders: sender });
        self.session = Some(Session {
            id,
            seat,
            sessions,
            agenda: Agenda::new(self.concurrency),
            orders,
            reports: VecDeque::new(),
            has_said_goodbye: false,
            requests: Vec::new(),
            next_heartbeat: now,
            valid_until: now,
            loses_reports: false,
            loses_orders: false,
            loses_heartbeats: false,
            breaks_at: None,
        });
    }
}

impl Session {
    /// Returns whether the session goes on.
    fn talk(&mut self, seat: &mut Seat, now: Instant) -> bool {
        if now >= self.next_heartbeat
            && !self.loses_heartbeats
            && seat.sessions().is_some_and(|theirs| Arc::ptr_eq(&theirs, &self.sessions))
        {
            self.next_heartbeat = now + Duration::from_secs(1);
            self.valid_until = self.sessions.extend(self.id, now).map_or(now, |term| now + term);
        }
        while let Some((_, report)) = self.reports.pop_front_if(|(arrival, _)| *arrival <= now && !self.loses_reports) {
            seat.send(Event::Report(self.id, report));
        }
        while !self.loses_orders {
            match self.orders.try_recv() {
                Ok(orders) => self.agenda.obey(orders, now),
                Err(TryRecvError::Empty) => break,
                Err(TryRecvError::Disconnected) => return false,
            }
        }
        now < self.valid_until && self.breaks_at.is_none_or(|then| now < then)
    }

    fn work(&mut self, web: &mut Web, is_offline: bool, rng: &mut Rng, now: Instant) {
        let mut within = |millis| now + Duration::from_millis(rng.u64(..millis));
        for Request { start, answer, .. } in
            self.requests.extract_if(.., |request| request.due <= now && request.answer.is_some())
        {
            self.agenda.finished(start.domain, Outcome { task: start.task.id, ..answer.unwrap().0 }, now);
        }
        for request in self.requests.iter_mut().filter(|request| request.due <= now) {
            let Start { domain, task, .. } = &request.start;
            let failure = Failure { unreached: true, ..Failure::new(FailureKind::Connect, "offline") };
            let unreached =
                || (Outcome { result: Some(outcome::Result::Failure(failure)), ..Outcome::default() }, Arc::new(()));
            request.answer = Some(if is_offline { unreached() } else { web.answer(task, self.id) });
            request.due = within(web.latency_ms(&task.url));
            self.agenda.sent(*domain, task.id, now);
        }
        while let Some(start) = self.agenda.next_start(now, self.valid_until) {
            self.requests.push(Request { start, due: within(150), answer: None });
        }
        let is_leaving = self.agenda.is_draining() && self.requests.is_empty();
        if !std::mem::replace(&mut self.has_said_goodbye, is_leaving) {
            let report = if is_leaving { Some(self.agenda.goodbye(now)) } else { self.agenda.next_report(now) };
            self.reports.extend(report.map(|report| (within(60), report)));
        }
    }
}
