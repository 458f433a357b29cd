//! Requests to one origin, over hyper's pool of connections. reqwest's layers above that would add a tenth to a small
//! page's cost, for redirects and retries that must not be made here.

use std::{
    error::Error as _,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures_util::future::Either;
use h2::Reason;
use http::{
    HeaderMap, HeaderValue, Method, Request, Version,
    header::{CONTENT_LENGTH, PROXY_AUTHORIZATION},
    response::Parts,
    uri::InvalidUri,
};
use http_body_util::BodyExt;
use hyper::body::{Body, Incoming};
use hyper_util::{
    client::legacy::{
        Client, Error,
        connect::{CaptureConnection, Connected, HttpInfo, capture_connection},
    },
    rt::{TokioExecutor, TokioTimer},
};
use trawlnet_proto::{Failure, FailureKind};
use url::Url;

use super::{
    connect::{Connector, Route},
    content::Content,
    failure,
};

const IDLE_TIMEOUT: Duration = Duration::from_secs(15);
const MAX_HEADERS: usize = 1000;
const MAX_HTTP2_HEADER_BYTES: u32 = 256 << 10;
/// What a server may send ahead while a body waits for memory.
const HTTP2_STREAM_WINDOW: u32 = 256 << 10;
/// Room for many such streams, so that those that wait cannot starve the one that may go on.
const HTTP2_CONNECTION_WINDOW: u32 = 1 << 30;
/// Of a request that the server has not looked at. They are not among its `--retries`.
const MAX_RESENDS: usize = 8;

pub struct Transport {
    client: Client<Connector, Content>,
    default_headers: Arc<HeaderMap>,
    /// For the requests that go to the proxy itself, and not through a tunnel.
    proxy_login: Option<HeaderValue>,
    timeout: Duration,
    /// As of the last answer. It spares most origins what HTTP/2 needs.
    is_http1: AtomicBool,
}

pub struct Response {
    pub url: Url,
    pub head: Parts,
    body: Incoming,
}

impl Transport {
    pub fn new(route: Route, default_headers: Arc<HeaderMap>) -> Self {
        let proxy_login = route.proxy.as_ref().and_then(|proxy| proxy.basic_auth()).cloned();
        let timeout = route.timeout;
        let client = Client::builder(TokioExecutor::new())
            .timer(TokioTimer::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .http1_max_headers(MAX_HEADERS)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .http2_max_header_list_size(MAX_HTTP2_HEADER_BYTES)
            .http2_initial_stream_window_size(HTTP2_STREAM_WINDOW)
            .http2_initial_connection_window_size(HTTP2_CONNECTION_WINDOW)
            .build(Connector(route.into()));
        Self { client, default_headers, proxy_login, timeout, is_http1: false.into() }
    }

    /// The URL takes the place of the request's own.
    pub fn send(&self, url: Url, mut request: Request<Content>) -> impl Future<Output = Result<Response, Failure>> {
        let login =
            self.proxy_login.iter().filter(|_| url.scheme() == "http").map(|login| (&PROXY_AUTHORIZATION, login));
        for (name, value) in self.default_headers.iter().chain(login) {
            request.headers_mut().entry(name).or_insert_with(|| value.clone());
        }
        // hyper would leave it out, and some servers then answer 411.
        if request.body().is_end_stream() && [Method::POST, Method::PUT, Method::PATCH].contains(request.method()) {
            request.headers_mut().insert(CONTENT_LENGTH, 0.into());
        }
        let sent = url.as_str().parse().map(|uri| {
            *request.uri_mut() = uri;
            match url.scheme() {
                "https" if !self.is_http1.load(Relaxed) => Either::Left(Box::pin(self.maybe_over_http2(request))),
                _ => Either::Right(self.client.request(request)),
            }
        });
        async {
            let sent = sent.map_err(|error: InvalidUri| Failure::new(FailureKind::InvalidUrl, error.to_string()))?;
            let (head, body) = sent.await.map_err(|error| failure::classify(&error, error.is_connect()))?.into_parts();
            self.is_http1.store(head.version < Version::HTTP_2, Relaxed);
            Ok(Response { url, head, body })
        }
    }

    async fn maybe_over_http2(&self, mut request: Request<Content>) -> Result<http::Response<Incoming>, Error> {
        let (mut resends, began) = (0..MAX_RESENDS, Instant::now());
        loop {
            let spare = resends.next().and_then(|_| copy_of(&request));
            let mut unanswered = Unanswered(Some(capture_connection(&mut request)), began + self.timeout);
            let result = self.client.request(request).await;
            unanswered.0.take();
            match spare {
                Some(spare) if result.as_ref().is_err_and(was_turned_away) => request = spare,
                _ => return result,
            }
        }
    }
}

fn copy_of(request: &Request<Content>) -> Option<Request<Content>> {
    let mut copy = Request::new(request.body().to_resend()?);
    (*copy.method_mut(), *copy.uri_mut()) = (request.method().clone(), request.uri().clone());
    copy.headers_mut().clone_from(request.headers());
    Some(copy)
}

/// RFC 9113 8.7. Servers end a connection after so many requests, and ignore those that were on their way.
fn was_turned_away(error: &Error) -> bool {
    let Some(cause) = error.source().and_then(|cause| cause.downcast_ref::<hyper::Error>()) else { return false };
    match cause.source().and_then(|cause| cause.downcast_ref::<h2::Error>()) {
        Some(end) if end.is_go_away() => end.is_remote() && end.reason() == Some(Reason::NO_ERROR),
        Some(reset) => reset.is_remote() && reset.reason() == Some(Reason::REFUSED_STREAM),
        None => cause.is_canceled() && error.connect_info().is_some_and(Connected::is_negotiated_h2),
    }
}

/// Takes a connection out of the pool when a request on it is given up after that time, and lets its other requests finish. Or one
/// that has hung would get every retry, since HTTP/2 outlives a timeout and a proxy keeps TCP from noticing.
struct Unanswered(Option<CaptureConnection>, Instant);

impl Drop for Unanswered {
    fn drop(&mut self) {
        if let Some(connection) = self.0.as_ref().filter(|_| Instant::now() >= self.1) {
            connection.connection_metadata().iter().for_each(Connected::poison);
        }
    }
}

impl Response {
    pub fn remote_address(&self) -> Option<SocketAddr> {
        self.head.extensions.get().map(HttpInfo::remote_addr)
    }

    /// `None` at the end of the body.
    pub async fn chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        while let Some(frame) = self.body.frame().await {
            if let Ok(chunk) = frame.map_err(|error| failure::classify(&error, false))?.into_data() {
                return Ok(Some(chunk));
            }
        }
        Ok(None)
    }
}
