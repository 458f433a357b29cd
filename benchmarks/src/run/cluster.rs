//! PostgreSQL, a coordinator and workers, on this machine, for one crawl.

use std::time::{Duration, Instant};

use anyhow::Result;
use trawlnet_testkit::{Postgres, free_port};

use super::{
    cases::Trial,
    process::{Process, Trawlnet},
    usage::Usage,
};

pub const COORDINATOR: &str = "coordinator";
pub const POSTGRES: &str = "PostgreSQL";

/// Durable, and tuned only as any server that takes many writes would be. A new server would write
/// each WAL file twice, first with zeros, where one that has run for a while reuses its files.
const POSTGRES_SETTINGS: [&str; 4] =
    ["fsync = on", "synchronous_commit = on", "max_wal_size = 8GB", "wal_init_zero = off"];
/// Of shared buffers: room for the indexes of seen and queued URLs.
const URLS_PER_MEGABYTE: u32 = 10_000;
const START_PATIENCE: Duration = Duration::from_secs(30);
/// Workers are only counted once there is a crawl, so their joining cannot be awaited.
const TIME_TO_JOIN: Duration = Duration::from_secs(1);

pub struct Cluster {
    pub url: String,
    database: String,
    /// Dropped before the database that they use.
    processes: Vec<Process>,
    postgres: Postgres,
}

impl Cluster {
    /// With no workers yet.
    pub async fn start(trawlnet: &Trawlnet, trial: &Trial) -> Result<Self> {
        let buffers = format!("shared_buffers = {}MB", (trial.web.pages / URLS_PER_MEGABYTE).max(256));
        let postgres = Postgres::start(&[&POSTGRES_SETTINGS[..], &[&buffers]].concat())?;
        let (database, url) = (postgres.create_database()?, format!("http://127.0.0.1:{}", free_port()?));
        let mut cluster = Self { url, database, processes: Vec::new(), postgres };
        cluster.start_coordinator(trawlnet)?;
        cluster.await_coordinator(trawlnet).await.map(|()| cluster)
    }

    pub fn start_coordinator(&mut self, trawlnet: &Trawlnet) -> Result<()> {
        let arguments = ["coordinator", "--db", &self.database, "--listen", self.url.trim_start_matches("http://")];
        self.processes.insert(0, trawlnet.spawn(COORDINATOR, &arguments)?);
        Ok(())
    }

    pub fn kill_coordinator(&mut self) {
        self.processes.remove(0);
    }

    pub async fn add_workers(&mut self, trawlnet: &Trawlnet, trial: &Trial) -> Result<()> {
        let join =
            [&["worker", "--coordinator", &self.url, "--allow-private", "127.0.0.0/8"], trial.worker_flags].concat();
        for number in 1..=trial.workers.unwrap_or_default() {
            self.processes.push(trawlnet.spawn_within(trial.descriptors, &format!("worker {number}"), &join)?);
        }
        tokio::time::sleep(TIME_TO_JOIN).await;
        self.check_running()
    }

    pub fn check_running(&mut self) -> Result<()> {
        self.processes.iter_mut().try_for_each(Process::check_running)
    }

    pub fn usage(&self) -> Result<Vec<Usage>> {
        let processes = self.processes.iter().map(|process| Usage::of_process(&process.name, process.id()));
        [Usage::of_family(POSTGRES, self.postgres.pid()?)].into_iter().chain(processes).collect()
    }

    pub fn log_tails(&self) -> String {
        self.processes.iter().map(|process| format!("\n{}:\n{}", process.name, process.log_tail())).collect()
    }

    async fn await_coordinator(&mut self, trawlnet: &Trawlnet) -> Result<()> {
        let start = Instant::now();
        loop {
            tokio::time::sleep(Duration::from_millis(200)).await;
            self.check_running()?;
            let status = trawlnet.spawn("status", &["status", "--coordinator", &self.url, "--json"])?;
            match status.finish(START_PATIENCE).await {
                Err(_) if start.elapsed() < START_PATIENCE => {}
                answer => return answer.map(drop),
            }
        }
    }
}
