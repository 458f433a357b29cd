//! A worker's own proxies, and telling a dead proxy from a dead site.

use std::{
    net::SocketAddr,
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tokio::{
    net::TcpStream,
    sync::Notify,
    time::{timeout, timeout_at},
};
use trawlnet_proto::{Answer, Failure, FailureKind, ProxyLimits};
use trawlnet_shared::{
    identity::DomainKey,
    proxies::{self, Finding, Rota, Sign},
};
use url::Url;

use super::dns::Names;

const TEST_TIMEOUT: Duration = Duration::from_secs(2);
const HANG_UP_PATIENCE: Duration = Duration::from_millis(200);
const SOCKS_PORT: u16 = 1080;

/// For the crawls that bring none.
#[derive(Default)]
pub struct Proxies {
    /// For http and for https URLs.
    pools: [Option<Arc<ProxyPool>>; 2],
    /// It intercepts all but `NO_PROXY`.
    exceptions: Option<Matcher>,
}

impl Proxies {
    /// With no list, those of `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`, in either case.
    pub fn new(list: Vec<Url>, limits: ProxyLimits) -> Result<Self, String> {
        let pool = |urls: Vec<Url>| {
            let rota = Mutex::new(Rota::new(urls.len(), limits));
            Arc::new(ProxyPool { urls, rota, freed: Notify::new(), last_failure: Mutex::default() })
        };
        if !list.is_empty() {
            let pool = Some(pool(list));
            return Ok(Self { pools: [pool.clone(), pool], exceptions: None });
        }
        let proxy = |name| {
            let found = variable(name).or_else(|| variable("all_proxy"));
            found
                .map(|(name, text)| proxies::parse(&text).map_err(|error| format!("{name} is malformed; {error}")))
                .transpose()
        };
        let (http, https) = (proxy("http_proxy")?, proxy("https_proxy")?);
        let for_http = http.clone().map(|url| pool(vec![url]));
        let for_https = if https == http { for_http.clone() } else { https.map(|url| pool(vec![url])) };
        let exceptions = variable("no_proxy").map(|(_, list)| Matcher::builder().all("proxy").no(list).build_lossy());
        Ok(Self { pools: [for_http, for_https], exceptions })
    }

    pub(super) fn pool_for(&self, url: &Url) -> Option<&Arc<ProxyPool>> {
        let pool = self.pools[usize::from(url.scheme() == "https")].as_ref()?;
        let origin = url[..url::Position::BeforePath].parse().ok();
        let is_excepted =
            self.exceptions.as_ref().zip(origin).is_some_and(|(matcher, origin)| matcher.intercept(&origin).is_none());
        (!is_excepted).then_some(pool)
    }
}

fn variable(name: &str) -> Option<(String, String)> {
    let read = |name: String| {
        std::env::var(&name).ok().filter(|value| !value.trim().is_empty()).map(|value| (name, value.trim().into()))
    };
    read(name.into()).or_else(|| read(name.to_ascii_uppercase()))
}

pub struct ProxyPool {
    urls: Vec<Url>,
    rota: Mutex<Rota>,
    freed: Notify,
    /// Present while all are given up.
    last_failure: Mutex<Option<Failure>>,
}

/// The right to one request through a proxy.
pub struct Turn {
    pool: Arc<ProxyPool>,
    pub at: usize,
    domain: DomainKey,
    began: Instant,
}

impl ProxyPool {
    fn rota(&self) -> MutexGuard<'_, Rota> {
        self.rota.lock().expect("no panic holds it")
    }

    fn last_failure(&self) -> MutexGuard<'_, Option<Failure>> {
        self.last_failure.lock().expect("no panic holds it")
    }

    /// For the requests that a page makes in the browser: the proxy that the page came by, if that is one of these.
    pub fn like(&self, taken: Option<&Url>) -> (usize, &Url) {
        self.urls.iter().enumerate().find(|&(_, url)| Some(url) == taken).unwrap_or((0, &self.urls[0]))
    }

    /// Waits for a proxy, unless all are given up.
    pub async fn turn(self: &Arc<Self>, domain: DomainKey) -> Result<Turn, Failure> {
        loop {
            let (freed, now) = (self.freed.notified(), Instant::now());
            if let Some(at) = self.rota().take(domain, now) {
                return Ok(Turn { pool: self.clone(), at, domain, began: now });
            }
            self.last_failure().clone().map_or(Ok(()), Err)?;
            let due = self.rota().next_timer(Some(domain), now);
            match due {
                Some(due) => _ = timeout_at(due.into(), freed).await,
                None => freed.await,
            }
        }
    }
}

impl Turn {
    pub fn url(&self) -> &Url {
        &self.pool.urls[self.at]
    }

    pub fn end(self, result: &Result<Answer, Failure>) -> Finding {
        let sign = Sign::of(result.as_ref().map(|answer| answer.status));
        let finding = self.pool.rota().judge(self.at, sign, self.began.elapsed(), Instant::now());
        *self.pool.last_failure() = result.as_ref().err().filter(|_| finding == Finding::AllDead).cloned();
        finding
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.pool.rota().release(self.at, self.domain);
        self.pool.freed.notify_waiters();
    }
}

/// Its address, and its login as each protocol wants it.
pub fn parts(proxy: &Url) -> Result<Intercept, Failure> {
    let mut with_port = proxy.clone();
    with_port.set_port(Some(port_of(proxy))).ok();
    let for_all = Matcher::builder().all(with_port.as_str()).build_lossy();
    for_all.intercept(&http::Uri::from_static("http://any/")).ok_or_else(|| dead(proxy, "is malformed"))
}

fn port_of(proxy: &Url) -> u16 {
    proxy.port_or_known_default().unwrap_or(SOCKS_PORT)
}

/// Without its password.
pub fn dead(proxy: &Url, problem: &str) -> Failure {
    Failure::new(
        FailureKind::Proxy,
        format!("{} {problem}", &proxy[url::Position::BeforeHost..url::Position::AfterPort]),
    )
}

/// After a request through it has failed: whether the proxy itself takes a connection.
pub async fn test(proxy: &Url, names: &Names) -> Result<(), Failure> {
    let found = names.addresses(proxy.host_str().unwrap_or_default()).await;
    let found = found.map_err(|failure| dead(proxy, &format!("cannot be found: {}", failure.message)))?;
    let addresses = Vec::from_iter(found.into_iter().map(|address| SocketAddr::new(address, port_of(proxy))));
    match timeout(TEST_TIMEOUT, TcpStream::connect(&*addresses)).await {
        // A port that is forwarded to a proxy that has gone hangs up before it is asked anything.
        Ok(Ok(socket)) => match timeout(HANG_UP_PATIENCE, socket.peek(&mut [0])).await {
            Ok(Ok(0) | Err(_)) => Err(dead(proxy, "closes every connection")),
            _ => Ok(()),
        },
        Ok(Err(error)) => Err(dead(proxy, &format!("takes no connection: {error}"))),
        Err(_) => Err(dead(proxy, "takes no connection in time")),
    }
}

pub fn refuses_login(proxy: &Url) -> Failure {
    dead(proxy, "refuses our login; write it like user:password@host:port")
}

/// The errors of tunnels and of SOCKS are private types, so only their words tell. A site has no say in those.
pub fn is_refused_login(failure: &Failure) -> bool {
    let telltales = ["proxy authorization required", "credentials not accepted", "authentication"];
    failure.kind() == FailureKind::Connect && telltales.iter().any(|words| failure.message.contains(words))
}
