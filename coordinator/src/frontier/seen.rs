//! The recently offered URLs of one run, so that most links need no lookup in the store.
//!
//! It learns before the commit, which is safe because a failed commit discards the whole frontier.

use foldhash::HashMap;
use trawlnet_shared::identity::Fingerprint;

use crate::store::Rank;

/// Entries in one generation, over all runs. With a batch on top it still fits a 44 MB table.
pub const CAPACITY: usize = 1_600_000;

pub enum Recall {
    Seen(Rank),
    Never,
    /// The store must be asked.
    Unsure,
}

/// Two generations: when the young one is full, the old one is dropped.
pub struct Seen {
    young: HashMap<Fingerprint, Rank>,
    old: HashMap<Fingerprint, Rank>,
    knows_all: bool,
}

impl Seen {
    pub fn new(store_is_empty: bool) -> Self {
        Self { young: HashMap::default(), old: HashMap::default(), knows_all: store_is_empty }
    }

    #[inline]
    pub fn lately(&self, key: &Fingerprint) -> Option<Rank> {
        self.young.get(key).copied()
    }

    pub fn recall(&mut self, key: Fingerprint) -> Recall {
        if let Some(rank) = self.lately(&key) {
            return Recall::Seen(rank);
        }
        match self.old.get(&key) {
            Some(&rank) => {
                self.learn(key, rank);
                Recall::Seen(rank)
            }
            None if self.knows_all => Recall::Never,
            None => Recall::Unsure,
        }
    }

    pub fn learn(&mut self, key: Fingerprint, rank: Rank) {
        self.young.insert(key, rank);
    }

    /// Only between batches: until its commit, this cache is the one place that knows a new URL.
    pub fn trim(&mut self, capacity: usize) {
        if self.young.len() > capacity {
            self.knows_all &= self.old.is_empty();
            self.old = std::mem::take(&mut self.young);
        }
    }
}
