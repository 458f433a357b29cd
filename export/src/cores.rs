//! Compressing takes longer than crawling, so the cores share it. A pool of threads would not survive a fork.

use std::thread;

/// Fewer items are not worth a thread.
pub const MIN_SHARE: usize = 4;

/// What `work` makes of each core's share of the items, in their order.
pub fn share<T: Sync, R: Send>(items: &[T], work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    let size = items.len().div_ceil(thread::available_parallelism().map_or(1, Into::into)).max(MIN_SHARE);
    let (own, others) = items.split_at(size.min(items.len()));
    thread::scope(|scope| {
        let threads = Vec::from_iter(others.chunks(size).map(|share| scope.spawn(|| work(share))));
        let results = threads.into_iter().map(|thread| thread.join().expect("compressing does not panic"));
        [work(own)].into_iter().chain(results).collect()
    })
}
