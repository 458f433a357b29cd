//! One URL's outcome.

use std::{fmt, io, sync::Arc};

use serde_json::{Map, Value};
use trawlnet_export::Objects;
use trawlnet_extract::{Document, Response};
use trawlnet_proto::{Listing, Record};
use trawlnet_shared::packed;
use url::Url;

use super::Event;
use crate::error::{Error, Result};

/// A URL's record, with its links and its body.
#[derive(Clone)]
pub struct Page {
    record: Box<Record>,
    objects: Arc<Objects<Record>>,
}

/// What a URL turned out to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A success that is none of the following: HTML, or any other file.
    Page,
    /// RSS, Atom or a JSON Feed.
    Feed,
    /// A sitemap, or an index of them.
    Sitemap,
    /// Its target has a record of its own.
    Redirect,
    /// A status from 400 up, or none.
    Error,
}

/// What a feed or a sitemap lists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Absolute.
    pub url: String,
    /// Of a feed's item.
    pub title: Option<String>,
    /// A W3C date-time, such as RFC 3339's.
    pub date: Option<String>,
}

impl Page {
    pub(super) fn new(record: Record, objects: Arc<Objects<Record>>) -> Self {
        Self { record: record.into(), objects }
    }

    pub(super) fn into_event(self) -> Event {
        if self.record.failed() { Event::Error(self) } else { Event::Page(self) }
    }

    /// As it was requested.
    pub fn url(&self) -> &str {
        &self.record.url
    }

    /// `None` when no whole response arrived.
    pub fn status(&self) -> Option<u32> {
        self.record.status
    }

    /// Why none did, starting with a stable kind such as `dns` or `timeout`.
    pub fn error(&self) -> Option<&str> {
        self.record.error.as_deref()
    }

    /// A seed has depth 0.
    pub fn depth(&self) -> u32 {
        self.record.depth
    }

    /// As a browser would show it.
    pub fn title(&self) -> Option<&str> {
        self.record.title.as_deref()
    }

    /// `new`, `changed`, `unchanged` or `gone`, against the URL's last successful fetch.
    pub fn change(&self) -> Option<&'static str> {
        self.record.change().name()
    }

    /// What it turned out to be.
    pub fn kind(&self) -> Kind {
        match self.record.leads.as_ref().map(|leads| (leads.listing(), leads.is_feed)) {
            _ if self.record.failed() => Kind::Error,
            _ if self.record.redirect.is_some() => Kind::Redirect,
            None | Some((Listing::None, _)) => Kind::Page,
            Some((_, true)) => Kind::Feed,
            Some((_, false)) => Kind::Sitemap,
        }
    }

    /// The record's `fields`, with null for each that matched nothing. Empty if `columns` leaves them out.
    pub fn fields(&self) -> Map<String, Value> {
        match self.record().map(|mut record| record.remove("fields")) {
            Ok(Some(Value::Object(fields))) => fields,
            _ => Map::new(),
        }
    }

    /// The whole record, as a line of JSONL has it.
    pub fn record(&self) -> Result<Map<String, Value>> {
        let mut line = Vec::new();
        self.write_json(&mut line)?;
        serde_json::from_slice(&line).map_err(|error| self.damaged(error.into()))
    }

    /// Appends the same as JSON text.
    pub fn write_json(&self, text: &mut Vec<u8>) -> Result<()> {
        self.objects.write(&self.record, text).map_err(|error| self.damaged(error))
    }

    /// What was attached to the URL when it was added, or else the other columns of its seed's line.
    pub fn data(&self) -> Option<Value> {
        serde_json::from_str(&self.record.note.clone()?.into_data()?).ok()
    }

    /// All its links, absolute. Empty in a crawl that neither follows links nor has them as a column.
    pub fn links(&self) -> Result<Vec<String>> {
        let lines = packed::unpack_links(&self.record.links).map_err(|error| self.damaged(error))?;
        Ok(lines.lines().map(Into::into).collect())
    }

    /// Those of a feed or a sitemap.
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let packed = self.record.leads.as_ref().map_or(&[][..], |leads| &leads.entries);
        let lines = packed::unpack_links(packed).map_err(|error| self.damaged(error))?;
        let given = |text: &str| (!text.is_empty()).then(|| text.into());
        let entry =
            |entry: packed::Entry| Entry { url: entry.url.into(), title: given(entry.title), date: given(entry.date) };
        Ok(packed::entries(&lines).map(entry).collect())
    }

    /// Decompressed, and in its own charset. Empty if there was none, and for a file that was not downloaded.
    pub fn body(&self) -> Result<Vec<u8>> {
        let version = self.record.version();
        if self.record.lacks_body() && version.digest.is_some() && !version.is_unkept_file && self.record.is_page() {
            return Err(Error::Usage(format!("the body of {} was not kept; crawl without `no_bodies`", self.url())));
        }
        packed::unpack(&self.record.body).map_err(|error| self.damaged(error))
    }

    /// The body as text, by the HTML standard's rules for charsets.
    pub fn source(&self) -> Result<String> {
        Ok(trawlnet_extract::decode(&self.body()?, self.record.content_type.as_deref()).into())
    }

    /// Parses the body as HTML, for CSS and XPath.
    pub fn document(&self) -> Result<Document> {
        let (url, body) =
            (Url::parse(self.url()).map_err(|error| self.damaged(io::Error::other(error)))?, self.body()?);
        let response =
            Response { url: &url, content_type: self.record.content_type.as_deref(), refresh: None, body: &body };
        Document::parse(&response).map_err(|error| Error::Failed(format!("{url}: {error}")))
    }

    fn damaged(&self, error: io::Error) -> Error {
        Error::Failed(format!("the record of {} is damaged: {error}", self.url()))
    }
}

impl fmt::Debug for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Page").field("url", &self.url()).field("status", &self.status()).finish_non_exhaustive()
    }
}
