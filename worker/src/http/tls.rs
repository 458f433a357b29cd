//! Which certificates a crawl trusts.

use std::sync::{Arc, LazyLock};

use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{WebPkiSupportedAlgorithms, ring, verify_tls12_signature, verify_tls13_signature},
    pki_types::{CertificateDer, ServerName, UnixTime, pem::PemObject},
    server::ParsedCertificate,
};

/// Loading these takes longer than a small crawl over http, so it waits for the first handshake.
static SYSTEM_ROOTS: LazyLock<RootCertStore> =
    LazyLock::new(|| roots_of(rustls_native_certs::load_native_certs().certs));

/// Trusts the certificates in `pem`, or the system's roots if it is empty.
pub fn config(pem: &[u8]) -> Result<ClientConfig, String> {
    let given: Vec<_> = CertificateDer::pem_slice_iter(pem).map_while(Result::ok).collect();
    let roots = roots_of(given.clone());
    if roots.is_empty() && !pem.is_empty() {
        return Err("--ca-file holds no certificate; it must be PEM, starting with -----BEGIN CERTIFICATE-----".into());
    }
    #[allow(deprecated, reason = "it lacks only post-quantum key exchange, and builds with a C compiler alone")]
    let provider = Arc::new(ring::default_provider());
    let verifier = Verifier { given, roots, algorithms: provider.signature_verification_algorithms };
    let mut config = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

fn roots_of(certificates: Vec<CertificateDer>) -> RootCertStore {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates);
    roots
}

/// rustls's own checks, with roots that load late and with room for a self-signed server.
#[derive(Debug)]
struct Verifier {
    given: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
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
        let parsed = ParsedCertificate::try_from(leaf)?;
        let roots = if self.given.is_empty() { &SYSTEM_ROOTS } else { &self.roots };
        match verify_server_cert_signed_by_trust_anchor(&parsed, roots, intermediates, now, self.algorithms.all) {
            // `openssl req -x509` marks its certificate as an authority, which webpki refuses in a
            // server once it has checked the dates. The user has named this very certificate.
            Err(Error::InvalidCertificate(CertificateError::Other(_)))
                if self.given.iter().any(|given| given == leaf) => {}
            verdict => verdict?,
        }
        verify_server_name(&parsed, name).map(|()| ServerCertVerified::assertion())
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
