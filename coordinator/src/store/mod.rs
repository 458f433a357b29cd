//! Loads queue heads and commits batches. What goes into a batch is decided above, by the frontier.
//!
//! Only the leader writes, so it can read without a transaction and trust what it read.

mod commit;
mod directory;
mod known;
mod leadership;
mod location;
mod mailbox;
mod postgres;
mod postgres_url;
mod prune;
mod read;
mod records;
mod rows;
mod schema;
mod sql;
mod sqlite;
#[cfg(test)]
mod tests;
mod views;

pub use directory::{Directory, Unlisted};
pub use known::Crawl;
pub use leadership::{Leadership, TERM};
pub use location::Location;
pub use mailbox::LetterId;
pub use records::RecordParts;
pub use rows::{Changes, Past, QueueKey, Queued, Rank, RobotsFile, Role, Shortcut};

use postgres::Postgres;
use sql::{Connection, Row, Value};
use sqlite::Sqlite;

pub type RunId = i64;
pub type Result<T> = std::result::Result<T, StoreError>;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{0}")]
    Unavailable(String),
    #[error("its disk is full")]
    Full,
    #[error(
        "it was written by a newer trawlnet (format {found}, and this one reads up to {}); upgrade trawlnet",
        schema::VERSION
    )]
    Newer { found: i64 },
    #[error("it is not a trawlnet database; name another with --db")]
    Foreign,
    #[error("it holds no crawls")]
    Empty,
    #[error(
        "a crawl or a coordinator is already running on it; to run crawls side by side, give each the same --coordinator"
    )]
    InUse,
    #[error(
        "an earlier release of trawlnet is running on it; use that one, or stop it so that this one can migrate it"
    )]
    InUseByOlder,
    #[error("another coordinator has taken the lead")]
    Deposed,
    #[error("another program's query is holding its tables; try again when that has ended")]
    Locked,
    #[error("it is damaged: {0}")]
    Damaged(String),
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        Self::Unavailable(error.to_string())
    }
}

impl From<prost::DecodeError> for StoreError {
    fn from(error: prost::DecodeError) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// A migrated database. Its methods, and those of its stores, block.
#[derive(Clone)]
pub struct Database(Backend);

#[derive(Clone)]
enum Backend {
    Sqlite(Sqlite),
    Postgres(Postgres),
}

impl Database {
    /// Makes the file and the tables if they are missing.
    pub fn create(location: &Location) -> Result<Self> {
        Self::at(location, true, false)
    }

    /// The same for a coordinator. On PostgreSQL it migrates even under an older leader, which then stands down, so that
    /// a cluster can be upgraded while it runs.
    pub fn create_for_cluster(location: &Location) -> Result<Self> {
        Self::at(location, true, matches!(location, Location::Postgres(_)))
    }

    pub fn open(location: &Location) -> Result<Self> {
        Self::at(location, false, false)
    }

    /// Removes a SQLite store with the files beside it. A process that still has it open is not disturbed.
    pub fn remove_file(path: &std::path::Path) -> Result<()> {
        Sqlite::open(path, false)?.remove()
    }

    fn at(location: &Location, create: bool, may_depose: bool) -> Result<Self> {
        let database = Self(match location {
            Location::Sqlite(path) => Backend::Sqlite(Sqlite::open(path, create)?),
            Location::Temporary => Backend::Sqlite(Sqlite::temporary()?),
            Location::Postgres(url) => Backend::Postgres(Postgres::open(url)?),
        });
        let mut store = database.connect()?;
        if !may_depose && (1..schema::VERSION).contains(&store.checked_version()?) && database.is_led(&mut store)? {
            return Err(StoreError::InUseByOlder);
        }
        store.migrate(create)?;
        Ok(database)
    }

    pub(crate) fn is_sqlite(&self) -> bool {
        matches!(self.0, Backend::Sqlite(_))
    }

    pub(crate) fn is_temporary(&self) -> bool {
        matches!(&self.0, Backend::Sqlite(sqlite) if sqlite.folder.is_some())
    }

    pub(crate) fn connect(&self) -> Result<Store> {
        let sql = match &self.0 {
            Backend::Sqlite(sqlite) => sqlite.connect()?,
            Backend::Postgres(postgres) => postgres.connect()?,
        };
        Ok(Store { sql, indexed_runs: Default::default() })
    }
}

/// One connection to a database.
pub struct Store {
    sql: Box<dyn Connection>,
    indexed_runs: foldhash::HashSet<RunId>,
}

impl Store {
    fn transaction<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.sql.script(self.sql.dialect().begin)?;
        let result = work(self).and_then(|value| self.sql.script("COMMIT").map(|()| value));
        if result.is_err() {
            // If this fails too, the connection or the transaction is gone already.
            self.sql.script("ROLLBACK").ok();
        }
        result
    }

    fn select<T>(&mut self, sql: &str, parameters: &[Value], read: impl Fn(&mut Row) -> Result<T>) -> Result<Vec<T>> {
        let mut found = Vec::new();
        self.sql.query(sql, parameters, &mut |mut row| read(&mut row).map(|item| found.push(item)))?;
        Ok(found)
    }

    /// `select` for each row of parameters.
    fn select_each<'v, const WIDTH: usize, T>(
        &mut self,
        sql: &str,
        rows: impl IntoIterator<Item = [Value<'v>; WIDTH]>,
        read: impl Fn(&mut Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (rows, mut found): (Vec<_>, _) = (rows.into_iter().collect(), Vec::new());
        if !rows.is_empty() {
            self.sql.query_each(sql, WIDTH, rows.as_flattened(), &mut |mut row| {
                read(&mut row).map(|item| found.push(item))
            })?;
        }
        Ok(found)
    }

    fn insert<'v, const WIDTH: usize>(
        &mut self,
        table: &str,
        rows: impl IntoIterator<Item = [Value<'v>; WIDTH]>,
    ) -> Result<()> {
        let rows: Vec<_> = rows.into_iter().collect();
        if rows.is_empty() { Ok(()) } else { self.sql.insert(table, WIDTH, rows.as_flattened()) }
    }

    fn delete_each<'v, const WIDTH: usize>(
        &mut self,
        table: &str,
        condition: &str,
        keys: impl Iterator<Item = [Value<'v>; WIDTH]>,
    ) -> Result<u64> {
        let keys: Vec<_> = keys.collect();
        if keys.is_empty() { Ok(0) } else { self.sql.delete(table, condition, WIDTH, keys.as_flattened()) }
    }

    /// The first value of each row is its key.
    fn replace<'v, const WIDTH: usize>(
        &mut self,
        table: &str,
        key: &str,
        rows: impl Iterator<Item = [Value<'v>; WIDTH]> + Clone,
    ) -> Result<()> {
        self.delete_each(table, &format!("{key} = $1"), rows.clone().map(|row| [row[0]]))?;
        self.insert(table, rows)
    }
}
