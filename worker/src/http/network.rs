//! Whether a request failed because this machine is offline.
//!
//! The test is to connect again to servers that answered lately. No request is sent to them.

use std::{
    collections::VecDeque,
    io::ErrorKind,
    net::SocketAddr,
    sync::{Mutex, MutexGuard},
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use tokio::{net::TcpStream, time::timeout};
use trawlnet_proto::{Failure, FailureKind};

const WITNESSES: usize = 3;
/// An answer, or a test, holds for this long.
const FRESH: Duration = Duration::from_secs(1);
const TEST_TIMEOUT: Duration = Duration::from_secs(2);
/// After this long it may as well be the witnesses that are gone, and failures count again.
const LONGEST_OUTAGE: Duration = Duration::from_secs(600);
/// For a standalone worker that has never had an answer, and finds no route.
const LONGEST_WAIT_FOR_A_ROUTE: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Network {
    history: Mutex<History>,
    /// Locked during a test, so that one serves all the requests that fail meanwhile.
    last_test: tokio::sync::Mutex<Option<(Instant, bool)>>,
}

#[derive(Clone, Default)]
struct History {
    witnesses: VecDeque<SocketAddr>,
    last_answer: Option<Instant>,
    failing_since: Option<Instant>,
}

impl Network {
    pub fn answered(&self, server: Option<SocketAddr>) {
        let mut history = self.history();
        (history.last_answer, history.failing_since) = (Some(Instant::now()), None);
        if let Some(server) = server.filter(|server| !history.witnesses.contains(server)) {
            history.witnesses.truncate(WITNESSES - 1);
            history.witnesses.push_front(server);
        }
    }

    pub async fn is_to_blame(&self, failure: &Failure, is_standalone: bool) -> bool {
        if !(failure.unreached || failure.kind() == FailureKind::Timeout) {
            return false;
        }
        let failing_for = self.history().failing_since.get_or_insert_with(Instant::now).elapsed();
        let History { witnesses, last_answer, .. } = self.history().clone();
        match last_answer {
            None => is_standalone && failure.unroutable && failing_for < LONGEST_WAIT_FOR_A_ROUTE,
            Some(then) if failing_for > LONGEST_OUTAGE || then.elapsed() < FRESH && !failure.unroutable => false,
            Some(_) => self.are_unreachable(witnesses).await,
        }
    }

    async fn are_unreachable(&self, witnesses: VecDeque<SocketAddr>) -> bool {
        let mut last_test = self.last_test.lock().await;
        if let Some((_, verdict)) = last_test.filter(|(then, _)| then.elapsed() < FRESH) {
            return verdict;
        }
        let verdict = !witnesses.is_empty() && !join_all(witnesses.into_iter().map(is_reachable)).await.contains(&true);
        if verdict && !last_test.is_some_and(|(_, was_offline)| was_offline) {
            tracing::warn!("the network seems to be down; crawling waits for it, with nothing lost");
        }
        *last_test = Some((Instant::now(), verdict));
        verdict
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().expect("no panic holds it")
    }
}

/// A refusal has crossed the network too.
async fn is_reachable(witness: SocketAddr) -> bool {
    let connecting = timeout(TEST_TIMEOUT, TcpStream::connect(witness)).await;
    connecting.is_ok_and(|connected| connected.err().is_none_or(|error| error.kind() == ErrorKind::ConnectionRefused))
}
