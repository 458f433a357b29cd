//! A request that the scheduler is to have made.

use std::{sync::Arc, time::Duration};

use tracing::Span;
use trawlnet_proto::{Purpose, Task, Trust};
use trawlnet_shared::identity::DomainKey;

use super::{Share, Suspicion};
use crate::store::{Queued, Rank, Role, RunId};

/// The domain of every ticket that is answered from the store. No site sets its pace.
pub const THE_CACHE: DomainKey = DomainKey(0);

#[derive(Debug)]
pub struct Ticket {
    pub run: RunId,
    pub domain: DomainKey,
    pub errand: Errand,
    pub trust: Trust,
    /// Of the URL's origin; zero for none.
    pub crawl_delay: Duration,
    /// It has its place under the run's page limit, or needs none.
    pub is_reserved: bool,
    /// Those that its origin's robots.txt names, if the crawl wants them.
    pub sitemaps: Option<Arc<[String]>>,
    pub is_download: bool,
    /// That of the lease that it was granted in, which ends with the last of its tickets.
    pub trace: Option<Arc<Span>>,
    /// Among its run's, as it was last granted.
    pub(super) proxy: Option<usize>,
    pub(super) suspicion: Suspicion,
    /// Failures that were excused so that another worker or proxy could try.
    pub(super) second_opinions: u8,
}

#[derive(Debug)]
pub enum Errand {
    Page(Queued),
    Robots(RobotsRequest),
}

/// One hop towards an origin's robots.txt. It is not stored: a new leader starts again.
#[derive(Debug)]
pub struct RobotsRequest {
    pub origin: String,
    pub url: String,
    pub redirects: u32,
    pub attempts: u32,
}

impl Ticket {
    pub fn new(run: RunId, errand: Errand, trust: Trust, crawl_delay: Duration) -> Self {
        let (domain, is_reserved) = match &errand {
            Errand::Page(queued) if queued.is_cached() => (THE_CACHE, false),
            Errand::Page(queued) => (queued.key.domain, queued.role.is_sitemap()),
            Errand::Robots(request) => (DomainKey::of(&request.url), true),
        };
        Self {
            run,
            domain,
            errand,
            trust,
            crawl_delay,
            is_reserved,
            sitemaps: None,
            is_download: false,
            trace: None,
            proxy: None,
            suspicion: Suspicion::default(),
            second_opinions: 0,
        }
    }

    pub fn url(&self) -> &str {
        match &self.errand {
            Errand::Page(queued) => &queued.url,
            Errand::Robots(request) => &request.url,
        }
    }

    /// Other URLs wait for robots.txt, and a redirect's target may depend on a short-lived cookie.
    pub(super) fn is_urgent(&self) -> bool {
        match &self.errand {
            Errand::Page(queued) => queued.key.sequence < 0,
            Errand::Robots(_) => true,
        }
    }

    pub(super) fn task(&self, id: u64, share: &Share, is_located: bool) -> Task {
        let (purpose, parent) = match &self.errand {
            Errand::Robots(_) => (Purpose::Robots, None),
            Errand::Page(queued) if queued.role.is_sitemap() => (Purpose::Sitemap, None),
            Errand::Page(queued) => {
                let purpose = match queued.role {
                    _ if self.is_download => Purpose::Download,
                    Role::Check => Purpose::Check,
                    Role::Feed => Purpose::PageOrListing,
                    _ if queued.rank <= Rank::SEED_DETOUR => Purpose::PageOrListing,
                    _ => Purpose::Page,
                };
                (purpose, queued.parent.as_deref())
            }
        };
        let queued = if let Errand::Page(queued) = &self.errand { Some(queued) } else { None };
        let past = queued.and_then(|queued| queued.past.as_deref());
        Task {
            id,
            traceparent: None,
            run: self.run,
            url: self.url().to_owned(),
            purpose: purpose.into(),
            locate: !is_located && share.pace.per_address > 0,
            proxy: self.proxy.map(|at| at as u32),
            parent: parent.filter(|_| share.sends_parent).map(Into::into),
            urgent: self.is_urgent(),
            trust: self.trust.into(),
            watched: self.suspicion.is_watched,
            data: queued.and_then(|queued| queued.data.as_deref()).map(Into::into),
            is_rewritten: queued.and_then(|queued| queued.history.as_ref()).is_some_and(|history| history.is_rewritten),
            last: past.and_then(|past| past.last.clone()).map(Box::new),
            cached: past.and_then(|past| past.cached.as_ref()).map(|(stored, _)| stored.clone().into()),
        }
    }
}
