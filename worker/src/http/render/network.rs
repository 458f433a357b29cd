//! The requests that a page makes in the browser. They take the crawl's own way, and meet the same guard.

use std::{
    io,
    net::SocketAddr,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use bytes::Bytes;
use futures_util::{FutureExt, future::BoxFuture};
use http::header::{ACCEPT_ENCODING, CONTENT_LENGTH, COOKIE, HOST};
use tokio::{
    net::TcpStream,
    time::{Instant, sleep, timeout_at},
};
use trawlnet_browser::Network;
use trawlnet_proto::{Answer, Failure, FailureKind, Trust};
use trawlnet_shared::{
    identity::DomainKey,
    urls::{fetchable, spelled_address},
};
use url::{Origin, Url};

use crate::http::{Loan, Tools, body, client::Via, content::Content, download::Download, failure, headers};

/// For one run. The rest go to the debug log.
const MAX_WARNINGS: u64 = 5;
/// Short, because the page waits in its tab.
const RETRY_DELAY: Duration = Duration::from_millis(500);
const MAX_SETBACKS: usize = 64;

pub struct PageNetwork {
    tools: Arc<Tools>,
    page: String,
    origin: Origin,
    domain: DomainKey,
    /// Of that origin. No other has any.
    trust: Trust,
    via: Option<(usize, Url)>,
    pause_ms: AtomicU64,
    was_personal: AtomicBool,
    /// The first requests to the page's own domain that failed for a cause that may pass, and have not succeeded since.
    setbacks: Mutex<Vec<(http::Uri, Failure)>>,
}

impl PageNetwork {
    pub(in crate::http) fn new(tools: Arc<Tools>, page: &Url, trust: Trust, via: Option<Via>) -> Self {
        let (origin, domain, via) =
            (page.origin(), DomainKey::of(page.as_str()), via.map(|(at, proxy)| (at, proxy.clone())));
        Self {
            tools,
            page: page.to_string(),
            origin,
            domain,
            trust,
            via,
            pause_ms: 0.into(),
            was_personal: false.into(),
            setbacks: Mutex::default(),
        }
    }

    /// The longest that the page's own site has asked for.
    pub fn pause_ms(&self) -> u64 {
        self.pause_ms.load(Relaxed)
    }

    /// Whether a request had cookies or the user's headers.
    pub fn was_personal(&self) -> bool {
        self.was_personal.load(Relaxed)
    }

    /// A failure that has the page fetched again, if a setback may be the cause of the symptom.
    pub fn excuse_for(&self, symptom: impl std::fmt::Display) -> Option<Failure> {
        let (uri, cause) = self.setbacks().first()?.clone();
        let message = format!("{symptom}, without {}: {}", shown(&uri), cause.message);
        Some(Failure { was_answered: true, ..Failure::new(cause.kind(), message) })
    }

    fn setbacks(&self) -> MutexGuard<'_, Vec<(http::Uri, Failure)>> {
        self.setbacks.lock().expect("no panic holds it")
    }

    /// The page may be incomplete.
    fn warn(&self, uri: &http::Uri, problem: impl std::fmt::Display) {
        let (page, missing) = (&self.page, shown(uri));
        match self.tools.render_warnings.fetch_add(1, Relaxed) {
            ..MAX_WARNINGS => tracing::warn!("{page} was rendered without {missing}: {problem}"),
            _ => tracing::debug!("{page} was rendered without {missing}: {problem}"),
        }
    }

    fn check(&self, url: &Url) -> Result<Trust, Failure> {
        let trust = if url.origin() == self.origin { self.trust } else { Trust::None };
        self.tools.boundary.judge_seed(url.as_str()).map_err(|_| refusal("its domain is blocked"))?;
        self.tools.client.check_spelled_address(url, trust).map(|()| trust)
    }

    /// Trackers and adverts fail all the time, so only the page's own domain is asked twice.
    async fn persist(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>, String> {
        let (uri, mut result) = (request.uri(), self.exchange(request.clone()).await);
        let is_own = DomainKey::of(&uri.to_string()) == self.domain;
        let may_repeat = is_own && request.method().is_safe() && self.tools.client.may_retry;
        if may_repeat && passing_fault(&result).is_some() && self.pause_ms() == 0 {
            sleep(RETRY_DELAY).await;
            result = self.exchange(request.clone()).await;
        }
        let fault = passing_fault(&result);
        match (&result, &fault) {
            (Err(failure), _) => self.warn(uri, failure),
            (Ok(answer), Some(_)) => self.warn(uri, answer.status()),
            (Ok(_), None) => self.setbacks().retain(|(failed, _)| failed != uri),
        }
        if let Some(fault) = fault.filter(|_| is_own && self.setbacks().len() < MAX_SETBACKS) {
            self.setbacks().push((uri.clone(), fault));
        }
        result.map_err(|failure| failure.to_string())
    }

    async fn exchange(&self, request: http::Request<Bytes>) -> Result<http::Response<Bytes>, Failure> {
        let (Tools { client, machine, requests, reader, .. }, (head, content)) = (&*self.tools, request.into_parts());
        let url =
            Url::parse(&head.uri.to_string()).ok().and_then(fetchable).ok_or_else(|| refusal("it is not http"))?;
        let (trust, domain) = (self.check(&url)?, DomainKey::of(url.as_str()));
        // The worker's own proxies may be for other hosts than the page's.
        let via = match (&self.via, client.proxies.is_empty()) {
            (via, true) => {
                machine.options.proxies.pool_for(&url).map(|pool| pool.like(via.as_ref().map(|(_, proxy)| proxy)))
            }
            (via, false) => via.as_ref().map(|(at, proxy)| (*at, proxy)),
        };
        if via.is_some() {
            client.check_behind_proxy(&url).await?;
        }
        let (way, began) = (client.for_origin(&url, via, machine)?, Instant::now());
        let mut request = http::Request::from_parts(head, Content::of(content));
        [ACCEPT_ENCODING, CONTENT_LENGTH, HOST].into_iter().for_each(|name| _ = request.headers_mut().remove(name));
        let is_personal = requests.add_own_headers(&mut request, &url, trust) || request.headers().contains_key(COOKIE);
        self.was_personal.fetch_or(is_personal, Relaxed);

        let response = timeout_at(began + client.timeout, way.send(url, request)).await;
        let response = response.map_err(|_| failure::timed_out(client.timeout))??;
        if domain == self.domain {
            self.pause_ms
                .fetch_max(headers::pause(response.head.status, &response.head.headers).as_millis() as u64, Relaxed);
        }
        // The page's loan would keep its own requests waiting for ever, so the browser bounds these instead.
        let (mut loan, budget) = (Loan::default(), Default::default());
        let mut download = Download::new(response, began, client.timeout, &budget, &mut loan);
        let is_whole = download.read_whole(reader.max_body).await?;
        let decoded =
            is_whole.then(|| body::decode(&download.take(), &download.response.head.headers, reader.max_body, true));
        let decoded = decoded.transpose()?.filter(|body| body.len() <= reader.max_body);
        let mut response = http::Response::new(decoded.ok_or_else(|| failure::too_large(reader.max_body))?);
        (*response.status_mut(), *response.headers_mut()) =
            (download.response.head.status, std::mem::take(&mut download.response.head.headers));
        Ok(response)
    }

    async fn addresses(&self, host: &str, port: u16) -> Result<Vec<SocketAddr>, Failure> {
        let host = if host.contains(':') && !host.starts_with('[') { format!("[{host}]") } else { host.into() };
        let scheme = if let Origin::Tuple(scheme, ..) = &self.origin { scheme } else { "http" };
        let url = Url::parse(&format!("{scheme}://{host}:{port}/")).map_err(|_| refusal("it names no host"))?;
        let (Tools { client, machine, .. }, host) = (&*self.tools, url.host_str().unwrap_or_default());
        self.check(&url)?;
        if self.via.is_some() || machine.options.proxies.pool_for(&url).is_some() {
            return Err(refusal("it would go round the proxy"));
        }
        let found = client.names.addresses(host).await?;
        let permitted = if spelled_address(host).is_some() { found } else { client.names.guard.permitted(found)? };
        Ok(permitted.into_iter().map(|address| SocketAddr::new(address, port)).collect())
    }
}

fn passing_fault(result: &Result<http::Response<Bytes>, Failure>) -> Option<Failure> {
    match result.as_ref().map(http::Response::status) {
        Ok(status) => Answer { status: status.as_u16().into(), ..Answer::default() }
            .is_transient()
            .then(|| Failure::new(FailureKind::Protocol, status.to_string())),
        Err(failure) => (failure.is_of_the_network() && !failure.is_final).then(|| failure.clone()),
    }
}

/// The query is left out, since it often holds a key.
fn shown(uri: &http::Uri) -> String {
    format!("{}{}", uri.authority().map_or("", |host| host.as_str()), uri.path())
}

fn refusal(cause: &str) -> Failure {
    Failure::new(FailureKind::Render, cause)
}

impl Network for PageNetwork {
    fn fetch(&self, request: http::Request<Bytes>) -> BoxFuture<'_, Result<http::Response<Bytes>, String>> {
        self.persist(request).boxed()
    }

    fn connect<'a>(&'a self, host: &'a str, port: u16) -> BoxFuture<'a, io::Result<TcpStream>> {
        async move { TcpStream::connect(&*self.addresses(host, port).await.map_err(io::Error::other)?).await }.boxed()
    }
}
