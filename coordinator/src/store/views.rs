//! The views through which people query records. `docs/querying.md` promises their columns.

use trawlnet_proto::RunState;

use super::{Result, Store, read::IS_LATEST, schema::in_dialect, sql::row};

/// SQLite joins 500 queries at most, and PostgreSQL takes a lock for each.
const MAX_RUNS: i64 = 400;

const COLUMNS: &str = "url, status, error, depth, parent, redirect, content_type, size, {time} AS fetched_at, title, \
    CAST(coalesce(fields, '{}') AS {json}) AS fields, \
    CASE change WHEN 1 THEN 'new' WHEN 2 THEN 'changed' WHEN 3 THEN 'unchanged' WHEN 4 THEN 'gone' END AS change";

impl Store {
    /// Takes in the runs that have begun. It is not the leader's job, because a user's query can hold it up.
    pub fn refresh_views(&mut self) -> Result<()> {
        self.transaction(|store| store.begin_changing_views().and_then(|()| store.define_views()))
    }

    /// Call it first in the transaction.
    pub(super) fn begin_changing_views(&mut self) -> Result<()> {
        self.sql.script(self.sql.dialect().impatience)?;
        self.sql.lock_schema()
    }

    pub(super) fn define_views(&mut self) -> Result<()> {
        for (view, condition) in [("records", "TRUE"), ("latest_records", IS_LATEST)] {
            let sql = format!(
                "SELECT id, name, number FROM runs WHERE state <> $1 AND {condition} ORDER BY id DESC LIMIT $2"
            );
            let runs = self.select(&sql, &row![RunState::Pruned as i32, MAX_RUNS], |row| {
                Ok((row.take()?, row.take()?, row.take()?))
            })?;
            let query = |(id, name, number): (i64, String, u32)| {
                let name = name.replace('\'', "''");
                format!(
                    "SELECT CAST('{name}' AS TEXT) AS crawl, {number} AS run, {COLUMNS} FROM pages_{id} WHERE dropped IS NULL"
                )
            };
            let queries = Vec::from_iter(runs.into_iter().chain([Default::default()]).rev().map(query));
            let dialect = self.sql.dialect();
            let start = dialect.replace_view.replace("{view}", view);
            self.sql.script(&in_dialect(&format!("{start} {}", queries.join(" UNION ALL ")), dialect))?;
        }
        Ok(())
    }
}
