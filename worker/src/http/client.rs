//! Where a request may go, and by which way.

use std::{
    hash::BuildHasher,
    net::IpAddr,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicU64, Ordering},
    },
    time::{Duration, Instant},
};

use foldhash::{HashSet, fast::FixedState};
use hashlink::LruCache;
use http::{
    HeaderMap, HeaderValue,
    header::{ACCEPT, ACCEPT_ENCODING, USER_AGENT},
};
use trawlnet_proto::{Access, Failure, Spec, Trust};
use trawlnet_shared::{address::is_public, proxies, urls::spelled_address};
use trawlnet_tls::{Check, Verifier};
use url::{Position, Url};

use super::{
    Machine,
    body::CODINGS,
    connect::Route,
    dns::{GuardedResolver, Names},
    proxy,
    transport::Transport,
};

/// A network that has only a proxy often has no DNS either.
const PATIENCE_BEHIND_PROXY: Duration = Duration::from_secs(3);
const ASK_AGAIN_AFTER: Duration = Duration::from_secs(15);
const UNANSWERED_NAMES: usize = 4096;

static CLIENTS_MADE: AtomicU64 = AtomicU64::new(0);

/// A proxy, with a number that is its alone within the run.
pub type Via<'p> = (usize, &'p Url);

/// One run's way to its sites.
pub struct Client {
    id: u64,
    pub names: Arc<Names>,
    pub proxies: Vec<Url>,
    /// Proxies that have carried an answer.
    answering: Mutex<HashSet<Url>>,
    /// Names that local DNS was silent on, and when, so that not every request waits for it again.
    unanswered: Mutex<LruCache<String, Instant>>,
    tls: Arc<rustls::ClientConfig>,
    has_own_roots: bool,
    default_headers: Arc<HeaderMap>,
    pub timeout: Duration,
    pub may_retry: bool,
}

impl Client {
    pub fn new(spec: &Spec, machine: &Machine) -> Result<Self, String> {
        let access = spec.access();
        let defaults = [
            (USER_AGENT, access.user_agent.parse().map_err(|_| "--user-agent is malformed")?),
            (ACCEPT, HeaderValue::from_static("text/html,application/xhtml+xml,*/*;q=0.8")),
            (ACCEPT_ENCODING, HeaderValue::from_static(CODINGS)),
        ];
        Ok(Self {
            id: CLIENTS_MADE.fetch_add(1, Ordering::Relaxed),
            names: Arc::new(Names::new(spec, &machine.options, &machine.dns)?),
            proxies: access.proxies.iter().map(|proxy| proxies::parse(&proxy.url)).collect::<Result<_, _>>()?,
            answering: Mutex::default(),
            unanswered: LruCache::new(UNANSWERED_NAMES).into(),
            tls: tls_config(access)?.into(),
            has_own_roots: !access.ca_certificates.is_empty(),
            default_headers: HeaderMap::from_iter(defaults).into(),
            timeout: Duration::from_millis(spec.pace().timeout_ms),
            may_retry: spec.pace().retries > 0,
        })
    }

    pub fn answering(&self) -> MutexGuard<'_, HashSet<Url>> {
        self.answering.lock().expect("no panic holds it")
    }

    /// An address in a URL never reaches the resolver.
    pub fn check_spelled_address(&self, url: &Url, trust: Trust) -> Result<(), Failure> {
        let address = url.host_str().and_then(spelled_address);
        address.map_or(Ok(()), |address| self.names.guard.check(address, trust == Trust::Seed))
    }

    /// A proxy picks the address itself, so each one must pass. A name that only it knows is left to it.
    pub async fn check_behind_proxy(&self, url: &Url) -> Result<(), Failure> {
        let Some(name) = url.host_str().filter(|host| spelled_address(host).is_none()) else { return Ok(()) };
        let unanswered = || self.unanswered.lock().expect("no panic holds it");
        if unanswered().get(name).is_some_and(|then| then.elapsed() < ASK_AGAIN_AFTER) {
            return Ok(());
        }
        let addresses = match tokio::time::timeout(PATIENCE_BEHIND_PROXY, self.names.addresses(name)).await {
            Ok(Ok(addresses)) => addresses,
            Ok(Err(failure)) if !failure.unreached => Vec::new(),
            _ => (unanswered().insert(name.into(), Instant::now()), Vec::new()).1,
        };
        addresses.into_iter().try_for_each(|address| self.names.guard.check(address, false))
    }

    /// A crawl names its proxy as it names a seed, which cannot take a worker beyond its own networks.
    pub async fn check_proxy(&self, via: &Url) -> Result<(), Failure> {
        let addresses = self.names.addresses(via.host_str().unwrap_or_default()).await.unwrap_or_default();
        let usable = |&address: &IpAddr| self.names.guard.check(address, true);
        // `localhost` has two addresses, and one `--allow-private` should do.
        let checked = if via.host_str() == Some("localhost") { &addresses[..1] } else { &addresses };
        checked
            .iter()
            .try_for_each(usable)
            .map_err(|refusal| proxy::dead(via, &format!("is refused: {}", refusal.message)))
    }

    /// The same one for as long as the name has the same addresses, in whatever order.
    pub async fn public_address(&self, url: &Url) -> Result<Option<IpAddr>, Failure> {
        let Some(name) = url.host_str().filter(|host| spelled_address(host).is_none()) else { return Ok(None) };
        Ok(self.names.addresses(name).await?.into_iter().filter(|&address| is_public(address)).min())
    }

    pub fn for_origin(&self, url: &Url, via: Option<Via>, machine: &Machine) -> Result<Arc<Transport>, Failure> {
        let key =
            (self.id, via.map(|(number, _)| number), FixedState::default().hash_one(&url[..Position::BeforePath]));
        machine.pool.transport(key, || self.build(via.map(|(_, proxy)| proxy)))
    }

    fn build(&self, via: Option<&Url>) -> Result<Transport, Failure> {
        let route = Route {
            resolver: GuardedResolver { names: self.names.clone(), proxy: via.and_then(Url::host_str).map(Into::into) },
            tls: self.tls.clone(),
            proxy: via.map(proxy::parts).transpose()?,
            blames_proxy_for_tls: !self.proxies.is_empty() || !self.has_own_roots,
            tunnel_headers: via.map(|_| (USER_AGENT, self.default_headers[USER_AGENT].clone())).into_iter().collect(),
            // Just within the whole timeout, to tell a site that was never reached from a slow one.
            timeout: self.timeout.mul_f32(0.95),
        };
        Ok(Transport::new(route, self.default_headers.clone()))
    }
}

pub fn tls_config(access: &Access) -> Result<rustls::ClientConfig, String> {
    let verifier = Verifier::new(Some(&*access.ca_certificates).filter(|pem| !pem.is_empty()), Check::Name);
    let mut config = verifier
        .and_then(|verifier| trawlnet_tls::client(verifier, None))
        .map_err(|error| format!("--ca-file {error}"))?;
    config.alpn_protocols = trawlnet_tls::http_protocols();
    Ok(config)
}
