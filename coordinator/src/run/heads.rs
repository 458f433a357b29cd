//! The part of a run's queue that is in memory: the first URLs of a bounded set of domains.
//! When there are more domains than that, they take turns.

use std::time::{Duration, Instant};

use foldhash::HashMap;
use trawlnet_shared::identity::DomainKey;

use crate::{
    rate::Rate,
    scheduler::Backlog,
    store::{QueueKey, Queued, Result, RunId, Store},
};

/// Both are shared by all runs.
const MAX_DOMAINS: usize = 32_768;
const MAX_BYTES: usize = 48 << 20;

/// A head doubles each time it needs filling again this soon, and halves when it takes ten times
/// as long, so memory goes to the domains that are fast.
const BRISK: Duration = Duration::from_secs(1);
const FIRST_HEAD_BYTES: usize = 8 << 10;
const MAX_HEAD_BYTES: usize = 6 << 20;
const USUAL_URL_BYTES: usize = 256;
const MAX_ROWS_PER_LOAD: usize = 20_000;
/// While other domains wait outside, a head is refilled for this long.
const TURN: Duration = Duration::from_secs(60);
/// Counting a domain's URLs in the store must not hold up the crawl.
const COUNT_EVERY: Duration = Duration::from_millis(500);
const MAX_COUNTED: u64 = 100_000;

struct Head {
    /// Every URL of the domain up to this sequence number has been handed out.
    cursor: i64,
    /// The store may have URLs beyond the cursor.
    has_more: bool,
    /// Of the URLs handed out and still queued.
    bytes: usize,
    target_bytes: usize,
    opened: Instant,
    filled: Instant,
    is_touched: bool,
    /// The domain's queued URLs. Until `is_counted`, only those that have passed through this head.
    queued: u64,
    is_counted: bool,
    leaving: Rate,
}

pub struct Heads {
    run: RunId,
    heads: HashMap<DomainKey, Head>,
    /// Heads that may need filling or closing.
    touched: Vec<DomainKey>,
    runs_sharing_memory: usize,
    /// There may be queued domains without a head.
    has_outsiders: bool,
    /// One was turned away since the present sweep began, perhaps behind it.
    sweep_is_stale: bool,
    sweep_from: DomainKey,
    counted_at: Instant,
    supply: Supply,
}

/// What has changed in memory since the last `load`.
#[derive(Default)]
pub struct Supply {
    pub urls: Vec<Queued>,
    pub opened: Vec<DomainKey>,
    pub closed: Vec<DomainKey>,
}

impl Heads {
    pub fn new(run: RunId, queue_is_empty: bool, now: Instant) -> Self {
        Self {
            run,
            heads: HashMap::default(),
            touched: Vec::new(),
            runs_sharing_memory: 1,
            has_outsiders: !queue_is_empty,
            sweep_is_stale: false,
            sweep_from: DomainKey(i64::MIN),
            counted_at: now,
            supply: Supply::default(),
        }
    }

    /// Takes in freshly committed URLs where that keeps their order, to save reading them back.
    pub fn committed(&mut self, enqueued: Vec<Queued>, runs_sharing_memory: usize, now: Instant) {
        self.runs_sharing_memory = runs_sharing_memory;
        for mut queued in enqueued {
            let QueueKey { domain, sequence } = queued.key;
            let share = self.share();
            let Some(head) = self.open(domain, now) else {
                (self.has_outsiders, self.sweep_is_stale) = (true, true);
                continue;
            };
            let is_behind_cursor = sequence < head.cursor;
            let fits = is_behind_cursor || !head.has_more && head.bytes < head.target_bytes.min(share);
            head.queued += u64::from(fits || head.is_counted);
            if fits {
                head.hand_out(&mut queued);
                self.supply.urls.push(queued);
            } else if !std::mem::replace(&mut head.has_more, true) {
                self.touch(domain);
            }
        }
    }

    /// A URL that was handed out has left the queue.
    pub fn dequeued(&mut self, queued: &Queued) {
        if let Some(head) = self.touch(queued.key.domain) {
            head.bytes -= queued.size();
            head.queued = head.queued.saturating_sub(1);
            head.leaving.add(1);
        }
    }

    pub fn backlog(&self, domain: DomainKey) -> Backlog {
        let of_head = |head: &Head| Backlog { urls: head.queued, per_second: head.leaving.per_second, spare: 0 };
        self.heads.get(&domain).map(of_head).unwrap_or_default()
    }

    pub fn advance_rates(&mut self, seconds: f32) {
        self.heads.values_mut().for_each(|head| head.leaving.advance(seconds));
    }

    pub fn has_work(&self) -> bool {
        !self.touched.is_empty() || self.sweep_room().is_some()
    }

    /// Call it between batches, when the store agrees with what `dequeued` was told.
    pub fn load(&mut self, store: &mut Store, now: Instant) -> Result<Supply> {
        self.sweep(store, now)?;
        let wanted = self.plan_refills(now);
        let mut rows = store.queue_heads(self.run, &wanted)?.into_iter().peekable();
        self.supply.urls.reserve(rows.len());
        for (after, limit) in wanted {
            let head = self.heads.get_mut(&after.domain).expect("it was just planned");
            let (mut found, mut kept) = (0, 0);
            while let Some(mut queued) = rows.next_if(|queued| queued.key.domain == after.domain) {
                found += 1;
                if head.bytes < head.target_bytes {
                    kept += 1;
                    head.hand_out(&mut queued);
                    self.supply.urls.push(queued);
                }
            }
            head.has_more = found == limit || kept < found;
            head.queued += kept as u64 * u64::from(!head.is_counted);
            if found == 0 {
                self.touch(after.domain);
            }
        }
        self.count_one(store, now)?;
        Ok(std::mem::take(&mut self.supply))
    }

    fn count_one(&mut self, store: &mut Store, now: Instant) -> Result<()> {
        if now >= self.counted_at + COUNT_EVERY {
            self.counted_at = now;
            if let Some((&domain, head)) =
                self.heads.iter_mut().find(|(_, head)| head.has_more && (!head.is_counted || head.queued == 0))
            {
                (head.queued, head.is_counted) = (store.count_queued(self.run, domain, MAX_COUNTED)?, true);
            }
        }
        Ok(())
    }

    /// Closes the heads that are done, and sizes the reads of those that are low.
    fn plan_refills(&mut self, now: Instant) -> Vec<(QueueKey, usize)> {
        let (share, mut wanted, mut rows) = (self.share(), Vec::new(), 0);
        while rows < MAX_ROWS_PER_LOAD
            && let Some(domain) = self.touched.pop()
        {
            let Some(head) = self.heads.get_mut(&domain) else { continue };
            head.is_touched = false;
            let may_refill = head.has_more && !(self.has_outsiders && now > head.opened + TURN);
            if may_refill && head.bytes <= head.target_bytes.min(share) / 2 {
                head.resize(share, now);
                let limit =
                    head.target_bytes.saturating_sub(head.bytes).div_ceil(USUAL_URL_BYTES).clamp(1, MAX_ROWS_PER_LOAD);
                wanted.push((QueueKey { domain, sequence: head.cursor }, limit));
                rows += limit;
            } else if head.bytes == 0 {
                self.sweep_is_stale |= head.has_more;
                self.heads.remove(&domain);
                self.supply.closed.push(domain);
            }
        }
        wanted.sort_unstable();
        wanted
    }

    /// Opens heads for the next domains in the store's order, round and round.
    fn sweep(&mut self, store: &mut Store, now: Instant) -> Result<()> {
        let Some(room) = self.sweep_room() else { return Ok(()) };
        let domains = store.queued_domains(self.run, self.sweep_from, room)?;
        domains.iter().for_each(|&domain| _ = self.open(domain, now));
        match domains.get(room - 1).and_then(|last| last.0.checked_add(1)) {
            Some(next) => self.sweep_from = DomainKey(next),
            None => {
                (self.sweep_from, self.has_outsiders) = (DomainKey(i64::MIN), std::mem::take(&mut self.sweep_is_stale))
            }
        }
        Ok(())
    }

    /// Sweeps go in steps that are worth a query and do not hold up the crawl.
    fn sweep_room(&self) -> Option<usize> {
        let step = self.max_domains() / 8;
        (self.has_outsiders && self.heads.len() + step <= self.max_domains()).then_some(step)
    }

    fn open(&mut self, domain: DomainKey, now: Instant) -> Option<&mut Head> {
        if self.heads.len() < self.max_domains() && !self.heads.contains_key(&domain) {
            let (cursor, has_more, target_bytes) = (i64::MIN, self.has_outsiders, FIRST_HEAD_BYTES);
            self.heads.insert(
                domain,
                Head {
                    cursor,
                    has_more,
                    bytes: 0,
                    target_bytes,
                    opened: now,
                    filled: now,
                    is_touched: false,
                    queued: 0,
                    is_counted: !has_more,
                    leaving: Rate::default(),
                },
            );
            self.supply.opened.push(domain);
            self.touch(domain);
        }
        self.heads.get_mut(&domain)
    }

    fn touch(&mut self, domain: DomainKey) -> Option<&mut Head> {
        let head = self.heads.get_mut(&domain)?;
        if !std::mem::replace(&mut head.is_touched, true) {
            self.touched.push(domain);
        }
        Some(head)
    }

    fn max_domains(&self) -> usize {
        (MAX_DOMAINS / self.runs_sharing_memory).max(64)
    }

    fn share(&self) -> usize {
        (MAX_BYTES / self.runs_sharing_memory / self.heads.len().max(1)).clamp(2 * USUAL_URL_BYTES, MAX_HEAD_BYTES)
    }
}

impl Head {
    /// The front of the queue may yet grow towards the rest, so neither is the other's neighbour.
    fn hand_out(&mut self, queued: &mut Queued) {
        queued.follows = Some(self.cursor).filter(|cursor| (0..queued.key.sequence).contains(cursor));
        self.cursor = self.cursor.max(queued.key.sequence);
        self.bytes += queued.size();
    }

    fn resize(&mut self, share: usize, now: Instant) {
        let target = match now - std::mem::replace(&mut self.filled, now) {
            lasted if lasted < BRISK => self.target_bytes * 2,
            lasted if lasted > BRISK * 10 => self.target_bytes / 2,
            _ => self.target_bytes,
        };
        self.target_bytes = target.max(FIRST_HEAD_BYTES).min(share).max(self.bytes + 1);
    }
}
