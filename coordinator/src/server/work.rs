//! The Work service, over the engine's channels.

use futures_util::{StreamExt, stream::BoxStream};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status, Streaming};
use trawlnet_proto::{Claim, HeartbeatReply, HeartbeatRequest, Orders, Record, Report, work_server::Work};

use crate::Handle;

#[tonic::async_trait]
impl Work for Handle {
    type SessionStream = BoxStream<'static, Result<Orders, Status>>;

    async fn session(&self, request: Request<Streaming<Report>>) -> Result<Response<Self::SessionStream>, Status> {
        let mut reports = request.into_inner();
        let hello = reports.message().await?.and_then(|report| report.hello);
        let (submit, orders) =
            self.join(hello.ok_or_else(|| Status::invalid_argument("a session starts with Hello"))?)?;
        let (refuse, refusal) = tokio::sync::oneshot::channel();
        tokio::spawn(async move {
            while let Some(report) = reports.next().await {
                match report {
                    Ok(report) => submit(report),
                    // It is oversized or malformed, and the worker is told which.
                    Err(status) => return drop(refuse.send(status)),
                }
            }
        });
        let mut orders = UnboundedReceiverStream::new(orders).take_until(refusal);
        let replies = futures_util::stream::poll_fn(move |context| {
            orders.poll_next_unpin(context).map(|next| next.map(Ok).or_else(|| orders.take_result()?.ok().map(Err)))
        });
        Ok(Response::new(replies.boxed()))
    }

    async fn heartbeat(&self, request: Request<HeartbeatRequest>) -> Result<Response<HeartbeatReply>, Status> {
        let valid_for = Handle::heartbeat(self, request.into_inner().session)?;
        Ok(Response::new(HeartbeatReply { valid_for_ms: valid_for.as_millis() as u64 }))
    }

    async fn recall(&self, request: Request<Claim>) -> Result<Response<Record>, Status> {
        Handle::recall(self, request.into_inner()).await.map(Response::new)
    }
}
