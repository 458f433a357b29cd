//! Runs the `trawlnet` binary, and leaves no process of it behind.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::usage;

const LOG_LINES_SHOWN: usize = 20;

/// The binary, and a folder for what it reads and writes.
pub struct Trawlnet {
    binary: PathBuf,
    folder: TempDir,
}

impl Trawlnet {
    pub fn new(binary: &Path) -> Result<Self> {
        let advice = || format!("cannot find {}; build it, or name it with --trawlnet", binary.display());
        let binary = binary.canonicalize().with_context(advice)?;
        Ok(Self { binary, folder: tempfile::Builder::new().prefix("trawlnet-bench-").tempdir()? })
    }

    /// Its working directory.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn spawn(&self, name: &str, arguments: &[&str]) -> Result<Process> {
        self.spawn_within(None, name, arguments)
    }

    pub fn spawn_within(&self, descriptors: Option<u32>, name: &str, arguments: &[&str]) -> Result<Process> {
        let [output, log] = ["out", "log"].map(|extension| self.folder().join(format!("{name}.{extension}")));
        let mut command = Command::new(descriptors.map_or(&*self.binary, |_| Path::new("sh")));
        if let Some(limit) = descriptors {
            command.args(["-c", &format!(r#"ulimit -n {limit} && exec "$0" "$@""#)]).arg(&self.binary);
        }
        // The synthetic web is reached directly.
        command.env("no_proxy", "*");
        command.args(arguments).current_dir(self.folder()).env_remove("TRAWLNET_DB").env_remove("TRAWLNET_COORDINATOR");
        command.stdin(Stdio::null()).stdout(File::create(&output)?).stderr(File::create(&log)?);
        let child = command.spawn().with_context(|| format!("cannot start {}", self.binary.display()))?;
        Ok(Process { name: name.to_owned(), child, output, log })
    }
}

/// Killed when dropped.
pub struct Process {
    pub name: String,
    child: Child,
    output: PathBuf,
    log: PathBuf,
}

pub struct Finished {
    pub output: String,
    /// As last seen while it ran.
    pub peak_mib: f64,
}

impl Process {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn check_running(&mut self) -> Result<()> {
        match self.child.try_wait()? {
            Some(status) => bail!("{} ended early ({status}):\n{}", self.name, self.log_tail()),
            None => Ok(()),
        }
    }

    pub async fn finish(mut self, patience: Duration) -> Result<Finished> {
        let (start, mut peak_mib) = (Instant::now(), 0.0);
        loop {
            peak_mib = usage::peak_mib(self.id()).unwrap_or(peak_mib);
            tokio::time::sleep(Duration::from_millis(20)).await;
            if let Some(status) = self.child.try_wait()? {
                ensure!(status.success(), "{} failed ({status}):\n{}", self.name, self.log_tail());
                return Ok(Finished { output: fs::read_to_string(&self.output)?, peak_mib });
            }
            ensure!(start.elapsed() < patience, "{} took over {patience:?}:\n{}", self.name, self.log_tail());
        }
    }

    pub fn log_tail(&self) -> String {
        let log = fs::read_to_string(&self.log).unwrap_or_default();
        let lines: Vec<_> = log.lines().collect();
        lines[lines.len().saturating_sub(LOG_LINES_SHOWN)..].join("\n")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
