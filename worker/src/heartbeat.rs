//! Keeps a session's leases valid. Each extension counts from when its heartbeat was sent.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tokio::{
    sync::watch,
    time::{sleep, timeout},
};
use tonic::{Code, Status};

use crate::Link;

const EVERY: Duration = Duration::from_secs(1);
/// For a coordinator to answer at all. One that is frozen accepts connections and says nothing.
pub const PATIENCE: Duration = Duration::from_secs(2);

/// Returns when the session now ends.
pub async fn beat(link: &impl Link, session: u64) -> Result<Instant, Status> {
    let sent = Instant::now();
    Ok(sent + link.heartbeat(session).await?)
}

/// Returns when the coordinator has ended the session.
pub async fn keep_alive(link: Arc<impl Link>, session: u64, valid_until: watch::Sender<Instant>) {
    loop {
        sleep(EVERY).await;
        match timeout(PATIENCE, beat(&*link, session)).await {
            Ok(Ok(until)) => _ = valid_until.send_replace(until),
            Ok(Err(status)) if status.code() == Code::NotFound => return,
            _ => {}
        }
    }
}
