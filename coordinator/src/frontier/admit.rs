//! From an offered URL to a queue row, a skip, a shortcut or nothing.

use std::{borrow::Cow, sync::Arc};

use trawlnet_proto::{AddSeedsRequest, Failure, History, Note, Seed};
use trawlnet_shared::{
    identity::Fingerprint,
    scope::{self, Reason},
    traps,
};

use super::{
    Frontier,
    notes::{Pending, Remark},
    seen::Recall,
};
use crate::store::{Queued, Rank, Result, Role, Shortcut, Store};

pub struct Offer {
    pub url: String,
    pub rank: Rank,
    pub parent: Option<Arc<str>>,
    /// Present for a redirect's target, a sitemap and a seed's http form, which all go first.
    pub history: Option<Box<History>>,
    pub nofollow: bool,
    pub role: Role,
    /// A sitemap's place in the file that lists it.
    pub turn: u32,
    pub remark: Option<Box<Remark>>,
    /// It is asked for as a file for the first time, so whatever became of it as a link is looked at again.
    pub is_new_download: bool,
}

impl Offer {
    pub fn new(url: String, rank: Rank, parent: Option<Arc<str>>) -> Self {
        Self {
            url,
            rank,
            parent,
            history: None,
            nofollow: false,
            role: Role::Page,
            turn: 0,
            remark: None,
            is_new_download: false,
        }
    }

    /// A link that may not be followed must not stand in the way of one that may.
    fn rank_to_remember(&self) -> Rank {
        if self.nofollow { Rank::UNREACHED } else { self.rank }
    }

    fn is_given_seed(&self) -> bool {
        self.parent.is_none() && self.rank == Rank::SEED
    }
}

impl Frontier {
    pub fn has_room_for_seeds(&self) -> bool {
        self.boundary.roots() < scope::MAX_ROOTS
    }

    pub fn add_seeds(&mut self, seeds: AddSeedsRequest) {
        self.changes.seen.reserve(seeds.seeds.len());
        self.changes.enqueued.reserve(seeds.seeds.len());
        for Seed { url, is_bare, columns } in seeds.seeds {
            let crawled = trawlnet_shared::spec::as_crawled(&url, self.run.spec());
            let url = if crawled.len() == url.len() { url } else { crawled.into_owned() };
            let trusted = self.boundary.trust_seed(&url, self.run.spec());
            self.changes().roots.extend(trusted);
            let role = if is_bare && url.starts_with("https:") { Role::BareSeed } else { Role::Page };
            let remark = columns.map(|columns| Remark::Said(Note { seed: Some(columns), ..Note::default() }).into());
            self.offer(Offer { role, remark, ..Offer::new(url, Rank::SEED, None) });
        }
        let tally = self.tally();
        tally.seeding_closed |= seeds.last;
        tally.listed = seeds.position.filter(|new| new.seeds > tally.listed().seeds).or(tally.listed);
    }

    /// Puts a bare seed's http form in its place. That is not trusted, so no header goes to it.
    pub fn fall_back_to_http(&mut self, seed: Queued, failure: &Failure) {
        let plain =
            url::Url::parse(&seed.url.replacen("https:", "http:", 1)).map_or_else(|_| seed.url.clone(), Into::into);
        let remark = self.inheritance(&seed.url);
        self.freed_places += 1;
        self.tally().seeds = self.run.tally().seeds.saturating_sub(1);
        self.skip_queued(seed, &Reason::NoHttps { failure: failure.to_string() });
        self.offer(Offer { remark, history: Some(Box::default()), ..Offer::new(plain, Rank::SEED, None) });
    }

    pub(super) fn tidy<'u>(&self, url: &'u str) -> Cow<'u, str> {
        traps::without_parameters(url, &self.run.spec().frontier().dropped_parameters)
    }

    pub(super) fn offer(&mut self, offer: Offer) {
        if offer.rank == Rank::SEED
            && self.run.spec().frontier().follows_anything()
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

    pub(super) fn consider(&mut self, key: Fingerprint, mut offer: Offer, recall: Recall) {
        let rank = offer.rank_to_remember();
        if let Some(remark) = offer.remark.take_if(|_| !matches!(recall, Recall::Unsure)) {
            let late = match recall {
                Recall::Seen(known) => Some(Shortcut { rank: rank.min(known), parent: offer.parent.clone() }),
                _ => None,
            };
            self.remarks.push(Pending { about: key, remark: *remark, late });
        }
        match recall {
            Recall::Unsure => self.unsure.push((key, offer)),
            Recall::Seen(_) if offer.role.is_sitemap() => {}
            Recall::Never => {
                self.tally().seeds += u64::from(offer.is_given_seed());
                self.seen.learn(key, rank);
                self.changes.seen.push((key, rank));
                self.place(key, offer);
            }
            Recall::Seen(known) => {
                if self.is_shortcut(rank, known) || offer.is_new_download && known > Rank::SEED_DETOUR {
                    let rank = rank.min(known);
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
        self.settle_notes(store)
    }

    /// Whether the new rank could change which URLs the crawl reaches.
    pub(super) fn is_shortcut(&self, rank: Rank, known: Rank) -> bool {
        let changes_standing = rank <= Rank::SEED_DETOUR || known == Rank::UNREACHED;
        rank < known && (changes_standing || self.run.spec().frontier().max_depth.is_some())
    }

    /// Queues or skips a URL that is neither yet.
    pub(super) fn place(&mut self, key: Fingerprint, offer: Offer) {
        if offer.role.is_sitemap() {
            return self.place_sitemap(offer);
        }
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
            return if offer.is_given_seed() {
                self.boundary.judge_seed(&offer.url)
            } else {
                self.boundary.judge_detour(&offer.url)
            };
        }
        if offer.role == Role::Check {
            return self.boundary.judge_anywhere(&offer.url);
        }
        self.boundary.judge(&offer.url)?;
        if self.is_too_deep(offer.rank) && !self.is_download(&offer.url) { Err(Reason::MaxDepth) } else { Ok(()) }
    }

    pub(super) fn is_too_deep(&self, rank: Rank) -> bool {
        self.run.spec().frontier().max_depth.is_some_and(|limit| rank.depth() > limit)
    }

    pub fn is_blocked(&self, url: &str) -> bool {
        self.boundary.judge_seed(url).is_err()
    }
}
