//! Runs a benchmark: starts what it needs, times the crawl, and audits it.

mod cases;
mod cluster;
mod crawl;
mod export;
mod figures;
mod process;
mod report;
mod takeover;
mod usage;

use std::{net::SocketAddr, path::PathBuf};

use anyhow::{Context, Result, ensure};

pub use self::{cases::Case, figures::Figures, usage::Usage};
use self::{
    cases::Trial,
    cluster::{COORDINATOR, Cluster, POSTGRES},
    crawl::{Crawl, Outcome},
    process::Trawlnet,
    usage::Stat,
};
use crate::{
    bare::{self, Tuning},
    web::{Remote, Web},
};

/// The share of the delay that every gap must reach. The rest is allowed for jitter on the way.
const LEAST_GAP: f64 = 0.975;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The binary.
    pub trawlnet: PathBuf,
    /// Instead of the case's own size.
    pub urls: Option<u32>,
    pub tls: bool,
    /// Audit gaps and requests in flight even in a case with no delay and no latency.
    pub timed: bool,
    pub existing: Option<Existing>,
}

/// A cluster and a synthetic web that are already running.
#[derive(Clone, Debug)]
pub struct Existing {
    pub coordinator: String,
    pub web: SocketAddr,
}

/// Returns the figures of each crawl in the case; one that fails its audit has `faults`.
/// Whatever it starts is stopped when it returns or is dropped.
pub async fn run_case(case: Case, options: &Options) -> Result<Vec<Figures>> {
    let needs_own_processes = !matches!(case, Case::Listed | Case::Discovered | Case::Polite);
    ensure!(options.existing.is_none() || !needs_own_processes, "{case:?} cannot use an existing cluster");
    let mut all: Vec<Figures> = Vec::new();
    for mut trial in case.trials(options.urls) {
        trial.web.tls |= options.tls;
        trial.web.timed |= options.timed;
        let trawlnet = Trawlnet::new(&options.trawlnet)?;
        let mut figures = run_trial(&trawlnet, &trial, options).await.with_context(|| trial.name.clone())?;
        let baseline = all.iter().find(|earlier| Some(&earlier.name) == trial.baseline.as_ref());
        figures.times_one_worker = baseline.map(|baseline| figures.pages_per_second / baseline.pages_per_second);
        all.push(figures);
        if case == Case::Export {
            all.extend(export::measure(&trawlnet, &trial).await?);
        }
    }
    Ok(all)
}

async fn run_trial(trawlnet: &Trawlnet, trial: &Trial, options: &Options) -> Result<Figures> {
    let own_web;
    let web = Remote(match &options.existing {
        Some(existing) => existing.web,
        None => {
            own_web = Web::start(trial.web.clone())?;
            own_web.address()
        }
    });
    let urls = f64::from(trial.web.pages);
    // First, while nothing else wants the cores.
    let bare_pages_per_second = match trial.races_bare_loop {
        true => Some(urls / bare::fetch_all(web, &trial.web, Tuning::default()).await?.as_secs_f64()),
        false => None,
    };
    web.reset(&trial.web).await?;
    let crawl = Crawl::prepare(trawlnet, trial, web).await?;
    if trial.takes_over {
        return takeover::measure(trawlnet, trial, &crawl, web).await;
    }
    let (outcome, processes) = match &options.existing {
        Some(existing) => (crawl.run(Some(&existing.coordinator), None).await?, Vec::new()),
        None => crawl_here(trawlnet, trial, &crawl).await?,
    };

    let audit = web.audit().await?;
    let mut faults = audit.faults(trial.delay.mul_f64(LEAST_GAP), trial.per_domain);
    faults.extend(outcome.status.fault(&trial.web));
    let pace = audit.pace.as_ref();
    let pages_per_second = urls / outcome.time.as_secs_f64();
    let steady_pages_per_second = pace.and_then(|pace| pace.steady_pages_per_second);
    let allowed = (!trial.delay.is_zero()).then(|| f64::from(trial.web.domains) / trial.delay.as_secs_f64());
    let us_per_url = |name| Some(processes.iter().find(|usage| usage.name == name)?.cpu_seconds * 1e6 / urls);
    Ok(Figures {
        name: trial.name.clone(),
        urls: trial.web.pages,
        domains: trial.web.domains,
        seconds: outcome.time.as_secs_f64(),
        pages_per_second,
        bare_pages_per_second,
        share_of_bare: bare_pages_per_second.map(|bare| pages_per_second / bare),
        steady_pages_per_second,
        share_of_allowed: steady_pages_per_second.zip(allowed).map(|(steady, allowed)| steady / allowed),
        smallest_gap_ms: pace.and_then(|pace| pace.smallest_gap).map(|(gap, _)| gap.as_secs_f64() * 1e3),
        peak_in_flight: pace.and_then(|pace| pace.peak_in_flight).map(|(peak, _)| peak),
        coordinator_and_postgres_us_per_url: [COORDINATOR, POSTGRES].map(us_per_url).into_iter().sum(),
        processes,
        faults,
        ..Figures::default()
    })
}

/// Crawls with processes of our own, and says what each used meanwhile.
async fn crawl_here(trawlnet: &Trawlnet, trial: &Trial, crawl: &Crawl<'_>) -> Result<(Outcome, Vec<Usage>)> {
    let mut cluster = match trial.workers {
        Some(_) => {
            let mut cluster = Cluster::start(trawlnet, trial).await?;
            cluster.add_workers(trawlnet, trial).await.map(|()| Some(cluster))?
        }
        None => None,
    };
    let coordinator = cluster.as_ref().map(|cluster| cluster.url.clone());
    let before = usage_so_far(cluster.as_ref(), 0.0)?;
    let outcome = crawl.run(coordinator.as_deref(), cluster.as_mut()).await?;
    let mut processes = usage_so_far(cluster.as_ref(), outcome.command_peak_mib)?;
    for (usage, before) in processes.iter_mut().zip(before) {
        usage.cpu_seconds -= before.cpu_seconds;
    }
    Ok((outcome, processes))
}

fn usage_so_far(cluster: Option<&Cluster>, command_peak_mib: f64) -> Result<Vec<Usage>> {
    let mut processes = cluster.map(Cluster::usage).transpose()?.unwrap_or_default();
    let this = std::process::id();
    let cpu_seconds = Stat::read(this)?.reaped_seconds;
    processes.push(Usage { name: "crawl and status commands".to_owned(), cpu_seconds, peak_mib: command_peak_mib });
    processes.push(Usage::of_process("synthetic web and harness", this)?);
    Ok(processes)
}
