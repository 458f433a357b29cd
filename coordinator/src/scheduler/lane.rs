//! The tickets of one run on one domain.

use std::{
    collections::{BTreeMap, VecDeque},
    time::{Duration, Instant},
};

use trawlnet_shared::{address::is_localhost, spec::delay_for, urls::Parts};

use super::{Share, Ticket, ticket::THE_CACHE};
use crate::store::RunId;

/// Over all workers.
const CACHE_SLOTS: u32 = 256;

pub struct Lane {
    pub run: RunId,
    /// These go first, and even when the page limit has no place left.
    reserved: VecDeque<Ticket>,
    fresh: VecDeque<Ticket>,
    backing_off: BTreeMap<Instant, Vec<Ticket>>,
    /// Tickets that are with workers.
    pub granted: u32,
    /// The domain is in the run's line.
    pub is_in_line: bool,
    /// The longest among the domain's origins.
    pub crawl_delay: Duration,
    /// One of the domain's.
    pub host: Box<str>,
    is_localhost: bool,
    /// Its tickets make no request, so none of the run's limits on requests hold for them.
    pub is_cache: bool,
}

impl Lane {
    pub fn for_ticket(ticket: &Ticket) -> Self {
        let host = Parts::of(ticket.url()).host;
        Self {
            run: ticket.run,
            reserved: VecDeque::new(),
            fresh: VecDeque::new(),
            backing_off: BTreeMap::new(),
            granted: 0,
            is_in_line: false,
            crawl_delay: Duration::ZERO,
            host: host.into(),
            is_localhost: is_localhost(host),
            is_cache: ticket.domain == THE_CACHE,
        }
    }

    pub fn delay(&self, share: &Share) -> Duration {
        if self.is_cache { Duration::ZERO } else { delay_for(&share.pace, self.is_localhost).max(self.crawl_delay) }
    }

    pub fn slots(&self, share: &Share) -> u32 {
        if self.is_cache { CACHE_SLOTS } else { share.pace.per_domain }
    }

    pub fn is_metered(&self, share: &Share) -> bool {
        !self.is_cache && share.is_metered()
    }

    /// How many tickets may be granted now.
    pub fn grantable(&self, share: &Share, now: Instant) -> u64 {
        if self.is_cache { self.ready(share) } else { self.ready(share).min(share.allowance(now)) }
    }

    pub fn push(&mut self, ticket: Ticket, not_before: Option<Instant>) {
        self.crawl_delay = self.crawl_delay.max(ticket.crawl_delay);
        let queue = if ticket.is_reserved { &mut self.reserved } else { &mut self.fresh };
        match not_before {
            Some(due) => self.backing_off.entry(due).or_default().push(ticket),
            None if ticket.is_urgent() => queue.push_front(ticket),
            None => queue.push_back(ticket),
        }
    }

    /// Readies the retries that are due, and says when the next one is.
    pub fn wake_retries(&mut self, now: Instant) -> Option<Instant> {
        while let Some(due) = self.backing_off.first_entry().filter(|entry| *entry.key() <= now) {
            self.reserved.extend(due.remove());
        }
        self.backing_off.keys().next().copied()
    }

    pub fn ready(&self, share: &Share) -> u64 {
        if share.is_paused { 0 } else { self.reserved.len() as u64 + (self.fresh.len() as u64).min(share.unreserved) }
    }

    /// Takes a ticket in order to grant it.
    pub fn pop(&mut self, share: &mut Share, now: Instant) -> Option<Ticket> {
        if self.grantable(share, now) == 0 {
            return None;
        }
        let queue = if self.reserved.is_empty() { &mut self.fresh } else { &mut self.reserved };
        let proxy = if share.proxies.is_empty() || self.is_cache {
            None
        } else {
            Some(share.proxies.take(queue.front()?.domain, now)?)
        };
        let mut ticket = queue.pop_front()?;
        share.unreserved -= u64::from(!ticket.is_reserved);
        share.granted += 1;
        if !self.is_cache {
            share.count_request(now);
        }
        self.granted += 1;
        (ticket.is_reserved, ticket.proxy) = (true, proxy);
        Some(ticket)
    }

    /// Without those that are backing off.
    pub fn len(&self) -> usize {
        self.granted as usize + self.reserved.len() + self.fresh.len()
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Ticket> {
        let backing_off = std::mem::take(&mut self.backing_off).into_values().flatten();
        self.reserved.drain(..).chain(self.fresh.drain(..)).chain(backing_off)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0 && self.backing_off.is_empty()
    }
}
