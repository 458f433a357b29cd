//! What stores hold, apart from the messages of the protocol.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use foldhash::HashMap;
use trawlnet_proto::{Change, Deferred, Failure, History, Known, Note, Record, Sighting, Skip, Stored};
use trawlnet_shared::{
    identity::{DomainKey, Fingerprint},
    scope::Root,
};

use super::directory::Section;

/// How directly a URL was reached; less is better. From 0 up it is the depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(pub i32);

impl Rank {
    /// Depth 0, and its surroundings are in scope.
    pub const SEED: Self = Self(-2);
    /// Depth 0: a seed's redirect led here without making this a seed.
    pub const SEED_DETOUR: Self = Self(-1);
    /// Linked only from pages whose links may not be followed.
    pub const UNREACHED: Self = Self(i32::MAX);

    pub fn depth(self) -> u32 {
        self.0.max(0).cast_unsigned()
    }

    pub fn of_next_page(self) -> Self {
        Self(self.0.max(0))
    }

    pub fn of_links(self) -> Self {
        Self(self.0.max(0).saturating_add(1))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct QueueKey {
    pub domain: DomainKey,
    /// The order within the domain. Redirect targets and listings are negative, which puts them first.
    pub sequence: i64,
}

/// Why a URL is queued. Stores hold the numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Role {
    #[default]
    Page = 0,
    /// A page that was given as a bare host name.
    BareSeed = 1,
    /// A page that another names as its feed.
    Feed = 2,
    /// A link out of scope, of which only the status is wanted.
    Check = 3,
    /// It gets no record.
    Sitemap = 4,
    /// The same, for one that a seed lists. Its entries are fetched wherever they are.
    SeedsSitemap = 5,
    /// The same, for `/sitemap.xml`, which nobody has said is there.
    GuessedSitemap = 6,
}

impl Role {
    pub fn of(number: i32) -> Self {
        let all = [Self::BareSeed, Self::Feed, Self::Check, Self::Sitemap, Self::SeedsSitemap, Self::GuessedSitemap];
        all.into_iter().find(|&role| role as i32 == number).unwrap_or_default()
    }

    pub fn is_sitemap(self) -> bool {
        matches!(self, Self::Sitemap | Self::SeedsSitemap | Self::GuessedSitemap)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Queued {
    pub key: QueueKey,
    pub url: String,
    pub rank: Rank,
    pub parent: Option<Arc<str>>,
    pub history: Option<Box<History>>,
    pub role: Role,
    /// The sequence number just before it in its domain's queue, where that is known. It is not stored.
    pub follows: Option<i64>,
    /// Looked up when it comes into memory. It is not stored either.
    pub past: Option<Box<Past>>,
    /// For its steps, from its note, likewise.
    pub data: Option<Box<str>>,
}

/// What earlier runs hold of a queued URL.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Past {
    pub known: Known,
    /// Of `known.page`.
    pub last: Option<Stored>,
    /// What may stand in for a request.
    pub cached: Option<(Stored, Sighting)>,
    /// It is cached, in a run that wants only what is not.
    pub is_skipped: bool,
    /// How it ends if what is cached will not do, because no request may be made.
    pub otherwise: Option<Failure>,
}

impl Queued {
    pub fn is_cached(&self) -> bool {
        self.past.as_ref().is_some_and(|past| past.cached.is_some())
    }

    pub fn is_leading_listing(&self) -> bool {
        self.key.sequence < 0 && (self.role.is_sitemap() || self.role == Role::Feed)
    }

    /// Roughly what it occupies in memory. It must not change while the URL is queued, so the
    /// parent is taken to be as long as the URL.
    pub fn size(&self) -> usize {
        160 + 2 * self.url.len()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shortcut {
    pub rank: Rank,
    pub parent: Option<Arc<str>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RobotsFile {
    pub origin: String,
    /// Unix milliseconds.
    pub fetched_at: i64,
    pub file: Bytes,
}

/// One run's part of a commit. Removals are applied before additions.
#[derive(Default)]
pub struct Changes {
    pub seen: Vec<(Fingerprint, Rank)>,
    /// Replaces ranks, those in `seen` above too.
    pub shortcuts: HashMap<Fingerprint, Shortcut>,
    pub shortcuts_done: Vec<Fingerprint>,
    /// Each must be queued, or nothing is committed: that is what keeps a URL to one record.
    /// With what each `follows`, so that neighbours are deleted as one range.
    pub dequeued: Vec<(QueueKey, Option<i64>)>,
    pub enqueued: Vec<Queued>,
    /// Back in their old place, with a longer history.
    pub requeued: Vec<Queued>,
    /// With their positions.
    pub records: Vec<(u64, Fingerprint, Record)>,
    pub sections: Vec<Section>,
    /// The positions of records to delete.
    pub withdrawn: Vec<u64>,
    /// The positions of stored records that get another `change`.
    pub rejudged: BTreeMap<Change, Vec<u64>>,
    pub unskipped: Vec<Fingerprint>,
    pub skips: Vec<(Fingerprint, Skip)>,
    pub notes: HashMap<Fingerprint, Note>,
    /// Those of them that are in the store already.
    pub replaced_notes: Vec<Fingerprint>,
    /// With their turns.
    pub deferred: Vec<(i64, Deferred)>,
    pub undeferred: Vec<i64>,
    /// With their numbers, from 0.
    pub sitemaps: Vec<(u64, Record)>,
    pub roots: Vec<Root>,
    pub robots: HashMap<String, RobotsFile>,
    pub jars: HashMap<DomainKey, Bytes>,
    /// Records so far, on each domain.
    pub budgets: HashMap<DomainKey, u64>,
    /// Until a time in Unix milliseconds.
    pub holds: HashMap<DomainKey, i64>,
}
