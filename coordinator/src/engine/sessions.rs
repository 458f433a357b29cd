//! How long each worker may go on fetching. Heartbeats are answered from here, so they never wait
//! for the engine or the database.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant},
};

use crate::scheduler::WorkerId;

/// A worker that has not been heard for this long has stopped fetching.
pub const SESSION_TERM: Duration = Duration::from_secs(5);
/// For clocks that run at slightly different rates, and for the worker to notice.
const GRACE: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Sessions(Mutex<State>);

#[derive(Default)]
struct State {
    /// Absent while this coordinator does not lead. No session is extended beyond it.
    lead_ends: Option<Instant>,
    ends: BTreeMap<WorkerId, Instant>,
}

impl Sessions {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("no panic holds it")
    }

    pub fn lead_until(&self, deadline: Instant) {
        self.state().lead_ends = Some(deadline);
    }

    /// Ends every session, and says how long their workers may take to stop.
    pub fn stop_leading(&self, now: Instant) -> Duration {
        let state = std::mem::take(&mut *self.state());
        state.ends.into_values().max().map_or(Duration::ZERO, |last| (last + GRACE).saturating_duration_since(now))
    }

    pub fn is_leading(&self) -> bool {
        self.state().lead_ends.is_some()
    }

    pub fn open(&self, worker: WorkerId, now: Instant) {
        self.state().ends.insert(worker, now + SESSION_TERM);
    }

    pub fn close(&self, worker: WorkerId) {
        self.state().ends.remove(&worker);
    }

    pub fn count(&self) -> u32 {
        self.state().ends.len() as u32
    }

    pub fn extend(&self, worker: WorkerId, now: Instant) -> Option<Duration> {
        let mut state = self.state();
        let term = state.lead_ends?.saturating_duration_since(now + GRACE).min(SESSION_TERM);
        let end = state.ends.get_mut(&worker)?;
        *end = (*end).max(now + term);
        Some(term)
    }

    pub fn take_expired(&self, now: Instant) -> Vec<WorkerId> {
        self.state().ends.extract_if(.., |_, end| *end + GRACE <= now).map(|(worker, _)| worker).collect()
    }
}
