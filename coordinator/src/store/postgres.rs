//! The cluster's store. Rows go in by binary COPY, and keyed statements take whole arrays.

use std::{error::Error, pin::pin, sync::Arc, time::Duration};

use bytes::{BufMut, Bytes, BytesMut};
use deadpool_postgres::{Manager, Object, Pool, PoolError};
use futures_util::{SinkExt, TryStreamExt};
use tokio::runtime::Runtime;
use tokio_postgres::{
    error::SqlState,
    types::{FromSql, IsNull, ToSql, Type, to_sql_checked},
};

use super::{
    Result, StoreError,
    postgres_url::PostgresUrl,
    sql::{Connection, Dialect, Row, Value, Visit},
};

const MAX_CONNECTIONS: usize = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const COPY_CHUNK_BYTES: usize = 256 << 10;
/// Statements name a run's tables, so a long-lived connection would collect them without end.
const MAX_PREPARED: usize = 512;

/// Every statement walks an index, and tables that grow from nothing in seconds have no statistics
/// to say so.
const SETTINGS: &str = "SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; \
    SET enable_mergejoin = off; SET enable_memoize = off; SET jit = off; SET max_parallel_workers_per_gather = 0; \
    SET client_min_messages = warning; SET idle_in_transaction_session_timeout = '5s'";

const DIALECT: Dialect = Dialect {
    // A uuid is 16 bytes that compare quickly.
    schema_words: [
        ("{int}", "BIGINT"),
        ("{bytes}", "BYTEA"),
        ("{key}", "UUID"),
        ("{clustered}", ""),
        ("{keyed}", ""),
        ("{time}", "to_timestamp(fetched_at / 1000.0)"),
        ("{json}", "JSON"),
    ],
    now_ms: "(extract(epoch FROM clock_timestamp()) * 1000)::bigint",
    begin: "BEGIN",
    // Bodies arrive compressed: keep them in the row where they fit, and never compress them again.
    // Tables that only grow leave nothing to vacuum.
    tune_run: "ALTER TABLE pages_{run} SET (toast_tuple_target = 8160, autovacuum_vacuum_insert_threshold = -1), \
        ALTER links SET STORAGE EXTERNAL, ALTER body SET STORAGE EXTERNAL, ALTER extras SET STORAGE EXTERNAL; \
        ALTER TABLE seen_{run} SET (autovacuum_vacuum_insert_threshold = -1)",
    // IF NOT EXISTS would wait for a lock even when the index is there.
    index_seen: "DO $$ BEGIN IF to_regclass('seen_key_{run}') IS NULL THEN \
        CREATE INDEX seen_key_{run} ON seen_{run} (fingerprint) WITH (deduplicate_items = off); END IF; END $$",
    evict_writers: "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() \
        AND usename = current_user AND application_name = current_setting('application_name') AND backend_xid IS NOT NULL",
    impatience: "SET LOCAL lock_timeout = '1s'",
    // Dropping it would take the user's own views with it.
    replace_view: "CREATE OR REPLACE VIEW {view} AS",
};

#[derive(Clone)]
pub struct Postgres {
    pool: Pool,
    schema: Arc<str>,
    driver: Arc<Driver>,
}

/// Stores block. The calling thread drives the sockets itself, so a statement changes no threads.
struct Driver(Option<Runtime>);

impl Driver {
    fn run<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        self.0.as_ref().expect("taken only when dropped").block_on(work)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        // The last handle may go inside another runtime, where waiting is not allowed.
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Postgres {
    pub fn open(url: &PostgresUrl) -> Result<Self> {
        let mut config = url.config.clone();
        config.application_name(format!("trawlnet {}", url.schema)).keepalives_idle(Duration::from_secs(10));
        config.tcp_user_timeout(Duration::from_secs(30));
        let pool = Pool::builder(Manager::new(config, url.tls.clone()))
            .max_size(MAX_CONNECTIONS)
            .runtime(deadpool_postgres::Runtime::Tokio1)
            .create_timeout(Some(CONNECT_TIMEOUT))
            .wait_timeout(Some(CONNECT_TIMEOUT))
            .build()
            .expect("a runtime is named for the timeouts");
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(Self { pool, schema: url.schema.as_str().into(), driver: Arc::new(Driver(Some(runtime))) })
    }

    pub fn connect(&self) -> Result<Box<dyn Connection>> {
        self.driver.run(async {
            let client = self.pool.get().await?;
            if Object::metrics(&client).recycle_count == 0 {
                client.batch_execute(&format!("SET search_path = \"{}\"; {SETTINGS}", self.schema)).await?;
            }
            Ok(Box::new(Pooled { client, schema: self.schema.clone(), driver: self.driver.clone() })
                as Box<dyn Connection>)
        })
    }
}

struct Pooled {
    client: Object,
    schema: Arc<str>,
    driver: Arc<Driver>,
}

impl Pooled {
    async fn prepare(&self, sql: &str) -> Result<tokio_postgres::Statement> {
        if self.client.statement_cache.size() > MAX_PREPARED {
            self.client.statement_cache.clear();
        }
        Ok(self.client.prepare_cached(sql).await?)
    }

    fn count<P: ToSql + Sync>(&self, sql: &str, parameters: &[P]) -> Result<u64> {
        self.driver.run(async { Ok(self.client.execute_raw(&self.prepare(sql).await?, parameters).await?) })
    }

    fn stream<P: ToSql + Sync>(&self, sql: &str, parameters: &[P], visit: Visit) -> Result<()> {
        self.driver.run(async {
            let mut rows = pin!(self.client.query_raw(&self.prepare(sql).await?, parameters).await?);
            while let Some(row) = rows.try_next().await? {
                visit(Row(&mut (0..row.len()).map_while(|column| row.try_get(column).ok())))?;
            }
            Ok(())
        })
    }
}

impl Connection for Pooled {
    fn dialect(&self) -> &'static Dialect {
        &DIALECT
    }

    fn version(&mut self) -> Result<i64> {
        // to_regclass would answer from a cache that predates the migration we may have waited for.
        let exists = "SELECT FROM pg_tables WHERE schemaname = $1 AND tablename = 'schema_version'";
        let mut version = 0;
        if self.count(exists, &[&*self.schema])? > 0 {
            self.query("SELECT version FROM schema_version", &[], &mut |mut row| {
                row.take().map(|found| version = found)
            })?;
        }
        Ok(version)
    }

    fn set_version(&mut self, version: i64) -> Result<()> {
        self.script(&format!(
            "CREATE TABLE IF NOT EXISTS schema_version (version BIGINT NOT NULL);
             DELETE FROM schema_version; INSERT INTO schema_version VALUES ({version})"
        ))
    }

    fn lock_schema(&mut self) -> Result<()> {
        self.count("SELECT pg_advisory_xact_lock(hashtext($1))", &[&*self.schema])?;
        // CREATE SCHEMA IF NOT EXISTS needs a right that the owner of a ready-made schema may lack.
        if self.count("SELECT FROM pg_namespace WHERE nspname = $1", &[&*self.schema])? == 0 {
            self.script(&format!("CREATE SCHEMA \"{}\"", self.schema))?;
        }
        Ok(())
    }

    fn script(&mut self, sql: &str) -> Result<()> {
        self.driver.run(async { Ok(self.client.batch_execute(sql).await?) })
    }

    fn execute(&mut self, sql: &str, parameters: &[Value]) -> Result<u64> {
        self.count(sql, parameters)
    }

    fn query(&mut self, sql: &str, parameters: &[Value], visit: Visit) -> Result<()> {
        self.stream(sql, parameters, visit)
    }

    fn query_each(&mut self, sql: &str, width: usize, rows: &[Value], visit: Visit) -> Result<()> {
        let (batch, arrays) = unnest(width, rows);
        // OFFSET 0 keeps the planner from turning the lookups into some other join.
        let sql = format!("SELECT found.* FROM {batch}, LATERAL ({} OFFSET 0) found", sql.replace('$', "batch.p"));
        self.stream(&sql, &arrays, visit)
    }

    fn delete(&mut self, table: &str, condition: &str, width: usize, keys: &[Value]) -> Result<u64> {
        let (batch, arrays) = unnest(width, keys);
        let found = format!("SELECT ctid FROM {table} WHERE {} OFFSET 0", condition.replace('$', "batch.p"));
        let sql = format!(
            "DELETE FROM {table} WHERE ctid = ANY(ARRAY(SELECT found.ctid FROM {batch}, LATERAL ({found}) found))"
        );
        self.count(&sql, &arrays)
    }

    fn insert(&mut self, table: &str, width: usize, rows: &[Value]) -> Result<()> {
        self.driver.run(async {
            let statement = self.prepare(&format!("COPY {table} FROM STDIN BINARY")).await?;
            let mut sink = pin!(self.client.copy_in::<_, Bytes>(&statement).await?);
            let mut buffer = BytesMut::from(&b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0"[..]);
            for row in rows.chunks(width) {
                put_tuple(&mut buffer, row);
                if buffer.len() >= COPY_CHUNK_BYTES {
                    sink.send(buffer.split().freeze()).await?;
                }
            }
            buffer.put_i16(-1);
            sink.send(buffer.freeze()).await?;
            Ok(sink.finish().await.map(drop)?)
        })
    }

    /// Nothing is ever added to these tables, so a plain vacuum would leave their space unused for good.
    fn compact(&mut self, thinned: &[String]) -> Result<()> {
        thinned.iter().try_for_each(|table| self.script(&format!("VACUUM (FULL, SKIP_LOCKED) {table}")))
    }
}

/// A relation `batch(p1, p2…)` over one array parameter for each column, and those arrays.
fn unnest<'v>(width: usize, rows: &[Value<'v>]) -> (String, Vec<Vec<Value<'v>>>) {
    let type_of = |value: &Value| match value {
        Value::Null | Value::Int(_) => "bigint",
        Value::Text(_) => "text",
        Value::Bytes(_) => "bytea",
        Value::Key(_) => "uuid",
    };
    let (parameters, names): (Vec<_>, Vec<_>) =
        rows.iter().zip(1..=width).map(|(value, n)| (format!("${n}::{}[]", type_of(value)), format!("p{n}"))).unzip();
    let arrays = (0..width).map(|column| rows.iter().skip(column).step_by(width).copied().collect()).collect();
    (format!("unnest({}) batch({})", parameters.join(", "), names.join(", ")), arrays)
}

fn put_tuple(buffer: &mut BytesMut, row: &[Value]) {
    buffer.put_i16(row.len() as i16);
    for value in row {
        let start = buffer.len();
        buffer.put_i32(-1);
        if let IsNull::No = put_value(buffer, value) {
            let length = (buffer.len() - start - 4) as i32;
            buffer[start..start + 4].copy_from_slice(&length.to_be_bytes());
        }
    }
}

fn put_value(buffer: &mut BytesMut, value: &Value) -> IsNull {
    match value {
        Value::Null => return IsNull::Yes,
        Value::Int(number) => buffer.put_i64(*number),
        // One NUL in text would fail the whole batch, again and again.
        Value::Text(text) if text.contains('\0') => buffer.put_slice(text.replace('\0', "\u{fffd}").as_bytes()),
        Value::Text(text) => buffer.put_slice(text.as_bytes()),
        Value::Bytes(bytes) => buffer.put_slice(bytes),
        Value::Key(key) => buffer.put_slice(&key.0),
    }
    IsNull::No
}

type Conversion<T> = std::result::Result<T, Box<dyn Error + Sync + Send>>;

impl ToSql for Value<'_> {
    fn to_sql(&self, _: &Type, buffer: &mut BytesMut) -> Conversion<IsNull> {
        Ok(put_value(buffer, self))
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl<'a> FromSql<'a> for Value<'a> {
    fn from_sql(column: &Type, raw: &'a [u8]) -> Conversion<Self> {
        Ok(match *column {
            Type::INT8 => Value::Int(i64::from_sql(column, raw)?),
            Type::TEXT => Value::Text(str::from_utf8(raw)?),
            _ => Value::Bytes(raw),
        })
    }

    fn from_sql_null(_: &Type) -> Conversion<Self> {
        Ok(Value::Null)
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        match error.code() {
            Some(&SqlState::DISK_FULL) => return Self::Full,
            Some(&SqlState::LOCK_NOT_AVAILABLE) => return Self::Locked,
            _ => {}
        }
        let of_socket = error.source().and_then(|cause| cause.downcast_ref::<std::io::Error>());
        if let Some(refusal) = of_socket.filter(|cause| cause.kind() == std::io::ErrorKind::ConnectionRefused) {
            return Self::Unavailable(format!("{refusal}; start PostgreSQL there"));
        }
        // A server error's detail can quote the values of a row.
        let server = error.as_db_error().map(|error| error.message().to_owned());
        let with_cause = || error.source().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"));
        Self::Unavailable(server.unwrap_or_else(with_cause))
    }
}

impl From<PoolError> for StoreError {
    fn from(error: PoolError) -> Self {
        match error {
            PoolError::Backend(error) => error.into(),
            _ => Self::Unavailable(format!("no connection within {CONNECT_TIMEOUT:?}")),
        }
    }
}
