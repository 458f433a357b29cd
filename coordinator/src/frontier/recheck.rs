//! Pages that earlier runs had, and that nothing in this one has led to. They are asked for when the queue runs dry,
//! because only the site can say that a page is gone.

use foldhash::HashMap;
use trawlnet_proto::{Run, RunState};
use trawlnet_shared::identity::{DomainKey, Fingerprint};

use super::{Frontier, admit::Offer, review::Review, seen::Recall, withdraw::STEP_BYTES};
use crate::{
    clock,
    store::{QueueKey, Rank, RecordParts, Result, Store},
};

const PAGES_PER_STEP: usize = 10_000;

impl Frontier {
    /// A list of seeds alone says what it wants.
    pub(super) fn has_yet_to_recheck(&self) -> bool {
        let (frontier, tally) = (self.run.spec().frontier(), self.run.tally());
        frontier.follows_anything()
            && !frontier.is_manual
            && !frontier.leaves_unlinked
            && !tally.has_rechecked
            && (tally.unreached() > 0 || self.run.spec().cache().skips)
    }

    /// Nothing is fetched meanwhile, or which pages count as unlinked would depend on timing.
    pub fn is_rechecking(&self) -> bool {
        matches!(self.review, Review::Known(_) | Review::Failures(_) | Review::Leftovers(_))
    }

    pub(super) fn recheck(&mut self, store: &mut Store, after: Fingerprint) -> Result<Review> {
        let own = self.memory(store)?.own;
        let known = own.map_or(Ok(Vec::new()), |crawl| store.known_after(&crawl, after, PAGES_PER_STEP))?;
        let Some(&(last, _)) = known.last() else { return self.take_up_failures(store, 0) };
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
            let known = unlinked[&Fingerprint::of(&page.url)];
            if !self.memory(store)?.would_skip(&page, &known, clock::unix_ms())
                && let Some(offer) = self.offer_again(page.url, page.depth)
            {
                self.tally().unlinked += 1;
                self.consider(Fingerprint::of(&offer.url), offer, Recall::Never);
            }
        }
        Ok(Review::Known(last))
    }

    /// The run before this one, if this one skips the pages that would lead to what that one left undone.
    fn unfinished_business(&self, store: &mut Store) -> Result<Option<Run>> {
        let runs = if self.run.spec().cache().skips { store.runs_named(&self.run.name)? } else { Vec::new() };
        Ok(runs.into_iter().find(|run| run.number + 1 == self.run.number && run.state() != RunState::Pruned))
    }

    pub(super) fn take_up_failures(&mut self, store: &mut Store, from: u64) -> Result<Review> {
        let Some(last) = self.unfinished_business(store)?.filter(|last| from < last.tally().stored_bytes) else {
            return self.take_up_leftovers(store, QueueKey { domain: DomainKey(i64::MIN), sequence: i64::MIN });
        };
        for (_, failed) in store.failed_records(last.id, from..from + STEP_BYTES)? {
            if !failed.is_missing()
                && let Some(offer) = self.offer_again(failed.url, failed.depth)
            {
                self.offer(offer);
            }
        }
        Ok(Review::Failures(from + STEP_BYTES))
    }

    pub(super) fn take_up_leftovers(&mut self, store: &mut Store, after: QueueKey) -> Result<Review> {
        let left = self
            .unfinished_business(store)?
            .map_or(Ok(Vec::new()), |last| store.queued_after(last.id, after, PAGES_PER_STEP))?;
        let next = left.last().map_or(Review::None, |last| Review::Leftovers(last.key));
        self.tally().has_rechecked = left.is_empty();
        for queued in left.into_iter().filter(|queued| !queued.role.is_sitemap()) {
            self.offer_again(queued.url, queued.rank.depth()).into_iter().for_each(|offer| self.offer(offer));
        }
        Ok(next)
    }

    /// `None` if the URL no longer belongs to the crawl.
    fn offer_again(&self, url: String, depth: u32) -> Option<Offer> {
        let rank = Rank(depth.max(1).cast_signed());
        let belongs = self.boundary.judge(&url).is_ok() && !self.is_too_deep(rank) && self.tidy(&url) == url;
        belongs.then(|| Offer::new(url, rank, None))
    }
}
