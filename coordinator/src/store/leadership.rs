//! One writer at a time.
//!
//! Taking the lead raises the epoch, and every commit checks it, so a leader that was frozen while
//! another took over can write nothing. On PostgreSQL the lead lapses unless it is renewed; on
//! SQLite it lasts as long as a file lock.

use std::{
    fs::File,
    time::{Duration, Instant},
};

use super::{Backend, Database, Result, Store, StoreError, sql::row};

/// How long the lead on PostgreSQL lasts after its last renewal.
pub const TERM: Duration = Duration::from_secs(6);
const FOR_EVER: Duration = Duration::from_secs(100 * 365 * 86_400);

pub struct Leadership {
    pub store: Store,
    epoch: i64,
    term: Duration,
    /// On our clock, and never later than the row's time on the database's.
    pub deadline: Instant,
    /// How long ago earlier leaders' workers stopped, at least.
    pub quiet_for: Duration,
    _lock: Option<File>,
}

impl Database {
    /// Fails with `InUse` while another process leads.
    pub(crate) fn lead(&self) -> Result<Leadership> {
        let lock = match &self.0 {
            Backend::Sqlite(sqlite) => Some(sqlite.lock()?),
            Backend::Postgres(_) => None,
        };
        let mut store = self.connect()?;
        // A standby may have waited through an upgrade.
        store.checked_version()?;
        let (now, asked) = (store.sql.dialect().now_ms, Instant::now());
        let (epoch, until, left_ms) = store.leader()?;
        if left_ms > 0 && lock.is_none() {
            return Err(StoreError::InUse);
        }
        let term = if lock.is_some() { FOR_EVER } else { TERM };
        let sql = format!("UPDATE leader SET epoch = epoch + 1, until = {now} + $1 WHERE epoch = $2 AND until = $3");
        if store.sql.execute(&sql, &row![term.as_millis() as i64, epoch, until])? == 0 {
            return Err(StoreError::InUse);
        }
        let quiet_for = Duration::from_millis((-left_ms).max(0).cast_unsigned());
        Ok(Leadership { store, epoch: epoch + 1, term, deadline: asked + term, quiet_for, _lock: lock })
    }

    pub(crate) fn is_led(&self, store: &mut Store) -> Result<bool> {
        match &self.0 {
            Backend::Sqlite(sqlite) => Ok(sqlite.is_locked()),
            Backend::Postgres(_) => Ok(store.leader()?.2 > 0),
        }
    }

    /// When the lead lapses, if waiting for that is the way to get it. It moves while a leader lives.
    pub(crate) fn lead_lapses_at(&self) -> Result<Option<i64>> {
        match self.0 {
            Backend::Sqlite(_) => Ok(None),
            Backend::Postgres(_) => Ok(Some(self.connect()?.leader()?.1)),
        }
    }
}

impl Store {
    /// The epoch, its end, and the milliseconds until then.
    fn leader(&mut self) -> Result<(i64, i64, i64)> {
        let sql = format!("SELECT epoch, until, until - {} FROM leader", self.sql.dialect().now_ms);
        let mut rows = self.select(&sql, &[], |row| Ok((row.take()?, row.take()?, row.take()?)))?;
        rows.pop().ok_or_else(|| StoreError::Damaged("the leader row is missing".into()))
    }

    fn extend(&mut self, epoch: i64, term: Duration) -> Result<()> {
        let sql = format!("UPDATE leader SET until = {} + $1 WHERE epoch = $2", self.sql.dialect().now_ms);
        match self.sql.execute(&sql, &row![term.as_millis() as i64, epoch])? {
            0 => Err(StoreError::Deposed),
            _ => Ok(()),
        }
    }
}

impl Leadership {
    /// A transaction that commits only under our epoch, and renews the lead.
    pub(super) fn write<T>(&mut self, work: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        let (value, renewed) = self.store.transaction(|store| {
            let (value, asked) = (work(store)?, Instant::now());
            store.extend(self.epoch, self.term).map(|()| (value, asked))
        })?;
        self.deadline = renewed + self.term;
        Ok(value)
    }

    /// Lets the next leader start as soon as the last lease that we gave has run out.
    pub fn resign(mut self, leases_end_in: Duration) -> Result<()> {
        self.store.extend(self.epoch, leases_end_in)
    }
}
