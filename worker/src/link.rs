//! The way to a coordinator, in this process or over gRPC.

use std::{
    fmt,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use futures_util::{StreamExt, stream::BoxStream};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Status;
use trawlnet_proto::{
    Channel, Claim, Dialer, HeartbeatRequest, Hello, MAX_MESSAGE_BYTES, Orders, Record, Report, work_client::WorkClient,
};

/// The calls of the Work service.
pub trait Link: fmt::Display + Send + Sync + 'static {
    fn open(&self, hello: Hello) -> impl Future<Output = Result<Connection, Status>> + Send;
    fn heartbeat(&self, session: u64) -> impl Future<Output = Result<Duration, Status>> + Send;
    fn recall(&self, claim: Claim) -> impl Future<Output = Result<Record, Status>> + Send;
}

pub struct Connection {
    /// Never blocks: the session keeps its own window of unacknowledged reports.
    pub report: Arc<dyn Fn(Report) + Send + Sync>,
    pub orders: BoxStream<'static, Result<Orders, Status>>,
}

/// Coordinators behind gRPC. Each new session tries the next, which finds the one that leads.
pub struct Remote {
    coordinators: Vec<Coordinator>,
    attempts: AtomicUsize,
}

struct Coordinator {
    address: String,
    sessions: WorkClient<Channel>,
    heartbeats: WorkClient<Channel>,
}

impl Remote {
    pub fn new(addresses: &[String], dialer: &Dialer) -> Result<Self, String> {
        let coordinator = |address: &String| {
            let client = || dialer.connect(address.trim()).map(WorkClient::new);
            let sessions = client()?.max_decoding_message_size(MAX_MESSAGE_BYTES);
            Ok(Coordinator { address: address.clone(), sessions, heartbeats: client()? })
        };
        let coordinators = addresses.iter().map(coordinator).collect::<Result<Vec<_>, String>>()?;
        let last = coordinators.len().checked_sub(1).ok_or("a worker needs a coordinator's address")?;
        Ok(Self { coordinators, attempts: AtomicUsize::new(last) })
    }

    fn current(&self) -> &Coordinator {
        &self.coordinators[self.attempts.load(Ordering::Relaxed) % self.coordinators.len()]
    }
}

impl Link for Remote {
    async fn open(&self, hello: Hello) -> Result<Connection, Status> {
        self.attempts.fetch_add(1, Ordering::Relaxed);
        let (sender, reports) = tokio::sync::mpsc::unbounded_channel();
        let report = Arc::new(move |report| _ = sender.send(report));
        report(Report { hello: Some(hello), ..Report::default() });
        let orders = self.current().sessions.clone().session(UnboundedReceiverStream::new(reports)).await?;
        Ok(Connection { report, orders: orders.into_inner().boxed() })
    }

    async fn heartbeat(&self, session: u64) -> Result<Duration, Status> {
        let reply = self.current().heartbeats.clone().heartbeat(HeartbeatRequest { session }).await?;
        Ok(Duration::from_millis(reply.into_inner().valid_for_ms))
    }

    async fn recall(&self, claim: Claim) -> Result<Record, Status> {
        Ok(self.current().sessions.clone().recall(claim).await?.into_inner())
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.current().address.fmt(f)
    }
}
