//! Whether a run's steps have been so quick that handing a page to another thread would cost more than they do.

use std::{
    sync::atomic::{AtomicI64, Ordering::Relaxed},
    time::{Duration, Instant},
};

const SHORT: Duration = Duration::from_millis(1);
const SHORT_IN_A_ROW: i64 = 32;
/// After one page like this, no step holds up other requests again.
const STALL: Duration = Duration::from_millis(250);

/// Counts the short pages since the last that was not, from far below zero after a stall.
#[derive(Default)]
pub struct StepTimes(AtomicI64);

impl StepTimes {
    pub fn are_short(&self) -> bool {
        self.0.load(Relaxed) >= SHORT_IN_A_ROW
    }

    pub fn measure<T>(&self, read: impl FnOnce() -> T) -> T {
        let (began, result) = (Instant::now(), read());
        match began.elapsed() {
            took if took < SHORT => self.0.fetch_add(1, Relaxed),
            took => self.0.fetch_min(if took < STALL { 0 } else { i64::MIN }, Relaxed),
        };
        result
    }
}
