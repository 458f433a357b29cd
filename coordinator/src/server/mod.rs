//! The coordinator on a port: both gRPC services with health and reflection, and plain HTTP.

mod tokens;
mod work;

use std::{io, sync::Arc, time::Duration};

use axum::{Router, http::StatusCode, routing::get};
use futures_util::StreamExt;
use tokio::{net::TcpListener, time::timeout};
use tokio_rustls::TlsAcceptor;
use tonic::{
    service::{Routes, interceptor::InterceptedService},
    transport::{Server, server::TcpIncoming},
};
use trawlnet_proto::{DESCRIPTORS, MAX_MESSAGE_BYTES, control_server::ControlServer, work_server::WorkServer};

use crate::Coordinator;
pub use tokens::{Role, Tokens};

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(5);
const HANDSHAKES_AT_ONCE: usize = 4096;

/// Who is let in, and how.
pub struct Door {
    pub tokens: Tokens,
    pub tls: Option<rustls::ServerConfig>,
}

/// Serves until the future is dropped. The `pages` guard themselves.
pub async fn serve(
    coordinator: &Coordinator,
    listener: TcpListener,
    door: Door,
    pages: Router,
) -> Result<(), tonic::transport::Error> {
    let routes = routes(coordinator, &door.tokens, pages);
    let mut server = Server::builder()
        .accept_http1(true)
        .http2_adaptive_window(Some(true))
        .http2_keepalive_interval(Some(Duration::from_secs(10)));
    // Running out of descriptors for a while must not end the server.
    let sockets = TcpIncoming::from(listener).with_nodelay(Some(true)).filter_map(async |accepted| match accepted {
        Ok(socket) => Some(socket),
        Err(_) => (tokio::time::sleep(Duration::from_millis(100)).await, None).1,
    });
    let Some(mut tls) = door.tls else {
        return server.add_routes(routes).serve_with_incoming(sockets.map(io::Result::Ok)).await;
    };
    tls.alpn_protocols = trawlnet_tls::http_protocols();
    let acceptor = TlsAcceptor::from(Arc::new(tls));
    let handshakes =
        sockets.map(|socket| timeout(HANDSHAKE_TIMEOUT, acceptor.accept(socket))).buffer_unordered(HANDSHAKES_AT_ONCE);
    let secured = handshakes.filter_map(async |handshake| handshake.ok()?.ok().map(io::Result::Ok));
    server.add_routes(routes).serve_with_incoming(secured).await
}

/// Health and reflection say nothing about any crawl, and probes carry no token.
fn routes(coordinator: &Coordinator, tokens: &Tokens, pages: Router) -> Routes {
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let work = WorkServer::new(coordinator.handle()).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let service = coordinator.service();
    let control = ControlServer::new(service.clone()).max_decoding_message_size(service.max_request_bytes());
    let grpc = Routes::new(tonic_health::server::health_reporter().1)
        .add_service(reflection().build_v1().expect("the descriptors are valid"))
        .add_service(reflection().build_v1alpha().expect("the descriptors are valid"))
        .add_service(InterceptedService::new(work, tokens.check(Role::Worker)))
        .add_service(InterceptedService::new(control, tokens.check(Role::Operator)));
    let sessions = coordinator.handle.sessions.clone();
    let readiness = async move || match sessions.is_leading() {
        true => (StatusCode::OK, "leading\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "standing by, or waiting for the database\n"),
    };
    // gRPC clients read a 404 as UNIMPLEMENTED.
    let router = grpc.into_axum_router().route("/healthz", get("ok\n")).route("/readyz", get(readiness));
    router.merge(pages).fallback(StatusCode::NOT_FOUND).into()
}
