//! Which certificates are trusted.

use std::sync::LazyLock;

use rustls::{
    CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};

use crate::{TlsError, certificates, provider};

/// Loading these takes longer than a small crawl over http, so it waits for the first handshake.
static SYSTEM_ROOTS: LazyLock<RootCertStore> =
    LazyLock::new(|| roots_of(rustls_native_certs::load_native_certs().certs));

/// How far a server's certificate is checked. Only PostgreSQL's `sslmode` asks for less than all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    Nothing,
    Issuer,
    /// The issuer too.
    Name,
}

fn roots_of(certificates: Vec<CertificateDer>) -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    roots
}

/// rustls's own checks, with roots that load late and with room for a self-signed server.
#[derive(Debug)]
pub struct Verifier {
    given: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    check: Check,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    /// Trusts the certificates in `pem`, or else the system's roots.
    pub fn new(pem: Option<&[u8]>, check: Check) -> Result<Self, TlsError> {
        let given = pem.map(certificates).transpose()?.unwrap_or_default();
        Ok(Self {
            roots: roots_of(given.clone()),
            given,
            check,
            algorithms: provider().signature_verification_algorithms,
        })
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.check == Check::Nothing {
            return Ok(ServerCertVerified::assertion());
        }
        let parsed = ParsedCertificate::try_from(leaf)?;
        let roots = if self.given.is_empty() { &SYSTEM_ROOTS } else { &self.roots };
        match verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, self.algorithms.all) {
            // `openssl req -x509` marks its certificate as an authority, which webpki refuses in a
            // server once it has checked the dates. It passes if the user has named this very one.
            Err(Error::InvalidCertificate(CertificateError::Other(cause)))
                if matches!(cause.0.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity)) =>
            {
                self.given.iter().find(|&given| given == leaf).ok_or(CertificateError::UnknownIssuer)?;
            }
            verdict => verdict?,
        }
        if self.check == Check::Name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, leaf, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, leaf, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
