//! The memory for bodies, from their first byte until their commit.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Of each body, so that large ones never hold up the usual ones.
pub const FREE_BYTES: usize = 128 << 10;
const SHARED_BYTES: usize = 48 << 20;
/// Bodies that may grow past that. Without them, all could be half read and none able to finish.
const OVERDRAFTS: usize = 2;

pub struct Budget {
    bytes: Arc<Semaphore>,
    overdrafts: Arc<Semaphore>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { bytes: Semaphore::new(SHARED_BYTES).into(), overdrafts: Semaphore::new(OVERDRAFTS).into() }
    }
}

/// What one body has borrowed. Dropping it gives that back.
#[derive(Default)]
pub struct Loan {
    bytes: Option<OwnedSemaphorePermit>,
    overdraft: Option<OwnedSemaphorePermit>,
}

impl Loan {
    pub fn is_empty(&self) -> bool {
        self.bytes.is_none() && self.overdraft.is_none()
    }

    pub fn covers(&self, size: usize) -> bool {
        self.shortfall(size) == 0
    }

    fn shortfall(&self, size: usize) -> usize {
        let borrowed = self.bytes.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
        if self.overdraft.is_some() { 0 } else { size.saturating_sub(FREE_BYTES + borrowed) }
    }

    /// Waits until the body may have this size.
    pub async fn grow_to(&mut self, size: usize, budget: &Budget) {
        let more = self.shortfall(size);
        tokio::select! {
            biased;
            Ok(permit) = budget.bytes.clone().acquire_many_owned(more as u32), if more <= SHARED_BYTES => match &mut self.bytes {
                Some(borrowed) => borrowed.merge(permit),
                None => self.bytes = Some(permit),
            },
            permit = budget.overdrafts.clone().acquire_owned() => self.overdraft = permit.ok(),
        }
    }
}
