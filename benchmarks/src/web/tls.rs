//! A certificate authority of our own. `*.test` is not a valid wildcard, and a certificate naming
//! every domain would swell each handshake, so each name is certified when it is first asked for.

use std::{
    collections::HashMap,
    fmt,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, KeyUsagePurpose,
    PKCS_ECDSA_P256_SHA256,
};
use rustls::{
    NamedGroup, ServerConfig,
    pki_types::PrivateKeyDer,
    server::{ClientHello, ResolvesServerCert},
    sign::{CertifiedKey, SigningKey},
};
use tokio_rustls::TlsAcceptor;
use trawlnet_tls::provider;

use super::Pages;

pub struct Authority {
    issuer: CertifiedIssuer<'static, KeyPair>,
    /// All domains share one key.
    domain_key: KeyPair,
}

impl Authority {
    pub fn new() -> Result<Self> {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "trawlnet synthetic web");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?)?;
        Ok(Self { issuer, domain_key: KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)? })
    }

    pub fn pem(&self) -> String {
        self.issuer.pem()
    }

    pub fn acceptor(self: &Arc<Self>, pages: Arc<Pages>) -> Result<TlsAcceptor> {
        let mut provider = Arc::unwrap_or_clone(provider());
        // Common servers take the client's X25519. rustls would insist on P-384, at several times the cost.
        provider.kx_groups.retain(|group| group.name() == NamedGroup::X25519);
        let key =
            provider.key_provider.load_private_key(PrivateKeyDer::Pkcs8(self.domain_key.serialize_der().into()))?;
        let certificates = Certificates { authority: self.clone(), pages, key, by_domain: Mutex::default() };
        let config = ServerConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
        Ok(Arc::new(config.with_no_client_auth().with_cert_resolver(Arc::new(certificates))).into())
    }
}

struct Certificates {
    authority: Arc<Authority>,
    pages: Arc<Pages>,
    key: Arc<dyn SigningKey>,
    by_domain: Mutex<HashMap<u32, Arc<CertifiedKey>>>,
}

impl ResolvesServerCert for Certificates {
    fn resolve(&self, hello: ClientHello) -> Option<Arc<CertifiedKey>> {
        let domain = self.pages.find_domain(hello.server_name()?)?;
        let mut by_domain = self.by_domain.lock().ok()?;
        if let Some(certified) = by_domain.get(&domain) {
            return Some(certified.clone());
        }
        let params = CertificateParams::new([format!("d{domain}.test")]).ok()?;
        let certificate = params.signed_by(&self.authority.domain_key, &self.authority.issuer).ok()?;
        let certified = Arc::new(CertifiedKey::new(vec![certificate.into()], self.key.clone()));
        by_domain.insert(domain, certified.clone());
        Some(certified)
    }
}

impl fmt::Debug for Certificates {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Certificates").finish_non_exhaustive()
    }
}
