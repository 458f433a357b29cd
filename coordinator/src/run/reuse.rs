//! Answers that leave out what the store has already.

use trawlnet_proto::{Failure, Place, Reuse, outcome};

use super::{Fetched, LiveRun, Step};
use crate::{
    memory::{original_of, restore},
    scheduler::{Errand, Ticket},
    store::{RecordParts, Result, Store},
};

/// Each brings a page's links into memory.
const RESTORED_AT_ONCE: usize = 512;

impl LiveRun {
    /// Sees to it that the next outcome in the inbox is whole.
    pub(super) fn restore_next(&mut self, store: &mut Store) -> Result<()> {
        if self.inbox.front().and_then(missing_original).is_none() {
            return Ok(());
        }
        let next = Vec::from_iter(self.inbox.iter().take(RESTORED_AT_ONCE).map(missing_original));
        let parts = RecordParts { version: true, links: true, ..RecordParts::default() };
        let mut originals = store.records_at(next.iter().copied().flatten(), parts)?;
        for (Fetched { outcome, .. }, place) in self.inbox.iter_mut().zip(next) {
            match (place.map(|place| originals.remove(&place)), &mut outcome.result) {
                (Some(Some(original)), Some(outcome::Result::Answer(answer))) => restore(answer, original),
                (Some(_), result) => *result = Some(outcome::Result::Failure(Failure::needing_fetch("it was deleted"))),
                (None, _) => {}
            }
        }
        Ok(())
    }

    /// What was stored of the URL would not do.
    pub(super) fn fetch_in_full(&mut self, mut ticket: Ticket, step: &mut Step) {
        let Errand::Page(queued) = &mut ticket.errand else { return };
        let past = queued.past.get_or_insert_default();
        past.fetch_in_full();
        ticket.domain = queued.key.domain;
        match (past.otherwise.take(), ticket) {
            (Some(failure), Ticket { errand: Errand::Page(queued), .. }) => {
                self.fail_unfetched(queued, true, failure, step)
            }
            (_, ticket) => step.scheduler.push(ticket, None),
        }
    }
}

fn missing_original(Fetched { ticket, outcome, .. }: &Fetched) -> Option<Place> {
    outcome.answer().filter(|answer| answer.reuse() == Reuse::All && answer.status == 0)?;
    let Errand::Page(queued) = &ticket.errand else { return None };
    original_of(queued.past.as_ref()?)?.place
}
