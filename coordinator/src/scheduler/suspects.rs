//! Finding the URL that kills workers, without blaming one that merely was there.
//!
//! Every task of a lost worker is *watched* from then on: the next worker announces it before it
//! starts. If that worker is lost too, only the tasks that it had announced are suspects, and they
//! are tried one at a time. A suspect that is three times the only one in flight is convicted.

use std::{collections::VecDeque, time::Instant};

use super::{Refusal, Scheduler, Ticket, WorkerId};
use crate::store::RunId;

const STRIKES_TO_CONVICT: u8 = 3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Suspicion {
    pub is_watched: bool,
    has_started: bool,
    is_suspect: bool,
    strikes: u8,
}

/// Bounded, like every ticket, by the queue heads.
#[derive(Default)]
pub struct Quarantine {
    waiting: VecDeque<Ticket>,
    /// The run of the one suspect that is in a lane or with a worker.
    on_trial: Option<RunId>,
}

impl Quarantine {
    /// The ticket has left the scheduler, or is about to enter it again.
    pub fn let_go(&mut self, ticket: &mut Ticket) {
        ticket.suspicion.has_started = false;
        if ticket.suspicion.is_suspect {
            self.on_trial = None;
        }
    }

    /// Returns the ticket unless it must wait here.
    pub fn screen(&mut self, ticket: Ticket) -> Option<Ticket> {
        if !ticket.suspicion.is_suspect {
            return Some(ticket);
        }
        self.waiting.push_back(ticket);
        None
    }

    pub fn next_to_try(&mut self) -> Option<Ticket> {
        self.waiting.pop_front_if(|_| self.on_trial.is_none()).inspect(|ticket| self.on_trial = Some(ticket.run))
    }

    pub fn remove_run(&mut self, run: RunId) {
        self.waiting.retain(|ticket| ticket.run != run);
        self.on_trial.take_if(|tried| *tried == run);
    }
}

impl Scheduler {
    pub fn starting(&mut self, worker: WorkerId, task: u64) {
        if let Some((_, ticket)) = self.granted.get_mut(&task).filter(|(holder, _)| *holder == worker) {
            ticket.suspicion.has_started = true;
        }
    }

    /// Call it only once the worker can have no request in flight. Its tickets go to others, under
    /// suspicion unless it said goodbye.
    pub fn remove_worker(&mut self, worker: WorkerId, is_lost: bool, now: Instant) {
        let held = self.granted.iter().filter(|(_, (holder, _))| *holder == worker);
        let mut tasks: Vec<_> =
            held.map(|(&task, (_, ticket))| (task, is_lost && ticket.suspicion.has_started)).collect();
        tasks.sort_unstable();
        let in_flight = tasks.iter().filter(|&&(_, has_started)| has_started).count();
        for (task, has_started) in tasks {
            let Some(mut ticket) = self.take(worker, task) else { continue };
            self.touch(ticket.domain).last_start = Some(now);
            let suspicion = &mut ticket.suspicion;
            suspicion.is_watched |= is_lost;
            suspicion.is_suspect |= has_started;
            suspicion.strikes += u8::from(has_started && in_flight == 1);
            if suspicion.strikes < STRIKES_TO_CONVICT {
                self.push(ticket, None);
            } else {
                self.refused.push((ticket, Refusal::KillsWorkers));
            }
        }
        self.domains_where(|domain| domain.leases.iter().any(|lease| lease.worker == worker))
            .into_iter()
            .for_each(|key| self.release_spent_leases(key, |lease| lease.worker == worker));
        self.fleet.workers.remove(&worker);
    }
}
