//! The benchmarks, each as the crawls that it times.

use std::time::Duration;

use crate::web::{Settings, Shape};

const SCALED_WORKERS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Case {
    /// A million listed URLs: 1 KB pages on 1,000 domains, bodies kept
    Listed,
    /// A million URLs from one seed: 20 KB pages with 40 links, no bodies
    Discovered,
    /// 300,000 URLs on 10,000 domains, with a 1 s delay and 100 ms of latency
    Polite,
    /// 5,000 pages that each link only to the next, on SQLite
    Chain,
    /// One worker against eight at 200 ms of latency, on many domains and on one. Eight get 80,000 URLs
    Scaling,
    /// The home pages of 100,000 domains, a tenth of them dead, over TLS and DNS, on one worker with 4,096 descriptors
    Broad,
    /// 10 million URLs wait on a million domains, and a new coordinator takes over
    Backlog,
    /// A million records on SQLite, exported to JSONL, CSV and Parquet, and asked `why`
    Export,
}

/// One timed crawl.
#[derive(Clone)]
pub struct Trial {
    pub name: String,
    pub web: Settings,
    /// Every page is a seed, and not only page 0.
    pub is_listed: bool,
    pub flags: &'static [&'static str],
    pub delay: Duration,
    pub per_domain: u32,
    /// None is a local crawl on SQLite.
    pub workers: Option<u32>,
    pub worker_flags: &'static [&'static str],
    /// Each worker's `ulimit -n`.
    pub descriptors: Option<u32>,
    pub races_bare_loop: bool,
    /// Only the start of the crawl is measured, under a coordinator that finds all the seeds in its store.
    pub takes_over: bool,
    /// The earlier trial whose rate this one's is given as a multiple of.
    pub baseline: Option<String>,
}

impl Case {
    pub(super) fn trials(self, urls: Option<u32>) -> Vec<Trial> {
        let pages = urls.unwrap_or(match self {
            Self::Listed | Self::Discovered | Self::Export => 1_000_000,
            Self::Polite => 300_000,
            Self::Chain => 5000,
            Self::Scaling => 80_000,
            Self::Broad => 100_000,
            Self::Backlog => 10_000_000,
        });
        let web = Settings { pages, domains: (pages / 10).clamp(1, 1000), ..Settings::default() };
        let listed = Trial {
            name: "listed".to_owned(),
            web: web.clone(),
            is_listed: true,
            flags: &["--follow", "none"],
            delay: Duration::ZERO,
            per_domain: 1,
            workers: Some(4),
            worker_flags: &[],
            descriptors: None,
            races_bare_loop: false,
            takes_over: false,
            baseline: None,
        };
        match self {
            Self::Listed => vec![Trial { races_bare_loop: true, ..listed }],
            Self::Discovered => vec![Trial {
                name: "discovered".to_owned(),
                web: Settings { page_bytes: 20 << 10, links: 40, ..web },
                is_listed: false,
                flags: &["--scope", "all", "--no-bodies"],
                races_bare_loop: true,
                ..listed
            }],
            Self::Polite => vec![Trial {
                name: "polite".to_owned(),
                web: Settings { domains: (pages / 5).clamp(1, 10_000), latency_ms: 100, timed: true, ..web },
                delay: Duration::from_secs(1),
                ..listed
            }],
            Self::Chain => vec![Trial {
                name: "chain".to_owned(),
                web: Settings { domains: 1, shape: Shape::Chain, ..web },
                is_listed: false,
                flags: &[],
                workers: None,
                ..listed
            }],
            Self::Broad => vec![Trial {
                name: "broad".to_owned(),
                web: Settings { domains: pages, page_bytes: 20 << 10, links: 40, tls: true, broad: true, ..web },
                flags: &["--follow", "none", "--timeout", "2s", "--retries", "0"],
                workers: Some(1),
                descriptors: Some(4096),
                ..listed
            }],
            Self::Backlog => vec![Trial {
                name: "backlog".to_owned(),
                web: Settings { domains: pages.div_ceil(10), ..web },
                delay: Duration::from_secs(1),
                takes_over: true,
                ..listed
            }],
            Self::Export => vec![Trial { name: "export".to_owned(), workers: None, ..listed }],
            Self::Scaling => [(false, 1), (false, SCALED_WORKERS), (true, 1), (true, SCALED_WORKERS)]
                .map(|(is_one_domain, workers)| scaling(listed.clone(), is_one_domain, workers))
                .into(),
        }
    }
}

/// Pages and domains grow with the workers, so start-up and robots.txt weigh the same on both sides.
fn scaling(listed: Trial, is_one_domain: bool, workers: u32) -> Trial {
    let pages = listed.web.pages.div_ceil(SCALED_WORKERS) * workers;
    let (spread, domains, per_domain) =
        if is_one_domain { ("one-domain", 1, 1000) } else { ("many-domains", pages.div_ceil(20), 1) };
    let name = |workers| format!("scaling-{spread}-x{workers}");
    Trial {
        name: name(workers),
        web: Settings { pages, domains, latency_ms: 200, timed: true, ..listed.web },
        per_domain,
        workers: Some(workers),
        worker_flags: &["--concurrency", "100"],
        baseline: (workers > 1).then(|| name(1)),
        ..listed
    }
}
