//! The baseline: reqwest fetching every page as fast as it can, and doing nothing with it.

use std::{
    num::NonZeroU32,
    sync::{
        Arc,
        atomic::{AtomicU32, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use reqwest::Client;
use tokio::task::JoinSet;

use crate::web::{Pages, Remote, Settings, raise_open_file_limit};

#[derive(Clone, Copy, Debug, clap::Args)]
pub struct Tuning {
    /// Each has its own runtime, client and share of the pages
    #[arg(long, default_value_t = Self::default().threads)]
    pub threads: NonZeroU32,
    /// Requests in flight on each thread
    #[arg(long, default_value_t = Self::default().concurrency)]
    pub concurrency: NonZeroU32,
}

impl Default for Tuning {
    fn default() -> Self {
        let cores = std::thread::available_parallelism().ok().and_then(|cores| cores.try_into().ok());
        Self { threads: cores.unwrap_or(NonZeroU32::MIN), concurrency: const { NonZeroU32::new(64).unwrap() } }
    }
}

/// Resets the web to these settings, and returns how long all its pages took to fetch.
pub async fn fetch_all(web: Remote, settings: &Settings, tuning: Tuning) -> Result<Duration> {
    raise_open_file_limit()?;
    web.reset(settings).await?;
    let pages = Arc::new(Pages::new(settings.clone(), web.0.port())?);
    let mut shares = Vec::new();
    for first in 0..tuning.threads.get() {
        let (client, next) = (web.client().await?.build()?, AtomicU32::new(first));
        shares.push(Arc::new(Share { client, pages: pages.clone(), next, step: tuning.threads.get() }));
    }
    let start = Instant::now();
    let mut threads = JoinSet::new();
    for share in shares {
        threads.spawn_blocking(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
                let loops: JoinSet<_> = (0..tuning.concurrency.get()).map(|_| share.clone().fetch()).collect();
                loops.join_all().await.into_iter().collect::<Result<()>>()
            })
        });
    }
    threads.join_all().await.into_iter().collect::<Result<()>>()?;
    Ok(start.elapsed())
}

/// One thread's pages: every `step`th.
struct Share {
    client: Client,
    pages: Arc<Pages>,
    next: AtomicU32,
    step: u32,
}

impl Share {
    async fn fetch(self: Arc<Self>) -> Result<()> {
        loop {
            let page = self.next.fetch_add(self.step, Ordering::Relaxed);
            if page >= self.pages.settings().pages {
                return Ok(());
            }
            let mut response = self.client.get(self.pages.url(page)).send().await?;
            let mut bytes = 0;
            while let Some(chunk) = response.chunk().await? {
                bytes += chunk.len();
            }
            let is_whole = bytes == self.pages.settings().page_bytes || self.pages.fails(page);
            ensure!(is_whole, "{} answered {} with {bytes} bytes", response.url(), response.status());
        }
    }
}
