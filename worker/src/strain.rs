//! Whether the threads that fetch have any time to spare.

use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_millis(500);
const BUSY_SHARE: f32 = 0.85;

pub struct Strain {
    since: Instant,
    busy_then: Duration,
    is_high: bool,
}

impl Strain {
    pub fn new() -> Self {
        Self { since: Instant::now(), busy_then: busy_per_thread(), is_high: false }
    }

    pub fn is_high(&mut self) -> bool {
        if self.since.elapsed() > WINDOW {
            let (window, next) = (self.since.elapsed(), Self::new());
            *self =
                Self { is_high: next.busy_then.saturating_sub(self.busy_then) > window.mul_f32(BUSY_SHARE), ..next };
        }
        self.is_high
    }
}

fn busy_per_thread() -> Duration {
    let runtime = tokio::runtime::Handle::current().metrics();
    let threads = runtime.num_workers();
    (0..threads).map(|thread| runtime.worker_total_busy_duration(thread)).sum::<Duration>() / threads as u32
}
