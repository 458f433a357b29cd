//! A coordinator's process, which leads whenever it can.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::sync::{oneshot, watch};
use trawlnet_proto::{Action, AddSeedsRequest, ChangeRequest, Seed, Spec, StartRequest};

use crate::{
    Database, StoreError, clock,
    engine::{Duty, Event, Office, RETRY_EVERY, Sessions, term::Term},
};

pub struct Seat {
    database: Database,
    term: Option<Term>,
    events: Vec<Event>,
    next_turn: Instant,
    pub frozen_until: Instant,
}

impl Seat {
    pub fn new(database: Database) -> Self {
        Self { database, term: None, events: Vec::new(), next_turn: clock::now(), frozen_until: clock::now() }
    }

    /// If it leads, and is awake.
    pub fn sessions(&self) -> Option<Arc<Sessions>> {
        self.term.as_ref().filter(|_| self.frozen_until <= clock::now()).map(|term| term.office.sessions.clone())
    }

    pub fn send(&mut self, event: Event) {
        self.events.push(event);
    }

    pub fn submit(&mut self, name: &str, spec: Spec, seed: String) {
        let term = self.term.as_mut().unwrap();
        let run = term
            .start(StartRequest { name: name.into(), spec: Some(spec), ..StartRequest::default() })
            .unwrap()
            .unwrap();
        let seeds = AddSeedsRequest { run: run.id, seeds: vec![Seed::new(seed)], last: true, position: None };
        term.add_seeds(seeds, oneshot::channel().0).and_then(|()| term.commit()).unwrap();
    }

    pub fn order(&mut self, name: &str, action: Action) {
        self.send(Event::Change(
            ChangeRequest { name: name.into(), action: action.into(), seeds: Vec::new() },
            oneshot::channel().0,
        ));
    }

    pub fn crash(&mut self) {
        self.term = None;
    }

    /// It drops what it has in memory, and hands the lead on.
    pub fn lose_database(&mut self) {
        self.term.take().map(Term::end);
    }

    /// Returns whether it committed anything.
    pub fn step(&mut self) -> bool {
        let now = clock::now();
        if now < self.frozen_until || now < self.next_turn && self.events.is_empty() {
            return false;
        }
        let events = std::mem::take(&mut self.events);
        let Some(term) = &mut self.term else {
            let office = Office {
                duty: Duty::All,
                sessions: Arc::default(),
                commits: watch::Sender::new(()),
                bucket: None,
                activity: Arc::default(),
            };
            self.term = self.database.lead_with(None).ok().map(|leadership| Term::new(office, leadership));
            self.term.iter_mut().for_each(|term| term.load().unwrap());
            self.next_turn = now + if self.term.is_some() { Duration::ZERO } else { RETRY_EVERY };
            return false;
        };
        let commits = term.office.commits.subscribe();
        let result = events.into_iter().try_for_each(|event| term.handle(event)).and_then(|()| term.take_turn());
        let has_committed = commits.has_changed().unwrap();
        match result {
            Ok(wait) => self.next_turn = now + wait,
            Err(StoreError::Deposed) => self.lose_database(),
            Err(error) => panic!("guarantee 1: the store refused a commit: {error}"),
        }
        has_committed
    }
}
