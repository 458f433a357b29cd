//! Someone who runs `trawlnet` in an empty folder.

use std::{
    fs::{self, File},
    path::PathBuf,
    process::{Child, ChildStdin, Command, Stdio},
};

use nix::{
    sys::signal::{Signal, kill},
    unistd::Pid,
};
use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use super::{sorted, wait_until};

pub struct User {
    folder: TempDir,
    pub environment: Vec<(&'static str, String)>,
}

impl User {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), environment: Vec::new() }
    }

    /// Chromium is where `scripts/test` has put it.
    pub fn with_browser(mut self) -> Self {
        self.environment.extend(
            ["PATH", "LD_LIBRARY_PATH", "FONTCONFIG_FILE"]
                .into_iter()
                .filter_map(|name| Some((name, std::env::var(name).ok()?))),
        );
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn records_in(&self, name: &str) -> Vec<Value> {
        json_lines(&self.read(name))
    }

    /// The line is split as a shell would.
    pub fn start(&self, line: &str) -> Process {
        self.spawn(Command::new(super::binary()), line)
    }

    pub fn spawn(&self, mut command: Command, line: &str) -> Process {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        command.args(shlex::split(line).unwrap()).current_dir(&self.folder).env_clear().envs(self.environment.clone());
        let share = |file: &NamedTempFile| File::try_clone(file.as_file()).unwrap();
        let child = command.stdin(Stdio::piped()).stdout(share(&stdout)).stderr(share(&stderr)).spawn().unwrap();
        Process { child, stdout, stderr }
    }

    #[track_caller]
    pub fn run(&self, line: &str) -> Ended {
        self.start(line).wait()
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Ended {
        self.run(line).expect(0, "")
    }

    #[track_caller]
    pub fn status(&self, name: &str) -> Value {
        self.ok(&format!("status {name} --json")).json()
    }
}

/// Killed when dropped.
pub struct Process {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Process {
    pub fn input(&mut self) -> ChildStdin {
        self.child.stdin.take().unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id().cast_signed()), signal).unwrap();
    }

    pub fn kill(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    #[track_caller]
    pub fn wait_for_log(&self, words: &str) {
        wait_until(&format!("the log says {words:?}"), || self.log().contains(words));
    }

    #[track_caller]
    pub fn wait(mut self) -> Ended {
        self.child.stdin.take();
        wait_until("the process ends", || self.has_ended());
        let code = self.child.wait().unwrap().code();
        Ended { code, stdout: fs::read_to_string(&self.stdout).unwrap(), stderr: self.log() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("--- process {}\n{}", self.child.id(), self.log());
        }
    }
}

#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    #[track_caller]
    pub fn expect(self, code: i32, words: &str) -> Self {
        assert!(
            self.code == Some(code) && self.stderr.contains(words),
            "wanted {code} and {words:?}: {:?} {}",
            self.code,
            self.stderr
        );
        self
    }

    pub fn records(&self) -> Vec<Value> {
        json_lines(&self.stdout)
    }

    pub fn successes(&self) -> usize {
        self.records().iter().filter(|record| record["status"] == 200).count()
    }

    #[track_caller]
    pub fn record(&self, url: &str) -> Value {
        self.records()
            .into_iter()
            .find(|record| record["url"] == url)
            .unwrap_or_else(|| panic!("{url} is not in {self:?}"))
    }

    /// Sorted, with repeats.
    pub fn paths(&self) -> Vec<String> {
        sorted(self.records().iter().map(path_of))
    }

    /// Sorted, as `PATH CHANGE`, with `-` for none.
    pub fn changes(&self) -> Vec<String> {
        let change = |record: &Value| format!("{} {}", path_of(record), record["change"].as_str().unwrap_or("-"));
        sorted(self.records().iter().map(change))
    }

    /// Sorted, without what differs from one run to the next.
    pub fn contents(&self) -> Vec<String> {
        let content = |mut record: Value| {
            record.as_object_mut().unwrap().retain(|key, _| !["fetched_at", "change"].contains(&key.as_str()));
            record.to_string()
        };
        sorted(self.records().into_iter().map(content))
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn path_of(record: &Value) -> String {
    format!("/{}", record["url"].as_str().unwrap().splitn(4, '/').last().unwrap())
}
