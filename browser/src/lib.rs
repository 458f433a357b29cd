//! Headless Chromium, with every request made by the trawlnet crawler.
//!
//! Chromium has no network of its own: names do not resolve and its proxy does not exist. Each request of a page is
//! paused and answered through the visit's [`Network`], and WebSockets come to a SOCKS listener that asks the same.

mod cache;
mod cdp;
mod cookies;
mod messages;
mod page;
mod pool;
mod process;
mod program;
mod script;
mod socks;
mod tab;
mod traffic;

use std::{io, sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use tokio::net::TcpStream;
use url::Url;

pub use crate::{
    cookies::Cookie,
    pool::{Browser, Session},
    program::find_chromium,
};

pub struct Visit {
    pub url: Url,
    /// The page as already fetched, with its body decoded. The navigation is answered with it.
    pub response: http::Response<Bytes>,
    /// The crawl's cookies for this site, including those that `response` sets.
    pub cookies: Vec<Cookie>,
    pub network: Arc<dyn Network>,
    /// Counted from when the visit has a tab, and again from each scroll or click.
    pub timeout: Duration,
    /// A CSS selector that must match before the page is taken.
    pub wait_for: Option<String>,
    /// The most scrolls to the end. They stop when one brings nothing.
    pub scrolls: u32,
    /// The CSS selector of a "load more" control.
    pub click: Option<String>,
    /// The most clicks on it. They stop when it is gone, or one brings nothing.
    pub clicks: u32,
    /// An expression or the body of an async function, run in the page after waiting, scrolling and clicking.
    pub script: Option<String>,
    pub screenshot: bool,
    /// Bounds the rendered HTML, and the script's value.
    pub max_bytes: usize,
}

#[derive(Debug)]
pub struct Rendered {
    /// The doctype and the document, with open shadow roots in their hosts. It declares UTF-8.
    pub html: String,
    /// The page's address after any `pushState`.
    pub url: Url,
    /// Where the page first tried to go. It was stopped.
    pub leaves_for: Option<Url>,
    /// `Set-Cookie` lines, valid for the visit's URL, for what scripts and subrequests changed or deleted.
    pub set_cookies: Vec<String>,
    /// The script's value as JSON, unless it was `undefined`.
    pub returned: Option<String>,
    /// A PNG of the whole page, cut off if it is very long.
    pub screenshot: Option<Bytes>,
}

#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    #[error("rendering timed out {0}")]
    Timeout(String),
    #[error("the rendered page is over the size limit")]
    TooLarge,
    #[error("rendering failed: {0}")]
    Crashed(String),
    /// The user's script or selector is at fault.
    #[error("{0}")]
    Script(String),
    #[error("cannot start Chromium: {0}")]
    CannotStart(String),
}

type Result<T, E = RenderError> = std::result::Result<T, E>;

/// A page's only way out. It applies the address guard, TLS roots, headers and proxy.
pub trait Network: Send + Sync + 'static {
    /// Makes one request, follows no redirect, and decodes the body. The request carries its cookies.
    fn fetch(&self, request: http::Request<Bytes>) -> BoxFuture<'_, Result<http::Response<Bytes>, String>>;

    /// Opens the connection for a WebSocket. An IPv6 address comes without brackets.
    fn connect<'a>(&'a self, host: &'a str, port: u16) -> BoxFuture<'a, io::Result<TcpStream>>;
}
