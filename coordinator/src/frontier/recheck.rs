//! Pages that earlier runs had, and that nothing in this one has led to. They are asked for when the queue runs dry,
//! because only the site can say that a page is gone.

use foldhash::HashMap;
use trawlnet_shared::identity::Fingerprint;

use super::{Frontier, admit::Offer, review::Review, seen::Recall};
use crate::{
    clock,
    store::{Rank, RecordParts, Result, Store},
};

const PAGES_PER_STEP: usize = 10_000;

impl Frontier {
    /// A list of seeds alone says what it wants.
    pub(super) fn has_yet_to_recheck(&self) -> bool {
        let (frontier, tally) = (self.run.spec().frontier(), self.run.tally());
        frontier.follows_anything() && !frontier.leaves_unlinked && !tally.has_rechecked && tally.unreached() > 0
    }

    /// Nothing is fetched meanwhile, or which pages count as unlinked would depend on timing.
    pub fn is_rechecking(&self) -> bool {
        matches!(self.review, Review::Known(_))
    }

    pub(super) fn recheck(&mut self, store: &mut Store, after: Fingerprint) -> Result<Review> {
        let own = self.memory(store)?.own;
        let known = own.map_or(Ok(Vec::new()), |crawl| store.known_after(&crawl, after, PAGES_PER_STEP))?;
        let Some(&(last, _)) = known.last() else {
            self.tally().has_rechecked = true;
            return Ok(Review::None);
        };
        let mut unlinked = HashMap::from_iter(known.into_iter().filter(|(_, known)| known.is_live()));
        unlinked.retain(|&key, _| !matches!(self.seen.recall(key), Recall::Seen(_)));
        let unsure =
            Vec::from_iter(unlinked.keys().copied().filter(|&key| matches!(self.seen.recall(key), Recall::Unsure)));
        store.ranks(self.run.id, &unsure)?.iter().for_each(|(key, _)| _ = unlinked.remove(key));
        let places = unlinked.values().flat_map(|known| known.page?.place);
        let mut pages =
            Vec::from_iter(store.records_at(places, RecordParts { version: true, ..RecordParts::default() })?);
        pages.sort_unstable_by_key(|(place, _)| (place.run, place.position));
        for (_, page) in pages {
            let (key, rank) = (Fingerprint::of(&page.url), Rank(page.depth.max(1).cast_signed()));
            let is_cached = self.memory(store)?.would_skip(&page, &unlinked[&key], clock::unix_ms());
            let belongs =
                self.boundary.judge(&page.url).is_ok() && !self.is_too_deep(rank) && self.tidy(&page.url) == page.url;
            if belongs && !is_cached {
                self.consider(key, Offer::new(page.url, rank, None), Recall::Never);
            }
        }
        Ok(Review::Known(last))
    }
}
