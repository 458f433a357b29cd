//! URLs from clients are brought to the form that everything else relies on.

use tonic::Status;
use trawlnet_proto::{Addition, Seed};
use trawlnet_shared::urls;
use url::Url;

/// Marks a request from trawlnet's own client in this process, whose seeds need not be parsed again.
#[derive(Clone)]
pub struct InProcess;

pub fn normalize_seeds(seeds: &mut [Seed]) -> Result<(), Status> {
    for Seed { url: seed, columns, .. } in seeds {
        // It is written into JSON output as it is.
        if let Some(text) = columns {
            let object = serde_json::from_str::<serde_json::Map<_, _>>(text);
            *text = serde_json::Value::from(
                object.map_err(|_| Status::invalid_argument("a seed's columns are not a JSON object"))?,
            )
            .to_string();
        }
        let url =
            Url::parse(seed).ok().and_then(urls::with_route).filter(|url| url.as_str().len() <= urls::MAX_URL_BYTES);
        *seed = url.ok_or_else(|| Status::invalid_argument("a seed is not an absolute http or https URL"))?.into();
    }
    Ok(())
}

pub fn normalize_additions(additions: &mut [Addition]) -> Result<(), Status> {
    for added in additions.iter_mut().map(|addition| addition.added.get_or_insert_default()) {
        let url = Url::parse(&added.url).ok().and_then(urls::fetchable);
        added.url =
            url.ok_or_else(|| Status::invalid_argument("an added URL is not an absolute http or https one"))?.into();
    }
    Ok(())
}
