//! The page budget of each domain that a run has in memory.

use foldhash::HashMap;
use trawlnet_shared::identity::DomainKey;

use super::heads::Supply;
use crate::store::{Queued, Result, RunId, Store};

#[derive(Default)]
struct Budget {
    /// By URLs on their way, and by those that have a record.
    reserved: u64,
    spent: u64,
}

pub struct Budgets {
    limit: Option<u64>,
    budgets: HashMap<DomainKey, Budget>,
}

impl Budgets {
    pub fn new(limit: Option<u64>) -> Self {
        Self { limit, budgets: HashMap::default() }
    }

    /// Keeps in step with the queue heads.
    pub fn follow(&mut self, supply: &Supply, run: RunId, store: &mut Store) -> Result<()> {
        if self.limit.is_some() {
            let stored = store.budgets(run, &supply.opened)?;
            self.budgets.extend(stored.into_iter().map(|(domain, spent)| (domain, Budget { reserved: spent, spent })));
            supply.closed.iter().for_each(|domain| _ = self.budgets.remove(domain));
        }
        Ok(())
    }

    /// Whether the URL may be fetched.
    pub fn reserve(&mut self, queued: &Queued) -> bool {
        let limit = self.limit.unwrap_or_default();
        self.of(queued).is_none_or(|budget| (budget.reserved < limit).then(|| budget.reserved += 1).is_some())
    }

    /// The URL will have no record after all.
    pub fn release(&mut self, queued: &Queued) {
        self.of(queued).into_iter().for_each(|budget| budget.reserved -= 1);
    }

    pub fn is_spent(&mut self, queued: &Queued) -> bool {
        let limit = self.limit.unwrap_or_default();
        self.of(queued).is_some_and(|budget| budget.spent >= limit)
    }

    /// The URL has its record. Returns its domain's count, if that must be stored.
    pub fn spend(&mut self, queued: &Queued) -> Option<u64> {
        let budget = self.of(queued)?;
        budget.spent += 1;
        Some(budget.spent)
    }

    fn of(&mut self, queued: &Queued) -> Option<&mut Budget> {
        let has_paid = queued.history.as_ref().is_some_and(|history| history.was_withdrawn);
        (self.limit.is_some() && !has_paid).then(|| self.budgets.entry(queued.key.domain).or_default())
    }
}
