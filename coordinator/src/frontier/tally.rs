//! A run's counters, as records come and are taken back.

use std::collections::BTreeMap;

use trawlnet_proto::{Change, Record, Source, Tally};

/// Each is for a run with so many fields.
pub trait Counts {
    fn count(&mut self, record: &Record, fields: usize);
    /// The record needs its version.
    fn withdraw(&mut self, record: &Record, fields: usize);
}

impl Counts for Tally {
    fn count(&mut self, record: &Record, fields: usize) {
        self.indexes_in_a_row = 0;
        // A body that was not read has whatever length the site claimed.
        adjust(self, record, fields, u64::saturating_add);
    }

    fn withdraw(&mut self, record: &Record, fields: usize) {
        self.withdrawn += 1;
        adjust(self, record, fields, u64::saturating_sub);
    }
}

/// All that a record counts for, in either direction.
fn adjust(tally: &mut Tally, record: &Record, fields: usize, by: impl Fn(u64, u64) -> u64 + Copy) {
    let (version, provenance) = (record.version(), record.provenance());
    for (total, amount) in [
        (&mut tally.records, 1),
        (&mut tally.succeeded, record.succeeded().into()),
        (&mut tally.bytes, record.size()),
        (&mut tally.revisited, provenance.was_known.into()),
        (&mut tally.revalidated, (provenance.source() == Source::Revalidated).into()),
        (&mut tally.from_cache, (provenance.source() == Source::Cache).into()),
        (&mut tally.dropped, record.is_dropped.into()),
        (&mut tally.rendered, (version.is_rendered && provenance.source() == Source::Site).into()),
    ] {
        *total = by(*total, amount);
    }
    match record.status {
        Some(status) => adjust_one(&mut tally.statuses, status, by),
        None => adjust_one(&mut tally.errors, record.error_kind().to_owned(), by),
    }
    if record.change() != Change::None {
        adjust_one(&mut tally.changes, record.change, by);
    }
    tally.count_fields(version, fields, by);
}

pub fn count(counts: &mut BTreeMap<String, u64>, name: &str) {
    match counts.get_mut(name) {
        Some(count) => *count += 1,
        None => drop(counts.insert(name.to_owned(), 1)),
    }
}

pub fn uncount<K: Ord>(counts: &mut BTreeMap<K, u64>, key: K) {
    adjust_one(counts, key, u64::saturating_sub);
}

fn adjust_one<K: Ord>(counts: &mut BTreeMap<K, u64>, key: K, by: impl Fn(u64, u64) -> u64) {
    let count = counts.entry(key).or_default();
    *count = by(*count, 1);
    if *count == 0 {
        counts.retain(|_, count| *count > 0);
    }
}

#[cfg(test)]
mod tests {
    use trawlnet_proto::{Fill, Provenance, Version};

    use super::*;

    #[test]
    fn a_withdrawn_record_leaves_no_count_behind() {
        let record = |status, change: Change, source: Source| Record {
            status,
            error: status.is_none().then(|| "timeout: no answer".into()),
            size: Some(7),
            change: change.into(),
            is_dropped: true,
            version: Some(
                Version { is_rendered: true, fills: vec![Fill { sought: 3, found: 2 }], ..Version::default() }.into(),
            ),
            provenance: Some(Provenance { source: source.into(), was_known: true, ..Provenance::default() }.into()),
            ..Record::default()
        };
        let mut before = Tally::default();
        before.count(&record(Some(200), Change::Changed, Source::Site), 1);
        assert_eq!((before.rendered, before.fills[0].found), (1, 2));
        for source in [Source::Site, Source::Revalidated, Source::Cache] {
            for failed in [record(Some(404), Change::Gone, source), record(None, Change::None, source)] {
                let mut tally = before.clone();
                tally.count(&failed, 1);
                tally.withdraw(&failed, 1);
                assert_eq!(tally, Tally { withdrawn: 1, ..before.clone() });
            }
        }
    }
}
