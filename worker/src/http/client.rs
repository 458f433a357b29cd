//! Where a request may go, and what it may carry there.

use std::{
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use http::{
    HeaderMap, HeaderName, HeaderValue, Method,
    header::{ACCEPT, ACCEPT_ENCODING, COOKIE},
};
use reqwest::{
    Request, Response,
    dns::{Addrs, Name, Resolve, Resolving},
};
use trawlnet_proto::{Access, Failure, Spec, Trust};
use trawlnet_shared::{
    address::{Guard, parse_network},
    urls::spelled_address,
};
use trawlnet_tls::{Check, Verifier};
use url::Url;

use super::{OnSent, body::CODINGS, failure};
use crate::Options;

/// The pool has no overall bound, so in a broad crawl this is what limits idle connections.
const IDLE_TIMEOUT: Duration = Duration::from_secs(15);

pub struct Client {
    http: reqwest::Client,
    guard: Guard,
    /// Each with the host that alone gets it, or an empty one for the seeds' origins.
    headers: Vec<(String, HeaderName, HeaderValue)>,
}

impl Client {
    pub fn new(spec: &Spec, options: &Options) -> Result<Self, String> {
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
        let headers = access.headers.iter().filter_map(|header| {
            let mut value = HeaderValue::from_str(&header.value).ok()?;
            value.set_sensitive(true);
            Some((header.host.clone(), header.name.parse().ok()?, value))
        });
        let defaults = [(ACCEPT, "text/html,application/xhtml+xml,*/*;q=0.8"), (ACCEPT_ENCODING, CODINGS)];
        let http = reqwest::Client::builder()
            .user_agent(&access.user_agent)
            .default_headers(
                defaults.into_iter().map(|(name, value)| (name, HeaderValue::from_static(value))).collect(),
            )
            .dns_resolver(Arc::new(GuardedResolver { guard: Arc::new(guard.clone()), overrides }))
            .tls_backend_preconfigured(tls_config(access)?)
            // Just within the whole timeout, to tell a site that was never reached from a slow one.
            .connect_timeout(Duration::from_millis(spec.pace().timeout_ms).mul_f32(0.95))
            // Each of these would make a request that the guard and the pacer know nothing of.
            .redirect(reqwest::redirect::Policy::none())
            .retry(reqwest::retry::never())
            .no_proxy()
            .pool_idle_timeout(IDLE_TIMEOUT)
            .http1_allow_obsolete_multiline_headers_in_responses(true)
            .http1_allow_spaces_after_header_name_in_responses(true)
            .http1_ignore_invalid_headers_in_responses(true)
            .build()
            .map_err(|error| error.to_string())?;
        Ok(Self { http, guard, headers: headers.collect() })
    }

    pub fn request(
        &self,
        url: Url,
        trust: Trust,
        cookies: Option<String>,
        on_sent: Option<OnSent>,
    ) -> Result<Request, Failure> {
        // An address in a URL never reaches the resolver.
        if let Some(address) = url.host_str().and_then(spelled_address) {
            self.guard.check(address, trust == Trust::Seed)?;
        }
        let mut headers = HeaderMap::new();
        for (_, name, value) in self.headers.iter().filter(|(host, ..)| is_addressed(host, &url, trust)) {
            headers.append(name, value.clone());
        }
        if let Some(cookies) = cookies {
            let given = headers.get(COOKIE).map_or(Vec::new(), |given| [given.as_bytes(), b"; "].concat());
            headers.extend(
                HeaderValue::from_bytes(&[&given, cookies.as_bytes()].concat()).ok().map(|value| (COOKIE, value)),
            );
        }
        let mut request = Request::new(Method::GET, url);
        *request.headers_mut() = headers;
        *request.body_mut() = on_sent.map(reqwest::Body::wrap);
        Ok(request)
    }

    pub async fn send(&self, request: Request) -> Result<Response, Failure> {
        self.http.execute(request).await.map_err(failure::classify)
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

/// A header that names a host goes to that host as a seed spells it, or else only over https on
/// the default port. One that names a port too goes to that port.
fn is_addressed(host: &str, url: &Url, trust: Trust) -> bool {
    let is_safe = trust != Trust::None || url.scheme() == "https" && url.port().is_none();
    match host {
        "" => trust != Trust::None,
        _ if url.host_str() == Some(host) => is_safe,
        _ => {
            url.host_str().zip(url.port_or_known_default()).is_some_and(|(name, port)| host == format!("{name}:{port}"))
        }
    }
}

/// The connection goes to the very addresses that were checked, so a name cannot be rebound.
struct GuardedResolver {
    guard: Arc<Guard>,
    overrides: Vec<(String, IpAddr)>,
}

impl Resolve for GuardedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let host = name.as_str().trim_end_matches('.');
        let exact = self.overrides.iter().filter(|(pattern, _)| pattern == host);
        let below = self
            .overrides
            .iter()
            .filter(|(pattern, _)| pattern.strip_prefix('*').is_some_and(|suffix| host.ends_with(suffix)));
        let (named, guard) = (exact.chain(below).next().map(|&(_, address)| address), self.guard.clone());
        Box::pin(async move {
            let addresses: Vec<IpAddr> = match (named, name.as_str()) {
                (Some(address), _) => guard.permitted(vec![address])?,
                // It was checked as a spelled-out address, with its port.
                (None, "localhost") => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
                (None, name) => {
                    guard.permitted(tokio::net::lookup_host((name, 0)).await?.map(|found| found.ip()).collect())?
                }
            };
            Ok(Box::new(addresses.into_iter().map(|address| SocketAddr::new(address, 0))) as Addrs)
        })
    }
}
