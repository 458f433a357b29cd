//! How often something has happened lately.

/// The rate is a mean over about this many seconds.
const MEMORY: f32 = 10.0;

#[derive(Clone, Copy, Default)]
pub struct Rate {
    pub per_second: f32,
    /// Since the last `advance`.
    count: u32,
    age: f32,
}

impl Rate {
    pub fn add(&mut self, count: u64) {
        self.count = self.count.saturating_add(count as u32);
    }

    pub fn advance(&mut self, seconds: f32) {
        self.age += seconds;
        let (latest, weight) = (std::mem::take(&mut self.count) as f32 / seconds, seconds / self.age.min(MEMORY));
        let mean = self.per_second + (latest - self.per_second) * weight.min(1.0);
        self.per_second = if mean < 0.001 { 0.0 } else { mean };
    }
}
