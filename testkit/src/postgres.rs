//! A PostgreSQL server of our own on loopback, which goes away with this process.

use std::{
    env, fs, io,
    os::unix::{fs::MetadataExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{
        LazyLock,
        atomic::{AtomicU32, Ordering},
    },
};

/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

pub struct Postgres {
    programs: PathBuf,
    folder: PathBuf,
    is_root: bool,
    pub port: u16,
    databases: AtomicU32,
    /// Stops the server and removes its files when its input closes, however this process ends.
    janitor: Option<Child>,
}

impl Postgres {
    /// `settings` are lines of postgresql.conf.
    pub fn start(settings: &[&str]) -> io::Result<Self> {
        let programs = find_programs()?;
        let folder = tempfile::Builder::new().prefix("trawlnet-postgres-").tempdir()?.keep();
        let is_root = folder.metadata()?.uid() == 0;
        let port = crate::free_port()?;
        let mut server = Self { programs, folder, is_root, port, databases: AtomicU32::new(0), janitor: None };
        server.give(&server.folder)?;
        let clean_up = r#"read _; "$0" stop -s -m immediate -D data 2>/dev/null; rm -rf "$1""#;
        let mut janitor = server.command("sh".as_ref());
        janitor.args(["-c", clean_up]).arg(server.programs.join("pg_ctl")).arg(&server.folder).process_group(0);
        server.janitor = Some(janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
        server.run(
            "initdb",
            &["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"],
        )?;
        let own = format!("port = {port}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\n");
        server.write("postgresql.conf", &(own + &settings.join("\n")))?;
        server.start_again()?;
        Ok(server)
    }

    /// One server for all the tests in a process. Each takes a database of its own.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Postgres> =
            LazyLock::new(|| Postgres::start(&["fsync = off"]).expect("PostgreSQL starts"));
        &SHARED
    }

    /// The URL of a new, empty database.
    pub fn create_database(&self) -> io::Result<String> {
        let name = format!("crawls{}", self.databases.fetch_add(1, Ordering::Relaxed));
        let url = |database: &str| format!("postgres://postgres@127.0.0.1:{}/{database}", self.port);
        self.sql(&url("postgres"), &format!("CREATE DATABASE {name}"))?;
        Ok(url(&name))
    }

    /// The rows, with `|` between columns.
    pub fn sql(&self, url: &str, sql: &str) -> io::Result<String> {
        self.run("psql", &["-XAtq", "-v", "ON_ERROR_STOP=1", "-c", sql, url])
    }

    /// Puts a file in the data directory, as private as the server wants its keys.
    pub fn write(&self, name: &str, content: &str) -> io::Result<()> {
        let path = self.folder.join("data").join(name);
        fs::write(&path, content)?;
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
        self.give(&path)
    }

    /// Of the postmaster, whose children are the other processes.
    pub fn pid(&self) -> io::Result<u32> {
        let file = fs::read_to_string(self.folder.join("data/postmaster.pid"))?;
        file.lines().next().unwrap_or_default().parse().map_err(io::Error::other)
    }

    /// Stops with no checkpoint and no farewell to clients.
    pub fn crash(&self) -> io::Result<()> {
        self.run("pg_ctl", &["stop", "-m", "immediate", "-D", "data"]).map(drop)
    }

    pub fn start_again(&self) -> io::Result<()> {
        let log = || fs::read_to_string(self.folder.join("log")).unwrap_or_default();
        let started = self.run("pg_ctl", &["start", "-D", "data", "-l", "log"]);
        started.map(drop).map_err(|error| io::Error::other(format!("{error}\n{}", log())))
    }

    fn give(&self, path: &Path) -> io::Result<()> {
        if self.is_root { std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)) } else { Ok(()) }
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.folder).env("HOME", &self.folder);
        if self.is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn run(&self, program: &str, arguments: &[&str]) -> io::Result<String> {
        let output = self.command(&self.programs.join(program)).args(arguments).output()?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
            false => Err(io::Error::other(format!("{program}: {}", String::from_utf8_lossy(&output.stderr)))),
        }
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // Waiting closes its input first.
        self.janitor.as_mut().map(Child::wait);
    }
}

/// On PATH, or where Debian keeps them.
fn find_programs() -> io::Result<PathBuf> {
    let on_path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let of_debian =
        fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten().map(|version| version.path().join("bin"));
    let has_all = |folder: &PathBuf| ["initdb", "pg_ctl", "psql"].iter().all(|program| folder.join(program).exists());
    let found = on_path.into_iter().chain(of_debian).find(has_all);
    found.ok_or_else(|| {
        io::Error::other("PostgreSQL's initdb is not on PATH; install the server, such as Debian's postgresql")
    })
}
