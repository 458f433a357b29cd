//! The tables, and how a store of an earlier version gets them.

use super::{
    Result, RunId, Store, StoreError,
    sql::{Dialect, Row},
};

/// Step `n` takes a store from version `n` to `n + 1`: the store itself, and then each `{run}` that it has. A
/// released step never changes.
const MIGRATIONS: &[[&str; 2]] = &[[FIRST_TABLES, ""], [CRAWLS, COMPARED_PAGES]];

const FIRST_TABLES: &str = "
    -- One row. Whoever raised the epoch last leads, until that time on the database's clock.
    -- It also counts runs, so that a deleted run's id is never used again.
    CREATE TABLE leader (epoch {int} NOT NULL, until {int} NOT NULL, last_run {int} NOT NULL);
    INSERT INTO leader VALUES (0, 0, 0);

    -- Changes that other processes ask of the leader, and its replies.
    CREATE TABLE mailbox (id {int} PRIMARY KEY, request {bytes} NOT NULL, reply {bytes});

    CREATE TABLE runs (
        id {int} PRIMARY KEY,
        name TEXT NOT NULL,
        number {int} NOT NULL,
        state {int} NOT NULL,
        started_at {int} NOT NULL,
        ended_at {int},
        tally {bytes} NOT NULL,
        spec {bytes} NOT NULL,
        UNIQUE (name, number) -- a crawl's latest run
    );

    -- Pauses that sites asked for. They bind every crawl, and outlast a restart.
    CREATE TABLE holds (domain {int} PRIMARY KEY, until {int} NOT NULL);
";

const CRAWLS: &str = "
    -- A crawl whose pages have been looked up. `known_{id}` takes in its records before this run and position, and
    -- has so many live pages.
    CREATE TABLE crawls (name TEXT PRIMARY KEY, id {int} NOT NULL, run {int} NOT NULL, position {int} NOT NULL, live {int} NOT NULL);

    -- Stays empty. It gives the views their columns while there is no run.
    CREATE TABLE pages_0 (
        url TEXT, status {int}, error TEXT, depth {int}, parent TEXT, redirect TEXT, content_type TEXT, size {int},
        fetched_at {int}, title TEXT, fields TEXT, change {int}, dropped {int}
    );
";

/// A first run's successes were new. The defaults spare rewriting each row with its body.
const COMPARED_PAGES: &str = "
    ALTER TABLE pages_{run} ADD COLUMN change {int} DEFAULT {is_first};
    ALTER TABLE pages_{run} ADD COLUMN dropped {int};
    ALTER TABLE pages_{run} ADD COLUMN version {bytes};
    ALTER TABLE pages_{run} ADD COLUMN provenance {bytes};
    UPDATE pages_{run} SET change = 0 WHERE {is_first} = 1 AND coalesce(status / 100, 0) <> 2 AND coalesce(status, 0) <> 304;
    CREATE TABLE directory_{run} (first {int} PRIMARY KEY, until {int} NOT NULL, tails {bytes} NOT NULL);
    CREATE TABLE sitemaps_{run} (number {int} PRIMARY KEY, record {bytes} NOT NULL);
";

pub const VERSION: i64 = MIGRATIONS.len() as i64;

/// Each run has tables of its own: their keys stay narrow, and they can be dropped whole.
const RUN_TABLES: &str = "
    -- Every URL that was ever offered, with the rank of the shortest path to it.
    CREATE TABLE seen_{run} (fingerprint {key} NOT NULL {keyed}, rank {int} NOT NULL) {clustered};

    -- URLs without an outcome yet. The key serves a domain's head, and the sweep over domains.
    CREATE TABLE queue_{run} (
        domain {int} NOT NULL,
        sequence {int} NOT NULL,
        rank {int} NOT NULL,
        url TEXT NOT NULL,
        parent TEXT,
        history {bytes},
        role {int},
        PRIMARY KEY (domain, sequence)
    ) {clustered};

    -- Append-only. A position counts the bytes stored before it, so a range of them is a bounded read.
    -- The large columns come last, because SQLite reads through those that lie before the one it wants.
    CREATE TABLE pages_{run} (
        position {int} PRIMARY KEY,
        fingerprint {key} NOT NULL,
        fetched_at {int} NOT NULL,
        depth {int} NOT NULL,
        status {int},
        size {int},
        nofollow {int} NOT NULL,
        url TEXT NOT NULL,
        error TEXT,
        parent TEXT,
        redirect TEXT,
        redirect_skipped TEXT,
        content_type TEXT,
        title TEXT,
        fields TEXT,
        change {int},
        dropped {int},
        version {bytes},
        provenance {bytes},
        body_place {bytes},
        leads {bytes},
        links {bytes},
        extras {bytes},
        body {bytes}
    );

    -- Which records lie in a range of positions: see `directory.rs`.
    CREATE TABLE directory_{run} (first {int} PRIMARY KEY, until {int} NOT NULL, tails {bytes} NOT NULL);

    -- What seed lists, feeds and sitemaps say of a URL. It may come before or after the URL's record.
    CREATE TABLE notes_{run} (fingerprint {key} PRIMARY KEY, note {bytes} NOT NULL) {clustered};

    -- What waits for the queue to run dry: files' records, at negative turns, and sitemaps.
    CREATE TABLE deferred_{run} (turn {int} PRIMARY KEY, item {bytes} NOT NULL);

    -- The sitemaps that a client wants to see, although they get no record.
    CREATE TABLE sitemaps_{run} (number {int} PRIMARY KEY, record {bytes} NOT NULL);

    CREATE TABLE skips_{run} (
        fingerprint {key} PRIMARY KEY,
        depth {int} NOT NULL,
        reason TEXT NOT NULL,
        detail TEXT,
        url TEXT NOT NULL,
        parent TEXT
    );

    -- URLs that were found again by a shorter path, until that has been passed on to their links.
    CREATE TABLE shortcuts_{run} (fingerprint {key} PRIMARY KEY, rank {int} NOT NULL, parent TEXT) {clustered};

    CREATE TABLE roots_{run} (root {int} PRIMARY KEY);
    CREATE TABLE robots_{run} (origin TEXT PRIMARY KEY, fetched_at {int} NOT NULL, file {bytes} NOT NULL);
    CREATE TABLE jars_{run} (domain {int} PRIMARY KEY, cookies {bytes} NOT NULL);
    CREATE TABLE budgets_{run} (domain {int} PRIMARY KEY, spent {int} NOT NULL);
";

/// The pages whose outlinks a shorter path can change. Without a depth limit, only redirects.
pub fn replayable(has_depth_limit: bool) -> &'static str {
    if has_depth_limit { "status IS NOT NULL" } else { "redirect IS NOT NULL" }
}

pub fn in_dialect(sql: &str, dialect: &Dialect) -> String {
    dialect.schema_words.iter().fold(sql.to_owned(), |sql, (placeholder, word)| sql.replace(placeholder, word))
}

impl Store {
    pub(super) fn migrate(&mut self, create: bool) -> Result<()> {
        match self.checked_version()? {
            VERSION => return Ok(()),
            0 if !create => return Err(StoreError::Empty),
            _ => {}
        }
        self.transaction(|store| {
            store.sql.lock_schema()?;
            for [for_store, for_run] in &MIGRATIONS[store.checked_version()? as usize..] {
                store.sql.script(&in_dialect(for_store, store.sql.dialect()))?;
                let read = |row: &mut Row| Ok((row.take::<RunId>()?, u8::from(row.take::<i64>()? == 1)));
                for (run, is_first) in store.select("SELECT id, number FROM runs", &[], read)? {
                    let step = for_run.replace("{run}", &run.to_string()).replace("{is_first}", &is_first.to_string());
                    store.sql.script(&in_dialect(&step, store.sql.dialect()))?;
                }
            }
            store.define_views()?;
            store.sql.set_version(VERSION)
        })
    }

    pub(super) fn checked_version(&mut self) -> Result<i64> {
        match self.sql.version()? {
            version @ 0..=VERSION => Ok(version),
            found => Err(StoreError::Newer { found }),
        }
    }

    /// A run that the coordinator's cache holds whole never asks for a seen URL, so PostgreSQL keeps no
    /// index of them until one does.
    pub(super) fn index_seen(&mut self, run: RunId) -> Result<()> {
        if self.indexed_runs.contains(&run) {
            return Ok(());
        }
        self.sql.script(&self.sql.dialect().index_seen.replace("{run}", &run.to_string()))?;
        self.indexed_runs.insert(run);
        Ok(())
    }

    /// Those that it still has, and whose names are `doomed`.
    pub(super) fn drop_run_tables(&mut self, run: RunId, doomed: impl Fn(&str) -> bool) -> Result<()> {
        let tables = RUN_TABLES.split("CREATE TABLE ").skip(1).filter_map(|rest| Some(rest.split_once("_{run}")?.0));
        let drops = tables.filter(|table| doomed(table)).map(|table| format!("DROP TABLE IF EXISTS {table}_{run};"));
        self.sql.script(&String::from_iter(drops))
    }

    pub(super) fn create_run_tables(&mut self, run: RunId, has_depth_limit: bool) -> Result<()> {
        let dialect = self.sql.dialect();
        let tables = in_dialect(RUN_TABLES, dialect).replace("{run}", &run.to_string());
        let (replayable, tuning) = (replayable(has_depth_limit), dialect.tune_run.replace("{run}", &run.to_string()));
        self.sql.script(&format!(
            "{tables} CREATE INDEX replay_{run} ON pages_{run} (fingerprint) WHERE {replayable}; {tuning}"
        ))
    }
}
