//! Submits a trial's crawl and waits for its last record.

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    time::{Duration, Instant, SystemTime},
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{cases::Trial, cluster::Cluster, process::Trawlnet};
use crate::web::{Fate, Pages, Remote, Settings};

/// Each poll starts a process on the cores that are being measured.
const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// With no new record for this long, the crawl is stuck.
const PATIENCE: Duration = Duration::from_secs(60);
/// More for the `crawl` command, which reads every seed or, on SQLite, fetches every page.
const PATIENCE_PER_PAGE: Duration = Duration::from_millis(20);

/// The part of `trawlnet status --json` that matters here.
#[derive(Debug, Deserialize)]
pub struct Status {
    state: String,
    ended_at: Option<String>,
    records: u64,
    succeeded: u64,
    queued: u64,
    errors: serde_json::Value,
}

impl Status {
    pub fn fault(&self, web: &Settings) -> Option<String> {
        let Self { records, succeeded, queued, errors, .. } = self;
        let count = |fate| (0..web.pages).filter(|&page| web.fate_of(page) == fate).count() as u64;
        let dead = [("dns", Fate::DoesNotExist), ("connect", Fate::Refuses), ("timeout", Fate::Hangs)];
        let is_classified = dead.iter().all(|&(kind, fate)| errors[kind].as_u64().unwrap_or_default() == count(fate));
        let is_whole = *succeeded == count(Fate::Lives) && *records == u64::from(web.pages) && *queued == 0;
        let fault =
            format!("{} pages gave {records} records, {succeeded} successful, and {queued} still queued", web.pages);
        (!(is_whole && is_classified)).then(|| format!("{fault}; errors: {errors}"))
    }
}

pub struct Outcome {
    /// From starting the `crawl` command to the last committed record.
    pub time: Duration,
    pub status: Status,
    pub command_peak_mib: f64,
}

pub struct Crawl<'a> {
    trawlnet: &'a Trawlnet,
    trial: &'a Trial,
    web: Remote,
    name: String,
}

impl<'a> Crawl<'a> {
    /// Writes the files that the command will read.
    pub async fn prepare(trawlnet: &'a Trawlnet, trial: &'a Trial, web: Remote) -> Result<Self> {
        let pages = Pages::new(trial.web.clone(), web.0.port())?;
        let mut seeds = BufWriter::new(File::create(trawlnet.folder().join("seeds.txt"))?);
        for page in 0..if trial.is_listed { trial.web.pages } else { 1 } {
            writeln!(seeds, "{}", pages.url(page))?;
        }
        seeds.flush()?;
        fs::write(trawlnet.folder().join("ca.pem"), web.ca_pem().await?)?;
        // On a cluster that outlives us, a name used before would resume or follow that crawl.
        let unique = trial.workers.map(|_| format!("-{:08x}", fastrand::u32(..))).unwrap_or_default();
        Ok(Self { trawlnet, trial, web, name: format!("bench-{}{unique}", trial.name) })
    }

    /// Without a coordinator, it crawls locally. `cluster` is watched for processes that die.
    pub async fn run(&self, coordinator: Option<&str>, mut cluster: Option<&mut Cluster>) -> Result<Outcome> {
        let store = coordinator.map_or(["--db", "crawl.db"], |url| ["--coordinator", url]);
        let start = SystemTime::now();
        let command_peak_mib = self.submit(&store, coordinator.is_some()).await?;
        let (mut seen_running, mut records, mut last_progress) = (start, 0, Instant::now());
        loop {
            cluster.as_deref_mut().map(Cluster::check_running).transpose()?;
            let asked = SystemTime::now();
            let status = self.status(&store).await?;
            if let ("crawled" | "finished", Some(ended_at)) = (status.state.as_str(), &status.ended_at) {
                // Another host's clock may be off, but the end lies between our last two polls.
                let end = humantime::parse_rfc3339(ended_at)?.max(seen_running).min(SystemTime::now());
                return Ok(Outcome { time: end.duration_since(start)?, status, command_peak_mib });
            }
            if status.records > records {
                (records, last_progress) = (status.records, Instant::now());
            }
            let logs = || cluster.as_deref().map(Cluster::log_tails).unwrap_or_default();
            let is_going = status.state == "running" && last_progress.elapsed() < PATIENCE;
            ensure!(is_going, "the crawl {} has come to a halt: {status:?}{}", self.name, logs());
            seen_running = asked;
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }

    /// Returns the command's peak memory.
    pub async fn submit(&self, store: &[&str], detach: bool) -> Result<f64> {
        let Trial { delay, per_domain, flags, web, .. } = self.trial;
        let (delay, per_domain) = (humantime::format_duration(*delay).to_string(), per_domain.to_string());
        let (resolve, name_server) = (format!("*.test={}", self.web.0.ip()), self.web.0.to_string());
        let arguments = [
            &["crawl", "--seeds", "seeds.txt", "--name", &self.name][..],
            &if web.broad {
                vec!["--dns", &name_server, "--allow-private", "127.0.0.0/8"]
            } else {
                vec!["--resolve", &resolve]
            },
            &["--delay", &delay, "--per-domain", &per_domain],
            flags,
            store,
            if web.tls { &["--ca-file", "ca.pem"] } else { &[] },
            if detach { &["--detach"] } else { &["-o", "pages.jsonl"] },
        ];
        let command = self.trawlnet.spawn("crawl", &arguments.concat())?;
        Ok(command.finish(PATIENCE + PATIENCE_PER_PAGE * web.pages).await?.peak_mib)
    }

    async fn status(&self, store: &[&str]) -> Result<Status> {
        let command = self.trawlnet.spawn("status", &[&["status", &self.name, "--json"], store].concat())?;
        let json = command.finish(PATIENCE).await?.output;
        serde_json::from_str(&json).with_context(|| format!("cannot read the status {json:?}"))
    }
}
