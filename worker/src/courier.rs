//! Sends reports in order, each once its bodies are in their run's bucket.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use foldhash::HashMap;
use tokio::{sync::mpsc::UnboundedReceiver, time::sleep};
use trawlnet_bodies::{Bucket, BucketError};
use trawlnet_proto::{Outcome, Report, outcome};

const RETRY_EVERY: Duration = Duration::from_secs(1);
/// After this long the worker's URLs had better go to others, which may reach the bucket.
const PATIENCE: Duration = Duration::from_secs(10);

pub struct Parcel {
    pub report: Report,
    /// By task, for the outcomes whose body goes to a bucket.
    pub buckets: HashMap<u64, Arc<Bucket>>,
}

/// Ends only if a bucket keeps failing, and returns that bucket.
pub async fn deliver(
    mut parcels: UnboundedReceiver<Parcel>,
    send: Arc<dyn Fn(Report) + Send + Sync>,
) -> Option<Arc<Bucket>> {
    loop {
        let Parcel { mut report, mut buckets } = parcels.recv().await?;
        while let Some(bucket) = buckets.values().next().cloned() {
            let tasks: HashMap<_, _> = buckets.extract_if(|_, other| Arc::ptr_eq(other, &bucket)).collect();
            let outcomes = report.outcomes.iter_mut().filter(|outcome| tasks.contains_key(&outcome.task));
            if let Err(error) = upload(&bucket, outcomes.collect()).await {
                tracing::warn!("crawling is paused, with nothing lost, until bodies can be stored again: {error}");
                return Some(bucket);
            }
        }
        send(report);
    }
}

async fn upload(bucket: &Bucket, outcomes: Vec<&mut Outcome>) -> Result<(), BucketError> {
    let answers = outcomes.into_iter().filter_map(|outcome| match &mut outcome.result {
        Some(outcome::Result::Answer(answer)) if !answer.body.is_empty() => Some(answer),
        _ => None,
    });
    let (mut answers, began) = (Vec::from_iter(answers), Instant::now());
    loop {
        match bucket.upload(&mut answers).await {
            Err(_) if began.elapsed() < PATIENCE => sleep(RETRY_EVERY).await,
            result => return result,
        }
    }
}

pub async fn wait_until_usable(bucket: &Bucket) {
    while bucket.check().await.is_err() {
        sleep(RETRY_EVERY).await;
    }
}
