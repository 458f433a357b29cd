//! Which proxy of a pool takes the next request. The coordinator keeps the rota of a crawl's proxies, so their
//! limits hold over all workers; a worker keeps that of its own. Events and the time go in.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use trawlnet_proto::{Failure, FailureKind, ProxyLimits};
use url::Url;

use crate::identity::DomainKey;

/// Choosing one is a walk through the pool.
pub const MAX_PROXIES: usize = 10_000;
const MAX_REST: Duration = Duration::from_secs(60);
/// An answer shows for this long that a failure is the site's.
const VOUCHES_FOR: Duration = Duration::from_secs(5);
/// A pool is given up once every proxy was found dead this many times in a row.
const DEATHS_TO_GIVE_UP: u32 = 3;

/// As curl takes them: with no scheme it is http. The error never quotes the text, which may hold a password.
pub fn parse(text: &str) -> Result<Url, String> {
    let url = Url::parse(&if text.contains("://") { text.into() } else { format!("http://{text}") }).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https" | "socks5" | "socks5h") && url.has_host()).ok_or_else(
        || {
            "write a proxy like http://host:3128 or socks5h://user:password@host:1080, with %XX for special characters"
                .into()
        },
    )
}

#[derive(Clone, Copy, Default)]
struct Load {
    in_flight: u32,
    next_start: Option<Instant>,
}

impl Load {
    fn is_free(&self, cap: u32, now: Instant) -> bool {
        (cap == 0 || self.in_flight < cap) && self.next_start.is_none_or(|due| due <= now)
    }

    fn started(&mut self, at: Instant, delay_us: u64) {
        self.next_start = self.next_start.max(Some(at + Duration::from_micros(delay_us)));
    }
}

#[derive(Clone, Default)]
struct Proxy {
    load: Load,
    last_answer: Option<Instant>,
    /// Since then.
    has_failed: bool,
    rests: u32,
    deaths: u32,
    rests_until: Option<Instant>,
}

impl Proxy {
    fn is_resting(&self, now: Instant) -> bool {
        self.rests_until.is_some_and(|until| until > now)
    }
}

/// How a request through a proxy ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Carried,
    /// By the proxy's fault or the site's.
    Failed,
    Dead,
}

impl Sign {
    /// From the status of the answer. A proxy gives a gateway's error in the site's place.
    pub fn of(status: Result<u32, &Failure>) -> Self {
        match status {
            Err(failure) if failure.kind() == FailureKind::Proxy => Self::Dead,
            Err(failure) if failure.is_of_the_network() && !failure.is_final && !failure.was_answered => Self::Failed,
            Ok(502..=504) => Self::Failed,
            _ => Self::Carried,
        }
    }
}

/// What a request has shown about its proxy.
#[derive(Debug, PartialEq)]
pub enum Finding {
    /// The outcome is the site's.
    Stands,
    /// The proxy may be at fault, and is set aside. Another may do better.
    Doubtful,
    /// It is set aside, and the request must be made again.
    Dead,
    /// So is every other, again and again.
    AllDead,
}

#[derive(Default)]
pub struct Rota {
    limits: ProxyLimits,
    proxies: Vec<Proxy>,
    /// Those with a request in flight or a delay running, and at most as many more.
    pairs: HashMap<(usize, DomainKey), Load>,
    sweep_at: usize,
    next: usize,
}

impl Rota {
    pub fn new(proxies: usize, limits: ProxyLimits) -> Self {
        Self { limits, proxies: vec![Proxy::default(); proxies], ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.proxies.is_empty()
    }

    pub fn has_limits(&self) -> bool {
        !self.is_empty() && self.limits != ProxyLimits::default()
    }

    /// Whether some domain could have a proxy now.
    pub fn has_free(&self, now: Instant) -> bool {
        self.proxies.iter().any(|proxy| self.is_free(proxy, now))
    }

    fn is_free(&self, proxy: &Proxy, now: Instant) -> bool {
        !proxy.is_resting(now) && proxy.load.is_free(self.limits.in_flight, now)
    }

    /// The next proxy in turn that may start a request to the domain now. It must be released.
    pub fn take(&mut self, domain: DomainKey, now: Instant) -> Option<usize> {
        let is_pair_free =
            |at| self.pairs.get(&(at, domain)).is_none_or(|pair| pair.is_free(self.limits.pair_in_flight, now));
        let mut turns = (self.next..self.proxies.len()).chain(0..self.next);
        let at = turns.find(|&at| self.is_free(&self.proxies[at], now) && is_pair_free(at))?;
        self.next = at + 1;
        if self.pairs.len() >= self.sweep_at {
            self.pairs.retain(|_, pair| !pair.is_free(1, now));
            self.sweep_at = 2 * self.pairs.len() + 64;
        }
        self.proxies[at].load.in_flight += 1;
        self.pairs.entry((at, domain)).or_default().in_flight += 1;
        self.sent(at, domain, now);
        Some(at)
    }

    /// The delays run from here, if it is later than when the proxy was taken.
    pub fn sent(&mut self, at: usize, domain: DomainKey, when: Instant) {
        self.proxies[at].load.started(when, self.limits.delay_us);
        self.pairs.entry((at, domain)).or_default().started(when, self.limits.pair_delay_us);
    }

    pub fn release(&mut self, at: usize, domain: DomainKey) {
        self.proxies[at].load.in_flight -= 1;
        self.pairs.entry((at, domain)).and_modify(|pair| pair.in_flight -= 1);
    }

    /// Takes in how a request that lasted `took` ended.
    pub fn judge(&mut self, at: usize, sign: Sign, took: Duration, now: Instant) -> Finding {
        let is_dead = sign == Sign::Dead;
        if sign == Sign::Carried {
            let proxy = &mut self.proxies[at];
            *proxy = Proxy { load: proxy.load, last_answer: Some(now), ..Proxy::default() };
            return Finding::Stands;
        }
        self.proxies[at].has_failed = true;
        let last_answer = self.proxies[at].last_answer;
        let has_answered_lately = last_answer.is_some_and(|then| then + took.max(VOUCHES_FOR) >= now);
        let is_better = |other: &Proxy| !other.has_failed || other.last_answer > last_answer;
        if !is_dead && (has_answered_lately || !self.proxies.iter().any(is_better)) {
            return Finding::Stands;
        }
        let proxy = &mut self.proxies[at];
        if !proxy.is_resting(now) {
            proxy.rests_until = Some(now + Duration::from_secs(2u64.saturating_pow(proxy.rests)).min(MAX_REST));
            proxy.rests += 1;
            proxy.deaths += u32::from(is_dead);
        }
        match is_dead {
            true if self.proxies.iter().all(|proxy| proxy.deaths >= DEATHS_TO_GIVE_UP) => Finding::AllDead,
            true => Finding::Dead,
            false => Finding::Doubtful,
        }
    }

    /// When a proxy may next come free without a release. With a domain, its pairs count too.
    pub fn next_timer(&self, domain: Option<DomainKey>, now: Instant) -> Option<Instant> {
        let free_at = self.proxies.iter().enumerate().filter_map(|(at, proxy)| {
            let pair = domain.and_then(|domain| self.pairs.get(&(at, domain))?.next_start);
            proxy.load.next_start.max(proxy.rests_until).max(pair)
        });
        free_at.filter(|&due| due > now).min()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: DomainKey = DomainKey(1);
    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn proxies_take_turns_within_their_limits() {
        let limits = ProxyLimits { in_flight: 2, pair_delay_us: 1_000_000, ..ProxyLimits::default() };
        let (mut rota, zero) = (Rota::new(2, limits), Instant::now());
        assert_eq!([A, A, A].map(|domain| rota.take(domain, zero)), [Some(0), Some(1), None]);
        assert_eq!([2, 3, 4].map(|domain| rota.take(DomainKey(domain), zero)), [Some(0), Some(1), None]);
        rota.release(1, A);
        assert_eq!((rota.take(A, zero), rota.next_timer(Some(A), zero)), (None, Some(zero + SECOND)));
        assert_eq!(rota.take(A, zero + SECOND), Some(1));
    }

    #[test]
    fn a_dead_site_never_sets_the_last_proxy_aside() {
        let (mut rota, now) = (Rota::new(2, ProxyLimits::default()), Instant::now());
        assert_eq!([0, 1].map(|at| rota.judge(at, Sign::Failed, SECOND, now)), [Finding::Doubtful, Finding::Stands]);
        assert_eq!([A, A].map(|domain| rota.take(domain, now)), [Some(1), Some(1)]);
    }
}
