//! What a running crawl tells its reader.

use std::{fmt, path::Path};

use trawlnet_export::Placed;
use trawlnet_proto::{Run, RunState};

use super::Page;
use crate::summary;

/// Something that has happened in a crawl.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// The first event. A run that is resumed has records already, and they come next.
    Started(Summary),
    /// A URL has answered with a status below 400.
    Page(Page),
    /// A URL has answered with a status from 400 up, or not at all.
    Error(Page),
    /// How the run stands. It comes after each batch of pages, and twice a second without any.
    Progress(Summary),
    /// The last event, unless the crawl is only submitted, with `detach`. Its outputs are whole.
    Finished(Summary),
}

/// A run's counts. It displays as the command's summary does.
#[derive(Debug)]
pub struct Summary {
    pub(crate) run: Box<Run>,
    pub(crate) placed: Vec<Placed>,
    pub(crate) filtered: Option<String>,
    pub(super) workers: u32,
    pub(super) warning: Option<String>,
}

impl Summary {
    pub(super) fn of(run: Run, workers: u32) -> Self {
        Self { run: run.into(), placed: Vec::new(), filtered: None, workers, warning: None }
    }

    /// The crawl's name in its store.
    pub fn name(&self) -> &str {
        &self.run.name
    }

    /// The run's number, from 1.
    pub fn run(&self) -> u32 {
        self.run.number
    }

    /// URLs that have their outcome.
    pub fn records(&self) -> u64 {
        self.run.tally().records
    }

    /// Those of them with a 2xx status.
    pub fn succeeded(&self) -> u64 {
        self.run.tally().succeeded
    }

    /// Those of them with a status from 400 up, or none.
    pub fn failed(&self) -> u64 {
        self.run.tally().failed()
    }

    /// URLs that wait to be fetched.
    pub fn queued(&self) -> u64 {
        self.run.tally().queued
    }

    /// URLs that were found and will not be fetched.
    pub fn skipped(&self) -> u64 {
        self.run.tally().skips.values().sum()
    }

    /// The workers that the coordinator had, at the last [`Event::Progress`].
    pub fn workers(&self) -> u32 {
        self.workers
    }

    /// Whether [`Handle::cancel`](crate::Handle::cancel) has ended it.
    pub fn is_cancelled(&self) -> bool {
        self.run.state() == RunState::Cancelled
    }

    /// The files and folders that have been written, once it has finished.
    pub fn outputs(&self) -> impl Iterator<Item = &Path> {
        self.placed.iter().filter_map(|placed| match placed {
            Placed::Stdout => None,
            Placed::File(path) | Placed::Beside { partial: path, .. } => Some(path.as_path()),
        })
    }

    /// Why no page succeeded, once it has finished so.
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (run, records) = (&self.run, summary::counted(self.records(), "record"));
        write!(f, "{}, run {}: {records} in {}{}", run.name, run.number, summary::age(run), summary::breakdown(run))
    }
}
