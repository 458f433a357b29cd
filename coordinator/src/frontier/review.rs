//! Why the set of URLs does not depend on timing.
//!
//! A verdict can be overtaken: a seed's redirect or a pass widens the scope, or a slow page turns out to be a
//! shorter path. Both only ever admit more, so the crawl carries on, and when its queue runs dry
//! the overtaken verdicts are given again. A run ends when that admits nothing.

use foldhash::{HashMap, HashSet};
use trawlnet_proto::Skip;
use trawlnet_shared::{identity::Fingerprint, scope::Reason};

use super::{Frontier, admit::Offer};
use crate::store::{QueueKey, Queued, Result, Role, Store};

pub const SKIPS_PER_STEP: usize = 10_000;
/// Each one may bring a page's links into memory.
const SHORTCUTS_PER_STEP: usize = 250;

/// The pass under way, and the last key that it has dealt with.
#[derive(Clone, Copy, Default)]
pub enum Review {
    #[default]
    None,
    /// Also holds how many roots there were at the start.
    Scope(Fingerprint, usize),
    Shortcuts(Fingerprint),
    Known(Fingerprint),
    /// These two are of the run before.
    Failures(u64),
    Leftovers(QueueKey),
    External(Fingerprint),
}

impl Frontier {
    /// Gives fetched URLs the shorter paths that were found while they waited.
    pub fn apply_shortcuts<'q>(&self, fetched: impl Iterator<Item = &'q mut Queued>, store: &mut Store) -> Result<()> {
        if !self.run.tally().has_shortcuts {
            return Ok(());
        }
        let mut fetched: HashMap<_, _> = fetched.map(|queued| (Fingerprint::of(&queued.url), queued)).collect();
        let keys: Vec<_> = fetched.keys().copied().collect();
        for (key, shortcut) in store.shortcuts_to(self.run.id, &keys)? {
            if let Some(queued) = fetched.get_mut(&key) {
                (queued.rank, queued.parent) = (shortcut.rank, shortcut.parent);
            }
        }
        Ok(())
    }

    /// Takes one bounded step. Returns true when the queue is empty and every verdict stands.
    pub(super) fn review(&mut self, store: &mut Store) -> Result<bool> {
        let (tally, start) = (self.run.tally(), Fingerprint::default());
        self.review = match self.review {
            Review::Scope(after, roots) => self.review_scope(store, after, roots)?,
            Review::Shortcuts(after) => self.review_shortcuts(store, after)?,
            Review::Known(after) => self.recheck(store, after)?,
            Review::Failures(from) => self.take_up_failures(store, from)?,
            Review::Leftovers(after) => self.take_up_leftovers(store, after)?,
            Review::External(after) => self.check_external(store, after)?,
            Review::None if tally.queued > 0 => return Ok(false),
            Review::None if tally.scope_grew => self.review_scope(store, start, self.boundary.roots())?,
            Review::None if tally.has_shortcuts => self.review_shortcuts(store, start)?,
            Review::None if tally.sitemaps_deferred > 0 => {
                self.queue_deferred_sitemaps(store).map(|()| Review::None)?
            }
            Review::None if self.is_held_by_client() => {
                if !tally.awaits_client {
                    self.tally().awaits_client = true;
                }
                return Ok(false);
            }
            Review::None if self.has_yet_to_recheck() => self.recheck(store, start)?,
            Review::None if tally.files_deferred > 0 => self.release_deferred_files(store).map(|()| Review::None)?,
            Review::None
                if self.run.spec().frontier().checks_external && tally.skips.contains_key(Reason::Scope.name()) =>
            {
                Review::External(start)
            }
            Review::None => return Ok(true),
        };
        // Even a step that changed nothing must be followed by the next.
        self.is_dirty = true;
        self.look_up_unsure(store).map(|()| false)
    }

    fn review_scope(&mut self, store: &mut Store, after: Fingerprint, roots: usize) -> Result<Review> {
        let skips = store.skips_after(self.run.id, after, SKIPS_PER_STEP)?;
        let Some(&(last, _)) = skips.last() else {
            self.tally().scope_grew = self.boundary.roots() > roots;
            return Ok(Review::None);
        };
        for (key, skip) in skips {
            let can_lapse = [Reason::Scope, Reason::Include].iter().any(|reason| reason.name() == skip.reason);
            if can_lapse && self.boundary.judge(&skip.url).map_err(|reason| reason.name()) != Err(&skip.reason) {
                self.judge_again(key, skip, Role::Page);
            }
        }
        Ok(Review::Scope(last, roots))
    }

    /// It comes last, because until then the scope may yet take these links in.
    fn check_external(&mut self, store: &mut Store, after: Fingerprint) -> Result<Review> {
        let skips = store.skips_after(self.run.id, after, SKIPS_PER_STEP)?;
        let next = skips.last().map_or(Review::None, |&(last, _)| Review::External(last));
        for (key, skip) in skips.into_iter().filter(|(_, skip)| skip.reason == Reason::Scope.name()) {
            self.judge_again(key, skip, Role::Check);
        }
        Ok(next)
    }

    fn judge_again(&mut self, key: Fingerprint, skip: Skip, role: Role) {
        let offer = self.unskip(key, skip);
        self.place(key, Offer { role, ..offer });
    }

    fn review_shortcuts(&mut self, store: &mut Store, after: Fingerprint) -> Result<Review> {
        let shortcuts = store.shortcuts_after(self.run.id, after, SHORTCUTS_PER_STEP)?;
        let keys: Vec<_> = shortcuts.iter().map(|&(key, _)| key).collect();
        let Some(&last) = keys.last() else {
            self.tally().has_shortcuts = after != Fingerprint::default();
            return Ok(Review::None);
        };
        let shortcuts: HashMap<_, _> = shortcuts.into_iter().collect();
        // A URL with neither a skip nor links to pass on is done with, unless it may be queued.
        let mut done: HashSet<_> = keys.iter().copied().filter(|_| self.run.tally().queued == 0).collect();
        for (key, skip) in store.skips_of(self.run.id, &keys)? {
            let url = self.unskip(key, skip).url;
            self.place(key, Offer::new(url, shortcuts[&key].rank, shortcuts[&key].parent.clone()));
            done.insert(key);
        }
        for page in store.replayable_records(&self.run, &keys)? {
            let key = Fingerprint::of(&page.url);
            match page.redirect {
                Some(_) if page.redirect_skipped() == "too_many" => {}
                Some(_) => {
                    let target = self.target_of(&page, shortcuts[&key].rank, None);
                    self.offer(target);
                }
                None => self.offer_links(&page, shortcuts[&key].rank),
            }
            done.insert(key);
        }
        self.changes.shortcuts_done.extend(done);
        Ok(Review::Shortcuts(last))
    }
}
