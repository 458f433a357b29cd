//! What a step sees after a URL is fetched.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashSet;

use bytes::Bytes;
use http::HeaderMap;
use serde_json::{Value, json};
use trawlnet_extract::{Document, Media, Response, TooComplex, as_link, decode};
use url::Url;

use crate::json;

/// A response, and what the steps so far have made of it.
#[derive(Debug)]
pub struct Page {
    /// Where the response came from.
    pub url: Url,
    /// The HTTP status.
    pub status: u16,
    /// The `Content-Type` header, by which the body is read.
    pub content_type: Option<String>,
    /// The `Refresh` header, which extraction takes as a link.
    pub refresh: Option<String>,
    /// The response's headers, without `Set-Cookie`.
    pub headers: HeaderMap,
    /// The JSON that was attached to this URL.
    pub data: Option<String>,
    /// The title, links, fields, rows and so on. It has no title or links until [`crate::Extract`] has run.
    pub found: trawlnet_extract::Page,
    /// The URLs that steps have added to the crawl.
    pub added: Vec<Added>,
    /// Set it, and the page's record is left out of the results.
    pub is_dropped: bool,
    body: Bytes,
    document: OnceCell<Result<Document, TooComplex>>,
    /// Kept for an extraction that is still to come.
    pub(crate) has_stopped_following: bool,
}

/// A URL that a step adds to the crawl.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Added {
    /// Absolute, http(s), and without fragment or userinfo.
    pub url: String,
    /// JSON that the steps for that URL get as `data`.
    pub data: Option<String>,
    /// It is the next page of a listing, and so at the same depth as this one.
    pub is_next: bool,
}

impl Page {
    /// A page in which nothing has been found yet. `body` has any `Content-Encoding` removed.
    pub fn new(url: Url, status: u16, content_type: Option<String>, body: Bytes) -> Page {
        Page {
            url,
            status,
            content_type,
            refresh: None,
            headers: HeaderMap::new(),
            data: None,
            found: trawlnet_extract::Page::default(),
            added: Vec::new(),
            is_dropped: false,
            body,
            document: OnceCell::new(),
            has_stopped_following: false,
        }
    }

    /// The body as it came, or as a step has replaced it.
    pub fn body(&self) -> &Bytes {
        &self.body
    }

    /// Replaces the body for the steps that follow. Elements of the old [`Page::document`] are no longer valid.
    pub fn set_body(&mut self, body: Bytes) {
        (self.body, self.document) = (body, OnceCell::new());
    }

    /// The body decoded as a browser would.
    pub fn text(&self) -> Cow<'_, str> {
        decode(&self.body, self.content_type.as_deref())
    }

    /// Replaces the body with text. If the page declares another encoding, `content_type` comes to say UTF-8.
    pub fn set_text(&mut self, text: String) {
        if decode(text.as_bytes(), self.content_type.as_deref()) != text {
            let sniffed = if self.is_html() { "text/html" } else { "text/plain" };
            let media = self.content_type.as_deref().and_then(|media| media.split(';').next()).unwrap_or(sniffed);
            self.content_type = Some(format!("{media}; charset=utf-8"));
        }
        self.set_body(text.into());
    }

    /// Whether the body is HTML, as declared or else as sniffed.
    pub fn is_html(&self) -> bool {
        Media::of(self.content_type.as_deref(), &self.body) == Media::Html
    }

    /// The page as the functions of [`trawlnet_extract`] take it.
    pub fn response(&self) -> Response<'_> {
        let (content_type, refresh) = (self.content_type.as_deref(), self.refresh.as_deref());
        Response { url: &self.url, content_type, refresh, body: &self.body }
    }

    /// The body as HTML, to query by CSS or XPath. It is parsed at the first call, once for all steps.
    pub fn document(&self) -> Result<&Document, TooComplex> {
        self.document.get_or_init(|| Document::parse(&self.response())).as_ref().map_err(Clone::clone)
    }

    /// Sets one field of the page's record.
    pub fn set_field(&mut self, name: &str, value: Value) {
        json::merge(&mut self.found.fields, &json!({ name: value }).to_string());
    }

    /// Adds a row. What is not an object becomes the `value` of one.
    pub fn emit(&mut self, row: Value) {
        let row = if row.is_object() { row } else { json!({ "value": row }) };
        json::append(&mut self.found.rows, &row.to_string());
    }

    /// Adds a URL to the crawl, resolved as a link on the page would be. `data` is JSON; see [`Added`].
    ///
    /// Returns false, and adds nothing, if the reference leads to no http(s) page, as `mailto:` and `#top` do not.
    pub fn follow(&mut self, reference: &str, data: Option<String>, is_next: bool) -> Result<bool, TooComplex> {
        let link = match Url::parse(reference) {
            Ok(url) if reference.is_ascii() => as_link(url),
            _ if self.is_html() => self.document()?.link(reference)?,
            _ if matches!(reference.trim_start().chars().next(), None | Some('#')) => None,
            _ => self.url.join(reference).ok().and_then(as_link),
        };
        Ok(link.map(|url| self.added.push(Added { url, data, is_next })).is_some())
    }

    /// The distinct links that the crawl is going to follow from this page, apart from `added`: those chosen by a
    /// rule or else all, then next pages and feeds.
    pub fn followed_links(&self) -> Vec<&str> {
        let (found, mut seen) = (&self.found, HashSet::new());
        let others = found.next.iter().chain(found.carried.iter().map(|(url, _)| url)).chain(&found.feeds);
        self.plain_links().chain(others.map(String::as_str)).filter(|&link| seen.insert(link)).collect()
    }

    /// Follows only those of [`Page::followed_links`] for which `keep` is true; it is asked once for each.
    /// `found.links` and `added` stay whole. Before extraction there is no link to ask about.
    pub fn retain_links(&mut self, mut keep: impl FnMut(&str) -> bool) {
        let dropped: HashSet<String> =
            self.followed_links().into_iter().filter(|link| !keep(link)).map(String::from).collect();
        if dropped.is_empty() {
            return;
        }
        let chosen = self.plain_links().filter(|&link| !dropped.contains(link)).flat_map(|link| [link, "\n"]).collect();
        self.found.chosen = Some(chosen);
        self.found.next.retain(|link| !dropped.contains(link));
        self.found.carried.retain(|(link, _)| !dropped.contains(link));
        self.found.feeds.retain(|link| !dropped.contains(link));
    }

    /// Follows nothing from this page but what steps add. It may be called before extraction too.
    pub fn stop_following(&mut self) {
        self.has_stopped_following = true;
        self.found.chosen = Some(String::new());
        self.found.next.clear();
        self.found.carried.clear();
        self.found.feeds.clear();
    }

    fn plain_links(&self) -> impl Iterator<Item = &str> {
        self.found.chosen.as_deref().unwrap_or(&self.found.links).split_terminator('\n')
    }
}
