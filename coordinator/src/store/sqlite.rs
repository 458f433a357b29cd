//! The embedded store: one file, which readers may open while a crawl writes it.

use std::{
    fs::{File, OpenOptions, TryLockError},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

use rusqlite::{
    OpenFlags, Statement, ToSql, params_from_iter,
    types::{Assign, ValueRef},
};

use tempfile::TempDir;

use super::{
    Result, StoreError,
    sql::{Connection, Dialect, Row, Value, Visit},
};

/// "trwl", in the file's header.
const APPLICATION_ID: i64 = 0x7472_776c;
const ROWS_PER_INSERT: usize = 32;
const MAX_IDLE_CONNECTIONS: usize = 4;

const DIALECT: Dialect = Dialect {
    schema_words: [
        ("{int}", "INTEGER"),
        ("{bytes}", "BLOB"),
        ("{key}", "BLOB"),
        ("{clustered}", "WITHOUT ROWID"),
        ("{keyed}", "PRIMARY KEY"),
        ("{time}", "strftime('%Y-%m-%dT%H:%M:%fZ', fetched_at / 1000.0, 'unixepoch')"),
        ("{json}", "TEXT"),
    ],
    now_ms: "NULL",
    begin: "BEGIN IMMEDIATE",
    tune_run: "",
    index_seen: "",
    evict_writers: "",
    impatience: "",
    replace_view: "DROP VIEW IF EXISTS {view}; CREATE VIEW {view} AS",
};

#[derive(Clone)]
pub struct Sqlite {
    path: PathBuf,
    idle: Arc<Mutex<Vec<rusqlite::Connection>>>,
    /// Of a temporary store. It comes last, to be removed once the connections are closed.
    pub folder: Option<Arc<TempDir>>,
}

impl Sqlite {
    pub fn open(path: &Path, create: bool) -> Result<Self> {
        // An existing file is left alone: closing any descriptor of it would drop this process's locks.
        if create && !path.exists() {
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            create_private(path)?;
        }
        // Two names for one file must find the same lock.
        Ok(Self { path: path.canonicalize()?, idle: Arc::default(), folder: None })
    }

    pub fn temporary() -> Result<Self> {
        let folder = TempDir::with_prefix("trawlnet-")?;
        let sqlite = Self::open(&folder.path().join("crawls.db"), true)?;
        Ok(Self { folder: Some(folder.into()), ..sqlite })
    }

    /// Held by the process that leads. The system releases it however that process ends.
    pub fn lock(&self) -> Result<File> {
        let file = create_private(&self.beside("-lock"))?;
        // `is_locked` takes it too, for an instant.
        for _ in 0..10 {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
        }
        Err(StoreError::InUse)
    }

    pub fn is_locked(&self) -> bool {
        File::open(self.beside("-lock"))
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn remove(&self) -> Result<()> {
        for ending in ["", "-wal", "-shm", "-lock"] {
            match std::fs::remove_file(self.beside(ending)) {
                Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(error.into()),
                _ => {}
            }
        }
        Ok(())
    }

    fn beside(&self, ending: &str) -> PathBuf {
        let mut path = self.path.clone().into_os_string();
        path.push(ending);
        path.into()
    }

    pub fn connect(&self) -> Result<Box<dyn Connection>> {
        let idle = self.idle.lock().expect("no panic holds it").pop();
        let connection = idle.map_or_else(|| self.dial(), Ok)?;
        Ok(Box::new(Pooled { connection: Some(connection), home: self.clone() }))
    }

    fn dial(&self) -> Result<rusqlite::Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = rusqlite::Connection::open_with_flags(&self.path, flags)?;
        connection.busy_timeout(Duration::from_secs(10))?;
        connection.set_prepared_statement_cache_capacity(128);
        connection.pragma_update(None, "synchronous", if self.folder.is_some() { "OFF" } else { "FULL" })?;
        let sql = "SELECT application_id, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id";
        match connection.query_row(sql, [], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)?)))? {
            (APPLICATION_ID, _) => {}
            (0, 0) => connection.execute_batch("PRAGMA journal_mode = WAL")?,
            _ => return Err(StoreError::Foreign),
        }
        // 32 MiB of cache, and a checkpoint for each 32 MiB of log: hot index pages are copied back once.
        connection.execute_batch("PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 8192")?;
        Ok(connection)
    }
}

/// A store holds cookies and header values, so only its owner may read it.
fn create_private(path: &Path) -> std::io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path)
}

struct Pooled {
    connection: Option<rusqlite::Connection>,
    home: Sqlite,
}

impl Pooled {
    fn raw(&self) -> &rusqlite::Connection {
        self.connection.as_ref().expect("taken only when dropped")
    }
}

impl Drop for Pooled {
    fn drop(&mut self) {
        if let Ok(mut idle) = self.home.idle.lock()
            && idle.len() < MAX_IDLE_CONNECTIONS
        {
            idle.extend(self.connection.take().filter(rusqlite::Connection::is_autocommit));
        }
    }
}

impl Connection for Pooled {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn version(&mut self) -> Result<i64> {
        Ok(self.raw().pragma_query_value(None, "user_version", |row| row.get(0))?)
    }

    fn set_version(&mut self, version: i64) -> Result<()> {
        self.script(&format!("PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {version}"))
    }

    fn lock_schema(&mut self) -> Result<()> {
        // BEGIN IMMEDIATE already did.
        Ok(())
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        Ok(self.raw().execute_batch(sql)?)
    }

    fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<u64> {
        Ok(self.raw().prepare_cached(&numbered(sql))?.execute(params_from_iter(parameters))? as u64)
    }

    fn query(&mut self, sql: &str, parameters: &[Value], visit: Visit) -> Result<()> {
        visit_rows(&mut *self.raw().prepare_cached(&numbered(sql))?, parameters, visit)
    }

    fn query_each(&mut self, sql: &str, width: usize, rows: &[Value], visit: Visit) -> Result<()> {
        // Outside a transaction, each step would take and drop the file's read lock.
        let _snapshot = self.raw().is_autocommit().then(|| self.raw().unchecked_transaction()).transpose()?;
        let mut statement = self.raw().prepare_cached(&numbered(sql))?;
        rows.chunks(width).try_for_each(|parameters| visit_rows(&mut statement, parameters, visit))
    }

    fn delete(&mut self, table: &str, condition: &str, width: usize, keys: &[Value]) -> Result<u64> {
        let sql = format!("DELETE FROM {table} WHERE {}", numbered(condition));
        let mut statement = self.raw().prepare_cached(&sql)?;
        keys.chunks(width).map(|key| Ok(statement.execute(params_from_iter(key))? as u64)).sum()
    }

    fn insert(&mut self, table: &str, width: usize, rows: &[Value]) -> Result<()> {
        let (bulk, rest) = rows.split_at(rows.len() - rows.len() % (width * ROWS_PER_INSERT));
        for (values, count) in [(bulk, ROWS_PER_INSERT), (rest, 1)].into_iter().filter(|(values, _)| !values.is_empty())
        {
            let tuples = vec![format!("({})", vec!["?"; width].join(",")); count].join(",");
            // OR FAIL spares each statement a journal of its own; the whole transaction is undone anyway.
            let mut statement = self.raw().prepare_cached(&format!("INSERT OR FAIL INTO {table} VALUES {tuples}"))?;
            for chunk in values.chunks(width * count) {
                statement.execute(params_from_iter(chunk))?;
            }
        }
        Ok(())
    }

    /// Later runs fill free pages anyway, so a few are not worth rewriting the file for.
    fn compact(&mut self, _: &[String]) -> Result<()> {
        let sql = "SELECT freelist_count * 20 >= page_count FROM pragma_freelist_count, pragma_page_count";
        let is_worth_it = self.raw().query_row(sql, [], |row| row.get(0))?;
        if is_worth_it { self.script("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)") } else { Ok(()) }
    }
}

/// SQLite numbers `$` parameters by first appearance, and `?` parameters as written.
fn numbered(sql: &str) -> String {
    sql.replace('$', "?")
}

fn visit_rows(statement: &mut Statement, parameters: &[Value], visit: Visit) -> Result<()> {
    let width = statement.column_count();
    let mut rows = statement.query(params_from_iter(parameters))?;
    while let Some(row) = rows.next()? {
        visit(Row(&mut (0..width).map_while(|column| match row.get_ref(column).ok()? {
            ValueRef::Null => Some(Value::Null),
            ValueRef::Integer(number) => Some(Value::Int(number)),
            ValueRef::Text(text) => str::from_utf8(text).ok().map(Value::Text),
            ValueRef::Blob(bytes) => Some(Value::Bytes(bytes)),
            ValueRef::Real(_) => None,
        })))?;
    }
    Ok(())
}

impl ToSql for Value<'_> {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match *self {
            Value::Null => parameter.assign_null(),
            Value::Int(number) => parameter.assign_int(number),
            Value::Text(text) => parameter.assign_transient_text(text),
            Value::Bytes(bytes) => parameter.assign_transient_blob(bytes),
            Value::Key(key) => parameter.assign_transient_blob(key.0),
        }
    }
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::NotADatabase) => Self::Foreign,
            Some(rusqlite::ErrorCode::DiskFull) => Self::Full,
            _ => Self::Unavailable(error.to_string()),
        }
    }
}
