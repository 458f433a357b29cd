//! What this machine allows: threads, descriptors and signals.

use std::sync::{LazyLock, Mutex};

use tokio::runtime::{Builder, Handle, Runtime};
use trawlnet_proto::Spec;
use trawlnet_worker::{Options, Proxies};

use crate::{
    error::{Error, Result},
    options::BrowserOptions,
};

/// For the store, the outputs and the coordinator.
const RESERVED_DESCRIPTORS: u64 = 64;
/// Each takes some 40 KB over TLS.
const MAX_CONNECTIONS: u32 = 3072;

static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, Into::into));
/// The soft limit is usually 1024 for the sake of `select`, which nothing here uses.
static DESCRIPTORS: LazyLock<u64> = LazyLock::new(|| rlimit::increase_nofile_limit(1 << 20).unwrap_or(1024));

/// Apart from the first, because threads that share cheap requests spend more on waking each other than they gain.
fn second_runtime() -> Option<Handle> {
    // With its process, since a fork has none of its threads.
    static SECOND: Mutex<Option<(u32, &Runtime)>> = Mutex::new(None);
    let (mut second, process) = (SECOND.lock().expect("no panic holds it"), std::process::id());
    if second.is_none_or(|(owner, _)| owner != process) {
        let threads = Some(*CORES / 2).filter(|&threads| threads > 0)?;
        *second = Some((
            process,
            Box::leak(Builder::new_multi_thread().worker_threads(threads).enable_all().build().ok()?.into()),
        ));
    }
    second.map(|(_, runtime)| runtime.handle().clone())
}

pub fn cores() -> usize {
    *CORES
}

/// A runtime that suits crawls in this process: it has threads for half the cores.
///
/// The other cores go to the store, to TLS, to large pages and to the kernel's side of the network.
pub fn runtime() -> Result<Runtime> {
    LazyLock::force(&DESCRIPTORS);
    let runtime = Builder::new_multi_thread().worker_threads(CORES.div_ceil(2)).enable_all().build();
    runtime.map_err(|error| Error::Failed(format!("cannot start threads: {error}")))
}

/// A worker that fits. A request may hold two descriptors while it looks up a name or connects, and
/// the rest go to connections that wait to be used again.
pub fn worker(concurrency: Option<u32>) -> Options {
    let spare = DESCRIPTORS.saturating_sub(RESERVED_DESCRIPTORS).min(u32::MAX.into()) as u32;
    let most = (spare / 3).max(1);
    if concurrency.is_some_and(|asked| asked > most) {
        tracing::warn!("--concurrency is lowered to {most}, to fit `ulimit -n` of {}", *DESCRIPTORS);
    }
    let concurrency = concurrency.unwrap_or(256 * (*CORES).min(8) as u32).min(most);
    let connections = spare.saturating_sub(2 * concurrency).min(MAX_CONNECTIONS.max(2 * concurrency)) as usize;
    Options {
        concurrency,
        connections,
        allow_private: None,
        name_servers: Vec::new(),
        proxies: Proxies::default(),
        second_runtime: second_runtime(),
        browser: None,
    }
}

/// For crawls in this process. What this one does not need may be missing, but is there for the next if it can be.
pub fn worker_for(spec: &Spec, concurrency: Option<u32>, browser: &BrowserOptions) -> Result<Options> {
    let proxies = match Proxies::new(Vec::new(), *spec.pace().proxy_limits()) {
        Err(problem) if spec.access().proxies.is_empty() => return Err(Error::Usage(problem)),
        of_environment => of_environment.unwrap_or_default(),
    };
    let browser = match browser.browser() {
        Err(problem) if spec.extraction().rendering.is_some() => return Err(Error::Usage(problem)),
        found => found.ok(),
    };
    Ok(Options { proxies, browser, ..worker(concurrency) })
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
