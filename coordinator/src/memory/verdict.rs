//! From an answer and a URL's past to its record's `change` and provenance.

use std::collections::BTreeMap;

use trawlnet_proto::{Answer, Attempt, Change, Provenance, Record, Reuse, RunState, Sighting, Source};
use trawlnet_shared::identity::Fingerprint;

use super::Memory;
use crate::store::{Past, Result, RunId, Store};

/// What an answer says of itself, beside what goes into its record.
#[derive(Default)]
pub struct Hearing {
    source: Source,
    reuse: Reuse,
    is_changed: bool,
}

impl Hearing {
    pub fn of(answer: &Answer) -> Self {
        Self { source: answer.source(), reuse: answer.reuse(), is_changed: answer.is_changed }
    }
}

/// The record that holds what an answer has left out.
pub fn original_of(past: &Past) -> Option<Sighting> {
    past.cached.as_ref().filter(|(stored, _)| !stored.is_borrowed).map(|&(_, sighting)| sighting).or(past.known.page)
}

/// Gives an answer that left out everything all but its body and extras, which nothing here reads.
pub fn restore(answer: &mut Answer, original: Record) {
    let status = original.status();
    let Record { redirect, content_type, size, title, fields, links, leads, nofollow, version, is_dropped, .. } =
        original;
    *answer = Answer {
        status,
        redirect,
        content_type,
        size,
        title,
        fields,
        links,
        leads,
        nofollow,
        version,
        is_dropped,
        ..std::mem::take(answer)
    };
}

/// Gives the run's records their notes, and the `change` that follows from those.
pub fn attach_notes(run: RunId, records: &mut [Record], store: &mut Store) -> Result<()> {
    let keys = Vec::from_iter(records.iter().map(|record| Fingerprint::of(&record.url)));
    attach_notes_by_key(run, &keys, records, store)
}

/// What a listing gives to a page may come after the page's record, so until the run ends only this can compare it.
pub fn attach_notes_by_key(run: RunId, keys: &[Fingerprint], records: &mut [Record], store: &mut Store) -> Result<()> {
    let (mut notes, mut by_run) = (store.notes(run, keys)?, BTreeMap::<_, (Vec<_>, Vec<_>)>::new());
    for (key, record) in keys.iter().zip(records) {
        record.note = notes.remove(key).map(Box::new);
        if is_itself_unchanged(record) && record.note.as_ref().is_some_and(|note| note.carried.is_some()) {
            let (keys, records) = by_run.entry(record.provenance().compared_in).or_default();
            keys.push(*key);
            records.push(record);
        }
    }
    for (run, (keys, records)) in by_run {
        if store.run(run)?.is_some_and(|run| run.state() != RunState::Pruned && run.spec().extraction().carries) {
            let notes = store.notes(run, &keys)?;
            for (key, record) in keys.iter().zip(records) {
                let is_same =
                    notes.get(key).map(|note| &note.carried) == record.note.as_ref().map(|note| &note.carried);
                record.set_change(if is_same { Change::Unchanged } else { Change::Changed });
            }
        }
    }
    Ok(())
}

/// Whatever its carried fields were found to be, since a retry may read more listings.
fn is_itself_unchanged(record: &Record) -> bool {
    record.change() == Change::Unchanged || record.provenance().since > 0
}

impl Memory {
    pub fn judge(&self, record: &mut Record, heard: Hearing, past: Option<&Past>, attempts: Vec<Attempt>) {
        let known = past.map(|past| past.known).unwrap_or_default();
        record.set_change(match known.page {
            _ if !self.is_compared => Change::None,
            None if record.succeeded() => Change::New,
            Some(_) if record.is_page() && heard.is_changed => Change::Changed,
            Some(_) if record.is_page() => Change::Unchanged,
            Some(_) if record.is_missing() && known.is_live() => Change::Gone,
            Some(_) if record.has_moved_for_good() && known.is_live() => Change::Changed,
            _ => Change::None,
        });
        if let Some(version) = record.version.as_mut().filter(|_| self.policy.never_caches(&record.url)) {
            version.is_never_cached = true;
        }
        if past.is_none() && attempts.is_empty() {
            return;
        }
        if let Some((_, sighting)) =
            past.and_then(|past| past.cached.as_ref()).filter(|_| heard.source == Source::Cache)
        {
            record.fetched_at = sighting.at;
        }
        let original = past.and_then(original_of).unwrap_or_default();
        let (copy_of, body_from) = match heard.reuse {
            Reuse::None => (None, None),
            Reuse::Body => (None, original.body_from.or(original.place)),
            Reuse::All => (original.place, original.body_from),
        };
        let provenance = Provenance {
            source: heard.source.into(),
            since: if record.change() == Change::Unchanged { known.since } else { 0 },
            compared_in: known.page.filter(|_| self.carries).map_or(0, |page| page.run),
            was_known: known.is_live(),
            copy_of,
            body_from,
            attempts,
        };
        record.provenance = Some(provenance.into());
    }
}
