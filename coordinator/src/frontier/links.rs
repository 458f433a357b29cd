//! From a page's record to offers of all that it leads to.

use std::sync::Arc;

use trawlnet_proto::{Note, Record};
use trawlnet_shared::{identity::Fingerprint, packed};

use super::{Frontier, admit::Offer, listings::Lister, notes::Remark};
use crate::store::Rank;

impl Frontier {
    /// Plain links come last, so that a URL is first met as what else it is.
    pub(super) fn offer_links(&mut self, page: &Record, page_rank: Rank) {
        let is_html = || page.content_type.as_ref().is_none_or(|media| media.to_ascii_lowercase().contains("html"));
        if page.links.is_empty() && page.leads.is_none() || self.is_only_a_file(&page.url, page_rank) && is_html() {
            return;
        }
        let frontier = self.run.spec().frontier();
        let (follows_links, parent) =
            (frontier.follow_links && !frontier.is_manual, Arc::<str>::from(page.url.as_str()));
        let link = |url: String, rank| Offer { nofollow: page.nofollow, ..Offer::new(url, rank, Some(parent.clone())) };
        let rank = page_rank.of_links();
        if let Some(leads) = &page.leads {
            let lister = Lister { url: &page.url, rank: page_rank, is_given: page_rank <= Rank::SEED_DETOUR, steps: 0 };
            self.offer_downloads(&leads.downloads, &parent, rank);
            self.offer_feeds(&leads.feeds, &lister, page.nofollow);
            self.offer_entries(leads, &lister);
            leads.added.iter().for_each(|added| self.offer_added(added, &parent, page_rank));
            for next in leads.next.iter().filter(|_| follows_links) {
                self.offer(link(self.tidy(next).into(), page_rank.of_next_page()));
            }
            for carried in leads.carried.iter().filter(|_| follows_links) {
                let remark = Remark::Said(Note { carried: Some(carried.fields.clone()), ..Note::default() });
                self.offer(Offer { remark: Some(remark.into()), ..link(self.tidy(&carried.url).into(), rank) });
            }
        }
        if !follows_links {
            return;
        }
        let text = unpack(page.followed_links(), &page.url);
        let mut links = Vec::from_iter(
            text.split_terminator('\n').map(|url| self.tidy(url)).map(|url| (Fingerprint::of(&url), url)),
        );
        // Nearly every link ends here. In a loop of their own, the lookups' cache misses overlap.
        links.retain(|(key, _)| self.seen.lately(key).is_none_or(|known| self.is_shortcut(rank, known)));
        for (key, url) in links {
            let recall = self.seen.recall(key);
            self.consider(key, link(url.into_owned(), rank), recall);
        }
    }
}

pub(super) fn unpack(lines: &[u8], of: &str) -> String {
    packed::unpack_links(lines)
        .inspect_err(|error| tracing::warn!("the links of {of} are lost: {error}"))
        .unwrap_or_default()
}
