//! The time, which the simulation can set for its own thread.

use std::time::Instant;

#[cfg(test)]
thread_local! {
    pub static SIMULATED: std::cell::Cell<Option<(Instant, i64)>> = const { std::cell::Cell::new(None) };
}

pub fn now() -> Instant {
    #[cfg(test)]
    if let Some((now, _)) = SIMULATED.get() {
        return now;
    }
    Instant::now()
}

pub fn unix_ms() -> i64 {
    #[cfg(test)]
    if let Some((_, unix_ms)) = SIMULATED.get() {
        return unix_ms;
    }
    trawlnet_proto::unix_ms()
}
