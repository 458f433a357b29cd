//! A few random sites, which check guarantee 2 at every request.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Weak},
    time::{Duration, Instant},
};

use fastrand::Rng;
use trawlnet_proto::{Answer, Outcome, Pace, Purpose, Task, outcome};
use trawlnet_shared::{identity::DomainKey, packed::pack_links};

use crate::clock;

const PAGES: usize = 160;
const DOMAINS: usize = 5;
/// Of the first domain.
const CRAWL_DELAY: Duration = Duration::from_millis(700);
const RETRY_AFTER: Duration = Duration::from_secs(3);

pub struct Page {
    pub links: Vec<String>,
    /// To its first link.
    pub redirects: bool,
    is_slow: bool,
    refusals_left: u8,
}

#[derive(Default)]
struct Site {
    last_request: Option<Instant>,
    in_flight: Vec<Weak<()>>,
    /// By a Retry-After: to the session that was told, and to all once that is committed.
    closed_to: Option<(u64, Instant)>,
    closed_until_ms: i64,
}

pub struct Web {
    pub pages: BTreeMap<String, Page>,
    pub fetched: BTreeSet<String>,
    sites: BTreeMap<DomainKey, Site>,
    pace: Pace,
}

fn url(page: usize) -> String {
    format!("http://d{}.test/{page}", page % DOMAINS)
}

impl Web {
    pub fn new(pace: Pace, rng: &mut Rng) -> Self {
        let mut page = |number: usize| Page {
            links: (0..4).map(|_| url(rng.usize(..PAGES))).collect(),
            redirects: number > 0 && rng.u8(..10) == 0,
            is_slow: rng.u8(..6) == 0,
            refusals_left: u8::from(rng.u8(..20) == 0),
        };
        Self {
            pages: (0..PAGES).map(|number| (url(number), page(number))).collect(),
            fetched: BTreeSet::new(),
            sites: BTreeMap::new(),
            pace,
        }
    }

    pub fn seed(&self) -> String {
        url(0)
    }

    pub fn latency_ms(&self, url: &str) -> u64 {
        if self.pages.get(url).is_some_and(|page| page.is_slow) { 2500 } else { 200 }
    }

    pub fn note_holds(&mut self, holds: Vec<(DomainKey, i64)>) {
        holds.into_iter().for_each(|(domain, until)| self.sites.entry(domain).or_default().closed_until_ms = until);
    }

    pub fn answer(&mut self, task: &Task, session: u64) -> (Outcome, Arc<()>) {
        let (in_flight, has_crawl_delay) = (Arc::new(()), DomainKey::of(&task.url) == DomainKey::of(&url(0)));
        let delay = Duration::from_micros(self.pace.delay_us())
            .max(if has_crawl_delay && task.purpose() != Purpose::Robots { CRAWL_DELAY } else { Duration::ZERO });
        let site = self.sites.entry(DomainKey::of(&task.url)).or_default();
        site.admit(&in_flight, session, delay, self.pace.per_domain);
        let mut pause_ms = 0;
        let answer = match self.pages.get_mut(&task.url) {
            None if has_crawl_delay => {
                Answer { status: 200, body: "User-agent: *\nCrawl-delay: 0.7".into(), ..Answer::default() }
            }
            None => Answer { status: 404, ..Answer::default() },
            // With one request at a time, none can be on its way when the site asks for a pause.
            Some(page) if page.refusals_left > 0 && self.pace.per_domain == 1 => {
                page.refusals_left -= 1;
                (pause_ms, site.closed_to) =
                    (RETRY_AFTER.as_millis() as u64, Some((session, clock::now() + RETRY_AFTER)));
                Answer { status: 429, ..Answer::default() }
            }
            Some(page) if page.redirects => {
                Answer { status: 302, redirect: Some(page.links[0].clone()), ..Answer::default() }
            }
            Some(page) => {
                Answer { status: 200, links: pack_links(&(page.links.join("\n") + "\n")), ..Answer::default() }
            }
        };
        self.fetched.insert(task.url.clone());
        (Outcome { pause_ms, result: Some(outcome::Result::Answer(answer)), ..Outcome::default() }, in_flight)
    }
}

impl Site {
    fn admit(&mut self, request: &Arc<()>, session: u64, delay: Duration, slots: u32) {
        let now = clock::now();
        if let Some(gap) = self.last_request.replace(now).map(|last| now - last) {
            assert!(gap >= delay, "guarantee 2: a gap of {gap:?} is under {delay:?}");
        }
        self.in_flight.retain(|request| request.strong_count() > 0);
        self.in_flight.push(Arc::downgrade(request));
        assert!(self.in_flight.len() <= slots as usize, "guarantee 2: too many requests are in flight");
        let was_told = self.closed_to.is_some_and(|(told, until)| told == session && now < until);
        assert!(!was_told && clock::unix_ms() >= self.closed_until_ms, "guarantee 2: Retry-After was cut short");
    }
}
