//! The tickets of one run on one domain.

use std::{
    collections::{BTreeMap, VecDeque},
    time::{Duration, Instant},
};

use trawlnet_proto::Pace;
use trawlnet_shared::{address::is_localhost, spec::delay_for, urls::Parts};

use super::Ticket;
use crate::store::RunId;

/// What the scheduler knows of a run.
pub struct Limits {
    pub pace: Pace,
    /// Places under the page limit that no ticket has yet.
    pub unreserved: u64,
}

pub struct Lane {
    pub run: RunId,
    /// These go first, and even when the page limit has no place left.
    reserved: VecDeque<Ticket>,
    fresh: VecDeque<Ticket>,
    backing_off: BTreeMap<Instant, Vec<Ticket>>,
    /// Tickets that are with workers.
    pub granted: u32,
    /// The longest among the domain's origins.
    crawl_delay: Duration,
    is_localhost: bool,
}

impl Lane {
    pub fn for_ticket(ticket: &Ticket) -> Self {
        Self {
            run: ticket.run,
            reserved: VecDeque::new(),
            fresh: VecDeque::new(),
            backing_off: BTreeMap::new(),
            granted: 0,
            crawl_delay: Duration::ZERO,
            is_localhost: is_localhost(Parts::of(ticket.url()).host),
        }
    }

    pub fn delay(&self, limits: &Limits) -> Duration {
        delay_for(&limits.pace, self.is_localhost).max(self.crawl_delay)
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

    pub fn ready(&self, limits: &Limits) -> usize {
        self.reserved.len() + (self.fresh.len() as u64).min(limits.unreserved) as usize
    }

    pub fn pop(&mut self, limits: &mut Limits) -> Option<Ticket> {
        self.reserved.pop_front().or_else(|| {
            let unreserved = limits.unreserved.checked_sub(1)?;
            let ticket = self.fresh.pop_front()?;
            limits.unreserved = unreserved;
            Some(Ticket { is_reserved: true, ..ticket })
        })
    }

    pub fn drain(&mut self) -> impl Iterator<Item = Ticket> {
        let backing_off = std::mem::take(&mut self.backing_off).into_values().flatten();
        self.reserved.drain(..).chain(self.fresh.drain(..)).chain(backing_off)
    }

    pub fn is_empty(&self) -> bool {
        self.granted == 0 && self.reserved.is_empty() && self.fresh.is_empty() && self.backing_off.is_empty()
    }
}
