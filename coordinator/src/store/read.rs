//! Reads of runs and their frontiers. Each query takes a bounded range of an index.

use bytes::Bytes;
use foldhash::HashMap;
use prost::Message;
use trawlnet_proto::{Deferred, Note, Record, Run, RunState, Skip};
use trawlnet_shared::{
    identity::{DomainKey, Fingerprint, normalize_escapes},
    scope::Root,
};

use super::{
    QueueKey, Queued, Rank, Result, RobotsFile, Role, RunId, Shortcut, Store,
    sql::{Row, row},
};

const RUN: &str = "SELECT id, name, number, state, started_at, ended_at, tally, spec FROM runs";
pub const IS_LATEST: &str = "number = (SELECT max(number) FROM runs AS same WHERE same.name = runs.name)";
const QUEUED: &str = "domain, sequence, rank, url, parent, history, role";
const SKIP: &str = "fingerprint, depth, reason, detail, url, parent";

impl Store {
    pub fn run(&mut self, id: RunId) -> Result<Option<Run>> {
        Ok(self.select(&format!("{RUN} WHERE id = $1"), &row![id], run)?.pop())
    }

    pub fn latest_run(&mut self, name: &str) -> Result<Option<Run>> {
        Ok(self.select(&format!("{RUN} WHERE name = $1 ORDER BY number DESC LIMIT 1"), &row![name], run)?.pop())
    }

    pub fn runs_named(&mut self, name: &str) -> Result<Vec<Run>> {
        self.select(&format!("{RUN} WHERE name = $1 ORDER BY number"), &row![name], run)
    }

    /// Of every crawl.
    pub fn latest_runs(&mut self) -> Result<Vec<Run>> {
        self.select(&format!("{RUN} WHERE {IS_LATEST} ORDER BY name"), &[], run)
    }

    pub fn running_runs(&mut self) -> Result<Vec<Run>> {
        self.select(&format!("{RUN} WHERE state = $1 ORDER BY id"), &row![RunState::Running as i32], run)
    }

    pub fn holds(&mut self) -> Result<Vec<(DomainKey, i64)>> {
        self.select("SELECT domain, until FROM holds", &[], |row| Ok((DomainKey(row.take()?), row.take()?)))
    }

    pub fn roots(&mut self, run: RunId) -> Result<Vec<Root>> {
        self.select(&format!("SELECT root FROM roots_{run}"), &[], |row| row.take())
    }

    pub fn ranks(&mut self, run: RunId, keys: &[Fingerprint]) -> Result<Vec<(Fingerprint, Rank)>> {
        if !keys.is_empty() {
            self.index_seen(run)?;
        }
        let sql = format!("SELECT fingerprint, rank FROM seen_{run} WHERE fingerprint = $1");
        self.select_each(&sql, keys.iter().map(|key| row![key]), |row| Ok((row.take()?, Rank(row.take()?))))
    }

    /// Domains with queued URLs, in order, by one step down the index for each.
    pub fn queued_domains(&mut self, run: RunId, from: DomainKey, limit: usize) -> Result<Vec<DomainKey>> {
        let sql = format!(
            "WITH RECURSIVE walk(domain) AS (
                 SELECT min(domain) FROM queue_{run} WHERE domain >= $1
                 UNION ALL
                 SELECT (SELECT min(domain) FROM queue_{run} WHERE domain > walk.domain) FROM walk WHERE domain IS NOT NULL
             ) SELECT domain FROM walk WHERE domain IS NOT NULL LIMIT $2"
        );
        self.select(&sql, &row![from.0, limit as i64], |row| row.take().map(DomainKey))
    }

    /// For each key, up to that many of its domain's URLs that come after it, in order.
    pub fn queue_heads(&mut self, run: RunId, wanted: &[(QueueKey, usize)]) -> Result<Vec<Queued>> {
        let sql =
            format!("SELECT {QUEUED} FROM queue_{run} WHERE domain = $1 AND sequence > $2 ORDER BY sequence LIMIT $3");
        self.select_each(
            &sql,
            wanted.iter().map(|(after, limit)| row![after.domain.0, after.sequence, *limit as i64]),
            queued,
        )
    }

    pub fn count_queued(&mut self, run: RunId, domain: DomainKey, most: u64) -> Result<u64> {
        let sql = format!("SELECT count(*) FROM (SELECT 1 FROM queue_{run} WHERE domain = $1 LIMIT $2) AS first");
        Ok(self.select(&sql, &row![domain.0, most], |row| row.take())?[0])
    }

    /// Of any domain, in order.
    pub fn queued_after(&mut self, run: RunId, after: QueueKey, limit: usize) -> Result<Vec<Queued>> {
        let sql = format!(
            "SELECT {QUEUED} FROM queue_{run} WHERE (domain, sequence) > ($1, $2) ORDER BY domain, sequence LIMIT $3"
        );
        self.select(&sql, &row![after.domain.0, after.sequence, limit as i64], queued)
    }

    /// Queued redirect targets. It reads the whole queue, so it is for the end of a run.
    pub fn queued_redirects(&mut self, run: RunId, limit: usize) -> Result<Vec<Queued>> {
        let sql = format!(
            "SELECT {QUEUED} FROM queue_{run} WHERE sequence < 0 AND history IS NOT NULL AND coalesce(role, 0) < $2 LIMIT $1"
        );
        self.select(&sql, &row![limit as i64, Role::Sitemap as i32], queued)
    }

    /// With how many of its domain's URLs come before it. It reads that domain's whole queue.
    pub fn find_queued(&mut self, run: RunId, url: &str) -> Result<Option<(Queued, u64)>> {
        let (domain, plain) = (DomainKey::of(url), normalize_escapes(url));
        let sql = format!(
            "SELECT {QUEUED} FROM queue_{run} WHERE domain = $1 AND url IN ($2, $3) AND coalesce(role, 0) < $4"
        );
        let found = self.select(&sql, &row![domain.0, url, &*plain, Role::Sitemap as i32], queued)?.pop();
        let Some(found) = found else { return Ok(None) };
        let sql = format!("SELECT count(*) FROM queue_{run} WHERE domain = $1 AND sequence < $2");
        let ahead = self.select(&sql, &row![domain.0, found.key.sequence], |row| row.take())?;
        Ok(Some((found, ahead[0])))
    }

    /// For one lookup, which is not worth making an index for.
    pub fn has_seen(&mut self, run: RunId, key: &Fingerprint) -> Result<bool> {
        let sql = format!("SELECT rank FROM seen_{run} WHERE fingerprint = $1");
        Ok(!self.select(&sql, &row![key], |_| Ok(()))?.is_empty())
    }

    pub fn notes(&mut self, run: RunId, keys: &[Fingerprint]) -> Result<HashMap<Fingerprint, Note>> {
        let sql = format!("SELECT fingerprint, note FROM notes_{run} WHERE fingerprint = $1");
        let read = |row: &mut Row| Ok((row.take()?, Note::decode(row.take::<Bytes>()?)?));
        Ok(self.select_each(&sql, keys.iter().map(|key| row![key]), read)?.into_iter().collect())
    }

    /// A few, from that one on. Each may have 50,000 entries.
    pub fn sitemaps(&mut self, run: RunId, from: u64) -> Result<Vec<Record>> {
        let sql = format!("SELECT record FROM sitemaps_{run} WHERE number >= $1 ORDER BY number LIMIT 8");
        self.select(&sql, &row![from], |row| Ok(Record::decode(row.take::<Bytes>()?)?))
    }

    /// The next in turn, from that one on.
    pub fn deferred(&mut self, run: RunId, from: i64, limit: u64) -> Result<Vec<(i64, Deferred)>> {
        let sql = format!("SELECT turn, item FROM deferred_{run} WHERE turn >= $1 ORDER BY turn LIMIT $2");
        self.select(&sql, &row![from, limit], |row| Ok((row.take()?, Deferred::decode(row.take::<Bytes>()?)?)))
    }

    pub fn skips_after(&mut self, run: RunId, after: Fingerprint, limit: usize) -> Result<Vec<(Fingerprint, Skip)>> {
        let sql = format!("SELECT {SKIP} FROM skips_{run} WHERE fingerprint > $1 ORDER BY fingerprint LIMIT $2");
        self.select(&sql, &row![&after, limit as i64], skip)
    }

    pub fn skips_of(&mut self, run: RunId, keys: &[Fingerprint]) -> Result<Vec<(Fingerprint, Skip)>> {
        self.select_each(
            &format!("SELECT {SKIP} FROM skips_{run} WHERE fingerprint = $1"),
            keys.iter().map(|key| row![key]),
            skip,
        )
    }

    pub fn shortcuts_after(
        &mut self,
        run: RunId,
        after: Fingerprint,
        limit: usize,
    ) -> Result<Vec<(Fingerprint, Shortcut)>> {
        let sql = format!(
            "SELECT fingerprint, rank, parent FROM shortcuts_{run} WHERE fingerprint > $1 ORDER BY fingerprint LIMIT $2"
        );
        self.select(&sql, &row![&after, limit as i64], shortcut)
    }

    pub fn shortcuts_to(&mut self, run: RunId, keys: &[Fingerprint]) -> Result<Vec<(Fingerprint, Shortcut)>> {
        let sql = format!("SELECT fingerprint, rank, parent FROM shortcuts_{run} WHERE fingerprint = $1");
        self.select_each(&sql, keys.iter().map(|key| row![key]), shortcut)
    }

    pub fn robots_files(&mut self, run: RunId, origins: &[String]) -> Result<Vec<RobotsFile>> {
        let sql = format!("SELECT origin, fetched_at, file FROM robots_{run} WHERE origin = $1");
        let read = |row: &mut Row| Ok(RobotsFile { origin: row.take()?, fetched_at: row.take()?, file: row.take()? });
        self.select_each(&sql, origins.iter().map(|origin| row![origin]), read)
    }

    pub fn budgets(&mut self, run: RunId, domains: &[DomainKey]) -> Result<Vec<(DomainKey, u64)>> {
        let sql = format!("SELECT domain, spent FROM budgets_{run} WHERE domain = $1");
        self.select_each(&sql, domains.iter().map(|domain| row![domain.0]), |row| {
            Ok((DomainKey(row.take()?), row.take()?))
        })
    }

    pub fn jars(&mut self, run: RunId, domains: &[DomainKey]) -> Result<Vec<(DomainKey, Bytes)>> {
        let sql = format!("SELECT domain, cookies FROM jars_{run} WHERE domain = $1");
        self.select_each(&sql, domains.iter().map(|domain| row![domain.0]), |row| {
            Ok((DomainKey(row.take()?), row.take()?))
        })
    }
}

fn run(row: &mut Row) -> Result<Run> {
    Ok(Run {
        id: row.take()?,
        name: row.take()?,
        number: row.take()?,
        state: row.take()?,
        started_at: row.take()?,
        ended_at: row.take()?,
        tally: Some(Message::decode(row.take::<Bytes>()?)?),
        spec: Some(Message::decode(row.take::<Bytes>()?)?),
    })
}

fn queued(row: &mut Row) -> Result<Queued> {
    Ok(Queued {
        key: QueueKey { domain: DomainKey(row.take()?), sequence: row.take()? },
        rank: Rank(row.take()?),
        url: row.take()?,
        parent: row.take::<Option<String>>()?.map(Into::into),
        history: row.message()?,
        role: Role::of(row.take::<Option<i32>>()?.unwrap_or_default()),
        follows: None,
        past: None,
        data: None,
    })
}

fn skip(row: &mut Row) -> Result<(Fingerprint, Skip)> {
    let key = row.take()?;
    Ok((
        key,
        Skip { depth: row.take()?, reason: row.take()?, detail: row.take()?, url: row.take()?, parent: row.take()? },
    ))
}

fn shortcut(row: &mut Row) -> Result<(Fingerprint, Shortcut)> {
    Ok((row.take()?, Shortcut { rank: Rank(row.take()?), parent: row.take::<Option<String>>()?.map(Into::into) }))
}
