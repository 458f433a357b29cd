//! All that a leader has in memory, and the turn that it takes after each batch of events.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use tracing::Span;
use trawlnet_proto::{Run, trace};

use super::{Duty, Event, Office, Reply, mail::Mail, pulse::Pulse, workers::Link};
use crate::{
    clock,
    run::{LiveRun, Step},
    scheduler::{Scheduler, WorkerId},
    store::{Leadership, Result, RunId, TERM},
};

/// Expiry is noticed, and the lead renewed, at least this often.
const TICK: Duration = Duration::from_millis(100);
const RENEW_AFTER: Duration = Duration::from_millis(500);
/// A turn this long can outlast the workers' sessions.
const STALL: Duration = Duration::from_secs(4);

pub(super) struct Term {
    pub office: Office,
    pub leadership: Leadership,
    pub scheduler: Scheduler,
    pub runs: BTreeMap<RunId, LiveRun>,
    pub workers: BTreeMap<WorkerId, Link>,
    pub mail: Mail,
    /// Answered once what they asked for is committed.
    pub waiters: Vec<(RunId, Reply)>,
    pub pulse: Pulse,
    /// The traced leases whose outcomes are not yet committed.
    pub traces: Vec<Arc<Span>>,
}

impl Term {
    pub fn new(office: Office, leadership: Leadership) -> Self {
        let scheduler = Scheduler::new(clock::now().checked_sub(leadership.quiet_for));
        let (runs, workers) = (BTreeMap::new(), BTreeMap::new());
        Self {
            office,
            leadership,
            scheduler,
            runs,
            workers,
            mail: Mail::default(),
            waiters: Vec::new(),
            pulse: Pulse::new(),
            traces: Vec::new(),
        }
    }

    pub fn load(&mut self) -> Result<()> {
        let (now, now_ms) = (clock::now(), clock::unix_ms());
        self.leadership.forget_holds_before(now_ms)?;
        for (domain, until) in self.leadership.store.holds()? {
            self.scheduler.hold(domain, now + Duration::from_millis((until - now_ms).cast_unsigned()));
        }
        for run in self.leadership.store.running_runs()? {
            if self.is_on_duty(run.id) {
                self.activate(run)?;
            }
        }
        Ok(())
    }

    /// Gives up the lead. If that fails, it lapses by itself.
    pub fn end(self) -> Office {
        let mut activity = self.office.activity();
        self.runs.values().for_each(|live| activity.retire(live.run(), clock::unix_ms()));
        (activity.workers, activity.renewed) = Default::default();
        drop(activity);
        self.leadership.resign(self.office.sessions.stop_leading(clock::now())).ok();
        self.office
    }

    pub fn handle(&mut self, event: Event) -> Result<()> {
        match event {
            Event::Join { worker, hello, orders } => self.join(worker, hello, orders),
            Event::Report(worker, report) => self.take_report(worker, report),
            Event::Start(request, reply) => _ = reply.send(self.start(*request)?),
            Event::AddSeeds(request, reply) => self.add_seeds(request, reply)?,
            Event::Steer(request, reply) => self.steer(request, reply)?,
            Event::Finish(request, reply) => _ = reply.send(self.finish(request)?),
            Event::Change(request, reply) => self.change(request, reply)?,
            Event::Stop => {}
        }
        Ok(())
    }

    /// Returns how long the next turn can wait, if no event comes.
    pub fn take_turn(&mut self) -> Result<Duration> {
        self.remove_silent_workers();
        let began = clock::now();
        self.read_mail()?;
        self.commit()?;
        self.answer_mail()?;
        self.supply()?;
        self.send_orders();
        let now = clock::now();
        self.pulse.store_time += now - began;
        if now - began > STALL {
            tracing::warn!("crawling waited {:.1?} for the database, with nothing lost", now - began);
        }
        self.take_pulse(now);
        let until_timer =
            self.scheduler.next_timer(now).map_or(TICK, |due: Instant| due.saturating_duration_since(now));
        Ok(if self.runs.values().any(LiveRun::has_work) { Duration::ZERO } else { until_timer.min(TICK) })
    }

    /// Commits until every outcome received is in the store, and only then acknowledges anything.
    pub fn commit(&mut self) -> Result<()> {
        let leases = std::mem::take(&mut self.traces);
        let spans = Vec::from_iter(
            leases.iter().map(|lease| tracing::info_span!(target: trace::TARGET, parent: &**lease, "commit")),
        );
        loop {
            let mut step = step(&mut self.leadership, &mut self.scheduler);
            self.runs.values_mut().try_for_each(|live| live.fill_batch(&mut step))?;
            let batches: Vec<_> = self.runs.values().filter_map(|live| live.frontier.batch()).collect();
            if !batches.is_empty() || self.leadership.deadline + RENEW_AFTER < clock::now() + TERM {
                self.leadership.commit(batches)?;
                self.pulse.commits += 1;
                self.office.commits.send_replace(());
            }
            self.office.sessions.lead_until(self.leadership.deadline);
            let (sharing, now) = (self.runs.len(), clock::now());
            self.runs.values_mut().for_each(|live| live.committed(sharing, now));
            if self.runs.values().all(|live| live.inbox.is_empty()) {
                break;
            }
        }
        drop((spans, leases));
        let is_done = |live: &LiveRun| !(live.frontier.is_withdrawing() && live.run().is_open());
        for (run, reply) in self.waiters.extract_if(.., |(run, _)| self.runs.get(run).is_none_or(is_done)) {
            if let Some(live) = self.runs.get(&run) {
                reply.send(Ok(live.run().clone())).ok();
            }
        }
        let spent = self.runs.values().filter(|live| live.is_spent(&self.scheduler));
        for run in spent.map(|live| live.run().id).collect::<Vec<_>>() {
            self.deactivate(run);
        }
        Ok(())
    }

    fn supply(&mut self) -> Result<()> {
        let mut step = step(&mut self.leadership, &mut self.scheduler);
        self.runs.values_mut().try_for_each(|live| live.supply(&mut step))?;
        step.scheduler.plan(clock::now());
        for (ticket, refusal) in step.scheduler.take_refused() {
            if let Some(live) = self.runs.get_mut(&ticket.run) {
                live.refuse(ticket, refusal, &mut step);
            }
        }
        Ok(())
    }

    fn is_on_duty(&self, run: RunId) -> bool {
        match &self.office.duty {
            Duty::All => true,
            Duty::Own(own) => own.contains(&run),
        }
    }

    /// Loads the run, unless it is in memory. It stays for as long as there is work to do on it.
    pub fn activate(&mut self, run: Run) -> Result<&mut LiveRun> {
        let (id, is_on_duty) = (run.id, self.is_on_duty(run.id));
        if !self.runs.contains_key(&id) {
            tracing::info!("loading run {} of {}", run.number, run.name);
            self.announce(&run);
            self.start_watching(&run);
            let live = LiveRun::load(run, is_on_duty, &mut step(&mut self.leadership, &mut self.scheduler))?;
            self.runs.insert(id, live);
        }
        let live = self.runs.get_mut(&id).expect("it was just loaded");
        live.is_on_duty = is_on_duty;
        Ok(live)
    }

    pub fn deactivate(&mut self, id: RunId) {
        if let Some(live) = self.runs.remove(&id) {
            let run = live.run();
            tracing::info!(
                "run {} of {} is {}, with {} records",
                run.number,
                run.name,
                run.state().name(),
                run.tally().records
            );
            self.stop_watching(run);
            self.scheduler.remove_run(id);
            self.retract(id);
        }
    }
}

fn step<'s>(leadership: &'s mut Leadership, scheduler: &'s mut Scheduler) -> Step<'s> {
    Step { store: &mut leadership.store, scheduler, now: clock::now(), now_ms: clock::unix_ms() }
}
