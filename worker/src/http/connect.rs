//! Opens a connection to a site, straight or through a proxy.

use std::{
    io,
    net::SocketAddr,
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use futures_util::future::BoxFuture;
use http::{HeaderMap, Uri, uri::Scheme};
use hyper::rt::{Read, Write};
use hyper_rustls::HttpsConnector;
use hyper_util::client::{
    legacy::connect::{
        Connected, Connection, HttpConnector,
        proxy::{SocksV5, Tunnel},
    },
    proxy::matcher::Intercept,
};
use rustls::ClientConfig;
use tower::{BoxError, Service, ServiceExt, service_fn};
use trawlnet_proto::{Failure, FailureKind};

use super::{dns::GuardedResolver, failure};

pub struct Route {
    pub resolver: GuardedResolver,
    pub tls: Arc<ClientConfig>,
    pub proxy: Option<Intercept>,
    /// Not if a worker's proxy is checked against one crawl's roots, since all crawls would then lose it.
    pub blames_proxy_for_tls: bool,
    /// What a request for a tunnel carries.
    pub tunnel_headers: HeaderMap,
    pub timeout: Duration,
}

/// hyper clones it for each request.
#[derive(Clone)]
pub struct Connector(pub Arc<Route>);

impl Service<Uri> for Connector {
    type Response = Box<dyn Stream>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Box<dyn Stream>, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, site: Uri) -> Self::Future {
        let (route, tls, timeout) = (self.0.clone(), self.0.tls.clone(), self.0.timeout);
        let secured = HttpsConnector::from((service_fn(move |site| route.clone().reach(site)), tls));
        Box::pin(async move {
            let stream = tokio::time::timeout(timeout, secured.oneshot(site)).await.map_err(io::Error::from)??;
            Ok(Box::new(stream) as Box<dyn Stream>)
        })
    }
}

impl Route {
    /// As far as the site's own TLS, if it has any.
    async fn reach(self: Arc<Self>, site: Uri) -> Result<Box<dyn Stream>, BoxError> {
        let mut tcp = HttpConnector::new_with_resolver(self.resolver.clone());
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(self.timeout));
        // Ends all of a connection's requests once its peer has vanished. It runs only while what we sent is
        // unacknowledged, so never during a download, however slow.
        #[cfg(target_os = "linux")]
        tcp.set_tcp_user_timeout(Some(self.timeout));
        let Some(proxy) = &self.proxy else { return Ok(Box::new(tcp.oneshot(site).await?)) };

        let is_secure = site.scheme() == Some(&Scheme::HTTPS);
        if let Some(scheme @ ("socks5" | "socks5h")) = proxy.uri().scheme_str() {
            let (host, port) =
                (site.host().unwrap_or_default(), site.port_u16().unwrap_or([80, 443][is_secure as usize]));
            let target = match scheme {
                "socks5" => SocketAddr::new(self.resolver.first_address(host).await?, port).to_string(),
                _ => format!("{host}:{port}"),
            };
            let mut socks = SocksV5::new(proxy.uri().clone(), tcp);
            if let Some((user, password)) = proxy.raw_auth() {
                socks = socks.with_auth(user.into(), password.into());
            }
            return Ok(Box::new(socks.oneshot(target.parse()?).await?));
        }
        let mut http1_only = ClientConfig::clone(&self.tls);
        http1_only.alpn_protocols.clear();
        let to_proxy = HttpsConnector::from((tcp, http1_only));
        if !is_secure {
            let stream = to_proxy.oneshot(proxy.uri().clone()).await.map_err(|error| self.blame(error))?;
            let forwarder: Box<dyn Forwarder> = Box::new(stream);
            return Ok(Box::new(forwarder));
        }
        let mut tunnel = Tunnel::new(proxy.uri().clone(), to_proxy).with_headers(self.tunnel_headers.clone());
        if let Some(login) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(login.clone());
        }
        Ok(Box::new(tunnel.oneshot(site).await.map_err(|error| self.blame(error.into()))?))
    }

    /// Further up, a fault in the proxy's TLS could not be told from one in the site's.
    fn blame(&self, error: BoxError) -> BoxError {
        let failure = failure::classify(&*error, true);
        let proxy = self.proxy.as_ref().filter(|_| self.blames_proxy_for_tls && failure.kind() == FailureKind::Tls);
        let Some(address) = proxy.and_then(|proxy| proxy.uri().authority()) else { return error };
        Failure::new(FailureKind::Proxy, format!("{address} fails at TLS: {}", failure.message)).into()
    }
}

pub trait Stream: Read + Write + Connection + Send + Unpin {}

impl<T: Read + Write + Connection + Send + Unpin> Stream for T {}

impl Connection for Box<dyn Stream> {
    fn connected(&self) -> Connected {
        (**self).connected()
    }
}

/// To a proxy that takes whole URLs.
trait Forwarder: Stream {}

impl<T: Stream> Forwarder for T {}

impl Connection for Box<dyn Forwarder> {
    fn connected(&self) -> Connected {
        (**self).connected().proxy(true)
    }
}
