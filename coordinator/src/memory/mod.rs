//! What a run remembers of its crawl's earlier runs, and what it may borrow from other crawls.

mod policy;
mod verdict;

use std::{
    collections::hash_map::Entry,
    hash::{BuildHasher, RandomState},
    sync::LazyLock,
};

use foldhash::HashMap;
use trawlnet_proto::{Claim, Known, Record, Run, Sighting, Stored};
use trawlnet_shared::identity::Fingerprint;

use crate::store::{Crawl, Past, Queued, Result, RunId, Store};
use policy::{Policy, is_same_visitor};
pub use verdict::{Hearing, attach_notes, attach_notes_by_key, original_of, restore};

/// Each costs a lookup for each URL. The most recent are taken.
const MAX_LENDERS: usize = 8;

pub struct Memory {
    policy: Policy,
    /// Absent in a first run.
    pub own: Option<Crawl>,
    /// False only for a later run that began under a release that compared nothing.
    is_compared: bool,
    carries: bool,
    lenders: Vec<Crawl>,
    /// Whether each of these runs was the same visitor as this one.
    visitors: HashMap<RunId, bool>,
}

/// Makes known all that the run may want to look up. It may take long, so it is not for the leader's thread.
pub fn prepare(run: RunId, now_ms: i64, store: &mut Store) -> Result<()> {
    let Some(run) = store.run(run)? else { return Ok(()) };
    store.catch_up(&run.name, Some(run.id))?;
    lenders_of(&run, now_ms, store)?.iter().try_for_each(|name| store.catch_up(name, None))
}

fn lenders_of(run: &Run, now_ms: i64, store: &mut Store) -> Result<Vec<String>> {
    let Some(within) = Policy::new(run.spec().cache()).borrows_within_ms() else { return Ok(Vec::new()) };
    let mut others = store.latest_runs()?;
    others.retain(|other| {
        other.name != run.name && other.ended_at.is_none_or(|at| now_ms - at < within) && is_same_visitor(run, other)
    });
    others.sort_unstable_by_key(|other| std::cmp::Reverse(other.id));
    Ok(others.into_iter().take(MAX_LENDERS).map(|other| other.name).collect())
}

/// The key that a worker must show for a record. Only this process can make it.
pub fn key_of(claim: &Claim) -> u64 {
    static SECRET: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    SECRET.hash_one(claim.place)
}

impl Memory {
    pub fn load(run: &Run, now_ms: i64, store: &mut Store) -> Result<Self> {
        let may_compare = run.number > 1 && (run.tally().known.is_some() || run.tally().records == 0);
        let own = store.crawl(&run.name)?.filter(|crawl| may_compare && crawl.knows_all_before(run.id));
        let lenders = lenders_of(run, now_ms, store)?.into_iter().filter_map(|name| store.crawl(&name).transpose());
        Ok(Self {
            policy: Policy::new(run.spec().cache()),
            is_compared: own.is_some() || run.number == 1,
            carries: run.spec().extraction().carries,
            own,
            lenders: lenders.collect::<Result<_>>()?,
            visitors: HashMap::default(),
        })
    }

    /// Gives each URL its past.
    pub fn recall(&mut self, urls: &mut [Queued], run: &Run, now_ms: i64, store: &mut Store) -> Result<()> {
        if self.own.is_none() && self.lenders.is_empty() {
            return Ok(());
        }
        let pages = urls.iter_mut().filter(|queued| !queued.role.is_sitemap());
        let mut pages = Vec::from_iter(pages.map(|queued| (Fingerprint::of(&queued.url), queued)));
        pages.sort_unstable_by_key(|&(key, _)| key);
        for (crawl, is_borrowed) in self
            .own
            .map(|own| (own, false))
            .into_iter()
            .chain(self.lenders.clone().into_iter().map(|lender| (lender, true)))
        {
            pages.retain(|(_, queued)| !queued.is_cached());
            let known = store.known(&crawl, &Vec::from_iter(pages.iter().map(|&(key, _)| key)))?;
            let sightings =
                known.values().flat_map(|known| [known.page, known.parting.filter(|_| !self.policy.is_off())]);
            let mut stored = store.stored_at(sightings.flatten().map(|sighting| *sighting.place()))?;
            stored.values_mut().flat_map(|stored| &mut stored.claim).for_each(|claim| claim.key = key_of(claim));
            for (key, queued) in &mut pages {
                let Some(known) = known.get(key) else { continue };
                let latest = known.latest().and_then(|sighting| Some((stored.get(sighting.place())?, sighting)));
                let fresh = latest.filter(|(stored, sighting)| self.is_fresh(&queued.url, stored, sighting, now_ms));
                let past = queued.past.get_or_insert_default();
                if let Some((stored, sighting)) = fresh {
                    past.is_skipped = self.skips(stored.status, stored.version().is_listing);
                    if self.may_serve(stored, sighting, is_borrowed, run, store)? {
                        past.cached = Some((Stored { is_borrowed, ..stored.clone() }, *sighting));
                    }
                }
                if !is_borrowed {
                    (past.known, past.last) = (*known, known.page.and_then(|page| stored.remove(page.place())));
                    // A 304 would vouch for the page that another visitor got.
                    let is_ours = known.page.map_or(Ok(true), |page| self.is_same_visitor_as(page.run, run, store))?;
                    past.last
                        .iter_mut()
                        .for_each(|last| last.is_spent = !is_ours || self.policy.never_caches(&queued.url));
                }
            }
        }
        Ok(())
    }

    /// Whether a known page would be skipped as cached.
    pub fn would_skip(&self, page: &Record, known: &Known, now_ms: i64) -> bool {
        self.skips(page.status(), page.version().is_listing)
            && !page.version().is_never_cached
            && known.page.is_some_and(|sighting| self.policy.is_fresh(&page.url, page.status(), now_ms - sighting.at))
    }

    /// Listings and redirects are the way to new pages.
    fn skips(&self, status: u32, is_listing: bool) -> bool {
        self.policy.skips && !is_listing && !(300..400).contains(&status)
    }

    fn is_fresh(&self, url: &str, stored: &Stored, sighting: &Sighting, now_ms: i64) -> bool {
        !self.policy.is_off()
            && !stored.version().is_never_cached
            && self.policy.is_fresh(url, stored.status, now_ms - sighting.at)
    }

    fn may_serve(
        &mut self,
        stored: &Stored,
        sighting: &Sighting,
        is_borrowed: bool,
        run: &Run,
        store: &mut Store,
    ) -> Result<bool> {
        let is_public = stored.version.as_ref().is_some_and(|version| !version.is_private);
        if is_borrowed && !is_public || self.policy.skips && stored.version().is_listing {
            return Ok(false);
        }
        self.is_same_visitor_as(sighting.run, run, store)
    }

    fn is_same_visitor_as(&mut self, other: RunId, run: &Run, store: &mut Store) -> Result<bool> {
        Ok(match self.visitors.entry(other) {
            Entry::Occupied(found) => *found.get(),
            Entry::Vacant(place) => *place.insert(store.run(other)?.is_some_and(|other| is_same_visitor(run, &other))),
        })
    }
}

impl Past {
    pub fn fetch_in_full(&mut self) {
        self.cached = None;
        self.last.iter_mut().for_each(|last| last.is_spent = true);
    }
}
