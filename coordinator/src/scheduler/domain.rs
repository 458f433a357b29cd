//! What is known of one domain, over all runs and workers.

use std::time::{Duration, Instant};

use trawlnet_proto::{Outcome, outcome};
use trawlnet_shared::spec::MAX_DURATION;

use super::{Runs, Ticket, Whereabouts, WorkerId, health::Health, lane::Lane};
use crate::{rate::Rate, store::RunId};

/// A lease's batch is about this much work, which must outlast a commit and a round trip.
const HORIZON: Duration = Duration::from_millis(500);
const MAX_BATCH: u32 = 8192;
/// After either, a lease makes way for domains that wait or for a worker with less to do.
const TURN: Duration = Duration::from_secs(5);
const TURN_TASKS_PER_SLOT: u32 = 256;
/// A domain that asked for a pause gets one slot, and twice as many after each this many answers.
const ANSWERS_TO_RECOVER: u32 = 50;
/// Loads are counted in this fraction of a slot.
pub const SLOT: u64 = 64;

pub struct Lease {
    pub worker: WorkerId,
    /// The run that its load counts against. It serves the others too.
    pub run: RunId,
    pub slots: u32,
    pub delay: Duration,
    /// Granted and not yet reported. The lease ends when there are none.
    pub tasks: u32,
    pub load: u64,
    pub opened: Instant,
    pub served: u32,
    pub state: LeaseState,
}

#[derive(Clone, Copy, PartialEq)]
pub enum LeaseState {
    Open,
    /// Not topped up any more.
    Yielding,
    /// And told to hand back what it has not started.
    Recalled,
}

impl Lease {
    pub fn has_had_its_turn(&self, now: Instant) -> bool {
        now >= self.opened + TURN || self.served >= self.slots * TURN_TASKS_PER_SLOT
    }
}

#[derive(Default)]
pub struct Domain {
    pub lanes: Vec<Lane>,
    pub leases: Vec<Lease>,
    /// No reported request, and none of a lost worker, started later than this.
    pub last_start: Option<Instant>,
    /// The delay when there last were lanes.
    pub delay: Duration,
    /// The end of a pause that the site asked for, or of a backoff.
    pub hold: Option<Instant>,
    /// Answers since that pause.
    recovery: Option<u32>,
    /// Since its last answer: failures to reach it, and the times that it has backed off for them.
    pub failures: u32,
    pub backoffs: u32,
    /// It may still have connections open.
    pub last_worker: Option<WorkerId>,
    pub latency: Option<Duration>,
    /// Answers in about the last `HORIZON`, as of that time.
    pub recent: Option<(f32, Instant)>,
    pub outcomes: Rate,
    pub health: Health,
    pub whereabouts: Whereabouts,
    pub timer: Option<Instant>,
    pub is_dirty: bool,
}

impl Domain {
    pub fn last_started(last_start: Option<Instant>) -> Self {
        Self { last_start, ..Self::default() }
    }

    pub fn lane_for(&mut self, ticket: &Ticket) -> &mut Lane {
        let at = self.lanes.iter().position(|lane| lane.run == ticket.run).unwrap_or_else(|| {
            self.lanes.reserve_exact(1);
            self.lanes.push(Lane::for_ticket(ticket));
            self.lanes.len() - 1
        });
        &mut self.lanes[at]
    }

    /// The runs take turns.
    pub fn pop(&mut self, runs: &mut Runs, now: Instant) -> Option<Ticket> {
        (0..self.lanes.len()).find_map(|_| {
            self.lanes.rotate_left(1);
            let lane = &mut self.lanes[0];
            lane.pop(runs.get_mut(&lane.run)?, now)
        })
    }

    pub fn note_outcome(&mut self, outcome: &Outcome, now: Instant) {
        let (started, took) = timing_of(outcome, now);
        if let Some(outcome::Result::Answer(_)) = outcome.result {
            (self.failures, self.backoffs) = (0, 0);
            if self.whereabouts == Whereabouts::Unknown {
                self.whereabouts = Whereabouts::Uncounted;
            }
        }
        self.outcomes.add(1);
        self.health.note(outcome, took);
        self.last_start = self.last_start.max(Some(started));
        self.latency = Some(self.latency.map_or(took, |usual| (usual * 3 + took) / 4));
        self.recent = Some((self.recent_answers(now) + 1.0, now));
        self.recovery = self.recovery.map(|answers| answers.saturating_add(1));
    }

    pub fn hold_until(&mut self, until: Instant) {
        self.hold = self.hold.max(Some(until));
        self.recovery = Some(0);
    }

    pub fn slots_while_recovering(&self) -> u32 {
        self.recovery.map_or(u32::MAX, |answers| 2u32.saturating_pow(answers / ANSWERS_TO_RECOVER))
    }

    pub fn is_recovering(&self, lane: &Lane, runs: &Runs) -> bool {
        self.slots_while_recovering() < lane.slots(&runs[&lane.run])
    }

    /// The earliest start of the next request.
    pub fn ready_at(&self) -> Option<Instant> {
        self.last_start.map(|start| start + self.delay).max(self.hold)
    }

    /// Whether it is the delay that sets its pace, rather than the time that its answers take.
    pub fn is_paced_by_delay(&self, slots: u32, now: Instant) -> bool {
        let is_heard_from = self.last_start.is_some_and(|start| now < start + 2 * self.delay + 4 * HORIZON);
        is_heard_from && self.latency.is_some_and(|latency| latency < self.delay.saturating_mul(slots))
    }

    fn recent_answers(&self, now: Instant) -> f32 {
        self.recent.map_or(0.0, |(answers, then)| answers * (-(now - then).div_duration_f32(HORIZON)).exp())
    }

    /// How many tasks each slot should hold. It starts at two and grows with the rate.
    pub fn tasks_per_slot(&self, slots: u32, now: Instant) -> f32 {
        2.0 + self.recent_answers(now).min(MAX_BATCH as f32) / slots as f32
    }

    /// How much of a worker these slots keep busy: under a delay, mostly a small part of one.
    pub fn load_of(&self, slots: u32) -> u64 {
        let full = u64::from(slots) * SLOT;
        match self.latency {
            _ if self.delay.is_zero() => full,
            Some(latency) => ((latency.div_duration_f32(self.delay) * SLOT as f32).ceil() as u64).clamp(1, full),
            None => SLOT,
        }
    }
}

/// When its request was sent, and how long it took.
pub fn timing_of(outcome: &Outcome, now: Instant) -> (Instant, Duration) {
    let span = |micros| Duration::from_micros(micros).min(MAX_DURATION);
    (now.checked_sub(span(outcome.sent_ago_us)).unwrap_or(now), span(outcome.took_us))
}
