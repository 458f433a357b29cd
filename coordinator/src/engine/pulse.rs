//! Once a second, the engine says how each run is going, and what holds it back.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use trawlnet_proto::{Limit, LimitKind, Run, RunState};

use super::term::Term;
use crate::{activity::WorkerActivity, clock, rate::Rate, store::RunId};

const EVERY: Duration = Duration::from_secs(1);
/// An engine that spends more of its time on the store keeps the workers waiting.
const STORE_SHARE: f32 = 0.8;

/// What has happened since the last.
pub struct Pulse {
    last: Instant,
    pub store_time: Duration,
    pub commits: u64,
    /// Each with its count of records at that time.
    rates: BTreeMap<RunId, (Rate, u64)>,
}

impl Pulse {
    pub fn new() -> Self {
        Self { last: clock::now(), store_time: Duration::ZERO, commits: 0, rates: BTreeMap::new() }
    }
}

impl Term {
    pub fn start_watching(&mut self, run: &Run) {
        self.pulse.rates.insert(run.id, (Rate::default(), run.tally().records));
        let mut activity = self.office.activity();
        let watched = activity.runs.entry(run.id).or_default();
        watched.is_live = true;
        watched.plot(run, clock::unix_ms());
    }

    pub fn stop_watching(&mut self, run: &Run) {
        self.pulse.rates.remove(&run.id);
        self.office.activity().retire(run, clock::unix_ms());
    }

    pub fn take_pulse(&mut self, now: Instant) {
        if now < self.pulse.last + EVERY {
            return;
        }
        let seconds = (now - std::mem::replace(&mut self.pulse.last, now)).as_secs_f32();
        let (store_time, surveys) = (std::mem::take(&mut self.pulse.store_time), self.scheduler.survey(seconds, now));
        let mut activity = self.office.activity();
        activity.renewed = Some(now);
        activity.store_time += store_time;
        activity.commits += std::mem::take(&mut self.pulse.commits);
        activity.workers = Vec::from_iter(self.workers.iter_mut().map(|(&id, link)| {
            link.outcomes.advance(seconds);
            let (per_second, usage) = (link.outcomes.per_second, self.scheduler.usage_of(id, now));
            WorkerActivity { per_second, usage, ..link.worker.clone() }
        }));
        for (id, survey) in surveys {
            let (Some(live), Some((rate, records))) = (self.runs.get_mut(&id), self.pulse.rates.get_mut(&id)) else {
                continue;
            };
            let (run, watched) = (live.run(), activity.runs.entry(id).or_default());
            rate.add(run.tally().records.saturating_sub(std::mem::replace(records, run.tally().records)));
            rate.advance(seconds);
            watched.plot(run, clock::unix_ms());
            (watched.busiest, watched.throttled) = (survey.busiest, survey.throttled);
            let limit = Some(limit_of(run, survey.limit, store_time.as_secs_f32() > STORE_SHARE * seconds));
            // They go through the store, so that `status` in any process has them.
            if run.state() == RunState::Running
                && (&limit, rate.per_second) != (&run.tally().limit, run.tally().per_second)
            {
                let tally = live.frontier.tally();
                (tally.limit, tally.per_second) = (limit, rate.per_second);
            }
        }
    }
}

fn limit_of(run: &Run, of_scheduler: Limit, is_store_busy: bool) -> Limit {
    let tally = run.tally();
    let kind = match of_scheduler.kind() {
        LimitKind::NoWorkers => return of_scheduler,
        _ if tally.lacks_browser => LimitKind::NoBrowser,
        _ if is_store_busy => LimitKind::Database,
        _ if tally.awaits_client || tally.queued == 0 && !tally.seeding_closed => LimitKind::Client,
        _ => return of_scheduler,
    };
    Limit::from(kind)
}
