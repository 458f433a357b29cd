//! What a synthetic web is made from.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::{
    Fate,
    pages::{MAX_FRAME_BYTES, MAX_LINK_BYTES},
};

// Settings also arrive over HTTP, so whatever sizes an allocation has a bound.
const MAX_PAGES: u32 = 1_000_000_000;
const MAX_PAGE_BYTES: usize = 16 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// Page 0 leads to every page, if none fails
    Graph,
    /// Each page links only to the next
    Chain,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The same seed and settings give the same pages
    #[arg(long, default_value_t = Self::default().random_seed)]
    pub random_seed: u64,
    /// Named d0.test, d1.test and so on. Page N is /p/N on domain N modulo this
    #[arg(long, default_value_t = Self::default().domains)]
    pub domains: u32,
    /// On all domains together
    #[arg(long, default_value_t = Self::default().pages)]
    pub pages: u32,
    /// The exact size of each page
    #[arg(long, default_value_t = Self::default().page_bytes)]
    pub page_bytes: usize,
    /// On each page of a graph
    #[arg(long, default_value_t = Self::default().links)]
    pub links: u32,
    /// How pages link to each other
    #[arg(long, value_enum, default_value_t = Self::default().shape)]
    pub shape: Shape,
    /// The wait before each answer
    #[arg(long, default_value_t = Self::default().latency_ms)]
    pub latency_ms: u64,
    /// The share of pages, from 0 to 1, that always answer 500. Page 0 never does
    #[arg(long, default_value_t = Self::default().error_rate)]
    pub error_rate: f64,
    /// Serve HTTPS. The port still takes plain HTTP, for /_audit and /_reset
    #[arg(long)]
    pub tls: bool,
    /// Log every request with the kernel's time of arrival, to audit gaps and requests in flight
    #[arg(long)]
    pub timed: bool,
    /// Each domain's first page is /, a tenth of the domains are dead, and the port serves DNS too. On loopback only
    #[arg(long)]
    pub broad: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            random_seed: 1,
            domains: 1000,
            pages: 1_000_000,
            page_bytes: 1024,
            links: 4,
            shape: Shape::Graph,
            latency_ms: 0,
            error_rate: 0.0,
            tls: false,
            timed: false,
            broad: false,
        }
    }
}

impl Settings {
    pub fn fate_of(&self, page: u32) -> Fate {
        if self.broad { Fate::of(page % self.domains) } else { Fate::Lives }
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { domains, pages, page_bytes, links, error_rate, .. } = *self;
        ensure!((1..=MAX_PAGES).contains(&pages), "pages must be from 1 to {MAX_PAGES}");
        ensure!((1..=pages).contains(&domains), "domains must be from 1 to the number of pages, {pages}");
        ensure!((0.0..=1.0).contains(&error_rate), "the error rate must be from 0 to 1");
        ensure!(links > 0, "a page needs at least one link");
        let least = MAX_FRAME_BYTES + links as usize * MAX_LINK_BYTES;
        ensure!(
            (least..=MAX_PAGE_BYTES).contains(&page_bytes),
            "a page with {links} links must have from {least} to {MAX_PAGE_BYTES} bytes"
        );
        Ok(())
    }
}
