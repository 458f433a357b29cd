//! A coordinator on PostgreSQL, and workers, each a process.

use trawlnet_testkit::Postgres;

use super::{Process, User};

pub struct Cluster {
    /// Has the coordinator's address in the environment.
    pub user: User,
    pub db: String,
    pub address: String,
    pub coordinator: Process,
    pub workers: Vec<Process>,
}

impl Cluster {
    pub fn start(workers: usize) -> Self {
        let db = Postgres::shared().create_database().unwrap();
        let mut user = User::new();
        let (coordinator, address) = user.start_coordinator(&format!("--db {db}"));
        user.environment.push(("TRAWLNET_COORDINATOR", address.clone()));
        let workers = (0..workers).map(|_| user.start_worker("")).collect();
        Self { user, db, address, coordinator, workers }
    }
}

impl User {
    /// Also returns its URL.
    pub fn start_coordinator(&self, flags: &str) -> (Process, String) {
        let process = self.start(&format!(
            "coordinator {flags} {}",
            if flags.contains("--listen") { "" } else { "--listen 127.0.0.1:0" }
        ));
        process.wait_for_log("listening on ");
        let address =
            process.log().split("listening on ").nth(1).unwrap().split_whitespace().next().unwrap().to_owned();
        (process, format!("http://{address}"))
    }

    pub fn start_worker(&self, flags: &str) -> Process {
        let process = self.start(&format!("worker --allow-private 127.0.0.0/8 {flags}"));
        process.wait_for_log("working for");
        process
    }
}
