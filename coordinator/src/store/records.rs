//! Reads of records. One that has not changed keeps only its small columns, and is made whole from an earlier run's.

use std::{collections::BTreeMap, ops::Range};

use bytes::Bytes;
use foldhash::HashMap;
use trawlnet_proto::{Place, Record, Run};
use trawlnet_shared::identity::Fingerprint;

use super::{
    Result, RunId, Store,
    schema::replayable,
    sql::{Row, Value, row},
};

const RECORD_PAGE_BYTES: i64 = 2 << 20;

const SMALL: &str = "position, fetched_at, depth, status, size, nofollow, url, error, parent, redirect, redirect_skipped, \
    content_type, title, fields, change, dropped, provenance";

/// The parts of a record that are read only when wanted.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct RecordParts {
    pub version: bool,
    pub links: bool,
    pub extras: bool,
    pub body: bool,
}

impl RecordParts {
    pub const ALL: Self = Self { version: true, links: true, extras: true, body: true };

    fn select_from(self, run: RunId) -> String {
        let Self { version, links, extras, body } = self;
        let parts = [
            ("version", version),
            ("body_place", body),
            ("leads", links),
            ("links", links),
            ("extras", extras),
            ("body", body),
        ];
        let large = parts.map(|(column, is_wanted)| if is_wanted { column } else { "NULL" }).join(", ");
        format!("SELECT {SMALL}, {large} FROM pages_{run}")
    }
}

impl Store {
    /// The next records from a cursor on, and the cursor after them.
    pub fn records(&mut self, run: RunId, cursor: u64, parts: RecordParts) -> Result<(Vec<Record>, u64)> {
        let range = format!(
            "position >= $1 AND position < (SELECT min(position) FROM pages_{run} WHERE position >= $1) + $2 ORDER BY position"
        );
        let found = self.records_where(run, parts, &range, &row![cursor, RECORD_PAGE_BYTES])?;
        let next = found.last().map_or(cursor, |(position, _)| position + 1);
        Ok((found.into_iter().map(|(_, record)| record).collect(), next))
    }

    /// Newest first.
    pub fn latest_records(&mut self, run: RunId, count: u32) -> Result<Vec<Record>> {
        let latest = format!("position >= 0 ORDER BY position DESC LIMIT {count}");
        let found = self.records_where(run, RecordParts { extras: true, ..RecordParts::default() }, &latest, &[])?;
        Ok(found.into_iter().map(|(_, record)| record).collect())
    }

    /// Within a range of positions, and with them and their versions.
    pub fn failed_records(&mut self, run: RunId, within: Range<u64>) -> Result<Vec<(u64, Record)>> {
        let failed = "position >= $1 AND position < $2 AND (status IS NULL OR status >= 400)";
        self.records_where(
            run,
            RecordParts { version: true, ..RecordParts::default() },
            failed,
            &row![within.start, within.end],
        )
    }

    /// Those of the records that a shorter path can affect, with their links.
    pub fn replayable_records(&mut self, run: &Run, keys: &[Fingerprint]) -> Result<Vec<Record>> {
        let parts = RecordParts { links: true, ..RecordParts::default() };
        let replayable = replayable(run.spec().frontier().max_depth.is_some());
        let sql = format!("{} WHERE fingerprint = $1 AND {replayable}", parts.select_from(run.id));
        let mut found = self.select_each(&sql, keys.iter().map(|key| row![key]), record)?;
        self.make_whole(run.id, &mut found, parts)?;
        Ok(found.into_iter().map(|(_, record)| record).collect())
    }

    /// Those of them that are there.
    pub fn records_at(
        &mut self,
        places: impl IntoIterator<Item = Place>,
        parts: RecordParts,
    ) -> Result<HashMap<Place, Record>> {
        let mut all = HashMap::default();
        for (run, positions) in by_run(places) {
            let sql = format!("{} WHERE position = $1", parts.select_from(run));
            let mut found = self.select_each(&sql, positions.into_iter().map(|position| row![position]), record)?;
            self.make_whole(run, &mut found, parts)?;
            all.extend(found.into_iter().map(|(position, record)| (Place { run, position }, record)));
        }
        Ok(all)
    }

    pub fn record_at(&mut self, place: Place, parts: RecordParts) -> Result<Option<Record>> {
        Ok(self.records_at([place], parts)?.remove(&place))
    }

    pub(super) fn records_where(
        &mut self,
        run: RunId,
        parts: RecordParts,
        condition: &str,
        parameters: &[Value],
    ) -> Result<Vec<(u64, Record)>> {
        let mut found = self.select(&format!("{} WHERE {condition}", parts.select_from(run)), parameters, record)?;
        self.make_whole(run, &mut found, parts).map(|()| found)
    }

    /// What is pointed at is no copy, and what holds a body has it in its own row, so this goes two levels deep at most.
    fn make_whole(&mut self, run: RunId, records: &mut [(u64, Record)], parts: RecordParts) -> Result<()> {
        let mut in_bucket = records.iter_mut().flat_map(|(_, record)| &mut record.body_place).peekable();
        if in_bucket.peek().is_some() {
            let bucket = self.run(run)?.unwrap_or_default().spec().bucket.clone();
            in_bucket.for_each(|place| place.bucket.clone_from(&bucket));
        }
        let original =
            |record: &Record| record.provenance.as_ref().filter(|_| parts != RecordParts::default())?.copy_of;
        let mut originals = self.records_at(records.iter().filter_map(|(_, record)| original(record)), parts)?;
        let holder = |record: &Record| {
            record.provenance.as_ref().filter(|provenance| parts.body && provenance.copy_of.is_none())?.body_from
        };
        let bodies = RecordParts { body: true, ..RecordParts::default() };
        let mut holders = self.records_at(records.iter().filter_map(|(_, record)| holder(record)), bodies)?;
        for (_, record) in records {
            if let Some(Record { version, links, leads, extras, body, body_place, .. }) =
                original(record).and_then(|place| originals.remove(&place))
            {
                *record = Record { version, links, leads, extras, body, body_place, ..std::mem::take(record) };
            } else if let Some(holder) = holder(record).and_then(|place| holders.remove(&place)) {
                (record.body, record.body_place) = (holder.body, holder.body_place);
            }
        }
        Ok(())
    }
}

/// Each run's positions are in order, and there once.
pub(super) fn by_run(places: impl IntoIterator<Item = Place>) -> BTreeMap<RunId, Vec<u64>> {
    let mut positions = BTreeMap::<_, Vec<_>>::new();
    places.into_iter().for_each(|place| positions.entry(place.run).or_default().push(place.position));
    for positions in positions.values_mut() {
        positions.sort_unstable();
        positions.dedup();
    }
    positions
}

fn record(row: &mut Row) -> Result<(u64, Record)> {
    let position = row.take()?;
    let record = Record {
        fetched_at: row.take()?,
        depth: row.take()?,
        status: row.take()?,
        size: row.take()?,
        nofollow: row.take()?,
        url: row.take()?,
        error: row.take()?,
        parent: row.take()?,
        redirect: row.take()?,
        redirect_skipped: row.take()?,
        content_type: row.take()?,
        title: row.take()?,
        fields: row.take()?,
        change: row.take()?,
        is_dropped: row.take::<Option<bool>>()?.is_some(),
        provenance: row.message()?,
        version: row.message()?,
        body_place: row.message()?,
        leads: row.message()?,
        links: row.take::<Option<Bytes>>()?.unwrap_or_default(),
        extras: row.take::<Option<Bytes>>()?.unwrap_or_default(),
        body: row.take::<Option<Bytes>>()?.unwrap_or_default(),
        note: None,
    };
    Ok((position, record))
}
