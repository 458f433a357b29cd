//! What this machine allows: threads, descriptors and signals.

use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

use crate::error::{Error, Result};

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, Into::into));
/// The soft limit is usually 1024 for the sake of `select`, which nothing here uses.
static DESCRIPTORS: LazyLock<u64> = LazyLock::new(|| rlimit::increase_nofile_limit(1 << 20).unwrap_or(1024));

/// The other cores go to the store, to large pages and to the kernel's side of the network.
pub fn runtime() -> Result<Runtime> {
    LazyLock::force(&DESCRIPTORS);
    let runtime = Builder::new_multi_thread().worker_threads(CORES.div_ceil(2)).enable_all().build();
    runtime.map_err(|error| Error::Failed(format!("cannot start threads: {error}")))
}

/// Requests in flight. Most descriptors are left for connections that wait to be used again.
pub fn concurrency(asked: Option<u32>) -> u32 {
    let fitting = (*DESCRIPTORS / 4).clamp(1, u32::MAX.into()) as u32;
    match asked {
        Some(asked) if asked > 2 * fitting => {
            tracing::warn!("--concurrency is lowered to {}, to fit `ulimit -n` of {}", 2 * fitting, *DESCRIPTORS);
            2 * fitting
        }
        Some(asked) => asked,
        None => fitting.min(256 * (*CORES).min(8) as u32),
    }
}

/// Listens from now on, and completes at Ctrl-C or SIGTERM.
#[cfg(unix)]
pub fn stop_signal() -> impl Future<Output = ()> {
    use tokio::signal::unix::{SignalKind, signal};
    let listen = |kind| signal(kind).expect("these signals may be caught");
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt()), listen(SignalKind::terminate()));
    async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(not(unix))]
pub async fn stop_signal() {
    tokio::signal::ctrl_c().await.ok();
}

/// Runs work that blocks without holding up anything else.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}
