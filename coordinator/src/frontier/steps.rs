//! The URLs that the user's own code stops or asks for: in steps, or in a client that steers the run.

use std::sync::Arc;

use trawlnet_proto::{Added, Addition, History, Note, Record, SteerRequest, Withheld};
use trawlnet_shared::{
    scope::{Pass, Reason},
    spec::MAX_DEPTH,
    urls::Parts,
};

use super::{Frontier, admit::Offer, notes::Remark};
use crate::{
    clock,
    store::{Queued, Rank},
};

impl Frontier {
    pub(super) fn offer_added(&mut self, Added { url, data, is_next }: &Added, page: &Arc<str>, page_rank: Rank) {
        let (url, rank) =
            (self.tidy(url).into_owned(), if *is_next { page_rank.of_next_page() } else { page_rank.of_links() });
        self.let_step_reach(&url, page);
        let remark = data.clone().map(|data| Remark::Said(Note { data: Some(data), ..Note::default() }).into());
        self.offer(Offer { remark, ..Offer::new(url, rank, Some(page.clone())) });
    }

    pub fn steer(&mut self, request: SteerRequest) {
        for Addition { added, page, depth } in request.additions {
            self.offer_added(&added.unwrap_or_default(), &page.into(), Rank(depth.min(MAX_DEPTH).cast_signed()));
        }
        let tally = self.tally();
        (tally.done_with, tally.awaits_client) = (tally.done_with.max(request.done_with), false);
    }

    /// Whether the client has yet to see a record, to which it may have something to add.
    pub(super) fn is_held_by_client(&self) -> bool {
        let tally = self.run.tally();
        tally.is_steered && tally.done_with < tally.records + if tally.keeps_sitemaps { tally.sitemaps_kept } else { 0 }
    }

    pub(super) fn keep_sitemap(&mut self, sitemap: Record) {
        if self.run.tally().keeps_sitemaps {
            self.changes.sitemaps.push((
                self.run.tally().sitemaps_kept,
                Record { status: Some(200), fetched_at: clock::unix_ms(), ..sitemap },
            ));
            self.tally().sitemaps_kept += 1;
        }
    }

    /// On its page's host, a step's URL is in scope whatever the folder, and even where no link is followed.
    fn let_step_reach(&mut self, url: &str, page: &str) {
        if Parts::of(url).host == Parts::of(page).host && self.boundary.judge(url) == Err(Reason::Scope) {
            self.give_pass(url, Pass::Entry);
        }
    }

    /// The URL is skipped, and any other that the step wants takes its place.
    pub fn withhold(&mut self, queued: Queued, Withheld { step, instead }: Withheld) {
        let what =
            instead.as_ref().map_or_else(|| format!("{step} dropped it"), |url| format!("{step} changed it to {url}"));
        let (url, rank, role, remark) = (queued.url.clone(), queued.rank, queued.role, self.inheritance(&queued.url));
        self.freed_places += 1;
        self.skip_queued(queued, &Reason::Step { what });
        if let Some(instead) = instead {
            if rank > Rank::SEED_DETOUR {
                self.let_step_reach(&instead, &url);
            }
            let history = Some(History { is_rewritten: true, ..History::default() }.into());
            let mut offer = Offer { role, remark, history, ..Offer::new(instead, rank, Some(url.as_str().into())) };
            if self.is_download(&url) {
                self.ask_for_file(&mut offer);
            }
            self.offer(offer);
        }
    }
}
