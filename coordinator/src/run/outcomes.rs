//! How a queued URL ends once no retry is left: as a record, as a sitemap, or with http in its place.

use std::sync::Arc;

use trawlnet_proto::{Answer, Failure, FailureKind, Listing, Record};
use trawlnet_shared::{spec::unaddressed_credential, urls::Parts};

use super::LiveRun;
use crate::{
    frontier::{SitemapEnd, rank_of_target},
    memory::Hearing,
    store::{Queued, Rank, Role},
};

pub type Response = Result<Answer, Failure>;

pub struct Ending {
    pub result: Response,
    pub fetched_at: i64,
    pub cookies_changed: bool,
    /// Those in its origin's robots.txt, if the crawl wants that origin's sitemaps.
    pub sitemaps: Option<Arc<[String]>>,
}

impl LiveRun {
    pub(super) fn end(&mut self, queued: Queued, Ending { result, fetched_at, cookies_changed, sitemaps }: Ending) {
        if queued.role.is_sitemap() {
            return self.end_sitemap(queued, sitemap_end(result, cookies_changed));
        }
        self.heads.dequeued(&queued);
        if let Err(failure) = &result
            && self.may_fall_back(&queued, failure)
        {
            self.budgets.release(&queued);
            return self.frontier.fall_back_to_http(queued, failure);
        }
        let heard = result.as_ref().map(Hearing::of).unwrap_or_default();
        let mut record = Record::of(result);
        record.fetched_at = fetched_at;
        if let Some(sitemaps) = sitemaps.filter(|_| stands_for_its_site(&queued, &record)) {
            self.frontier.offer_sitemaps(&queued.url, queued.rank, &sitemaps);
        }
        if let Some(spent) = self.budgets.spend(&queued) {
            self.frontier.changes().budgets.insert(queued.key.domain, spent);
        }
        self.frontier.finish(queued, record, heard, cookies_changed);
    }

    pub(super) fn end_sitemap(&mut self, queued: Queued, end: SitemapEnd) {
        self.heads.dequeued(&queued);
        self.frontier.finish_sitemap(queued, end);
    }

    /// Whoever can block https could otherwise read the credentials, and a bad certificate may be theirs.
    fn may_fall_back(&self, seed: &Queued, failure: &Failure) -> bool {
        let cannot_connect = failure.lacks_tls || failure.unreached && failure.kind() != FailureKind::Dns;
        let has_credentials = || {
            let (headers, host) = (&self.run().spec().access().headers, Parts::of(&seed.url).host);
            unaddressed_credential(headers).is_some()
                || headers.iter().any(|header| Parts::of(&header.host).host == host)
                || self.run().tally().cookies_digest != 0 && self.jars.has_cookies_for(seed.key.domain, &seed.url)
        };
        seed.role == Role::BareSeed && cannot_connect && !has_credentials()
    }
}

/// A seed that is a listing asks for its own entries alone, and one that has moved leaves it to its target.
fn stands_for_its_site(page: &Queued, record: &Record) -> bool {
    let has_moved = record.redirect.is_some() && rank_of_target(record, &page.url, page.rank, None) == Rank::SEED;
    !has_moved && record.leads.as_ref().is_none_or(|leads| leads.listing() == Listing::None)
}

fn sitemap_end(result: Response, cookies_changed: bool) -> SitemapEnd {
    match result {
        Ok(Answer { redirect: Some(target), .. }) => SitemapEnd::Moved { target, cookies_changed },
        Ok(Answer { leads: Some(leads), .. }) => SitemapEnd::Read(leads),
        Ok(Answer { status: 200..300, .. }) => SitemapEnd::Absent("it is neither a sitemap nor a feed".into()),
        Ok(answer) if answer.is_transient() => SitemapEnd::Unread(format!("it answered {}", answer.status)),
        Ok(answer) => SitemapEnd::Absent(format!("it answered {}", answer.status)),
        Err(failure) if failure.unreached => SitemapEnd::Absent(failure.to_string()),
        Err(failure) => SitemapEnd::Unread(failure.to_string()),
    }
}
