//! What each run's domains are doing, and which of their waits holds it back.

use std::{collections::BTreeMap, time::Instant};

use trawlnet_proto::{DomainPace, Limit, LimitKind};
use trawlnet_shared::{identity::DomainKey, urls::domain_of};

use super::{Scheduler, WorkerId, domain::Domain, lane::Lane};
use crate::store::RunId;

const LISTED: usize = 8;
const NAMED_IN_LIMIT: usize = 3;

pub struct Survey {
    pub limit: Limit,
    pub busiest: Vec<DomainPace>,
    /// Slower than the crawl would go, at the site's wish or because it fails.
    pub throttled: Vec<DomainPace>,
    pub slowest_domain_seconds: f32,
}

/// A run's queued URLs on one domain, and how fast they have been leaving the queue.
#[derive(Clone, Copy, Default)]
pub struct Backlog {
    pub urls: u64,
    pub per_second: f32,
    /// So many of the run's URLs may never be fetched, under its page limit.
    pub spare: u64,
}

#[derive(Default)]
struct Census {
    busiest: Ranking,
    throttled: Ranking,
    polite: Ranking,
    failing: Ranking,
    short_of_workers: u64,
    silent: Ranking,
    /// Domains with URLs in hand, and those of them whose requests are failing.
    active: u64,
    troubled: u64,
    slowest_domain_seconds: f32,
}

/// Counts domains, and keeps those with the highest scores.
#[derive(Default)]
struct Ranking {
    count: u64,
    best: Vec<(u64, DomainKey)>,
}

impl Ranking {
    fn enter(&mut self, score: u64, key: DomainKey) {
        self.count += 1;
        if self.best.get(LISTED - 1).is_none_or(|&last| (score, key) > last) {
            self.best.insert(self.best.partition_point(|&other| other > (score, key)), (score, key));
            self.best.truncate(LISTED);
        }
    }
}

impl Scheduler {
    /// `seconds` have passed since the last.
    pub fn survey(
        &mut self,
        seconds: f32,
        now: Instant,
        backlog_of: impl Fn(RunId, DomainKey) -> Backlog,
    ) -> BTreeMap<RunId, Survey> {
        let mut censuses = BTreeMap::from_iter(self.runs.keys().map(|&run| (run, Census::default())));
        for (&key, domain) in &mut self.domains {
            domain.outcomes.advance(seconds);
            let is_worker_full = domain.leases.iter().any(|lease| self.fleet.workers[&lease.worker].usage(now) >= 1.0);
            for lane in &domain.lanes {
                let Some(census) = censuses.get_mut(&lane.run) else { continue };
                let (in_hand, is_held) = (lane.len() as u64, domain.hold.is_some_and(|until| until > now));
                let backlog = backlog_of(lane.run, key);
                // By order of magnitude, so that the names do not change places each second.
                let size = backlog.urls.max(in_hand).checked_ilog2().unwrap_or_default().into();
                let is_troubled = domain.health.is_failing();
                let is_silent = !is_held && domain.silence(now).is_some();
                census.active += u64::from(in_hand > 0);
                if is_held && domain.backoffs > 0 || in_hand == 0 {
                    census.failing.enter(size, key);
                } else if !is_held && (is_worker_full || lane.is_in_line) || lane.is_cache {
                    census.short_of_workers += 1;
                } else if is_troubled {
                    census.troubled += 1;
                    census.failing.enter(size, key);
                } else if is_silent {
                    census.silent.enter(size, key);
                } else if is_held || in_hand > domain.slots().into() || domain.is_paced_by_delay(domain.slots(), now) {
                    census.polite.enter(size, key);
                }
                let needs = domain.seconds_for(backlog, in_hand, lane.slots(&self.runs[&lane.run]), now);
                census.slowest_domain_seconds = census.slowest_domain_seconds.max(needs);
                if domain.outcomes.per_second > 0.0 && !lane.is_cache {
                    census.busiest.enter((domain.outcomes.per_second * 1000.0) as u64, key);
                }
                let is_slowed = is_held || domain.has_crawl_delay(lane) || domain.is_recovering(lane, &self.runs);
                if is_slowed || (is_troubled || is_silent) && !lane.is_cache {
                    census.throttled.enter(u64::from(is_held) << 32 | in_hand, key);
                }
            }
        }
        censuses.into_iter().map(|(run, census)| (run, self.conclude(run, &census, now))).collect()
    }

    fn conclude(&self, run: RunId, census: &Census, now: Instant) -> Survey {
        let list = |ranking: &Ranking, most| {
            ranking.best.iter().take(most).flat_map(|&(_, key)| self.pace_of(key, run, now)).collect()
        };
        let (share, none) = (&self.runs[&run], Ranking::default());
        let (kind, domains) = if self.fleet.capacity() == 0 {
            (LimitKind::NoWorkers, &none)
        } else if !share.line.is_empty()
            && (share.allowance(now) == 0 || share.is_metered() && self.fleet.has_room(false, false))
        {
            (LimitKind::Rate, &none)
        } else if census.short_of_workers >= census.polite.count.max(1) {
            (LimitKind::Workers, &none)
        } else if 2 * (census.troubled + census.silent.count) > census.active {
            match census.troubled >= census.silent.count {
                true => (LimitKind::Retries, &census.failing),
                false => (LimitKind::Sites, &census.silent),
            }
        } else if census.polite.count > 0 {
            (LimitKind::Politeness, &census.polite)
        } else if census.failing.count > 0 && share.granted == 0 {
            (LimitKind::Retries, &census.failing)
        } else {
            (LimitKind::Sites, &none)
        };
        Survey {
            limit: Limit { kind: kind.into(), domain_count: domains.count, domains: list(domains, NAMED_IN_LIMIT) },
            busiest: list(&census.busiest, LISTED),
            throttled: list(&census.throttled, LISTED),
            slowest_domain_seconds: census.slowest_domain_seconds,
        }
    }

    fn pace_of(&self, key: DomainKey, run: RunId, now: Instant) -> Option<DomainPace> {
        let domain = &self.domains[&key];
        let lane = domain.lanes.iter().find(|lane| lane.run == run)?;
        let slots = domain.slot_limit(&self.runs);
        let shows_delay = domain.has_crawl_delay(lane) || domain.is_paced_by_delay(slots, now);
        Some(DomainPace {
            domain: domain_of(&lane.host).into(),
            per_second: domain.outcomes.per_second,
            delay_us: if shows_delay { domain.delay.as_micros() as u64 } else { 0 },
            is_crawl_delay: domain.has_crawl_delay(lane),
            is_another_crawl_s: domain.delay > lane.delay(&self.runs[&run]),
            slots,
            is_recovering: domain.is_recovering(lane, &self.runs),
            held_for_ms: domain.hold.map_or(0, |until| until.saturating_duration_since(now).as_millis() as u64),
            is_unreachable: domain.backoffs > 0,
            fails_with: domain.health.fails_with(),
            silent_for_ms: domain.silence(now).unwrap_or_default().as_millis() as u64,
        })
    }

    /// From 0 to 1.
    pub fn usage_of(&self, worker: WorkerId, now: Instant) -> f32 {
        self.fleet.workers[&worker].usage(now)
    }
}

impl Domain {
    /// URLs in hand each need a request. Others may be skipped or cached, as a fast recent pace would show.
    fn seconds_for(&self, backlog: Backlog, in_hand: u64, slots: u32, now: Instant) -> f32 {
        let needed = |urls: u64| urls.saturating_sub(backlog.spare) as f32;
        let each = self.delay.max(self.latency.unwrap_or_default() / slots.max(1)).as_secs_f32();
        let for_all = needed(backlog.urls) * each.min(backlog.per_second.recip());
        let held = self.hold.map_or(0.0, |until| until.saturating_duration_since(now).as_secs_f32());
        if needed(in_hand.max(backlog.urls)) > 0.0 {
            held + for_all.max(needed(in_hand) * self.delay.as_secs_f32())
        } else {
            0.0
        }
    }

    fn has_crawl_delay(&self, lane: &Lane) -> bool {
        !self.delay.is_zero() && self.delay == lane.crawl_delay
    }
}
