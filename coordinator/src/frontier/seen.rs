//! The recently offered URLs of one run, so that most links need no lookup in the store.
//!
//! It learns before the commit, which is safe because a failed commit discards the whole frontier.

use foldhash::HashMap;
use trawlnet_shared::identity::Fingerprint;

use crate::store::Rank;

/// Entries in one generation, over all runs. With a batch on top it still fits 44 MB of tables.
pub const CAPACITY: usize = 1_600_000;
const TABLES: usize = 64;
/// For the dropped generations, which makes 26 MB.
const TRACE_WORDS_PER_ENTRY: usize = 2;

pub enum Recall {
    Seen(Rank),
    Never,
    /// The store must be asked.
    Unsure,
}

/// Two generations: when the young one is full, the old one is dropped, and leaves only its traces.
pub struct Seen {
    young: Generation,
    old: Generation,
    /// Absent if the store holds URLs from before this cache began.
    dropped: Option<Traces>,
}

/// In many tables, because one that doubles needs its old memory and its new at once.
struct Generation(Box<[HashMap<Fingerprint, Rank>; TABLES]>);

impl Generation {
    fn new() -> Self {
        Self(std::array::from_fn(|_| HashMap::default()).into())
    }

    #[inline]
    fn table_of(key: &Fingerprint) -> usize {
        u128::from_be_bytes(key.0) as usize % TABLES
    }

    #[inline]
    fn get(&self, key: &Fingerprint) -> Option<Rank> {
        self.0[Self::table_of(key)].get(key).copied()
    }

    fn insert(&mut self, key: Fingerprint, rank: Rank) {
        self.0[Self::table_of(&key)].insert(key, rank);
    }

    fn len(&self) -> usize {
        self.0.iter().map(HashMap::len).sum()
    }

    fn keys(&self) -> impl Iterator<Item = &Fingerprint> {
        self.0.iter().flat_map(HashMap::keys)
    }

    /// Keeps room for up to `capacity` entries.
    fn clear(&mut self, capacity: usize) {
        for table in self.0.iter_mut() {
            table.clear();
            table.shrink_to(capacity / TABLES);
        }
    }
}

/// A Bloom filter. A fingerprint is a hash already, and its bits all go to one word, so that a lookup is one
/// cache miss. The fuller it is, the more often the store is asked.
#[derive(Default)]
struct Traces(Vec<u64>);

impl Traces {
    fn place(&self, key: &Fingerprint) -> (usize, u64) {
        let key = u128::from_be_bytes(key.0);
        let bits = [0, 6, 12, 18].iter().fold(0, |bits, shift| bits | 1 << (key >> shift & 63));
        ((key >> 32) as usize % self.0.len(), bits)
    }

    fn add(&mut self, key: &Fingerprint) {
        let (word, bits) = self.place(key);
        self.0[word] |= bits;
    }

    fn may_hold(&self, key: &Fingerprint) -> bool {
        (!self.0.is_empty()).then(|| self.place(key)).is_some_and(|(word, bits)| self.0[word] & bits == bits)
    }
}

impl Seen {
    pub fn new(store_is_empty: bool) -> Self {
        Self { young: Generation::new(), old: Generation::new(), dropped: store_is_empty.then(Traces::default) }
    }

    #[inline]
    pub fn lately(&self, key: &Fingerprint) -> Option<Rank> {
        self.young.get(key)
    }

    pub fn recall(&mut self, key: Fingerprint) -> Recall {
        if let Some(rank) = self.lately(&key) {
            return Recall::Seen(rank);
        }
        match self.old.get(&key) {
            Some(rank) => {
                self.learn(key, rank);
                Recall::Seen(rank)
            }
            None if self.dropped.as_ref().is_some_and(|dropped| !dropped.may_hold(&key)) => Recall::Never,
            None => Recall::Unsure,
        }
    }

    pub fn learn(&mut self, key: Fingerprint, rank: Rank) {
        self.young.insert(key, rank);
    }

    /// Only between batches: until its commit, this cache is the one place that knows a new URL.
    pub fn trim(&mut self, capacity: usize) {
        if self.young.len() <= capacity {
            return;
        }
        if let Some(dropped) = self.dropped.as_mut().filter(|_| self.old.len() > 0) {
            if dropped.0.is_empty() {
                dropped.0 = vec![0; TRACE_WORDS_PER_ENTRY * capacity.max(1)];
            }
            self.old.keys().for_each(|key| dropped.add(key));
        }
        // The old tables are used again, so the young ones need not grow from nothing.
        self.old.clear(capacity);
        std::mem::swap(&mut self.young, &mut self.old);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_url_is_never_taken_for_new_and_most_new_ones_need_no_lookup() {
        let (mut seen, key) = (Seen::new(true), |n: u32| Fingerprint::of(&format!("http://a.test/{n}")));
        for n in 0..10_000 {
            seen.learn(key(n), Rank(1));
            seen.trim(1000);
        }
        assert!((0..10_000).all(|n| !matches!(seen.recall(key(n)), Recall::Never)));
        assert!((10_000..20_000).filter(|&n| matches!(seen.recall(key(n)), Recall::Never)).count() > 9_500);
        assert!(matches!(Seen::new(false).recall(key(0)), Recall::Unsure));
    }
}
