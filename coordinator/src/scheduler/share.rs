//! One run's share of the cluster, and the limits that hold over all its domains.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use foldhash::HashSet;
use trawlnet_proto::{Pace, Spec};
use trawlnet_shared::{identity::DomainKey, proxies::Rota, spec::PARENT_AS_REFERER};

use super::Ticket;

/// A run that falls behind its rate may catch up by this much, which covers a commit.
const CATCH_UP: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Share {
    pub pace: Pace,
    pub proxies: Rota,
    pub sends_parent: bool,
    pub needs_browser: bool,
    pub is_paused: bool,
    /// Places under the page limit that no ticket has yet.
    pub unreserved: u64,
    /// Tickets that are with workers.
    pub granted: u64,
    /// Of the leases that were opened for it.
    pub load: u64,
    /// Domains that wait for room on a worker, or for the run's allowance, in order of arrival.
    pub line: VecDeque<DomainKey>,
    /// Domains with work and no delay, which divide the run's slots evenly.
    pub unpaced: HashSet<DomainKey>,
    /// When the rate next allows a request.
    pub next_grant: Option<Instant>,
}

impl Share {
    pub fn new(spec: &Spec, unreserved: u64) -> Self {
        let mut share = Self { unreserved, ..Self::default() };
        share.follow(spec);
        share
    }

    pub fn follow(&mut self, spec: &Spec) {
        self.pace = *spec.pace();
        self.proxies = Rota::new(spec.access().proxies.len(), *self.pace.proxy_limits());
        self.needs_browser = spec.extraction().rendering.is_some();
        self.sends_parent = spec.access().referer == PARENT_AS_REFERER;
    }

    /// A limit over all domains is kept at the grant, so tasks must not then wait on a worker.
    pub fn is_metered(&self) -> bool {
        self.pace.interval_ns.is_some() || self.pace.max_in_flight.is_some() || self.proxies.has_limits()
    }

    /// How many tickets may be granted now.
    pub fn allowance(&self, now: Instant) -> u64 {
        let by_flight = self.pace.max_in_flight.map_or(u64::MAX, |cap| u64::from(cap).saturating_sub(self.granted));
        let by_rate = self.pace.interval_ns.map_or(u64::MAX, |interval| {
            now.checked_duration_since(self.due(now)).map_or(0, |behind| 1 + behind.as_nanos() as u64 / interval)
        });
        let has_route = self.proxies.is_empty() || self.proxies.has_free(now);
        if self.is_paused || !has_route { 0 } else { by_flight.min(by_rate) }
    }

    pub fn count_request(&mut self, now: Instant) {
        self.next_grant = self.pace.interval_ns.map(|interval| self.due(now) + Duration::from_nanos(interval));
    }

    pub fn take_back(&mut self, ticket: &Ticket) {
        self.granted -= 1;
        ticket.proxy.into_iter().for_each(|proxy| self.proxies.release(proxy, ticket.domain));
    }

    fn due(&self, now: Instant) -> Instant {
        self.next_grant.map_or(now, |due| due.max(now.checked_sub(CATCH_UP).unwrap_or(now)))
    }
}
