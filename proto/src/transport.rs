//! How clients and workers connect to a coordinator.

use std::{error::Error, sync::Arc, time::Duration};

use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{ClientTlsConfig, Endpoint},
};
use trawlnet_tls::{Check, Verifier};

/// Room for the largest body that a crawl may ask for, with its links and fields.
pub const MAX_MESSAGE_BYTES: usize = 512 << 20;

pub type Channel = InterceptedService<tonic::transport::Channel, Bearer>;

/// Adds the cluster's token, if there is one, to every call.
#[derive(Clone)]
pub struct Bearer(Option<AsciiMetadataValue>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(value) = &self.0 {
            request.metadata_mut().insert("authorization", value.clone());
        }
        Ok(request)
    }
}

/// What it takes to be let in, and to know that it is the right coordinator.
pub struct Dialer {
    bearer: Bearer,
    verifier: Arc<Verifier>,
    wants_tls: bool,
}

impl Dialer {
    /// Without `ca_pem`, the system's roots vouch for an https address.
    pub fn new(token: Option<&str>, ca_pem: Option<&[u8]>) -> Result<Self, String> {
        let bearer = token.map(|token| format!("Bearer {token}").parse::<AsciiMetadataValue>()).transpose();
        let mut bearer = bearer.map_err(|_| "the token may hold only printable ASCII characters")?;
        bearer.iter_mut().for_each(|value| value.set_sensitive(true));
        let verifier = Verifier::new(ca_pem, Check::Name).map_err(|error| format!("--coordinator-ca {error}"))?;
        Ok(Self { bearer: Bearer(bearer), verifier: Arc::new(verifier), wants_tls: ca_pem.is_some() })
    }

    /// A channel of its own, which connects on first use and again after each failure. A bare port is on loopback.
    pub fn connect(&self, address: &str) -> Result<Channel, String> {
        const FORM: &str = "write a coordinator's address like http://127.0.0.1:7700 or https://host:7700";
        let scheme = if address.contains("://") {
            ""
        } else if self.wants_tls {
            "https://"
        } else {
            "http://"
        };
        let host = if address.parse::<u16>().is_ok() { "127.0.0.1:" } else { "" };
        let endpoint = Endpoint::from_shared(format!("{scheme}{host}{address}"))
            .ok()
            .filter(|_| !address.contains('@'))
            .ok_or(FORM)?;
        let endpoint = match endpoint.uri().scheme_str() {
            Some("https") => {
                endpoint.tls_config_with_verifier(ClientTlsConfig::new(), self.verifier.clone()).map_err(|_| FORM)?
            }
            Some("http") if self.wants_tls => {
                return Err(format!("--coordinator-ca is set, so {address} must start with https://"));
            }
            Some("http") => endpoint,
            _ => return Err(FORM.into()),
        };
        let channel = endpoint
            .connect_timeout(Duration::from_secs(2))
            .http2_keep_alive_interval(Duration::from_secs(2))
            .keep_alive_timeout(Duration::from_secs(5))
            .http2_adaptive_window(true)
            .connect_lazy();
        Ok(InterceptedService::new(channel, self.bearer.clone()))
    }
}

/// A failed call in one line: the coordinator's own words, or else the deepest cause.
pub fn explain(status: &Status) -> String {
    let deepest = std::iter::successors(status.source(), |&error| error.source()).last();
    deepest.map_or_else(|| status.message().to_owned(), ToString::to_string)
}
