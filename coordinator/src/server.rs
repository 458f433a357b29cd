//! The coordinator on a port.

use std::time::Duration;

use futures_util::{StreamExt, stream::BoxStream};
use subtle::ConstantTimeEq;
use tokio::net::TcpListener;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{
    Request, Response, Status, Streaming,
    service::interceptor::InterceptedService,
    transport::{Server, server::TcpIncoming},
};
use trawlnet_proto::{
    HeartbeatReply, HeartbeatRequest, MAX_MESSAGE_BYTES, Orders, Report,
    control_server::ControlServer,
    work_server::{Work, WorkServer},
};

use crate::{Coordinator, Handle};

/// Serves until the future is dropped. With a token, every call must carry it.
pub async fn serve(
    coordinator: &Coordinator,
    listener: TcpListener,
    token: Option<&str>,
) -> Result<(), tonic::transport::Error> {
    let expected = token.map(|token| format!("Bearer {token}"));
    let check_token = move |request: Request<()>| {
        let given = request.metadata().get("authorization").map_or(&[][..], |value| value.as_bytes());
        match expected.as_ref().is_none_or(|expected| expected.as_bytes().ct_eq(given).into()) {
            true => Ok(request),
            false => Err(Status::unauthenticated("the coordinator wants its token; set TRAWLNET_TOKEN to it")),
        }
    };
    let work = WorkServer::new(coordinator.handle()).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let control = ControlServer::new(coordinator.service());
    Server::builder()
        .http2_adaptive_window(Some(true))
        .http2_keepalive_interval(Some(Duration::from_secs(10)))
        .add_service(InterceptedService::new(work, check_token.clone()))
        .add_service(InterceptedService::new(control, check_token))
        .serve_with_incoming(TcpIncoming::from(listener).with_nodelay(Some(true)))
        .await
}

#[tonic::async_trait]
impl Work for Handle {
    type SessionStream = BoxStream<'static, Result<Orders, Status>>;

    async fn session(&self, request: Request<Streaming<Report>>) -> Result<Response<Self::SessionStream>, Status> {
        let mut reports = request.into_inner();
        let hello = reports.message().await?.and_then(|report| report.hello);
        let (submit, orders) =
            self.join(hello.ok_or_else(|| Status::invalid_argument("a session starts with Hello"))?)?;
        tokio::spawn(async move {
            while let Ok(Some(report)) = reports.message().await {
                submit(report);
            }
        });
        Ok(Response::new(UnboundedReceiverStream::new(orders).map(Ok).boxed()))
    }

    async fn heartbeat(&self, request: Request<HeartbeatRequest>) -> Result<Response<HeartbeatReply>, Status> {
        let valid_for = Handle::heartbeat(self, request.into_inner().session)?;
        Ok(Response::new(HeartbeatReply { valid_for_ms: valid_for.as_millis() as u64 }))
    }
}
