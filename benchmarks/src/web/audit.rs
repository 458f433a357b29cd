//! What the web was asked for, and whether that was each page once, politely.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Fate, Pace, Settings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resource {
    Page(u32),
    Robots,
    /// Answered with 404.
    Unknown,
}

/// One request to a timed web.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    pub domain: u32,
    pub resource: Resource,
    pub arrived: SystemTime,
    /// If not, `arrived` is when the server read the request, which may be late.
    pub is_stamped_by_kernel: bool,
    /// Just before the answer was written, so no client can have had it earlier.
    pub answered: SystemTime,
    pub peer_port: u16,
}

pub(super) struct Ledger {
    pub requests_by_page: Vec<u16>,
    robots_requests: u64,
    unknown_requests: u64,
    pub accept_failures: u64,
    /// Grows by one entry a request until the web is reset, and only if it is timed.
    pub visits: Vec<Visit>,
}

impl Ledger {
    pub fn new(pages: u32) -> Self {
        let requests_by_page = vec![0; pages as usize];
        Self { requests_by_page, robots_requests: 0, unknown_requests: 0, accept_failures: 0, visits: Vec::new() }
    }

    pub fn count(&mut self, resource: Resource) {
        match resource {
            Resource::Page(page) => {
                let requests = &mut self.requests_by_page[page as usize];
                *requests = requests.saturating_add(1);
            }
            Resource::Robots => self.robots_requests += 1,
            Resource::Unknown => self.unknown_requests += 1,
        }
    }

    pub fn audit(&self, settings: &Settings) -> Audit {
        let pages_with = |is_counted: fn(u16) -> bool| {
            let mut pages = (0..)
                .zip(&self.requests_by_page)
                .filter(|&(page, &requests)| is_counted(requests) && settings.fate_of(page) == Fate::Lives);
            pages.next().map(|(first, _)| SomePages { first, count: 1 + pages.count() })
        };
        Audit {
            settings: settings.clone(),
            page_requests: self.requests_by_page.iter().copied().map(u64::from).sum(),
            robots_requests: self.robots_requests,
            unknown_requests: self.unknown_requests,
            missed: pages_with(|requests| requests == 0),
            repeated: pages_with(|requests| requests > 1),
            accept_failures: self.accept_failures,
            pace: settings.timed.then(|| Pace::of(&self.visits)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SomePages {
    pub count: usize,
    pub first: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Audit {
    pub settings: Settings,
    pub page_requests: u64,
    pub robots_requests: u64,
    pub unknown_requests: u64,
    pub missed: Option<SomePages>,
    pub repeated: Option<SomePages>,
    /// Mostly for want of file descriptors, when the web itself holds the crawler back.
    pub accept_failures: u64,
    /// Only of a timed web.
    pub pace: Option<Pace>,
}

impl Audit {
    /// Empty if every page was fetched once and, on a timed web, within these limits for a domain.
    pub fn faults(&self, least_gap: Duration, most_in_flight: u32) -> Vec<String> {
        let mut faults = Vec::new();
        for (pages, fate) in [(self.missed, "never fetched"), (self.repeated, "fetched more than once")] {
            faults.extend(pages.map(|SomePages { count, first }| format!("pages {fate}: {count}, such as /p/{first}")));
        }
        if self.accept_failures > 0 {
            faults.push("the web could not accept every connection; raise its limit on open files".to_owned());
        }
        let Some(pace) = &self.pace else { return faults };
        if let Some((gap, domain)) = pace.smallest_gap.filter(|(gap, _)| *gap < least_gap) {
            faults.push(format!("requests to d{domain}.test came {gap:.1?} apart, under {least_gap:?}"));
        }
        if let Some((peak, domain)) = pace.peak_in_flight.filter(|(peak, _)| *peak > most_in_flight) {
            faults.push(format!("d{domain}.test had {peak} requests in flight, over {most_in_flight}"));
        }
        if pace.unstamped > 0 && !least_gap.is_zero() {
            faults.push(format!("gaps are unproven: the kernel did not time {} requests", pace.unstamped));
        }
        faults
    }
}
