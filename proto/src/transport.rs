//! How clients and workers connect to a coordinator.

use std::{error::Error, time::Duration};

use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::Endpoint,
};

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

/// A channel of its own, which connects on first use and again after each failure.
pub fn connect(address: &str, token: Option<&str>) -> Result<Channel, String> {
    let url = if address.contains("://") { address.to_owned() } else { format!("http://{address}") };
    let endpoint = Endpoint::from_shared(url)
        .ok()
        .filter(|endpoint| endpoint.uri().scheme_str() == Some("http"))
        .ok_or_else(|| format!("{address:?} is not a coordinator's address; write it like http://127.0.0.1:7700"))?;
    let channel = endpoint
        .connect_timeout(Duration::from_secs(3))
        .http2_keep_alive_interval(Duration::from_secs(5))
        .keep_alive_timeout(Duration::from_secs(10))
        .http2_adaptive_window(true)
        .connect_lazy();
    let bearer = token.map(|token| format!("Bearer {token}").parse::<AsciiMetadataValue>()).transpose();
    let mut bearer = bearer.map_err(|_| "the token may hold only printable ASCII characters")?;
    bearer.iter_mut().for_each(|value| value.set_sensitive(true));
    Ok(InterceptedService::new(channel, Bearer(bearer)))
}

/// A failed call in one line: the coordinator's own words, or else the deepest cause.
pub fn explain(status: &Status) -> String {
    let deepest = std::iter::successors(status.source(), |&error| error.source()).last();
    deepest.map_or_else(|| status.message().to_owned(), ToString::to_string)
}
