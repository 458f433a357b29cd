//! robots.txt stands between a run's queue and the scheduler: a URL waits here until its origin's
//! rules are known, and only an allowed one goes on.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use foldhash::HashMap;
use hashlink::LruCache;
use trawlnet_proto::Failure;
use trawlnet_shared::{
    robots::{PRODUCT_TOKEN, Rules},
    urls::Parts,
};

use crate::store::{Queued, Result, RobotsFile, RunId, Store};

/// RFC 9309 2.4.
const RULES_LAST_MS: i64 = 24 * 3600 * 1000;
/// An origin whose file could not be fetched is asked again after this long.
const FAILURE_LASTS_MS: i64 = 60 * 1000;
/// Shared by all runs. What is evicted is read from the store again.
const MAX_CACHE_BYTES: usize = 32 << 20;
/// Bytes of rules matched in one step, so that a huge file cannot hold up the coordinator.
const WORK_PER_STEP: usize = 64 << 20;

type Known = Arc<std::result::Result<Rules, Failure>>;

pub enum Verdict {
    Allowed { crawl_delay: Duration, sitemaps: Arc<[String]> },
    Forbidden { line: usize, sitemaps: Arc<[String]> },
    Unknowable(Failure),
}

impl Verdict {
    /// Those that the origin's robots.txt names, if it could be read.
    pub fn sitemaps(&self) -> Option<&Arc<[String]>> {
        match self {
            Self::Allowed { sitemaps, .. } | Self::Forbidden { sitemaps, .. } => Some(sitemaps),
            Self::Unknowable(_) => None,
        }
    }
}

#[derive(Default)]
struct Waiting {
    urls: Vec<Queued>,
    /// An expired file, which serves if a new one cannot be had.
    expired: Option<RobotsFile>,
}

pub struct Gate {
    run: RunId,
    /// By origin, with the time of expiry.
    cache: LruCache<String, (Known, i64)>,
    cache_bytes: usize,
    waiting: HashMap<String, Waiting>,
    to_fetch: VecDeque<String>,
    fetching: u64,
    to_judge: VecDeque<(Queued, Known)>,
}

impl Gate {
    pub fn new(run: RunId) -> Self {
        let (cache, waiting) = (LruCache::new_unbounded(), HashMap::default());
        Self { run, cache, cache_bytes: 0, waiting, to_fetch: VecDeque::new(), fetching: 0, to_judge: VecDeque::new() }
    }

    /// Lets them by without asking for robots.txt.
    pub fn wave_through(&mut self, urls: Vec<Queued>) {
        let no_rules = Arc::new(Ok(Rules::default()));
        self.to_judge.extend(urls.into_iter().map(|queued| (queued, no_rules.clone())));
    }

    pub fn admit(&mut self, urls: Vec<Queued>, store: &mut Store, now_ms: i64) -> Result<()> {
        let mut unknown = Vec::new();
        for queued in urls {
            let origin = Parts::of(&queued.url).origin;
            if let Some((known, _)) = self.cache.get(origin).filter(|(_, expires)| *expires > now_ms) {
                self.to_judge.push_back((queued, known.clone()));
            } else if let Some(waiting) = self.waiting.get_mut(origin) {
                waiting.urls.push(queued);
            } else {
                unknown.push(origin.to_owned());
                self.waiting.insert(origin.to_owned(), Waiting { urls: vec![queued], expired: None });
            }
        }
        for stored in store.robots_files(self.run, &unknown)? {
            if stored.fetched_at + RULES_LAST_MS > now_ms {
                self.learn(&stored.origin, Ok(&stored.file), stored.fetched_at + RULES_LAST_MS);
            } else if let Some(waiting) = self.waiting.get_mut(&stored.origin) {
                waiting.expired = Some(stored);
            }
        }
        for origin in unknown {
            match self.waiting.get(&origin) {
                Some(waiting) if waiting.urls[0].key.sequence < 0 => self.to_fetch.push_front(origin),
                Some(_) => self.to_fetch.push_back(origin),
                None => {}
            }
        }
        Ok(())
    }

    /// An origin whose file should be fetched now. A crawl with few pages left asks few origins.
    pub fn next_to_fetch(&mut self, pages_left: u64) -> Option<String> {
        (self.fetching < pages_left).then(|| self.to_fetch.pop_front())?.inspect(|_| self.fetching += 1)
    }

    pub fn fetched(&mut self, robots: &RobotsFile) {
        self.fetching -= 1;
        self.learn(&robots.origin, Ok(&robots.file), robots.fetched_at + RULES_LAST_MS);
    }

    pub fn could_not_fetch(&mut self, origin: &str, failure: Failure, now_ms: i64) {
        self.fetching -= 1;
        let expired = self.waiting.get_mut(origin).and_then(|waiting| waiting.expired.take());
        self.learn(origin, expired.as_ref().map(|robots| &*robots.file).ok_or(failure), now_ms + FAILURE_LASTS_MS);
    }

    fn learn(&mut self, origin: &str, file: std::result::Result<&[u8], Failure>, expires: i64) {
        let known = Arc::new(file.map(|file| Rules::parse(file, PRODUCT_TOKEN)));
        let urls = self.waiting.remove(origin).into_iter().flat_map(|waiting| waiting.urls);
        self.to_judge.extend(urls.map(|queued| (queued, known.clone())));
        self.cache_bytes += size_of_known(&known);
        if let Some((replaced, _)) = self.cache.insert(origin.to_owned(), (known, expires)) {
            self.cache_bytes -= size_of_known(&replaced);
        }
    }

    pub fn forget_failures(&mut self) {
        self.cache.iter_mut().filter(|(_, (known, _))| known.is_err()).for_each(|(_, (_, expires))| *expires = 0);
    }

    /// Only between batches, when every file in the cache is in the store too.
    pub fn trim(&mut self, runs_sharing_memory: usize) {
        while self.cache_bytes > MAX_CACHE_BYTES / runs_sharing_memory
            && let Some((_, (evicted, _))) = self.cache.remove_lru()
        {
            self.cache_bytes -= size_of_known(&evicted);
        }
    }

    pub fn has_work(&self) -> bool {
        !self.to_judge.is_empty()
    }

    /// As many verdicts as one step has time for.
    pub fn judge(&mut self) -> Vec<(Queued, Verdict)> {
        let (mut verdicts, mut work) = (Vec::with_capacity(self.to_judge.len()), 0);
        while work < WORK_PER_STEP
            && let Some((queued, known)) = self.to_judge.pop_front()
        {
            work += size_of_known(&known) * queued.url.len().div_ceil(128);
            let verdict = match &*known {
                Err(failure) => Verdict::Unknowable(failure.clone()),
                Ok(rules) => match rules.forbidding_line(Parts::of(&queued.url).target) {
                    Some(line) => Verdict::Forbidden { line, sitemaps: rules.sitemaps.clone() },
                    None => Verdict::Allowed {
                        crawl_delay: rules.crawl_delay.unwrap_or_default(),
                        sitemaps: rules.sitemaps.clone(),
                    },
                },
            };
            verdicts.push((queued, verdict));
        }
        verdicts
    }
}

fn size_of_known(known: &Known) -> usize {
    256 + known.as_ref().as_ref().map_or(0, Rules::size)
}
