//! `retry`: failed records are taken back and their URLs queued again, so each still ends with one.
//! Sitemaps that could not be read are queued again too.

use foldhash::HashMap;
use trawlnet_proto::{History, Record, Skip};
use trawlnet_shared::identity::Fingerprint;

use super::{Frontier, admit::Offer, review::SKIPS_PER_STEP, tally::Counts};
use crate::store::{Rank, Result, Role, Store};

/// Of positions. It bounds both the rows read and the rows changed in one step.
pub const STEP_BYTES: u64 = 8 << 20;

impl Frontier {
    pub fn begin_retry(&mut self) {
        self.retry_after_skip = Fingerprint::default();
        let tally = self.tally();
        tally.is_steered = false;
        // A run without a record may have sitemaps to retry.
        (tally.retry_from, tally.retry_until, tally.is_out_of_time) = (0, tally.stored_bytes.max(1), false);
    }

    pub fn is_withdrawing(&self) -> bool {
        self.run.tally().retry_from < self.run.tally().retry_until
    }

    /// Takes one bounded step. Call it between batches.
    pub fn withdraw_failures(&mut self, store: &mut Store) -> Result<()> {
        let (from, until) = (self.run.tally().retry_from, self.run.tally().retry_until);
        if from == 0 && self.run.tally().skipped(Skip::UNREAD_SITEMAP) > 0 {
            let skips = store.skips_after(self.run.id, self.retry_after_skip, SKIPS_PER_STEP)?;
            let more_after = skips.get(SKIPS_PER_STEP - 1).map(|&(last, _)| last);
            self.retry_sitemaps(skips, store)?;
            if let Some(last) = more_after {
                (self.retry_after_skip, self.is_dirty) = (last, true);
                return Ok(());
            }
        }
        let failed = store.failed_records(self.run.id, from..until.min(from + STEP_BYTES))?;
        self.tally().retry_from = from + STEP_BYTES;
        let keys: Vec<_> = failed.iter().map(|(_, record)| Fingerprint::of(&record.url)).collect();
        let ranks: HashMap<_, _> = store.ranks(self.run.id, &keys)?.into_iter().collect();
        let fields = self.run.spec().extraction().fields.len();
        for ((position, record), key) in failed.into_iter().zip(keys) {
            self.tally().withdraw(&record, fields);
            self.changes.withdrawn.push(position);
            let rank = ranks.get(&key).copied().unwrap_or(Rank(record.depth.cast_signed()));
            self.fetch_again(record, rank);
        }
        Ok(())
    }

    /// In place of a record that has counted against the limits, and is not kept.
    pub(super) fn fetch_again(&mut self, record: Record, rank: Rank) {
        let is_outside = rank > Rank::SEED_DETOUR && self.boundary.judge(&record.url).is_err();
        let role = if is_outside && self.run.spec().frontier().checks_external { Role::Check } else { Role::Page };
        let history = Some(History { was_withdrawn: true, ..History::default() }.into());
        self.freed_places += 1;
        self.enqueue(Offer { role, history, ..Offer::new(record.url, rank, record.parent.map(Into::into)) });
    }
}
