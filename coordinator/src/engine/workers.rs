//! What the engine hears from workers, and what it tells them.

use std::sync::Arc;

use tokio::sync::mpsc::UnboundedSender;
use trawlnet_proto::{Hello, Jar, Orders, Report, Run, RunSpec};
use trawlnet_shared::{identity::DomainKey, spec::MAX_IN_FLIGHT};

use super::term::Term;
use crate::{activity::WorkerActivity, clock, rate::Rate, run::Fetched, scheduler::WorkerId, store::RunId};

/// The way to one worker.
pub struct Link {
    sender: UnboundedSender<Orders>,
    /// What the engine has to add to the scheduler's next orders.
    news: Orders,
    pub worker: WorkerActivity,
    pub outcomes: Rate,
}

impl Term {
    pub fn join(&mut self, worker: WorkerId, hello: Hello, sender: UnboundedSender<Orders>) {
        hello.replaces.into_iter().for_each(|last| self.see_off(last));
        let concurrency = hello.concurrency.clamp(1, MAX_IN_FLIGHT);
        let (host, has_browser) = (String::from_iter(hello.host.chars().take(64)), hello.has_browser);
        tracing::info!("worker {worker:x} joined from {host:?}, with a concurrency of {concurrency}");
        self.office.sessions.open(worker, clock::now());
        self.scheduler.join(worker, concurrency, has_browser);
        let runs = self.runs.values().map(|live| run_spec(live.run())).collect();
        let news = Orders { session: Some(worker), runs, ..Orders::default() };
        let described = WorkerActivity { id: worker, host, concurrency, has_browser, per_second: 0.0, usage: 0.0 };
        self.workers.insert(worker, Link { sender, news, worker: described, outcomes: Rate::default() });
    }

    pub fn take_report(&mut self, worker: WorkerId, report: Report) {
        let Some(link) = self.workers.get_mut(&worker) else { return };
        link.news.acked_reports += 1;
        link.outcomes.add(report.outcomes.len() as u64);
        let now = clock::now();
        self.scheduler.note_strain(worker, report.is_strained, now);
        for outcome in report.outcomes {
            if let Some(mut ticket) = self.scheduler.finish(worker, &outcome, now)
                && let Some(live) = self.runs.get_mut(&ticket.run)
            {
                let is_new = |lease: &Arc<_>| !self.traces.iter().rev().any(|known| Arc::ptr_eq(known, lease));
                let lease = ticket.trace.take().filter(is_new);
                self.traces.extend(lease);
                live.inbox.push_back(Fetched { ticket, outcome, worker });
            }
        }
        report.starting.into_iter().for_each(|task| self.scheduler.starting(worker, task));
        report.handed_back.into_iter().for_each(|task| self.scheduler.hand_back(worker, task));
        if report.goodbye {
            self.see_off(worker);
        } else if report.draining {
            self.scheduler.drain(worker);
        }
    }

    /// The worker says that it has no request in flight, and will start none.
    fn see_off(&mut self, worker: WorkerId) {
        if self.workers.remove(&worker).is_some() {
            tracing::info!("worker {worker:x} left");
            self.office.sessions.close(worker);
            self.scheduler.remove_worker(worker, false, clock::now());
        }
    }

    pub fn remove_silent_workers(&mut self) {
        let now = clock::now();
        for worker in self.office.sessions.take_expired(now) {
            tracing::warn!("worker {worker:x} fell silent; its URLs go to others");
            self.workers.remove(&worker);
            self.scheduler.remove_worker(worker, true, now);
        }
        // It may be cut off and still fetching, so its leases stand until its session ends.
        let cut_off = self.workers.iter().filter(|(_, link)| link.sender.is_closed());
        cut_off.for_each(|(&worker, _)| self.scheduler.drain(worker));
    }

    pub fn send_orders(&mut self) {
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
            if orders != Orders::default() {
                link.sender.send(orders).ok();
            }
        }
    }

    pub fn announce(&mut self, run: &Run) {
        for link in self.workers.values_mut() {
            link.news.ended_runs.retain(|&ended| ended != run.id);
            link.news.runs.push(run_spec(run));
        }
    }

    pub fn retract(&mut self, run: RunId) {
        self.workers.values_mut().for_each(|link| link.news.ended_runs.push(run));
    }
}

fn run_spec(run: &Run) -> RunSpec {
    RunSpec { id: run.id, spec: run.spec.clone() }
}
