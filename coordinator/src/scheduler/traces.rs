//! Starts a trace for each batch of a lease, as far as a budget goes.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tracing::Span;
use trawlnet_proto::{Task, trace};
use trawlnet_shared::urls::{Parts, domain_of};

use super::WorkerId;

/// About 200 fetches a second are traced, so that tracing costs a fast crawl no more than a slow one.
const COST_OF_TASK: Duration = Duration::from_millis(5);
const BURST: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Tracer {
    /// When the traces so far are paid for.
    paid_at: Option<Instant>,
}

impl Tracer {
    /// Tells the tasks of it too.
    pub fn open(&mut self, tasks: &mut [Task], worker: WorkerId, now: Instant) -> Option<Arc<Span>> {
        let paid_at = self.paid_at.map_or(now, |paid_at| paid_at.max(now));
        if paid_at > now + BURST {
            return None;
        }
        let span = tracing::info_span!(
            target: trace::TARGET,
            "lease",
            domain = domain_of(Parts::of(&tasks[0].url).host),
            urls = tasks.len() as i64,
            worker = format!("{worker:x}"),
        );
        if span.is_disabled() {
            return None;
        }
        let parent = trace::parent_of(&span);
        tasks.iter_mut().for_each(|task| task.traceparent.clone_from(&parent));
        self.paid_at = Some(paid_at + COST_OF_TASK * tasks.len() as u32);
        Some(span.into())
    }
}
