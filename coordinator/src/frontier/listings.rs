//! Sitemaps and feeds.
//!
//! A feed is a page, with a record. A sitemap that is no seed has none, like robots.txt, and a key of
//! its own. Both are as deep as a link, and their entries no deeper.

use std::sync::Arc;

use foldhash::HashMap;
use trawlnet_proto::{Deferred, History, Leads, Listing, Note, Record, Scope, Skip};
use trawlnet_shared::{
    identity::{DomainKey, Fingerprint},
    packed, robots,
    scope::{Pass, Reason},
    urls::{Parts, fetchable},
};
use url::Url;

use super::{Frontier, admit::Offer, notes::Remark, seen::Recall};
use crate::store::{Queued, Rank, Result, Role, Store};

/// Of each robots.txt or index. The rest wait until the queue runs dry, so that thousands of sitemaps
/// do not come before the first page.
pub const READ_AT_ONCE: u32 = 16;
const MAX_WAVE: u64 = 10_000;
/// Redirects and indexes on the way to a sitemap.
const MAX_STEPS: u32 = 8;
/// Sitemaps do not count as pages, so no page limit would end a trap of indexes.
const MAX_INDEXES_IN_A_ROW: u32 = 1000;

/// The standing of a sitemap that a seed lists. Any other's is a depth, from 1.
const LISTED_BY_SEED: u32 = 0;

/// Where entries come from.
pub struct Lister<'a> {
    pub url: &'a str,
    pub rank: Rank,
    /// It is a seed, or a seed lists it.
    pub is_given: bool,
    pub steps: u32,
}

/// How the request for a sitemap ended.
pub enum SitemapEnd {
    Read(Box<Leads>),
    Moved {
        target: String,
        cookies_changed: bool,
    },
    /// It is not there, or not ours to read.
    Absent(String),
    /// It is there, and its entries are lost.
    Unread(String),
    /// Its domain's budget is spent.
    Unwanted,
}

impl Frontier {
    /// Whether the sitemaps of this page's origin belong to the crawl. Beyond the seeds' origins their
    /// depth would depend on which page came first, so a depth limit rules those out.
    pub fn brings_sitemaps(&self, page: &Queued) -> bool {
        let frontier = self.run.spec().frontier();
        let roams = matches!(frontier.scope(), Scope::Site | Scope::All) || !frontier.allowed_domains.is_empty();
        frontier.follow_sitemaps
            && !(page.role.is_sitemap() || page.role == Role::Check || self.is_only_a_file(&page.url, page.rank))
            && (page.rank == Rank::SEED || roams && frontier.follow_links && frontier.max_depth.is_none())
    }

    /// Those that the page's robots.txt names, and `/sitemap.xml`.
    pub fn offer_sitemaps(&mut self, page: &str, page_rank: Rank, named: &[String]) {
        let origin = Parts::of(page).origin;
        // Only the cache holds this key. If that forgets it, the sitemaps turn out to have been seen.
        let done = Fingerprint::of(origin).as_sitemap(u64::MAX >> 1);
        if matches!(self.seen.recall(done), Recall::Seen(_)) {
            return;
        }
        self.seen.learn(done, Rank::SEED);
        let robots = [origin, robots::PATH].concat();
        let Ok(base) = Url::parse(&robots) else { return };
        let lister = Lister { url: &robots, rank: page_rank.of_links(), is_given: false, steps: 0 };
        let resolve = |reference: &str| base.join(reference).ok().and_then(fetchable);
        for (url, turn) in named.iter().filter_map(|reference| resolve(reference)).zip(0..) {
            self.offer_sitemap(url.as_str(), Role::Sitemap, turn, &lister);
        }
        self.offer_sitemap(&[origin, "/sitemap.xml"].concat(), Role::GuessedSitemap, 0, &lister);
    }

    fn offer_sitemap(&mut self, url: &str, role: Role, turn: u32, lister: &Lister) {
        self.offer_sitemap_again(url, role, turn, lister, 0);
    }

    /// Each `visit` is read anew, because a URL may answer differently once cookies have changed.
    fn offer_sitemap_again(&mut self, url: &str, role: Role, turn: u32, lister: &Lister, visit: u32) {
        let (rank, page) = (lister.rank.max(Rank(1)), Fingerprint::of(url));
        // A seed is read as a sitemap anyway, if it is one.
        if self.is_too_deep(rank) || matches!(self.seen.recall(page), Recall::Seen(Rank::SEED)) {
            return;
        }
        let history = Some(History { chain_length: lister.steps + 1, ..History::default() }.into());
        let offer = Offer { role, turn, history, ..Offer::new(url.into(), rank, Some(lister.url.into())) };
        // It is read once for each standing that could change what its entries lead to.
        let depth = self.run.spec().frontier().max_depth.map_or(1, |_| rank.depth());
        let standing = if role == Role::SeedsSitemap { LISTED_BY_SEED } else { depth };
        let key = key_of_reading(page, standing, visit);
        let recall = self.seen.recall(key);
        self.consider(key, offer, recall);
    }

    pub(super) fn place_sitemap(&mut self, offer: Offer) {
        let chain_length = offer.history.as_ref().map_or(0, |history| history.chain_length);
        let too_far =
            || Reason::UnreadSitemap { cause: format!("more than {MAX_STEPS} indexes and redirects lead to it") };
        match self.boundary.judge_anywhere(&offer.url).err().or_else(|| (chain_length > MAX_STEPS).then(too_far)) {
            Some(_) if offer.role == Role::GuessedSitemap => {}
            Some(reason) => self.skip_sitemap(offer, &reason),
            None if offer.turn < READ_AT_ONCE => self.enqueue(offer),
            None => {
                let tally = self.tally();
                tally.sitemaps_deferred += 1;
                tally.enqueued += 1;
                // Every site's next sitemap comes before any site's one after.
                let turn = i64::from(offer.turn) << 40 | tally.enqueued.cast_signed();
                let (parent, role) = (offer.parent.as_deref().unwrap_or_default().into(), offer.role as i32);
                self.changes.deferred.push((
                    turn,
                    Deferred { url: offer.url, parent, rank: offer.rank.0, role, chain_length, record: None },
                ));
            }
        }
    }

    /// Each wave is as large as all before it.
    pub(super) fn queue_deferred_sitemaps(&mut self, store: &mut Store) -> Result<()> {
        let wave = self.run.tally().sitemaps.clamp(READ_AT_ONCE.into(), MAX_WAVE);
        for (turn, Deferred { url, parent, rank, role, chain_length, .. }) in store.deferred(self.run.id, 0, wave)? {
            self.tally().sitemaps_deferred -= 1;
            self.changes.undeferred.push(turn);
            let history = Some(History { chain_length, ..History::default() }.into());
            self.enqueue(Offer { role: Role::of(role), history, ..Offer::new(url, Rank(rank), Some(parent.into())) });
        }
        Ok(())
    }

    pub fn finish_sitemap(&mut self, mut queued: Queued, end: SitemapEnd) {
        let steps = self.dequeue(&mut queued).chain_length;
        let Queued { url, rank, parent, role, .. } = queued;
        let lister = Lister { url: &url, rank, is_given: role == Role::SeedsSitemap, steps };
        let unread = |cause: &str| Reason::UnreadSitemap { cause: cause.into() };
        let reason = match end {
            SitemapEnd::Read(leads) => {
                let (is_index, tally) = (leads.listing() == Listing::Sitemaps, self.tally());
                tally.indexes_in_a_row += u32::from(is_index);
                if !is_index || tally.indexes_in_a_row <= MAX_INDEXES_IN_A_ROW {
                    tally.sitemaps += 1;
                    self.offer_entries(&leads, &lister);
                    let (depth, parent) = (rank.depth(), parent.as_deref().map(Into::into));
                    return self.keep_sitemap(Record { url, depth, parent, leads: Some(leads), ..Record::default() });
                }
                unread("indexes lead to ever more indexes, and to no page")
            }
            SitemapEnd::Moved { target, cookies_changed } if cookies_changed || target != url => {
                return self.offer_sitemap_again(&target, role, 0, &lister, if cookies_changed { steps } else { 0 });
            }
            SitemapEnd::Moved { .. } => unread("it redirects to itself"),
            SitemapEnd::Absent(_) | SitemapEnd::Unwanted if role == Role::GuessedSitemap => return,
            SitemapEnd::Absent(cause) | SitemapEnd::Unread(cause) => unread(&cause),
            SitemapEnd::Unwanted => Reason::DomainBudget,
        };
        self.skip_sitemap(Offer::new(url, rank, parent), &reason);
    }

    /// Queues the unread sitemaps among these skips. A skip has no role, but `seen` shows whether a seed listed it.
    pub(super) fn retry_sitemaps(&mut self, mut skips: Vec<(Fingerprint, Skip)>, store: &mut Store) -> Result<()> {
        skips.retain(|(_, skip)| skip.reason == Skip::UNREAD_SITEMAP);
        let keys_if_given = |skip: &Skip| {
            let page = Fingerprint::of(&skip.url);
            (0..=MAX_STEPS).map(move |visit| key_of_reading(page, LISTED_BY_SEED, visit))
        };
        let keys = Vec::from_iter(skips.iter().flat_map(|(_, skip)| keys_if_given(skip)));
        let seen: HashMap<_, _> = store.ranks(self.run.id, &keys)?.into_iter().collect();
        for (key, skip) in skips {
            let is_given = keys_if_given(&skip).any(|key| seen.contains_key(&key));
            let role = if is_given { Role::SeedsSitemap } else { Role::Sitemap };
            let history = Some(History { chain_length: 1, ..History::default() }.into());
            let offer = self.unskip(key, skip);
            self.enqueue(Offer { role, history, ..offer });
        }
        Ok(())
    }

    /// It may be read more than once, so each skip takes a key of its own.
    fn skip_sitemap(&mut self, Offer { url, rank, parent, .. }: Offer, reason: &Reason) {
        self.tally().enqueued += 1;
        let key = Fingerprint::of(&url).as_sitemap(self.run.tally().enqueued);
        self.skip(key, url, rank.depth(), parent.as_deref(), reason);
    }

    pub(super) fn offer_entries(&mut self, leads: &Leads, lister: &Lister) {
        if self.run.spec().frontier().is_manual && leads.listing() != Listing::Sitemaps {
            return;
        }
        let lines = super::links::unpack(&leads.entries, lister.url);
        let parent = Arc::<str>::from(lister.url);
        for (entry, turn) in packed::entries(&lines).zip(0..) {
            if leads.listing() == Listing::Sitemaps {
                let role = if lister.is_given { Role::SeedsSitemap } else { Role::Sitemap };
                self.offer_sitemap(entry.url, role, turn, lister);
                continue;
            }
            let url = self.tidy(entry.url).into_owned();
            if lister.is_given {
                self.give_pass(&url, Pass::Entry);
            }
            let [title, date] = [entry.title, entry.date].map(|text| (!text.is_empty()).then(|| text.to_owned()));
            let remark = (title.is_some() || date.is_some())
                .then(|| Remark::Said(Note { title, date, ..Note::default() }).into());
            self.offer(Offer { remark, ..Offer::new(url, lister.rank.max(Rank(1)), Some(parent.clone())) });
        }
    }

    /// A feed on the page's own domain is read even from outside the scope, and its entries are then judged.
    pub(super) fn offer_feeds(&mut self, feeds: &[String], page: &Lister, nofollow: bool) {
        for feed in feeds {
            let url = self.tidy(feed).into_owned();
            let is_left_out = matches!(self.boundary.judge(&url), Err(Reason::Scope | Reason::Include));
            if is_left_out && !nofollow && DomainKey::of(&url) == DomainKey::of(page.url) {
                self.give_pass(&url, Pass::Feed);
            }
            self.offer(Offer {
                role: Role::Feed,
                nofollow,
                ..Offer::new(url, page.rank.of_links(), Some(page.url.into()))
            });
        }
    }

    pub(super) fn give_pass(&mut self, url: &str, pass: Pass) {
        let verdict = self.boundary.judge(url);
        if let Some(root) = self.boundary.give_pass(url, pass) {
            self.changes().roots.push(root);
            let was_seen = !matches!(self.seen.recall(Fingerprint::of(url)), Recall::Never);
            self.tally().scope_grew |= was_seen && self.boundary.judge(url) != verdict;
        }
    }
}

fn key_of_reading(sitemap: Fingerprint, standing: u32, visit: u32) -> Fingerprint {
    sitemap.as_sitemap(u64::from(standing) | u64::from(visit) << 32)
}
