//! One run's URLs: which are admitted, and how each ends. It turns seeds and results into the
//! `Changes` of the next commit, and keeps the run's tally in step with them.
//!
//! Invariant: every page's fingerprint in `seen` is in exactly one of the queue, a queued redirect's
//! history, the deferred files, the pages and the skips.

mod admit;
mod carried;
mod downloads;
mod links;
mod listings;
mod notes;
mod recheck;
mod redirect;
mod review;
mod seen;
mod steps;
mod tally;
mod withdraw;

use trawlnet_proto::{Attempt, History, Record, Run, RunState, Skip, Tally, Trust};
use trawlnet_shared::{
    identity::{DomainKey, Fingerprint},
    scope::{Boundary, Reason},
    spec::MAX_BODY_BYTES,
    urls::MAX_URL_BYTES,
};

use crate::{
    clock,
    memory::{Hearing, Memory},
    store::{Changes, QueueKey, Queued, Rank, Result, Role, Store, Unlisted},
};
use admit::Offer;
pub use listings::SitemapEnd;
pub use redirect::rank_of_target;
use review::Review;
use seen::Seen;
use tally::Counts;

/// A batch is committed once it has grown by this many rows, however much is waiting.
const MAX_BATCH_ROWS: usize = 50_000;
const USUAL_COMPRESSION: u64 = 2;
const MAX_NOTED_ATTEMPTS: usize = 10;
/// Added to the sequence number of a redirect's target, a sitemap, and a seed's feed.
const FRONT_OF_QUEUE: i64 = -1 << 62;

pub struct Frontier {
    pub run: Run,
    changes: Changes,
    is_dirty: bool,
    boundary: Boundary,
    seen: Seen,
    /// Offers that wait for one lookup in the store.
    unsure: Vec<(Fingerprint, Offer)>,
    remarks: Vec<notes::Pending>,
    review: Review,
    /// How far a retry has looked through the skips. A new leader looks from the start.
    retry_after_skip: Fingerprint,
    /// The position up to which carried fields have been judged. Any more crawling starts that again.
    carried_until: Option<u64>,
    /// Loaded with the first URLs, by when what it needs has been made known.
    memory: Option<Memory>,
    is_memory_stale: bool,
    unlisted: Unlisted,
    /// Under the page limit, by records that were dropped so that their URL is fetched again.
    freed_places: u64,
}

impl Frontier {
    pub fn load(run: Run, store: &mut Store) -> Result<Self> {
        Ok(Self {
            boundary: Boundary::new(run.spec(), store.roots(run.id)?),
            seen: Seen::new(run.tally().seeds == 0),
            run,
            changes: Changes::default(),
            is_dirty: false,
            unsure: Vec::new(),
            remarks: Vec::new(),
            review: Review::default(),
            retry_after_skip: Fingerprint::default(),
            carried_until: None,
            memory: None,
            is_memory_stale: false,
            unlisted: Unlisted::default(),
            freed_places: 0,
        })
    }

    /// What there is to commit, if anything.
    pub fn batch(&self) -> Option<(&Run, &Changes)> {
        debug_assert!(self.unsure.is_empty() && self.remarks.is_empty());
        self.is_dirty.then_some((&self.run, &self.changes))
    }

    /// Spares the batch growing to that size step by step.
    pub fn expect_outcomes(&mut self, count: usize) {
        self.changes.dequeued.reserve(count);
        self.changes.records.reserve(count);
    }

    pub fn batch_is_full(&self) -> bool {
        self.changes.seen.len() + self.changes.shortcuts.len() + self.unsure.len() + self.remarks.len()
            >= MAX_BATCH_ROWS
    }

    /// Starts the next batch, and returns the URLs that the last one queued.
    pub fn committed(&mut self, runs_sharing_memory: usize) -> Vec<Queued> {
        self.seen.trim(seen::CAPACITY / runs_sharing_memory);
        self.is_dirty = false;
        std::mem::take(&mut self.changes).enqueued
    }

    pub fn changes(&mut self) -> &mut Changes {
        self.is_dirty = true;
        &mut self.changes
    }

    pub fn tally(&mut self) -> &mut Tally {
        self.is_dirty = true;
        self.run.tally.get_or_insert_default()
    }

    fn memory(&mut self, store: &mut Store) -> Result<&mut Memory> {
        let memory = self.memory.take().map_or_else(|| Memory::load(&self.run, clock::unix_ms(), store), Ok)?;
        if let Some(own) = memory.own.filter(|_| self.run.tally().known.is_none()) {
            self.tally().known = Some(own.live);
        }
        Ok(self.memory.insert(memory))
    }

    /// Gives each URL its past.
    pub fn recall(&mut self, urls: &mut [Queued], now_ms: i64, store: &mut Store) -> Result<()> {
        if !urls.is_empty() && (self.memory.is_none() || self.is_memory_stale) {
            (self.memory, self.is_memory_stale) = (None, false);
            self.memory(store)?;
        }
        let memory = self.memory.as_mut().filter(|_| !urls.is_empty());
        memory.map_or(Ok(()), |memory| memory.recall(urls, &self.run, now_ms, store))
    }

    /// The spec has changed, or a crawl that it may borrow from has.
    pub fn refresh_memory(&mut self) {
        self.is_memory_stale = true;
    }

    pub fn trust(&self, origin: &str) -> Trust {
        self.boundary.trust(origin)
    }

    /// How many more records `max_pages` allows.
    pub fn pages_left(&self) -> Option<u64> {
        let tally = self.run.tally();
        self.run.spec().frontier().max_pages.map(|limit| limit.saturating_sub(tally.records + tally.held))
    }

    /// From here on the run only winds up, and what is queued stays so.
    pub fn is_at_limit(&self) -> bool {
        self.run.tally().is_out_of_time || self.run.tally().seeding_closed && self.pages_left() == Some(0)
    }

    pub fn take_freed_places(&mut self) -> u64 {
        std::mem::take(&mut self.freed_places)
    }

    pub fn set_state(&mut self, state: RunState) {
        self.run.set_state(state);
        self.run.ended_at = (!self.run.is_open()).then(clock::unix_ms);
        let tally = self.tally();
        (tally.errors_in_a_row, tally.stopped_by, tally.limit, tally.per_second) = Default::default();
    }

    /// Pauses the run at too many errors in a row. It is told only of pages that were requested, so
    /// a dead domain, whose robots.txt is all that is tried, does not count.
    pub fn count_streak(&mut self, error: Option<String>) {
        let streak = if error.is_some() { self.run.tally().errors_in_a_row.saturating_add(1) } else { 0 };
        self.tally().errors_in_a_row = streak;
        if let Some(last) = error.filter(|_| self.run.spec().pace().max_errors.is_some_and(|limit| streak >= limit)) {
            self.pause_by_itself(format!(
                "after {streak} error{} in a row, the last at {last}",
                if streak == 1 { "" } else { "s" }
            ));
        }
    }

    /// The cause reads after "paused".
    pub fn pause_by_itself(&mut self, cause: String) {
        if self.run.state() == RunState::Running {
            self.set_state(RunState::Paused);
            self.tally().stopped_by = Some(cause);
        }
    }

    /// Ends a queued URL with this record, whose own place in the crawl is filled in here.
    pub fn finish(&mut self, mut queued: Queued, mut record: Record, heard: Hearing, cookies_changed: bool) {
        let mut history = self.dequeue(&mut queued);
        let parent = queued.parent.as_deref().map(str::to_owned);
        (record.url, record.depth, record.parent) = (queued.url, queued.rank.depth(), parent);
        if let Some(memory) = &self.memory {
            memory.judge(&mut record, heard, queued.past.as_deref(), std::mem::take(&mut history.failures));
        }
        if record.redirect.is_some() {
            return self.follow_redirect(record, (queued.rank, queued.role), history, cookies_changed);
        }
        self.end_chain(history, None);
        self.offer_links(&record, queued.rank);
        if record.version().is_unkept_file && self.run.spec().extraction().has_downloads {
            return self.defer_file(record, queued.rank);
        }
        self.write(record);
    }

    /// Ends a queued URL without a record.
    pub fn skip_queued(&mut self, mut queued: Queued, reason: &Reason) {
        let history = self.dequeue(&mut queued);
        self.end_chain(history, Some(reason.name()));
        self.skip(Fingerprint::of(&queued.url), queued.url, queued.rank.depth(), queued.parent.as_deref(), reason);
    }

    /// Counts a failed attempt. The URL keeps its place in the queue.
    pub fn charge_attempt(&mut self, queued: &mut Queued, attempt: Attempt) {
        let history = queued.history.get_or_insert_default();
        history.attempts += 1;
        history.failures.push(attempt);
        history.failures.drain(..history.failures.len().saturating_sub(MAX_NOTED_ATTEMPTS));
        self.tally().retried += 1;
        self.changes.requeued.push(queued.clone());
    }

    /// Ends the run if nothing is left to do, or takes a step towards that. Call it between batches.
    pub fn conclude(&mut self, store: &mut Store) -> Result<()> {
        debug_assert!(!self.is_dirty);
        if self.run.spec().pace().max_time_ms.is_some_and(|limit| self.run.tally().active_ms >= limit) {
            self.tally().is_out_of_time = true;
        }
        let is_crawled = match self.is_at_limit() {
            true if self.run.tally().files_deferred > 0 => self.release_deferred_files(store).map(|()| false)?,
            true => self.release_held_redirects(store)?,
            false => self.run.tally().seeding_closed && self.review(store)?,
        };
        let from = self.carried_until.take().unwrap_or_default();
        if is_crawled {
            self.carried_until = self.judge_carried(from, store)?;
        }
        if is_crawled && self.carried_until.is_none() {
            self.set_state(if self.run.tally().detached { RunState::Finished } else { RunState::Crawled });
        }
        Ok(())
    }

    fn enqueue(&mut self, offer: Offer) {
        let tally = self.tally();
        (tally.queued, tally.awaits_client) = (tally.queued + 1, false);
        tally.enqueued += 1;
        tally.held += offer.history.as_ref().map_or(0, |history| history.hops.len() as u64);
        let goes_first = offer.history.is_some() || offer.role == Role::Feed && offer.rank <= Rank(1);
        let sequence = tally.enqueued.cast_signed() + if goes_first { FRONT_OF_QUEUE } else { 0 };
        let Offer { url, rank, parent, history, role, .. } = offer;
        let queued = Queued {
            key: QueueKey { domain: DomainKey::of(&url), sequence },
            url,
            rank,
            parent,
            history,
            role,
            follows: None,
            past: None,
            data: None,
        };
        tally.listings_queued += u64::from(queued.is_leading_listing());
        self.changes.enqueued.push(queued);
    }

    fn dequeue(&mut self, queued: &mut Queued) -> History {
        let (history, tally) = (queued.history.take().map_or_else(History::default, |history| *history), self.tally());
        tally.queued -= 1;
        tally.held -= history.hops.len() as u64;
        tally.listings_queued -= u64::from(queued.is_leading_listing());
        self.changes.dequeued.push((queued.key, queued.follows));
        history
    }

    fn write(&mut self, mut record: Record) {
        let fields = self.run.spec().extraction().fields.len();
        self.tally().count(&record, fields);
        let provenance = record.provenance();
        // What lies elsewhere is read with it all the same.
        let elsewhere = match (provenance.copy_of.or(provenance.body_from), &record.body_place) {
            (Some(_), _) => record.size() / USUAL_COMPRESSION,
            (None, Some(place)) => place.end.saturating_sub(place.start),
            (None, None) => 0,
        };
        if provenance.copy_of.is_some() {
            (record.version, record.links, record.leads) = Default::default();
        }
        let tally = self.tally();
        let position = tally.stored_bytes;
        tally.stored_bytes += 100 + prost::Message::encoded_len(&record) as u64 + elsewhere.min(MAX_BODY_BYTES);
        let (positions, key) = (position..tally.stored_bytes, Fingerprint::of(&record.url));
        self.changes.sections.extend(self.unlisted.add(positions, &key));
        self.changes.records.push((position, key, record));
    }

    fn skip(&mut self, key: Fingerprint, mut url: String, depth: u32, parent: Option<&str>, reason: &Reason) {
        tally::count(&mut self.tally().skips, reason.name());
        // Still too long, should it be judged again.
        url.truncate(url.ceil_char_boundary(MAX_URL_BYTES + 1));
        let skip =
            Skip { url, reason: reason.name().into(), detail: reason.detail(), depth, parent: parent.map(Into::into) };
        self.changes.skips.push((key, skip));
    }

    /// Returns the offer that it came from.
    fn unskip(&mut self, key: Fingerprint, skip: Skip) -> Offer {
        tally::uncount(&mut self.tally().skips, skip.reason);
        self.changes.unskipped.push(key);
        Offer::new(skip.url, Rank(skip.depth.cast_signed()), skip.parent.map(Into::into))
    }
}
