//! A coordinator and a worker in this process, with no port between them.

use std::{fmt, sync::Arc, time::Duration};

use futures_util::StreamExt;
use tokio::{sync::watch, task::JoinHandle};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Status;
use trawlnet_coordinator::{Coordinator, Database, Handle, Location};
use trawlnet_proto::{Claim, Hello, Record};
use trawlnet_worker::{Connection, Link, Mode, Options};

use crate::{
    client::Client,
    error::{Error, Result},
    machine::blocking,
    place::unusable,
};

pub struct LocalCluster {
    coordinator: Coordinator,
    worker: JoinHandle<std::result::Result<(), Status>>,
    mode: watch::Sender<Mode>,
}

impl LocalCluster {
    pub async fn start(location: Location, options: Options) -> Result<Self> {
        let lead = move || {
            Database::create(&location)
                .and_then(Coordinator::for_one_process)
                .map_err(|error| unusable(&location, error))
        };
        let coordinator = blocking(lead).await?;
        let (mode, modes) = watch::channel(Mode::Work);
        let worker = tokio::spawn(trawlnet_worker::run(InProcess(coordinator.handle()), options, modes));
        Ok(Self { coordinator, worker, mode })
    }

    pub fn client(&self) -> Client {
        Client::local(self.coordinator.service())
    }

    /// Completes only if a fault of ours ends one of the two.
    pub fn failure(&self) -> impl Future<Output = Error> + Send + use<> {
        let (coordinator, mode) = (self.coordinator.handle(), self.mode.clone());
        async move {
            tokio::select! {
                () = coordinator.ended() => {}
                () = mode.closed() => {}
            }
            Error::Failed(
                "trawlnet failed; please report it. Nothing is lost, and the same command resumes the crawl".into(),
            )
        }
    }

    /// Commits every page that has been fetched, and abandons the requests in flight.
    pub async fn stop(self) {
        self.mode.send_replace(Mode::Quit);
        self.worker.await.ok();
        blocking(|| self.coordinator.stop()).await;
    }
}

struct InProcess(Handle);

impl Link for InProcess {
    async fn open(&self, hello: Hello) -> std::result::Result<Connection, Status> {
        let (report, orders) = self.0.join(hello)?;
        Ok(Connection { report: Arc::new(report), orders: UnboundedReceiverStream::new(orders).map(Ok).boxed() })
    }

    async fn heartbeat(&self, session: u64) -> std::result::Result<Duration, Status> {
        self.0.heartbeat(session)
    }

    async fn recall(&self, claim: Claim) -> std::result::Result<Record, Status> {
        self.0.recall(claim).await
    }
}

impl fmt::Display for InProcess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the store")
    }
}
