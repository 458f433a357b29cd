//! What a crawl's earlier runs know of each URL: where its last success lies, and whether it has left since.
//!
//! A run does not write this. The next one has it brought up to date before it takes its seeds, so a crawl that runs
//! once never pays for it. Any process may do that: each step commits only if the cursor is where it found it.

use bytes::Bytes;
use foldhash::HashMap;
use prost::Message;
use trawlnet_proto::{Claim, Known, Place, Provenance, Record, Run, Sighting, Stored};
use trawlnet_shared::identity::Fingerprint;

use super::{
    Result, RunId, Store,
    records::by_run,
    schema::in_dialect,
    sql::{Row, row},
};

const RECORDS_PER_STEP: usize = 50_000;

#[derive(Clone, Copy)]
pub struct Crawl {
    /// That of its first run.
    id: RunId,
    /// Every record before this one is known.
    cursor: Place,
    /// URLs that were pages when they were last heard of.
    pub live: u64,
}

impl Crawl {
    pub fn knows_all_before(&self, run: RunId) -> bool {
        self.cursor.run >= run
    }

    pub(super) fn table(&self) -> String {
        format!("known_{}", self.id)
    }
}

impl Store {
    pub fn crawl(&mut self, name: &str) -> Result<Option<Crawl>> {
        let read = |row: &mut Row| {
            Ok(Crawl { id: row.take()?, cursor: Place { run: row.take()?, position: row.take()? }, live: row.take()? })
        };
        Ok(self.select("SELECT id, run, position, live FROM crawls WHERE name = $1", &row![name], read)?.pop())
    }

    pub fn known(&mut self, crawl: &Crawl, keys: &[Fingerprint]) -> Result<HashMap<Fingerprint, Known>> {
        let sql = format!("SELECT fingerprint, known FROM {} WHERE fingerprint = $1", crawl.table());
        Ok(self.select_each(&sql, keys.iter().map(|key| row![key]), known)?.into_iter().collect())
    }

    pub fn known_after(
        &mut self,
        crawl: &Crawl,
        after: Fingerprint,
        limit: usize,
    ) -> Result<Vec<(Fingerprint, Known)>> {
        let sql = format!(
            "SELECT fingerprint, known FROM {} WHERE fingerprint > $1 ORDER BY fingerprint LIMIT $2",
            crawl.table()
        );
        self.select(&sql, &row![&after, limit as i64], known)
    }

    /// What a worker must know of these records. Their claims have no keys yet.
    pub fn stored_at(&mut self, places: impl IntoIterator<Item = Place>) -> Result<HashMap<Place, Stored>> {
        let mut all = HashMap::default();
        for (run, positions) in by_run(places) {
            let sql = format!(
                "SELECT position, status, size, version, provenance,
                 CAST(CASE WHEN body_place IS NOT NULL OR body IS NOT NULL OR size = 0 THEN 1 ELSE 0 END AS BIGINT)
                 FROM pages_{run} WHERE position = $1"
            );
            all.extend(self.select_each(&sql, positions.into_iter().map(|position| row![position]), |row| {
                let (place, status, size) = (Place { run, position: row.take()? }, row.take()?, row.take()?);
                let (version, provenance) = (row.message()?, row.message::<Provenance>()?);
                let has_body = row.take()? || provenance.is_some_and(|provenance| provenance.body_from.is_some());
                let claim = Some(Claim { place: Some(place), key: 0 });
                Ok((place, Stored { claim, version, status, size, has_body, ..Stored::default() }))
            })?);
        }
        Ok(all)
    }

    /// Makes the crawl's records known, up to those of this run, or all that it has so far.
    pub fn catch_up(&mut self, name: &str, until: Option<RunId>) -> Result<()> {
        let runs = self.runs_named(name)?;
        let Some(first) = runs.first().filter(|first| until != Some(first.id)) else { return Ok(()) };
        if self.crawl(name)?.is_none() {
            self.transaction(|store| store.begin_crawl(first))?;
        }
        while let Some(crawl) = self.crawl(name)?.filter(|crawl| until.is_none_or(|until| crawl.cursor.run < until)) {
            let mut rest = runs.iter().skip_while(|run| run.id != crawl.cursor.run);
            let Some(run) = rest.next() else { break };
            let records = self.outcomes(crawl.cursor, RECORDS_PER_STEP)?;
            let next = match (records.last(), rest.next()) {
                (Some((place, ..)), _) => Place { position: place.position + 1, ..*place },
                (None, Some(later)) => Place { run: later.id, position: 0 },
                (None, None) => break,
            };
            self.learn(run, crawl, records, next)?;
        }
        Ok(())
    }

    fn begin_crawl(&mut self, first: &Run) -> Result<()> {
        self.sql.lock_schema()?;
        if self.crawl(&first.name)?.is_some() || self.run(first.id)?.is_none() {
            return Ok(());
        }
        let table = format!(
            "CREATE TABLE known_{} (fingerprint {{key}} PRIMARY KEY, known {{bytes}} NOT NULL) {{clustered}}",
            first.id
        );
        self.sql.script(&in_dialect(&table, self.sql.dialect()))?;
        self.insert("crawls", [row![&first.name, first.id, first.id, 0, 0]])
    }

    pub(super) fn forget_crawl(&mut self, name: &str) -> Result<()> {
        let Some(crawl) = self.crawl(name)? else { return Ok(()) };
        self.sql.script(&format!("DROP TABLE {}", crawl.table()))?;
        self.sql.execute("DELETE FROM crawls WHERE name = $1", &row![name]).map(drop)
    }

    /// The next records from a place on, with only their status, time, change and provenance.
    pub fn outcomes(
        &mut self,
        Place { run, position }: Place,
        limit: usize,
    ) -> Result<Vec<(Place, Fingerprint, Record)>> {
        let sql = format!(
            "SELECT position, fingerprint, status, fetched_at, change, provenance FROM pages_{run} WHERE position >= $1 ORDER BY position LIMIT $2"
        );
        self.select(&sql, &row![position, limit as i64], |row| {
            let (place, key) = (Place { run, position: row.take()? }, row.take()?);
            Ok((
                place,
                key,
                Record {
                    status: row.take()?,
                    fetched_at: row.take()?,
                    change: row.take()?,
                    provenance: row.message()?,
                    ..Record::default()
                },
            ))
        })
    }

    fn learn(
        &mut self,
        run: &Run,
        crawl: Crawl,
        mut records: Vec<(Place, Fingerprint, Record)>,
        next: Place,
    ) -> Result<()> {
        records.retain(|(.., record)| record.is_page() || record.is_missing() || record.has_moved_for_good());
        records.sort_unstable_by_key(|&(place, key, _)| (key, std::cmp::Reverse(place.position)));
        records.dedup_by_key(|&mut (_, key, _)| key);
        let keys = Vec::from_iter(records.iter().map(|&(_, key, _)| key));
        let (earlier, mut live) = (self.known(&crawl, &keys)?, crawl.live);
        let update = |(place, key, record): &(Place, Fingerprint, Record)| {
            let (old, provenance) = (earlier.get(key).copied().unwrap_or_default(), record.provenance());
            let place = provenance.copy_of.or(Some(*place));
            let sighting =
                Some(Sighting { place, body_from: provenance.body_from, at: record.fetched_at, run: run.id });
            let new = match record.is_page() {
                true => Known { page: sighting, since: record.last_changed_in(run), parting: None },
                false => Known { parting: sighting, ..old },
            };
            live = live + u64::from(new.is_live()) - u64::from(old.is_live());
            new.encode_to_vec()
        };
        let rows = Vec::from_iter(records.iter().map(update));
        self.transaction(|store| {
            let sql =
                "UPDATE crawls SET run = $1, position = $2, live = $3 WHERE id = $4 AND run = $5 AND position = $6";
            let moves = row![next.run, next.position, live, crawl.id, crawl.cursor.run, crawl.cursor.position];
            if store.sql.execute(sql, &moves)? == 0 {
                return Ok(());
            }
            let replaced = keys.iter().filter(|key| earlier.contains_key(key));
            store.delete_each(&crawl.table(), "fingerprint = $1", replaced.map(|key| row![key]))?;
            store.insert(&crawl.table(), keys.iter().zip(&rows).map(|(key, known)| row![key, &**known]))
        })
    }
}

fn known(row: &mut Row) -> Result<(Fingerprint, Known)> {
    Ok((row.take()?, Known::decode(row.take::<Bytes>()?)?))
}
