//! The Control service, in this process or over gRPC, with the patience to sit out a failover.

use std::{
    error::Error as _,
    io,
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use tonic::{Code, Request, Status};
use trawlnet_coordinator::{InProcess, Service};
use trawlnet_proto::{
    AddSeedsRequest, ChangeRequest, Channel, Dialer, ExplainRequest, Explanation, FinishRequest, MAX_MESSAGE_BYTES,
    PruneReply, PruneRequest, ReadKnownReply, ReadKnownRequest, ReadRecordsReply, ReadRecordsRequest, ReadSkipsReply,
    ReadSkipsRequest, Run, StartRequest, StatusReply, StatusRequest, SteerRequest, control_client::ControlClient,
    control_server::Control, explain,
};

use crate::{
    error::{Error, Result},
    place::no_such_crawl,
};

/// For a first answer. After one, a client waits for as long as it takes.
const PATIENCE: Duration = Duration::from_secs(3);
const FAILOVER: Duration = Duration::from_secs(10);
const RETRY_EVERY: Duration = Duration::from_millis(100);

enum Server {
    Local(Service),
    Remote { address: String, control: ControlClient<Channel> },
}

pub struct Client {
    servers: Vec<Server>,
    /// Picks the server. Each failure moves on to the next, which finds the one that leads.
    failures: AtomicUsize,
    has_had_answer: AtomicBool,
}

macro_rules! calls {
    ($($call:ident: $request:ty => $reply:ty,)*) => {$(
        pub async fn $call(&self, request: $request) -> Result<$reply> {
            let request = &request;
            self.persist(|server| async move {
                let mut request = Request::new(Clone::clone(request));
                let reply = match server {
                    Server::Local(service) => {
                        request.extensions_mut().insert(InProcess);
                        service.$call(request).await
                    }
                    Server::Remote { control, .. } => control.clone().$call(request).await,
                };
                reply.map(tonic::Response::into_inner)
            })
            .await
        }
    )*};
}

impl Client {
    pub fn local(service: Service) -> Self {
        Self::of(vec![Server::Local(service)])
    }

    pub fn remote(addresses: &str, dialer: &Dialer) -> Result<Self> {
        let server = |address: &str| {
            let control = ControlClient::new(dialer.connect(address).map_err(Error::Usage)?);
            Ok(Server::Remote {
                address: address.into(),
                control: control.max_decoding_message_size(MAX_MESSAGE_BYTES),
            })
        };
        addresses.split(',').map(str::trim).map(server).collect::<Result<_>>().map(Self::of)
    }

    fn of(servers: Vec<Server>) -> Self {
        Self { servers, failures: AtomicUsize::new(0), has_had_answer: AtomicBool::new(false) }
    }

    /// `None` for a cluster.
    pub fn service(&self) -> Option<&Service> {
        if let [Server::Local(service)] = &self.servers[..] { Some(service) } else { None }
    }

    calls! {
        start: StartRequest => Run,
        add_seeds: AddSeedsRequest => Run,
        read_records: ReadRecordsRequest => ReadRecordsReply,
        read_skips: ReadSkipsRequest => ReadSkipsReply,
        steer: SteerRequest => Run,
        finish: FinishRequest => Run,
        change: ChangeRequest => Run,
        status: StatusRequest => StatusReply,
        explain: ExplainRequest => Explanation,
        read_known: ReadKnownRequest => ReadKnownReply,
        prune: PruneRequest => PruneReply,
    }

    /// With the crawl's latest run, if it has one.
    pub async fn status_of(&self, name: &str) -> Result<StatusReply> {
        self.status(StatusRequest { name: name.into(), every_run: false }).await
    }

    pub async fn existing_run(&self, name: &str) -> Result<Run> {
        match self.status_of(name).await?.runs.pop() {
            Some(run) => Ok(run),
            None => Err(self.lacks(name).await),
        }
    }

    /// Those that have not been pruned, oldest first. There is at least one.
    pub async fn runs(&self, name: &str) -> Result<Vec<Run>> {
        let runs = self.status(StatusRequest { name: name.into(), every_run: true }).await?.runs;
        if runs.is_empty() { Err(self.lacks(name).await) } else { Ok(runs) }
    }

    /// The error for a crawl that is not in this store.
    pub async fn lacks(&self, name: &str) -> Error {
        let runs = self.status(StatusRequest::default()).await.unwrap_or_default().runs;
        no_such_crawl(name, runs.into_iter().map(|run| run.name).collect())
    }

    async fn persist<'s, T, F: Future<Output = std::result::Result<T, Status>>>(
        &'s self,
        call: impl Fn(&'s Server) -> F,
    ) -> Result<T> {
        let (began, mut has_warned, mut has_met_standby, mut attempts) = (Instant::now(), false, false, 0);
        loop {
            let server = &self.servers[self.failures.load(Relaxed) % self.servers.len()];
            let status = match call(server).await {
                Ok(reply) => {
                    self.has_had_answer.store(true, Relaxed);
                    return Ok(reply);
                }
                // A status with a source is the transport's, not the coordinator's.
                Err(status) if status.code() == Code::Unavailable || status.source().is_some() => status,
                Err(status) => return Err(status.into()),
            };
            self.failures.fetch_add(1, Relaxed);
            attempts += 1;
            has_met_standby |= matches!(server, Server::Remote { .. }) && status.source().is_none();
            if began.elapsed() > PATIENCE && attempts >= self.servers.len() {
                let trouble = match server {
                    Server::Local(_) => explain(&status),
                    Server::Remote { address, .. } => {
                        let cause =
                            if self.has_had_answer.load(Relaxed) { explain(&status) } else { diagnose(&status) };
                        format!("cannot use the coordinator {address}: {cause}")
                    }
                };
                // A standby that answers will lead soon.
                if !self.has_had_answer.load(Relaxed) && (!has_met_standby || began.elapsed() > PATIENCE + FAILOVER) {
                    return Err(Error::Unavailable(trouble));
                } else if !std::mem::replace(&mut has_warned, true) {
                    tracing::warn!("{trouble}; trying again");
                }
            }
            tokio::time::sleep(RETRY_EVERY).await;
        }
    }
}

/// The transport's own words for a wrong address name no fix.
fn diagnose(status: &Status) -> String {
    let root = std::iter::successors(status.source(), |&error| error.source()).last();
    let of_socket = root.and_then(|root| root.downcast_ref::<io::Error>());
    let of_tls = of_socket.and_then(|error| error.get_ref()?.downcast_ref::<rustls::Error>());
    if root.and_then(|root| root.downcast_ref::<h2::Error>()?.reason()) == Some(h2::Reason::FRAME_SIZE_ERROR) {
        "it is not a trawlnet coordinator; check the port".into()
    } else if matches!(of_tls, Some(rustls::Error::InvalidMessage(_))) {
        "it does not speak TLS; try http://".into()
    } else if of_socket.is_some_and(|error| error.kind() == io::ErrorKind::ConnectionRefused) {
        format!("{}; start `trawlnet coordinator` there", explain(status))
    } else {
        format!("{}; check its scheme, host and port", explain(status))
    }
}
