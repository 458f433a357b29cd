//! What seed lists, feeds, sitemaps and other pages say of a URL. It is kept beside the URL's record rather than in
//! it, because a link may lead there first.

use trawlnet_proto::Note;
use trawlnet_shared::{carried, identity::Fingerprint};

use super::Frontier;
use crate::store::{Queued, Rank, Result, Shortcut, Store};

pub enum Remark {
    Said(Note),
    /// Whatever is noted of the URL that redirects here.
    Inherited(Fingerprint),
}

pub struct Pending {
    pub about: Fingerprint,
    pub remark: Remark,
    /// Present if the URL was seen before, so that it may have a note, and a record: its best path.
    pub late: Option<Shortcut>,
}

impl Frontier {
    pub(super) fn inheritance(&self, from: &str) -> Option<Box<Remark>> {
        (self.run.tally().has_notes || !self.remarks.is_empty())
            .then(|| Remark::Inherited(Fingerprint::of(from)).into())
    }

    /// Gives each URL what is noted for its steps.
    pub fn attach_data(&self, urls: &mut [Queued], store: &mut Store) -> Result<()> {
        if self.run.tally().has_notes && !self.run.spec().extraction().steps.is_empty() {
            let keys = Vec::from_iter(urls.iter().map(|queued| Fingerprint::of(&queued.url)));
            let mut notes = store.notes(self.run.id, &keys)?;
            for (queued, key) in urls.iter_mut().zip(keys) {
                queued.data = notes.remove(&key).and_then(Note::into_data).map(Into::into);
            }
        }
        Ok(())
    }

    pub(super) fn settle_notes(&mut self, store: &mut Store) -> Result<()> {
        let mut wanted =
            Vec::from_iter(self.remarks.iter().filter(|remark| remark.late.is_some()).map(|remark| remark.about));
        wanted.extend(self.remarks.iter().filter_map(|pending| match pending.remark {
            Remark::Inherited(from) => Some(from),
            Remark::Said(_) => None,
        }));
        wanted.sort_unstable();
        wanted.dedup();
        let stored = store.notes(self.run.id, &wanted)?;
        for Pending { about, remark, late } in std::mem::take(&mut self.remarks) {
            let known = |key| self.changes.notes.get(&key).or_else(|| stored.get(&key));
            let note = match remark {
                Remark::Said(note) => Some(note),
                Remark::Inherited(from) => known(from).map(|note| Note { is_inherited: true, ..note.clone() }),
            };
            let Some(note) = note.map(|note| merge(known(about), note)) else { continue };
            if known(about) != Some(&note) {
                let tally = self.tally();
                (tally.has_notes, tally.late_notes) = (true, tally.late_notes + u64::from(late.is_some()));
                // If the URL has redirected already, the review of shortcuts hands the note on.
                let is_from_a_page = note.carried.is_some() || note.asked_by.is_some();
                if let Some(path) =
                    late.filter(|path| is_from_a_page && (Rank(0)..Rank::UNREACHED).contains(&path.rank))
                {
                    tally.has_shortcuts = true;
                    self.changes.shortcuts.entry(about).or_insert(path);
                }
                if self.changes.notes.insert(about, note).is_none() && stored.contains_key(&about) {
                    self.changes.replaced_notes.push(about);
                }
            }
        }
        Ok(())
    }
}

/// A seed's own first line wins. Of two listings, the one with a title wins, and then the later date,
/// in whatever order they were read.
fn merge(old: Option<&Note>, new: Note) -> Note {
    let Some(old) = old else { return new };
    let seed =
        if old.seed.is_none() || old.is_inherited && !new.is_inherited && new.seed.is_some() { &new } else { old };
    let listed = std::cmp::max_by_key(old, &new, |note| (note.title.is_some(), note.date.clone(), note.title.clone()));
    Note {
        seed: seed.seed.clone(),
        is_inherited: seed.is_inherited,
        title: listed.title.clone(),
        date: listed.date.clone().or_else(|| old.date.clone().max(new.date.clone())),
        carried: old.carried.iter().chain(&new.carried).cloned().reduce(carried::merge),
        // The first is what its steps may have had already.
        data: old.data.clone().or(new.data.clone()),
        asked_by: (old.asked_by.iter().chain(&new.asked_by))
            .min_by_key(|asker| (asker.name.is_empty(), &asker.url, asker.row))
            .cloned(),
    }
}
