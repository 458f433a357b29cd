//! What a step sees before a URL is fetched.

use bytes::Bytes;
use http::{HeaderMap, Method};
use url::Url;

/// A request that is about to be sent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    /// Where it goes.
    pub url: Url,
    /// `GET`, unless a step has changed it.
    pub method: Method,
    /// Only those that steps have set. The crawl's own headers and cookies are never shown.
    pub headers: HeaderMap,
    /// What is sent after the headers.
    pub body: Option<Bytes>,
    /// The JSON that was attached to this URL.
    pub data: Option<String>,
    /// Set it, and the request is not sent.
    pub is_dropped: bool,
}

impl Request {
    /// A plain `GET`.
    pub fn new(url: Url) -> Request {
        Request { url, method: Method::GET, headers: HeaderMap::new(), body: None, data: None, is_dropped: false }
    }
}
