//! Worked examples of what the crate promises, by topic.

mod charsets;
mod chunks;
mod directives;
mod fields;
mod limits;
mod links;
mod listings;
mod media;
mod simhashes;
mod titles;

use trawlnet_extract::{Extractor, Page, Response, TooComplex};
use url::Url;

fn extract(extractor: &Extractor, content_type: Option<&str>, body: &[u8]) -> Result<Page, TooComplex> {
    let url = Url::parse("https://site.test/a/b/page?q").unwrap();
    extractor.extract(&Response { url: &url, content_type, refresh: None, body })
}

fn scan(body: impl AsRef<[u8]>) -> Page {
    extract(&Extractor::new([], true).unwrap(), None, body.as_ref()).unwrap()
}

fn select(field: &str, body: &str) -> Result<Option<String>, TooComplex> {
    Ok(extract(&Extractor::new([field], false).unwrap(), None, body.as_bytes())?.fields.remove(0))
}

/// The links of a page, without their origin where it is the page's own.
fn links_of(page: &Page) -> Vec<&str> {
    page.links.lines().map(|link| link.strip_prefix("https://site.test").unwrap_or(link)).collect()
}
