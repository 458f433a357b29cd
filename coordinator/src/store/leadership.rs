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
use crate::clock;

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
        self.lead_with(lock)
    }

    /// Without a lock, the lead is one that lapses.
    pub(crate) fn lead_with(&self, lock: Option<File>) -> Result<Leadership> {
        let mut store = self.connect()?;
        // A standby may have waited through an upgrade.
        store.checked_version()?;
        let (asked, (epoch, until, left_ms)) = (clock::now(), store.leader()?);
        if left_ms > 0 && lock.is_none() {
            return Err(StoreError::InUse);
        }
        let term = if lock.is_some() { FOR_EVER } else { TERM };
        let sql = format!(
            "UPDATE leader SET epoch = epoch + 1, until = {} + $2 WHERE epoch = $3 AND until = $4",
            store.now_ms()
        );
        if store.sql.execute(&sql, &row![clock::unix_ms(), term.as_millis() as i64, epoch, until])? == 0 {
            return Err(StoreError::InUse);
        }
        store.sql.script(store.sql.dialect().evict_writers)?;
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
    /// SQL for the time on the database's clock, given ours as `$1`.
    fn now_ms(&self) -> String {
        format!("coalesce({}, $1)", self.sql.dialect().now_ms)
    }

    /// The epoch, its end, and the milliseconds until then.
    fn leader(&mut self) -> Result<(i64, i64, i64)> {
        let sql = format!("SELECT epoch, until, until - {} FROM leader", self.now_ms());
        let mut rows = self.select(&sql, &row![clock::unix_ms()], |row| Ok((row.take()?, row.take()?, row.take()?)))?;
        rows.pop().ok_or_else(|| StoreError::Damaged("the leader row is missing".into()))
    }

    fn extend(&mut self, epoch: i64, term: Duration) -> Result<()> {
        let sql = format!("UPDATE leader SET until = {} + $2 WHERE epoch = $3", self.now_ms());
        match self.sql.execute(&sql, &row![clock::unix_ms(), term.as_millis() as i64, epoch])? {
            0 => Err(StoreError::Deposed),
            _ => Ok(()),
        }
    }
}

impl Leadership {
    /// A transaction that commits only under our epoch, and renews the lead.
    pub(super) fn write<T>(&mut self, work: impl FnOnce(&mut Store) -> Result<T>) -> Result<T> {
        let written = self.store.transaction(|store| {
            let (value, asked) = (work(store)?, clock::now());
            store.extend(self.epoch, self.term).map(|()| (value, asked))
        });
        // The epoch is checked last, so that a frozen leader holds no lock on it. Until then, the
        // work of a successor looks like damage.
        let (value, renewed) = written.map_err(|error| match self.store.leader() {
            Ok((epoch, ..)) if epoch != self.epoch => StoreError::Deposed,
            _ => error,
        })?;
        self.deadline = renewed + self.term;
        Ok(value)
    }

    /// Lets the next leader start as soon as the last lease that we gave has run out.
    pub fn resign(mut self, leases_end_in: Duration) -> Result<()> {
        self.store.extend(self.epoch, leases_end_in)
    }
}
