//! The one thread that changes anything: it takes events, commits them as a batch, and sends the
//! scheduler's orders. While it commits, the next batch gathers by itself.
//!
//! After any failure of the store it drops all that it has in memory and loads it again, because it
//! cannot know whether the last commit took effect.

mod changes;
mod mail;
mod pulse;
mod requests;
mod sessions;
#[cfg(test)]
mod simulation;
mod term;
mod workers;

use std::{
    collections::BTreeSet,
    sync::{
        Arc, Mutex, MutexGuard,
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use tokio::sync::{mpsc::UnboundedSender, oneshot, watch};
use tonic::Status;
use trawlnet_proto::{
    AddSeedsRequest, ChangeRequest, FinishRequest, Hello, Orders, Report, Run, StartRequest, SteerRequest,
};

use crate::{
    activity::Activity,
    scheduler::WorkerId,
    store::{Database, Leadership, Result, RunId, StoreError},
};
pub use sessions::Sessions;
use term::Term;

const RETRY_EVERY: Duration = Duration::from_millis(250);

/// Each try fetches pages that it then cannot keep.
const RETRY_WHEN_FULL: Duration = Duration::from_secs(5);
/// Bounds the time between two plans.
const MAX_EVENTS_PER_TURN: usize = 256;

type Answer = std::result::Result<Run, Status>;
pub type Reply = oneshot::Sender<Answer>;

/// The channel of these needs no bound: workers wait for acknowledgements, and clients for replies.
pub enum Event {
    Join { worker: WorkerId, hello: Hello, orders: UnboundedSender<Orders> },
    Report(WorkerId, Report),
    Start(Box<StartRequest>, Reply),
    AddSeeds(AddSeedsRequest, Reply),
    Steer(SteerRequest, Reply),
    Finish(FinishRequest, Reply),
    Change(ChangeRequest, Reply),
    Stop,
}

/// Which of the store's unfinished runs are crawled.
#[derive(Clone)]
pub enum Duty {
    All,
    /// Those started through this coordinator.
    Own(BTreeSet<RunId>),
}

/// What outlasts a term.
#[derive(Clone)]
pub struct Office {
    pub duty: Duty,
    pub sessions: Arc<Sessions>,
    /// Signalled after each commit.
    pub commits: watch::Sender<()>,
    /// Where new runs keep their bodies, if not in the database.
    pub bucket: Option<String>,
    pub activity: Arc<Mutex<Activity>>,
}

impl Office {
    fn activity(&self) -> MutexGuard<'_, Activity> {
        self.activity.lock().expect("no panic holds it")
    }
}

pub struct Engine {
    pub database: Database,
    pub events: Receiver<Event>,
    pub office: Office,
}

impl Engine {
    /// Leads whenever it can, until it is told to stop.
    pub fn run(mut self, mut leadership: Option<Leadership>) {
        let mut trouble = None;
        loop {
            let result = leadership.take().map_or_else(|| self.database.lead(), Ok).and_then(|leadership| {
                if trouble.take().is_some() {
                    tracing::info!("now leading; crawling goes on");
                }
                self.lead(leadership)
            });
            let Err(error) = result else { return };
            let message = error.to_string();
            if trouble.as_ref() != Some(&message) {
                match error {
                    StoreError::InUse | StoreError::Deposed => tracing::info!("standing by until the lead is free"),
                    _ => tracing::warn!(
                        "crawling is paused, with nothing lost, until the database works again: {message}"
                    ),
                }
            }
            trouble = Some(message);
            if self.is_stopped_within(if matches!(error, StoreError::Full) { RETRY_WHEN_FULL } else { RETRY_EVERY }) {
                return;
            }
        }
    }

    /// Returns `Ok` when told to stop.
    fn lead(&mut self, leadership: Leadership) -> Result<()> {
        let mut term = Term::new(self.office.clone(), leadership);
        let result = term.load().and_then(|()| {
            while self.take_events(&mut term)? {}
            term.commit()
        });
        self.office = term.end();
        result
    }

    /// Takes a turn, and then the events that have gathered. Returns false to stop.
    fn take_events(&self, term: &mut Term) -> Result<bool> {
        let mut wait = term.take_turn()?;
        for _ in 0..MAX_EVENTS_PER_TURN {
            match self.events.recv_timeout(std::mem::take(&mut wait)) {
                Ok(Event::Stop) | Err(RecvTimeoutError::Disconnected) => return Ok(false),
                Ok(event) => term.handle(event)?,
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        Ok(true)
    }

    /// Other events are dropped meanwhile, which tells their senders to try again.
    fn is_stopped_within(&self, wait: Duration) -> bool {
        let until = Instant::now() + wait;
        loop {
            match self.events.recv_timeout(until.saturating_duration_since(Instant::now())) {
                Ok(Event::Stop) | Err(RecvTimeoutError::Disconnected) => return true,
                Err(RecvTimeoutError::Timeout) => return false,
                Ok(_) => {}
            }
        }
    }
}
