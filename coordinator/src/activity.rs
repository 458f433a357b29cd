//! What the leader is doing, for dashboards and metrics. It lives in memory only, and is renewed each second.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use trawlnet_proto::{DomainPace, Run};

/// Longer than this without news, and the engine is waiting for the store.
const STALL: Duration = Duration::from_secs(3);
/// With more, every other one is dropped, so that they always span the whole run.
const MAX_POINTS: usize = 240;
/// Beside the runs that are being crawled.
const ENDED_RUNS_KEPT: usize = 64;

#[derive(Default)]
pub struct Activity {
    pub workers: Vec<WorkerActivity>,
    /// By id.
    pub runs: BTreeMap<i64, RunActivity>,
    pub commits: u64,
    /// Spent on reading and writing the store.
    pub store_time: Duration,
    pub(crate) renewed: Option<Instant>,
}

#[derive(Clone)]
pub struct WorkerActivity {
    pub id: u64,
    pub host: String,
    pub concurrency: u32,
    pub has_browser: bool,
    pub per_second: f32,
    /// From 0 to 1.
    pub usage: f32,
}

#[derive(Clone, Default)]
pub struct RunActivity {
    pub busiest: Vec<DomainPace>,
    pub throttled: Vec<DomainPace>,
    /// Oldest first.
    pub history: Vec<Point>,
    /// How often the points have been thinned out.
    thinnings: u32,
    pub(crate) is_live: bool,
}

#[derive(Clone, Copy)]
pub struct Point {
    /// Unix milliseconds.
    pub at: i64,
    pub records: u64,
    pub failed: u64,
}

impl Activity {
    pub fn is_stalled(&self) -> bool {
        self.renewed.is_some_and(|then| then.elapsed() > STALL)
    }

    pub(crate) fn retire(&mut self, run: &Run, now_ms: i64) {
        let ended = self.runs.entry(run.id).or_default();
        ended.plot(run, now_ms);
        (ended.busiest, ended.throttled, ended.is_live) = Default::default();
        let surplus = self.runs.iter().rev().filter(|(_, run)| !run.is_live).nth(ENDED_RUNS_KEPT).map(|(&id, _)| id);
        surplus.into_iter().for_each(|id| _ = self.runs.remove(&id));
    }
}

impl RunActivity {
    /// The last point is always the present, and stays once it is a whole step from the one before.
    pub(crate) fn plot(&mut self, run: &Run, at: i64) {
        if let [.., before, last] = self.history[..]
            && last.at - before.at < 900 << self.thinnings
        {
            self.history.pop();
        }
        if self.history.len() >= MAX_POINTS {
            self.history = self.history.iter().copied().step_by(2).collect();
            self.thinnings += 1;
        }
        self.history.push(Point { at, records: run.tally().records, failed: run.tally().failed() });
    }
}
