//! The URLs that steps stop, or ask for.

use trawlnet_proto::{History, Withheld};
use trawlnet_shared::{
    scope::{Pass, Reason},
    urls::Parts,
};

use super::{Frontier, admit::Offer};
use crate::store::{Queued, Rank};

impl Frontier {
    /// On its page's host, a step's URL is in scope whatever the folder, and even where no link is followed.
    pub(super) fn let_step_reach(&mut self, url: &str, page: &str) {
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
