//! The threads that crawl, which each process makes for itself: a fork has none of its parent's.

use std::{
    pin::pin,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use pyo3::prelude::*;
use tokio::runtime::Runtime;
use trawlnet::Crawler;

/// How long Ctrl-C may go unheard.
const PULSE: Duration = Duration::from_millis(25);

pub struct Engine {
    process: u32,
    pub runtime: Runtime,
    pub crawler: Crawler,
}

impl Engine {
    /// The GIL is held, so no other thread has the lock when Python forks.
    pub fn of_this_process(_: Python<'_>) -> PyResult<&'static Self> {
        static ENGINE: Mutex<Option<&Engine>> = Mutex::new(None);
        let mut current = lock(&ENGINE);
        if let Some(engine) = current.filter(|engine| engine.is_ours()) {
            return Ok(engine);
        }
        // A step's `console.log` and a seed list's bad lines.
        let warnings = tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(tracing::Level::WARN);
        warnings.with_target(false).without_time().with_level(false).try_init().ok();
        let (process, runtime) = (std::process::id(), trawlnet::runtime().map_err(crate::exception)?);
        Ok(current.insert(Box::leak(Box::new(Self { process, runtime, crawler: Crawler::new() }))))
    }

    pub fn is_ours(&self) -> bool {
        self.process == std::process::id()
    }

    /// Without the GIL, and until a signal's handler raises.
    pub fn wait_for<T: Send>(&self, python: Python<'_>, work: impl Future<Output = T> + Send) -> PyResult<T> {
        let mut work = pin!(work);
        loop {
            if let Some(result) = self.wait_a_moment(python, &mut work) {
                return Ok(result);
            }
            python.check_signals()?;
        }
    }

    /// Without the GIL.
    pub fn wait_a_moment<T: Send>(&self, python: Python<'_>, work: impl Future<Output = T> + Send) -> Option<T> {
        python.detach(|| self.runtime.block_on(async { tokio::time::timeout(PULSE, work).await.ok() }))
    }
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
