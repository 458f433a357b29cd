//! Redirect chains.
//!
//! A target is queued like any URL, so scope, robots.txt, politeness and the address guard meet
//! every hop. The hops' records ride along with it until the chain ends, because a chain may come
//! back to one of them (a page, a login that sets a cookie, the page again), and then only the last
//! answer is that URL's record.

use trawlnet_proto::{History, Hop, Record};
use trawlnet_shared::{
    identity::{DomainKey, Fingerprint},
    scope::Pass,
    urls::MAX_REDIRECTS,
};

use super::{Frontier, MAX_BATCH_ROWS, admit::Offer};
use crate::store::{Rank, Result, Role, Store};

impl Frontier {
    pub(super) fn follow_redirect(
        &mut self,
        record: Record,
        (rank, role): (Rank, Role),
        mut history: History,
        cookies_changed: bool,
    ) {
        let mut offer = self.target_of(&record, rank, history.hops.first().map(Hop::record));
        offer.role = if matches!(role, Role::Feed | Role::Check) { role } else { Role::Page };
        (history.attempts, history.was_withdrawn, history.is_rewritten) = (0, false, false);
        history.chain_length += 1;
        history.hops.push(Hop { record: Some(record), cookies_changed });
        history.hops.iter_mut().for_each(|hop| hop.cookies_changed |= cookies_changed);
        if history.chain_length > MAX_REDIRECTS {
            return self.end_chain(history, Some("too_many"));
        }
        let target = Fingerprint::of(&offer.url);
        match history.hops.iter().position(|hop| Fingerprint::of(&hop.record().url) == target) {
            None => self.offer(Offer { history: Some(history.into()), ..offer }),
            Some(earlier) if history.hops[earlier].cookies_changed => {
                let superseded = history.hops.remove(earlier).record.unwrap_or_default();
                (offer.url, offer.parent) = (superseded.url, superseded.parent.map(Into::into));
                self.freed_places += 1;
                self.enqueue(Offer { history: Some(history.into()), ..offer });
            }
            Some(_) => self.end_chain(history, Some("loop")),
        }
    }

    /// Writes a chain's records. `skipped` says why its last redirect was not followed.
    pub(super) fn end_chain(&mut self, history: History, skipped: Option<&str>) {
        let mut records = history.hops.into_iter().filter_map(|hop| hop.record).peekable();
        while let Some(record) = records.next() {
            let redirect_skipped = skipped.filter(|_| records.peek().is_none()).map(Into::into);
            self.write(Record { redirect_skipped, ..record });
        }
    }

    /// Ends chains that a limit cut short. Returns whether none was left.
    pub(super) fn release_held_redirects(&mut self, store: &mut Store) -> Result<bool> {
        if self.run.tally().held == 0 {
            return Ok(true);
        }
        let limit = if self.run.tally().is_out_of_time { "max_time" } else { "max_pages" };
        for mut queued in store.queued_redirects(self.run.id, MAX_BATCH_ROWS)? {
            let history = *queued.history.take().unwrap_or_default();
            self.tally().held -= history.hops.len() as u64;
            self.end_chain(history, Some(limit));
            self.changes.requeued.push(queued);
        }
        Ok(false)
    }

    /// A target has its redirect's depth, note and pass.
    pub(super) fn target_of(&mut self, redirect: &Record, rank: Rank, chain_start: Option<&Record>) -> Offer {
        let (target, parent) = (redirect.redirect(), Some(redirect.url.as_str().into()));
        let mut offer =
            Offer::new(target.to_owned(), rank_of_target(redirect, &redirect.url, rank, chain_start), parent);
        match self.boundary.pass_of(&redirect.url) {
            Some(Pass::Download) => self.ask_for_file(&mut offer),
            Some(pass) => self.give_pass(target, pass),
            None => {}
        }
        Offer { remark: self.inheritance(&redirect.url), ..offer }
    }
}

/// A seed's target is a seed too if the move is permanent, or if it is on the domain where the chain began.
pub fn rank_of_target(redirect: &Record, from: &str, rank: Rank, chain_start: Option<&Record>) -> Rank {
    let is_near = |url: &str| DomainKey::of(url) == DomainKey::of(redirect.redirect());
    match rank {
        Rank::SEED if redirect.has_moved_for_good() || is_near(from) => Rank::SEED,
        Rank::SEED | Rank::SEED_DETOUR if chain_start.is_some_and(|start| is_near(&start.url)) => Rank::SEED,
        _ => rank.max(Rank::SEED_DETOUR),
    }
}
