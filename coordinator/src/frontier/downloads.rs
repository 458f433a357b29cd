//! Files that pages ask for.
//!
//! A plain link may reach a file first, and then its body is not downloaded. So that the order does not
//! matter, such a file's record waits until the queue runs dry, and the file is fetched again if a page has
//! asked for it by then.

use std::sync::Arc;

use trawlnet_proto::{Deferred, Download, Note, Record};
use trawlnet_shared::scope::Pass;

use super::{Frontier, admit::Offer, notes::Remark};
use crate::store::{Rank, Result, Store};

const FILES_PER_STEP: u64 = 10_000;

impl Frontier {
    pub fn is_download(&self, url: &str) -> bool {
        self.boundary.is_download(url)
    }

    /// It would not belong to the crawl as a page, so it leads to no other.
    pub(super) fn is_only_a_file(&self, url: &str, rank: Rank) -> bool {
        rank > Rank::SEED_DETOUR && self.is_download(url) && (self.is_too_deep(rank) || !self.boundary.covers(url))
    }

    pub(super) fn offer_downloads(&mut self, downloads: &[Download], page: &Arc<str>, rank: Rank) {
        for Download { url, name, row } in downloads {
            let mut offer = Offer::new(self.tidy(url).into(), rank, Some(page.clone()));
            self.ask_for_file(&mut offer);
            // A logo is on every page, and the first will do.
            if offer.is_new_download || !name.is_empty() || *row > 0 {
                let asked_by = Some(Download { url: page.to_string(), name: name.clone(), row: *row });
                offer.remark = Some(Remark::Said(Note { asked_by, ..Note::default() }).into());
            }
            self.offer(offer);
        }
    }

    pub(super) fn ask_for_file(&mut self, offer: &mut Offer) {
        let root = self.boundary.give_pass(&offer.url, Pass::Download);
        offer.is_new_download = root.is_some();
        self.changes().roots.extend(root);
    }

    pub(super) fn defer_file(&mut self, record: Record, rank: Rank) {
        let tally = self.tally();
        tally.held += 1;
        tally.files_deferred += 1;
        tally.enqueued += 1;
        let turn = i64::MIN + tally.enqueued.cast_signed();
        self.changes.deferred.push((turn, Deferred { record: Some(record), rank: rank.0, ..Deferred::default() }));
    }

    /// Takes one bounded step. Call it between batches.
    pub(super) fn release_deferred_files(&mut self, store: &mut Store) -> Result<()> {
        let (count, may_fetch) = (self.run.tally().files_deferred.min(FILES_PER_STEP), !self.is_at_limit());
        for (turn, Deferred { record, rank, .. }) in store.deferred(self.run.id, i64::MIN, count)? {
            let (record, tally) = (record.unwrap_or_default(), self.tally());
            tally.held -= 1;
            tally.files_deferred -= 1;
            self.changes.undeferred.push(turn);
            if may_fetch && self.is_download(&record.url) {
                self.fetch_again(record, Rank(rank));
            } else {
                self.write(record);
            }
        }
        Ok(())
    }
}
