//! Reaches a synthetic web over HTTP, whether it runs in this process or on another host.

use std::{
    future,
    net::{IpAddr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use reqwest::{
    Client, ClientBuilder, Method,
    dns::{Addrs, Name, Resolve, Resolving},
};
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, pem::PemObject},
};

use super::{Audit, Settings};

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub struct Remote(pub SocketAddr);

impl Remote {
    pub async fn audit(self) -> Result<Audit> {
        Ok(serde_json::from_str(&self.call(Method::GET, "_audit", String::new()).await?)?)
    }

    /// Closes every connection and starts a new audit, of a web with these settings.
    pub async fn reset(self, settings: &Settings) -> Result<()> {
        self.call(Method::POST, "_reset", serde_json::to_string(settings)?).await.map(drop)
    }

    pub async fn ca_pem(self) -> Result<String> {
        self.call(Method::GET, "_ca.pem", String::new()).await
    }

    /// For a client that finds every domain at this web, and trusts its certificates.
    pub async fn client(self) -> Result<ClientBuilder> {
        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_slice(self.ca_pem().await?.as_bytes())?)?;
        Ok(client_trusting(roots)?.dns_resolver(Arc::new(OneAddress(self.0.ip()))))
    }

    async fn call(self, method: Method, path: &str, body: String) -> Result<String> {
        let client = client_trusting(RootCertStore::empty())?.timeout(TIMEOUT).build()?;
        let response = client.request(method, format!("http://{}/{path}", self.0)).body(body).send().await;
        let response = response.with_context(|| format!("no synthetic web answers at {}", self.0))?;
        let (status, text) = (response.status(), response.text().await?);
        ensure!(status.is_success(), "the web at {} answered /{path} with {status}: {}", self.0, text.trim());
        Ok(text)
    }
}

fn client_trusting(roots: RootCertStore) -> Result<ClientBuilder> {
    let config = ClientConfig::builder_with_provider(trawlnet_tls::provider()).with_safe_default_protocol_versions()?;
    let client =
        Client::builder().tls_backend_preconfigured(config.with_root_certificates(roots).with_no_client_auth());
    Ok(client.no_proxy().redirect(reqwest::redirect::Policy::none()).retry(reqwest::retry::never()))
}

struct OneAddress(IpAddr);

impl Resolve for OneAddress {
    fn resolve(&self, _: Name) -> Resolving {
        let addresses: Addrs = Box::new([SocketAddr::new(self.0, 0)].into_iter());
        Box::pin(future::ready(Ok(addresses)))
    }
}
