//! When a run may use a stored page instead of asking for it.

use trawlnet_proto::{Cache, Run};
use trawlnet_shared::glob::UrlPatterns;

pub struct Policy {
    /// In milliseconds.
    max_ages: Vec<(UrlPatterns, i64)>,
    pub skips: bool,
    always_fetched: UrlPatterns,
    never_cached: UrlPatterns,
}

impl Policy {
    pub fn new(cache: &Cache) -> Self {
        let mut max_ages = Vec::from_iter(
            cache
                .max_ages
                .iter()
                .map(|age| (UrlPatterns::new(age.pattern.as_slice()), age.ms.try_into().unwrap_or(i64::MAX))),
        );
        max_ages.sort_by_key(|(patterns, _)| patterns.is_empty());
        let (always_fetched, never_cached) =
            (UrlPatterns::new(&cache.always_fetched), UrlPatterns::new(&cache.never_cached));
        Self { max_ages, skips: cache.skips, always_fetched, never_cached }
    }

    pub fn is_off(&self) -> bool {
        self.max_ages.is_empty() && !self.skips
    }

    pub fn never_caches(&self, url: &str) -> bool {
        self.never_cached.find(url).is_some()
    }

    /// Without an age, only a page lasts for ever: a missing one may yet be published.
    pub fn is_fresh(&self, url: &str, status: u32, age_ms: i64) -> bool {
        let max_age = self.max_ages.iter().find(|(patterns, _)| patterns.admit(url)).map(|&(_, max_age)| max_age);
        max_age.map_or(self.skips && (200..300).contains(&status), |max_age| age_ms.max(0) < max_age)
            && self.always_fetched.find(url).is_none()
            && !self.never_caches(url)
    }

    /// Of how long ago another crawl's pages may be. A run that skips would lose the pages that it has never had.
    pub fn borrows_within_ms(&self) -> Option<i64> {
        self.max_ages.iter().map(|&(_, max_age)| max_age).max().filter(|_| !self.skips)
    }
}

/// Whether sites would take the two runs for the same visitor, and so give them the same pages.
pub fn is_same_visitor(one: &Run, other: &Run) -> bool {
    let (a, b) = (one.spec().access(), other.spec().access());
    (&a.user_agent, &a.headers, &a.referer, &a.proxies) == (&b.user_agent, &b.headers, &b.referer, &b.proxies)
        && (&a.resolve, &a.name_servers, &a.allow_private) == (&b.resolve, &b.name_servers, &b.allow_private)
        && a.ca_certificates == b.ca_certificates
        && one.tally().cookies_digest == other.tally().cookies_digest
}
