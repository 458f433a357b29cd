//! A page has changed if its carried fields have. Those are final only when no listing is left to read, so the stored
//! verdicts and their counts are put right as the run ends.

use trawlnet_proto::Place;

use super::{Frontier, tally::uncount};
use crate::{
    memory::attach_notes_by_key,
    store::{Result, Store},
};

const PAGES_PER_STEP: usize = 5_000;

impl Frontier {
    /// Takes one bounded step, from a position. Returns where the next begins, if there is more.
    pub(super) fn judge_carried(&mut self, position: u64, store: &mut Store) -> Result<Option<u64>> {
        if !self.run.spec().extraction().carries || self.run.tally().known.is_none() {
            return Ok(None);
        }
        let outcomes = store.outcomes(Place { run: self.run.id, position }, PAGES_PER_STEP)?;
        let next = outcomes.get(PAGES_PER_STEP - 1).map(|(last, ..)| last.position + 1);
        let (stored, keys, mut records): (Vec<_>, Vec<_>, Vec<_>) =
            outcomes.into_iter().map(|(place, key, record)| ((place.position, record.change), key, record)).collect();
        attach_notes_by_key(self.run.id, &keys, &mut records, store)?;
        for ((position, old), record) in stored.into_iter().zip(records).filter(|((_, old), new)| *old != new.change) {
            let counts = &mut self.tally().changes;
            uncount(counts, old);
            *counts.entry(record.change).or_default() += 1;
            self.changes.rejudged.entry(record.change()).or_default().push(position);
        }
        // Even a step that changed nothing must be followed by the next.
        self.is_dirty = true;
        Ok(next)
    }
}
