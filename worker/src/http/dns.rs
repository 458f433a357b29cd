//! From a name to the addresses that may be connected to.

use std::{
    io::ErrorKind,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    pin::pin,
    sync::{Arc, OnceLock},
    task::{Context, Poll},
    time::Duration,
    vec,
};

use futures_util::future::{BoxFuture, Either, select};
use hickory_resolver::{
    TokioResolver,
    config::{NameServerConfig, ResolverConfig, ResolverOpts},
    net::{NetError, runtime::TokioRuntimeProvider},
    proto::rr::{Name as DnsName, RecordType},
    system_conf::read_system_conf,
};
use hyper_util::client::legacy::connect::dns::Name;
use tokio::time::timeout;
use tower::Service;
use trawlnet_proto::{Failure, FailureKind, Spec};
use trawlnet_shared::{
    address::{Guard, parse_network},
    urls::spelled_address,
};

use crate::Options;

/// Answers, each kept for as long as it says.
const CACHE_ENTRIES: u64 = 8192;

/// For the IPv6 addresses once the IPv4 ones are known, as in RFC 8305. Some servers never answer.
const RESOLUTION_DELAY: Duration = Duration::from_millis(50);

/// A caching resolver, made when it is first needed.
pub struct Dns {
    /// Empty for the system's.
    servers: Vec<SocketAddr>,
    resolver: OnceLock<Result<TokioResolver, NetError>>,
}

impl Dns {
    pub fn new(servers: Vec<SocketAddr>) -> Self {
        Self { servers, resolver: OnceLock::new() }
    }

    fn build(&self) -> Result<TokioResolver, NetError> {
        let server = |address: &SocketAddr| {
            let mut config = NameServerConfig::udp_and_tcp(address.ip());
            config.connections.iter_mut().for_each(|connection| connection.port = address.port());
            config
        };
        let (config, mut options) = match self.servers.is_empty() {
            true => {
                read_system_conf().map_err(|error| format!("the system names no name server ({error}); --dns does"))?
            }
            false => {
                (ResolverConfig::from_name_servers(self.servers.iter().map(server).collect()), ResolverOpts::default())
            }
        };
        options.cache_size = CACHE_ENTRIES;
        // One server at a time keeps a lookup to two descriptors.
        options.num_concurrent_reqs = 1;
        TokioResolver::builder_with_config(config, TokioRuntimeProvider::default()).with_options(options).build()
    }

    async fn look_up(&self, name: &str, patience: Duration) -> Result<Vec<IpAddr>, Failure> {
        let failure = |message: String| Failure { unreached: true, ..Failure::new(FailureKind::Dns, message) };
        let resolver =
            self.resolver.get_or_init(|| self.build()).as_ref().map_err(|error| failure(error.to_string()))?;
        let is_final = |message| Failure { is_final: true, ..Failure::new(FailureKind::Dns, message) };
        match timeout(patience, both_families(resolver, name)).await.unwrap_or(Err(NetError::Timeout)) {
            Ok(found) => Ok(found),
            Err(error) if error.is_nx_domain() => Err(is_final(format!("{name} does not exist"))),
            Err(error) if error.is_no_records_found() => Err(is_final(format!("{name} has no address"))),
            Err(NetError::Timeout) => Err(failure(format!("no name server answered for {name} in time"))),
            Err(error) => Err(Failure {
                unroutable: matches!(&error, NetError::Io(io) if io.kind() == ErrorKind::NetworkUnreachable),
                // A server that says that it cannot answer has been reached.
                unreached: !matches!(error, NetError::Dns(_)),
                ..failure(format!("cannot look up {name}: {error}"))
            }),
        }
    }
}

async fn both_families(resolver: &TokioResolver, host: &str) -> Result<Vec<IpAddr>, NetError> {
    // From raw labels, because browsers take underscores and leading hyphens that its parser does not.
    let mut name = DnsName::from_labels(host.trim_end_matches('.').split('.').map(str::as_bytes))?;
    name.set_fqdn(host.ends_with('.'));
    let ask = async |family| {
        let found = resolver.lookup(name.clone(), family).await?;
        Ok::<_, NetError>(Vec::from_iter(found.answers().iter().filter_map(|record| record.data.ip_addr())))
    };
    let (v4, v6) = match select(pin!(ask(RecordType::A)), pin!(ask(RecordType::AAAA))).await {
        Either::Left((Err(error), v6)) if !error.is_nx_domain() => (Err(error), v6.await.ok()),
        Either::Left((v4, v6)) => (v4, timeout(RESOLUTION_DELAY, v6).await.ok().and_then(Result::ok)),
        Either::Right((v6, v4)) => (v4.await, v6.ok()),
    };
    match (v4, v6.unwrap_or_default()) {
        (Err(error), v6) if v6.is_empty() => Err(error),
        (v4, v6) => Ok([v4.unwrap_or_default(), v6].concat()),
    }
}

/// One run's view of names.
pub struct Names {
    dns: Arc<Dns>,
    overrides: Vec<(String, IpAddr)>,
    pub guard: Guard,
    patience: Duration,
}

impl Names {
    pub fn new(spec: &Spec, options: &Options, own: &Arc<Dns>) -> Result<Self, String> {
        let access = spec.access();
        let overrides: Vec<_> =
            access.resolve.iter().filter_map(|rule| Some((rule.host.clone(), rule.address.parse().ok()?))).collect();
        let guard = Guard {
            crawl_allows: access
                .allow_private
                .iter()
                .map(|network| parse_network(network))
                .collect::<Result<_, _>>()?,
            named: overrides.iter().map(|&(_, address)| address).collect(),
            worker_allows: options.allow_private.clone(),
        };
        let servers: Vec<SocketAddr> = access.name_servers.iter().filter_map(|server| server.parse().ok()).collect();
        // A crawl names them as it names a seed, which cannot take a worker beyond its own networks.
        servers
            .iter()
            .try_for_each(|server| guard.check(server.ip(), true))
            .map_err(|refusal| format!("--dns: {}", refusal.message))?;
        let dns = if servers.is_empty() { own.clone() } else { Arc::new(Dns::new(servers)) };
        // Within the time to connect, so that a slow lookup is called one.
        Ok(Self { dns, overrides, guard, patience: Duration::from_millis(spec.pace().timeout_ms).mul_f32(0.9) })
    }

    /// Unguarded.
    pub async fn addresses(&self, name: &str) -> Result<Vec<IpAddr>, Failure> {
        let host = name.trim_end_matches('.');
        let is_below = |pattern: &str| pattern.strip_prefix('*').is_some_and(|suffix| host.ends_with(suffix));
        let exact = self.overrides.iter().find(|(pattern, _)| pattern == host);
        match exact.or_else(|| self.overrides.iter().find(|(pattern, _)| is_below(pattern))) {
            Some(&(_, address)) => Ok(vec![address]),
            None if name == "localhost" => Ok(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]),
            None => match spelled_address(name) {
                Some(address) => Ok(vec![address]),
                None => Box::pin(self.dns.look_up(name, self.patience)).await,
            },
        }
    }
}

/// The connection goes to the very addresses that were checked, so a name cannot be rebound.
#[derive(Clone)]
pub struct GuardedResolver {
    pub names: Arc<Names>,
    /// The host of the proxy that the requests go through, which is checked apart.
    pub proxy: Option<String>,
}

impl GuardedResolver {
    async fn permitted(&self, name: &str) -> Result<Vec<IpAddr>, Failure> {
        // A spelled-out address was checked with its port.
        let is_checked = spelled_address(name).is_some() || self.proxy.as_deref() == Some(name);
        let found = self.names.addresses(name).await?;
        if is_checked { Ok(found) } else { self.names.guard.permitted(found) }
    }

    pub async fn first_address(&self, name: &str) -> Result<IpAddr, Failure> {
        let first = self.permitted(name).await?.into_iter().next();
        first.ok_or_else(|| Failure::new(FailureKind::Dns, format!("{name} has no address")))
    }
}

impl Service<Name> for GuardedResolver {
    type Response = vec::IntoIter<SocketAddr>;
    type Error = Failure;
    type Future = BoxFuture<'static, Result<Self::Response, Failure>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), Failure>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, name: Name) -> Self::Future {
        let resolver = self.clone();
        Box::pin(async move {
            let addresses = resolver.permitted(name.as_str()).await?;
            Ok(Vec::from_iter(addresses.into_iter().map(|address| SocketAddr::new(address, 0))).into_iter())
        })
    }
}
