//! Once a second, the engine says how each run is going, and what holds it back.

use std::{
    collections::{BTreeMap, VecDeque},
    time::{Duration, Instant},
};

use trawlnet_proto::{Limit, LimitKind, Run, RunState};

use super::term::Term;
use crate::{activity::WorkerActivity, clock, store::RunId};

const EVERY: Duration = Duration::from_secs(1);
/// The rate is taken over this, or over three of a slow crawl's delays.
const WINDOW: Duration = Duration::from_secs(10);
const MAX_WINDOW: Duration = Duration::from_secs(900);
/// An engine that spends more of its time on the store keeps the workers waiting.
const STORE_SHARE: f32 = 0.8;

/// What has happened since the last.
pub struct Pulse {
    last: Instant,
    pub store_time: Duration,
    pub commits: u64,
    trends: BTreeMap<RunId, Trend>,
}

struct Trend {
    /// Counts of records, oldest first, over the window that the rate is taken from.
    counts: VecDeque<(Instant, u64)>,
    last_kind: Option<LimitKind>,
}

impl Trend {
    fn per_second(&mut self, records: u64, limit: &Limit, now: Instant) -> f32 {
        let longest_delay = limit.domains.iter().map(|domain| domain.delay_us).max().unwrap_or_default();
        let window = (3 * Duration::from_micros(longest_delay)).clamp(WINDOW, MAX_WINDOW);
        while self.counts.get(1).is_some_and(|&(then, _)| then + window <= now) {
            self.counts.pop_front();
        }
        self.counts.push_back((now, records));
        let (then, records_then) = self.counts[0];
        records.saturating_sub(records_then) as f32 / (now - then).max(EVERY).as_secs_f32()
    }

    /// One odd second changes nothing.
    fn confirms(&mut self, kind: LimitKind) -> bool {
        self.last_kind.replace(kind).is_none_or(|last| last == kind)
    }
}

impl Pulse {
    pub fn new() -> Self {
        Self { last: clock::now(), store_time: Duration::ZERO, commits: 0, trends: BTreeMap::new() }
    }
}

impl Term {
    pub fn start_watching(&mut self, run: &Run) {
        self.pulse
            .trends
            .insert(run.id, Trend { counts: [(clock::now(), run.tally().records)].into(), last_kind: None });
        let mut activity = self.office.activity();
        let watched = activity.runs.entry(run.id).or_default();
        watched.is_live = true;
        watched.plot(run, clock::unix_ms());
    }

    pub fn stop_watching(&mut self, run: &Run) {
        self.pulse.trends.remove(&run.id);
        self.office.activity().retire(run, clock::unix_ms());
    }

    pub fn take_pulse(&mut self, now: Instant) {
        if now < self.pulse.last + EVERY {
            return;
        }
        let seconds = (now - std::mem::replace(&mut self.pulse.last, now)).as_secs_f32();
        self.runs.values_mut().for_each(|live| live.heads.advance_rates(seconds));
        let surveys = self.scheduler.survey(seconds, now, |run, domain| self.runs[&run].backlog(domain));
        let store_time = std::mem::take(&mut self.pulse.store_time);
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
            let (Some(live), Some(trend)) = (self.runs.get_mut(&id), self.pulse.trends.get_mut(&id)) else { continue };
            let (run, watched) = (live.run(), activity.runs.entry(id).or_default());
            watched.plot(run, clock::unix_ms());
            (watched.busiest, watched.throttled) = (survey.busiest, survey.throttled);
            let (tally, found) =
                (run.tally(), limit_of(run, survey.limit, store_time.as_secs_f32() > STORE_SHARE * seconds));
            let per_second = trend.per_second(tally.records, &found, now);
            let limit = if trend.confirms(found.kind()) { Some(found) } else { tally.limit.clone() };
            // They go through the store, so that `status` in any process has them.
            let slowest = survey.slowest_domain_seconds;
            let is_new =
                (&limit, per_second, slowest) != (&tally.limit, tally.per_second, tally.slowest_domain_seconds);
            if run.state() == RunState::Running && is_new {
                let tally = live.frontier.tally();
                (tally.limit, tally.per_second, tally.slowest_domain_seconds) = (limit, per_second, slowest);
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
