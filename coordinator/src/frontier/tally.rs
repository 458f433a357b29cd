//! A run's counters, as records come and are taken back.

use std::collections::BTreeMap;

use trawlnet_proto::{Change, Record, Source, Tally};

pub trait Counts {
    /// In a run with so many fields.
    fn count(&mut self, record: &Record, fields: usize);
    fn uncount_failure(&mut self, record: &Record);
}

impl Counts for Tally {
    fn count(&mut self, record: &Record, fields: usize) {
        (self.records, self.indexes_in_a_row) = (self.records + 1, 0);
        self.succeeded += u64::from(record.succeeded());
        // A body that was not read has whatever length the site claimed.
        self.bytes = self.bytes.saturating_add(record.size());
        match record.status {
            Some(status) => *self.statuses.entry(status).or_default() += 1,
            None => count(&mut self.errors, record.error_kind()),
        }
        if record.change() != Change::None {
            *self.changes.entry(record.change).or_default() += 1;
        }
        if let Some(provenance) = &record.provenance {
            self.revisited += u64::from(provenance.was_known);
            self.revalidated += u64::from(provenance.source() == Source::Revalidated);
            self.from_cache += u64::from(provenance.source() == Source::Cache);
        }
        self.dropped += u64::from(record.is_dropped);
        self.rendered += u64::from(record.version().is_rendered && record.provenance().source() == Source::Site);
        self.add_fields(record.version(), fields);
    }

    fn uncount_failure(&mut self, record: &Record) {
        (self.records, self.withdrawn) = (self.records - 1, self.withdrawn + 1);
        self.bytes = self.bytes.saturating_sub(record.size());
        match record.status {
            Some(status) => uncount(&mut self.statuses, status),
            None => uncount(&mut self.errors, record.error_kind().to_owned()),
        }
        self.dropped -= u64::from(record.is_dropped);
        uncount(&mut self.changes, record.change);
        self.revisited -= u64::from(record.provenance().was_known);
        self.from_cache -= u64::from(record.provenance().source() == Source::Cache);
    }
}

pub fn count(counts: &mut BTreeMap<String, u64>, name: &str) {
    match counts.get_mut(name) {
        Some(count) => *count += 1,
        None => drop(counts.insert(name.to_owned(), 1)),
    }
}

pub fn uncount<K: Ord>(counts: &mut BTreeMap<K, u64>, key: K) {
    counts.entry(key).and_modify(|count| *count -= 1);
    counts.retain(|_, count| *count > 0);
}
