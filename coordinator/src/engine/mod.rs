//! The one thread that changes anything: it takes events, commits them as a batch, and sends the
//! scheduler's orders. While it commits, the next batch gathers by itself.
//!
//! After any failure of the store it drops all that it has in memory and loads it again, because it
//! cannot know whether the last commit took effect.

mod requests;
mod sessions;
mod term;

use std::{
    collections::BTreeSet,
    sync::{
        Arc,
        mpsc::{Receiver, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use tokio::sync::{mpsc::UnboundedSender, oneshot, watch};
use tonic::Status;
use trawlnet_proto::{AddSeedsRequest, FinishRequest, Orders, Report, Run, StartRequest};

use crate::{
    scheduler::WorkerId,
    store::{Database, Leadership, Result, RunId, StoreError},
};
pub use sessions::Sessions;
use term::Term;

const RETRY_EVERY: Duration = Duration::from_millis(250);

pub type Reply = oneshot::Sender<std::result::Result<Run, Status>>;

/// The channel of these needs no bound: workers wait for acknowledgements, and clients for replies.
pub enum Event {
    Join { worker: WorkerId, concurrency: u32, orders: UnboundedSender<Orders> },
    Report(WorkerId, Report),
    Start(StartRequest, Reply),
    AddSeeds(AddSeedsRequest, Reply),
    Finish(FinishRequest, Reply),
    Stop,
}

/// Which of the store's unfinished runs are crawled.
pub enum Duty {
    All,
    /// Those started through this coordinator.
    Own(BTreeSet<RunId>),
}

pub struct Engine {
    pub database: Database,
    pub duty: Duty,
    pub events: Receiver<Event>,
    pub sessions: Arc<Sessions>,
    /// Signalled after each commit.
    pub commits: watch::Sender<()>,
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
            if self.is_stopped_within(RETRY_EVERY) {
                return;
            }
        }
    }

    fn lead(&mut self, mut leadership: Leadership) -> Result<()> {
        let result = Term::begin(self, &mut leadership).and_then(Term::run);
        // If this fails, the lead lapses by itself.
        leadership.resign(self.sessions.stop_leading(Instant::now())).ok();
        result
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
