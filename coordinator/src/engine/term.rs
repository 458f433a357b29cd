//! The engine's loop, for as long as it leads.

use std::{
    collections::BTreeMap,
    sync::mpsc::RecvTimeoutError,
    time::{Duration, Instant},
};

use tokio::sync::mpsc::UnboundedSender;
use trawlnet_proto::{Jar, Orders, Report, Run, RunSpec, RunState, unix_ms};
use trawlnet_shared::identity::DomainKey;

use super::{Duty, Engine, Event, Reply};
use crate::{
    run::{Fetched, LiveRun, Step},
    scheduler::{Scheduler, WorkerId},
    store::{Leadership, Result, RunId, TERM},
};

/// Expiry is noticed, and the lead renewed, at least this often.
const TICK: Duration = Duration::from_millis(250);
const RENEW_AFTER: Duration = Duration::from_millis(500);
/// Bounds the time between two plans.
const MAX_EVENTS_PER_TURN: usize = 256;

pub(super) struct Term<'a> {
    pub engine: &'a mut Engine,
    pub leadership: &'a mut Leadership,
    pub scheduler: Scheduler,
    pub runs: BTreeMap<RunId, LiveRun>,
    workers: BTreeMap<WorkerId, Link>,
    /// Answered after the next commit.
    pub seeders: Vec<(RunId, Reply)>,
}

/// The way to one worker.
struct Link {
    sender: UnboundedSender<Orders>,
    /// What the engine has to add to the scheduler's next orders.
    news: Orders,
}

impl<'a> Term<'a> {
    pub fn begin(engine: &'a mut Engine, leadership: &'a mut Leadership) -> Result<Self> {
        let (now, now_ms) = (Instant::now(), unix_ms());
        let mut scheduler = Scheduler::new(now.checked_sub(leadership.quiet_for));
        leadership.forget_holds_before(now_ms)?;
        for (domain, until) in leadership.store.holds()? {
            scheduler.hold(domain, now + Duration::from_millis((until - now_ms).cast_unsigned()));
        }
        let mut unfinished = leadership.store.running_runs()?;
        if let Duty::Own(own) = &engine.duty {
            unfinished.retain(|run| own.contains(&run.id));
        }
        let mut term = Self {
            engine,
            leadership,
            scheduler,
            runs: BTreeMap::new(),
            workers: BTreeMap::new(),
            seeders: Vec::new(),
        };
        unfinished.into_iter().try_for_each(|run| term.activate(run))?;
        Ok(term)
    }

    /// Returns `Ok` when told to stop.
    pub fn run(mut self) -> Result<()> {
        loop {
            self.commit()?;
            self.supply()?;
            self.send_orders();
            if !self.take_events()? {
                return self.commit();
            }
        }
    }

    /// Waits for the first event only if there is nothing else to do. Returns false to stop.
    fn take_events(&mut self) -> Result<bool> {
        let until_timer = self.scheduler.next_timer().map_or(TICK, |due| due.saturating_duration_since(Instant::now()));
        let mut wait = if self.runs.values().any(LiveRun::has_work) { Duration::ZERO } else { until_timer.min(TICK) };
        for _ in 0..MAX_EVENTS_PER_TURN {
            match self.engine.events.recv_timeout(std::mem::take(&mut wait)) {
                Ok(Event::Join { worker, concurrency, orders }) => self.join(worker, concurrency, orders),
                Ok(Event::Report(worker, report)) => self.take_report(worker, report),
                Ok(Event::Start(request, reply)) => _ = reply.send(self.start(request)?),
                Ok(Event::AddSeeds(request, reply)) => self.add_seeds(request, reply)?,
                Ok(Event::Finish(request, reply)) => _ = reply.send(self.finish(request)?),
                Ok(Event::Stop) | Err(RecvTimeoutError::Disconnected) => return Ok(false),
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        for worker in self.engine.sessions.take_expired(Instant::now()) {
            tracing::warn!("worker {worker:x} fell silent; its URLs go to others");
            self.remove_worker(worker);
        }
        Ok(true)
    }

    fn join(&mut self, worker: WorkerId, concurrency: u32, sender: UnboundedSender<Orders>) {
        tracing::info!("worker {worker:x} joined, with a concurrency of {concurrency}");
        self.engine.sessions.open(worker, Instant::now());
        self.scheduler.join(worker, concurrency);
        let runs = self.runs.values().map(|live| run_spec(live.run())).collect();
        self.workers.insert(worker, Link { sender, news: Orders { session: Some(worker), runs, ..Orders::default() } });
    }

    fn take_report(&mut self, worker: WorkerId, report: Report) {
        let Some(link) = self.workers.get_mut(&worker) else { return };
        link.news.acked_reports += 1;
        let now = Instant::now();
        for outcome in report.outcomes {
            if let Some(ticket) = self.scheduler.finish(worker, &outcome, now)
                && let Some(live) = self.runs.get_mut(&ticket.run)
            {
                live.inbox.push_back(Fetched { ticket, outcome, worker });
            }
        }
        report.handed_back.into_iter().for_each(|task| self.scheduler.hand_back(worker, task));
        if report.goodbye {
            tracing::info!("worker {worker:x} left");
            self.engine.sessions.close(worker);
            self.remove_worker(worker);
        } else if report.draining {
            self.scheduler.drain(worker);
        }
    }

    fn remove_worker(&mut self, worker: WorkerId) {
        self.workers.remove(&worker);
        self.scheduler.remove_worker(worker, Instant::now());
    }

    /// Commits until every outcome received is in the store, and only then acknowledges anything.
    pub fn commit(&mut self) -> Result<()> {
        loop {
            let mut step = step(self.leadership, &mut self.scheduler);
            self.runs.values_mut().try_for_each(|live| live.fill_batch(&mut step))?;
            let batches: Vec<_> = self.runs.values().filter_map(|live| live.frontier.batch()).collect();
            if !batches.is_empty() || self.leadership.deadline + RENEW_AFTER < Instant::now() + TERM {
                self.leadership.commit(batches)?;
                self.engine.commits.send_replace(());
            }
            self.engine.sessions.lead_until(self.leadership.deadline);
            let (sharing, now) = (self.runs.len(), Instant::now());
            self.runs.values_mut().for_each(|live| live.committed(sharing, now));
            if self.runs.values().all(|live| live.inbox.is_empty()) {
                break;
            }
        }
        for (run, reply) in self.seeders.drain(..) {
            self.runs.get(&run).map(|live| reply.send(Ok(live.run().clone())));
        }
        let ended = self.runs.values().map(LiveRun::run).filter(|run| run.state() != RunState::Running);
        for run in ended.map(|run| run.id).collect::<Vec<_>>() {
            self.deactivate(run);
        }
        Ok(())
    }

    fn supply(&mut self) -> Result<()> {
        let mut step = step(self.leadership, &mut self.scheduler);
        self.runs.values_mut().try_for_each(|live| live.supply(&mut step))?;
        step.scheduler.plan(Instant::now());
        for (ticket, wait) in step.scheduler.take_refused() {
            if let Some(live) = self.runs.get_mut(&ticket.run) {
                live.refuse(ticket, wait, &mut step);
            }
        }
        Ok(())
    }

    fn send_orders(&mut self) {
        for (&worker, link) in &mut self.workers {
            let Orders { releases, recalls, mut grants, .. } = self.scheduler.take_orders(worker);
            for live in self.runs.values_mut() {
                releases.iter().for_each(|&domain| live.jars.released(DomainKey(domain), worker));
            }
            for grant in &mut grants {
                for run in grant.tasks.chunk_by(|one, next| one.run == next.run).map(|tasks| tasks[0].run) {
                    let cookies =
                        self.runs.get_mut(&run).and_then(|live| live.jars.lend(DomainKey(grant.domain), worker));
                    grant.jars.extend(cookies.map(|cookies| Jar { run, cookies }));
                }
            }
            let orders = Orders { releases, recalls, grants, ..std::mem::take(&mut link.news) };
            if link.sender.is_closed() || orders != Orders::default() && link.sender.send(orders).is_err() {
                // It may be cut off and still fetching, so its leases stand until its session ends.
                self.scheduler.drain(worker);
            }
        }
    }

    pub fn activate(&mut self, run: Run) -> Result<()> {
        tracing::info!("crawling run {} of {}", run.number, run.name);
        self.announce(&run);
        if let Duty::Own(own) = &mut self.engine.duty {
            own.insert(run.id);
        }
        self.runs.insert(run.id, LiveRun::load(run, &mut step(self.leadership, &mut self.scheduler))?);
        Ok(())
    }

    pub fn announce(&mut self, run: &Run) {
        self.workers.values_mut().for_each(|link| link.news.runs.push(run_spec(run)));
    }

    pub fn deactivate(&mut self, run: RunId) {
        if let Some(live) = self.runs.remove(&run) {
            tracing::info!(
                "run {} of {} ended with {} records",
                live.run().number,
                live.run().name,
                live.run().tally().records
            );
            self.scheduler.remove_run(run);
            self.workers.values_mut().for_each(|link| link.news.ended_runs.push(run));
        }
    }
}

fn step<'s>(leadership: &'s mut Leadership, scheduler: &'s mut Scheduler) -> Step<'s> {
    Step { store: &mut leadership.store, scheduler, now: Instant::now(), now_ms: unix_ms() }
}

fn run_spec(run: &Run) -> RunSpec {
    RunSpec { id: run.id, spec: run.spec.clone() }
}
