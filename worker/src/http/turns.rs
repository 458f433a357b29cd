//! How much of a worker's heavy work goes on at once.

use std::sync::Arc;

use tokio::sync::Semaphore;

const STREAMED_LISTINGS: usize = 4;

pub struct Turns {
    /// For work on another thread than the requests'.
    pub cores: Arc<Semaphore>,
    /// For listings that are parsed as they arrive. Each holds its entries in memory.
    pub streams: Arc<Semaphore>,
}

impl Default for Turns {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().map_or(1, Into::into);
        Self { cores: Semaphore::new(cores).into(), streams: Semaphore::new(STREAMED_LISTINGS).into() }
    }
}
