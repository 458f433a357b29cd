//! From an offered URL to a queue row, a skip, a shortcut or nothing.

use std::sync::Arc;

use trawlnet_proto::{AddSeedsRequest, History, Record};
use trawlnet_shared::{
    identity::Fingerprint,
    packed,
    scope::{self, Reason},
};

use super::{Frontier, seen::Recall};
use crate::store::{Rank, Result, Shortcut, Store};

pub struct Offer {
    pub url: String,
    pub rank: Rank,
    pub parent: Option<Arc<str>>,
    /// Present for a redirect's target.
    pub history: Option<Box<History>>,
    pub nofollow: bool,
}

impl Offer {
    pub fn new(url: String, rank: Rank, parent: Option<Arc<str>>) -> Self {
        Self { url, rank, parent, history: None, nofollow: false }
    }

    /// A link that may not be followed must not stand in the way of one that may.
    fn rank_to_remember(&self) -> Rank {
        if self.nofollow { Rank::UNREACHED } else { self.rank }
    }

    fn is_given_seed(&self) -> bool {
        self.parent.is_none()
    }
}

impl Frontier {
    pub fn has_room_for_seeds(&self) -> bool {
        self.boundary.roots() < scope::MAX_ROOTS
    }

    pub fn add_seeds(&mut self, seeds: AddSeedsRequest) {
        for url in seeds.urls {
            let trusted = self.boundary.trust_seed(&url, self.run.spec());
            self.changes().roots.extend(trusted);
            self.offer(Offer::new(url, Rank::SEED, None));
        }
        let tally = self.tally();
        tally.seeding_closed |= seeds.last;
        tally.listed = seeds.position.filter(|new| new.seeds > tally.listed().seeds).or(tally.listed);
    }

    pub(super) fn offer_links(&mut self, page: &Record, page_rank: Rank) {
        if page.links.is_empty() || !self.run.spec().frontier().follow_links {
            return;
        }
        let links = packed::unpack_links(&page.links)
            .inspect_err(|error| tracing::warn!("the links of {} are lost: {error}", page.url))
            .unwrap_or_default();
        let (rank, parent) = (page_rank.of_links(), Arc::<str>::from(page.url.as_str()));
        for link in links.split_terminator('\n') {
            let key = Fingerprint::of(link);
            let recall = self.seen.recall(key);
            // Nearly every link ends here, before anything is allocated for it.
            if !matches!(recall, Recall::Seen(known) if !self.is_shortcut(rank, known)) {
                let offer =
                    Offer { nofollow: page.nofollow, ..Offer::new(link.to_owned(), rank, Some(parent.clone())) };
                self.consider(key, offer, recall);
            }
        }
    }

    pub(super) fn offer(&mut self, offer: Offer) {
        if offer.rank == Rank::SEED
            && self.run.spec().frontier().follow_links
            && let Some(root) = self.boundary.add_seed(&offer.url)
        {
            self.changes.roots.push(root);
            let tally = self.tally();
            tally.scope_grew |= tally.skips.contains_key(Reason::Scope.name());
        }
        let key = Fingerprint::of(&offer.url);
        let recall = self.seen.recall(key);
        self.consider(key, offer, recall);
    }

    fn consider(&mut self, key: Fingerprint, offer: Offer, recall: Recall) {
        let rank = offer.rank_to_remember();
        match recall {
            Recall::Unsure => self.unsure.push((key, offer)),
            Recall::Never => {
                self.tally().seeds += u64::from(offer.is_given_seed());
                self.seen.learn(key, rank);
                self.changes.seen.push((key, rank));
                self.place(key, offer);
            }
            Recall::Seen(known) => {
                if self.is_shortcut(rank, known) {
                    self.tally().seeds += u64::from(offer.is_given_seed());
                    self.tally().has_shortcuts = true;
                    self.seen.learn(key, rank);
                    self.changes.shortcuts.insert(key, Shortcut { rank, parent: offer.parent.clone() });
                }
                if offer.history.is_some() {
                    let skipped = self.judge(&offer).err().map(|reason| reason.name());
                    self.end_chain(*offer.history.unwrap_or_default(), skipped);
                }
            }
        }
    }

    /// Settles the offers that the cache could not. Call it before each commit.
    pub fn look_up_unsure(&mut self, store: &mut Store) -> Result<()> {
        let mut keys: Vec<_> = self.unsure.iter().map(|&(key, _)| key).collect();
        keys.sort_unstable();
        keys.dedup();
        for (key, rank) in store.ranks(self.run.id, &keys)? {
            self.seen.learn(key, rank);
        }
        for (key, offer) in std::mem::take(&mut self.unsure) {
            let recall = match self.seen.recall(key) {
                Recall::Unsure => Recall::Never,
                sure => sure,
            };
            self.consider(key, offer, recall);
        }
        Ok(())
    }

    /// Whether the new rank could change which URLs the crawl reaches.
    fn is_shortcut(&self, rank: Rank, known: Rank) -> bool {
        let changes_standing = rank <= Rank::SEED_DETOUR || known == Rank::UNREACHED;
        rank < known && (changes_standing || self.run.spec().frontier().max_depth.is_some())
    }

    /// Queues or skips a URL that is neither yet.
    pub(super) fn place(&mut self, key: Fingerprint, offer: Offer) {
        match self.judge(&offer) {
            Ok(()) => self.enqueue(offer),
            Err(reason) => {
                self.end_chain(offer.history.map_or_else(History::default, |history| *history), Some(reason.name()));
                self.skip(key, offer.url, offer.rank.depth(), offer.parent.as_deref(), &reason);
            }
        }
    }

    fn judge(&self, offer: &Offer) -> std::result::Result<(), Reason> {
        if offer.nofollow {
            return Err(Reason::Nofollow);
        }
        if offer.rank <= Rank::SEED_DETOUR {
            return if offer.is_given_seed() { Ok(()) } else { scope::is_page(&offer.url) };
        }
        self.boundary.judge(&offer.url)?;
        let is_too_deep = self.run.spec().frontier().max_depth.is_some_and(|limit| offer.rank.depth() > limit);
        if is_too_deep { Err(Reason::MaxDepth) } else { Ok(()) }
    }
}
