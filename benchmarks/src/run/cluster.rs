//! PostgreSQL, a coordinator and workers, on this machine, for one crawl.

use std::time::{Duration, Instant};

use anyhow::Result;
use trawlnet_testkit::{Postgres, free_port};

use super::{
    process::{Process, Trawlnet},
    usage::Usage,
};

pub const COORDINATOR: &str = "coordinator";
pub const POSTGRES: &str = "PostgreSQL";

/// Durable, and tuned only as any server that takes many writes would be.
const POSTGRES_SETTINGS: [&str; 4] =
    ["fsync = on", "synchronous_commit = on", "shared_buffers = 1GB", "max_wal_size = 8GB"];
const START_PATIENCE: Duration = Duration::from_secs(30);
/// Workers are only counted once there is a crawl, so their joining cannot be awaited.
const TIME_TO_JOIN: Duration = Duration::from_secs(1);

pub struct Cluster {
    pub url: String,
    /// Dropped before the database that they use.
    processes: Vec<Process>,
    postgres: Postgres,
}

impl Cluster {
    pub async fn start(trawlnet: &Trawlnet, workers: u32, worker_flags: &[&str]) -> Result<Self> {
        let postgres = Postgres::start(&POSTGRES_SETTINGS)?;
        let (database, listen) = (postgres.create_database()?, format!("127.0.0.1:{}", free_port()?));
        let coordinator = trawlnet.spawn(COORDINATOR, &["coordinator", "--db", &database, "--listen", &listen])?;
        let mut cluster = Self { url: format!("http://{listen}"), processes: vec![coordinator], postgres };
        cluster.await_coordinator(trawlnet).await?;
        let join = ["worker", "--coordinator", &cluster.url, "--allow-private", "127.0.0.0/8"];
        for number in 1..=workers {
            cluster.processes.push(trawlnet.spawn(&format!("worker {number}"), &[&join, worker_flags].concat())?);
        }
        tokio::time::sleep(TIME_TO_JOIN).await;
        cluster.check_running()?;
        Ok(cluster)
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
