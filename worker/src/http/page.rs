//! Which bodies are downloaded, and the answer that each then gives.

use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use http::{HeaderMap, HeaderName, header::REFRESH};
use tokio::sync::Semaphore;
use trawlnet_extract::{
    Extractor, Media, Response, TooComplex, header_forbids_following,
    listing::{self, Format, SEARCH_BYTES, SNIFF_BYTES},
};
use trawlnet_proto::{Answer, Failure, FailureKind, Leads, Listing, Purpose, Spec};
use trawlnet_shared::packed;
use url::Url;

use super::{body, download::Download, failure, headers};

/// A larger page would hold up other requests for milliseconds, so it is read on another thread.
const MAX_INLINE_BYTES: usize = 1 << 20;
const USUAL_COMPRESSION: usize = 8;
/// A title whose end tag is missing holds the rest of the page, and travels uncompressed.
const MAX_TITLE_BYTES: usize = 64 << 10;
/// Of a record's fields, which keeps a report within a message.
const MAX_TEXT_BYTES: usize = 64 << 20;

static X_ROBOTS_TAG: HeaderName = HeaderName::from_static("x-robots-tag");
static CORES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(1, Into::into)));

pub struct RawPage {
    url: Url,
    headers: HeaderMap,
    /// `None` if it must be sniffed.
    media: Option<Media>,
    purpose: Purpose,
    /// Its start shows a listing, which has a limit of its own.
    is_listing: bool,
    raw: Bytes,
}

pub struct PageReader {
    for_success: Extractor,
    /// An error page gives its title, but its links and fields are not the site's content.
    for_errors: Extractor,
    field_names: Vec<String>,
    keeps_bodies: bool,
    keeps_links: bool,
    follows_sitemaps: bool,
    follows_feeds: bool,
    max_body: usize,
}

impl PageReader {
    pub fn new(spec: &Spec) -> Result<Self, String> {
        let (extraction, frontier) = (spec.extraction(), spec.frontier());
        let selectors = extraction.fields.iter().map(|field| field.selector.as_str());
        let keeps_links = frontier.follow_links || extraction.with_links;
        Ok(Self {
            for_success: Extractor::new(selectors, keeps_links || frontier.follow_feeds)
                .map_err(|error| error.to_string())?,
            for_errors: Extractor::new([], false).map_err(|error| error.to_string())?,
            field_names: extraction.fields.iter().map(|field| field.name.clone()).collect(),
            keeps_bodies: extraction.keep_bodies || extraction.with_html,
            keeps_links,
            follows_sitemaps: frontier.follow_sitemaps,
            follows_feeds: frontier.follow_feeds,
            max_body: spec.access().max_body_bytes as usize,
        })
    }

    /// The whole body, unless its type or its start shows that it is not wanted.
    pub async fn download(
        &self,
        download: &mut Download<'_>,
        answer: &Answer,
        purpose: Purpose,
    ) -> Result<Option<RawPage>, Failure> {
        let (media, is_encoded) =
            (Media::declared(answer.content_type.as_deref()), body::is_encoded(download.response.headers()));
        let may_list = purpose != Purpose::Page && self.reads_listings(answer);
        if may_list || media.is_none() && !is_encoded {
            download.read_up_to(if purpose == Purpose::Sitemap { SEARCH_BYTES } else { 2 * SNIFF_BYTES }).await?;
        }
        let is_listing = may_list && {
            let start = Bytes::copy_from_slice(&download.start()[..download.start().len().min(SEARCH_BYTES)]);
            let start = body::decode(start, download.response.headers(), SEARCH_BYTES, false)?;
            // Brotli and zstd may give nothing until a large block is whole.
            self.format_of(&start, purpose).is_some()
                || start.is_empty() && !download.is_whole && media != Some(Media::Html)
        };
        let is_other = match media {
            Some(media) => media == Media::Other,
            None => !is_encoded && !download.is_whole && Media::sniff(download.start()) == Media::Other,
        };
        if !is_listing && (is_other || purpose == Purpose::Sitemap) {
            return Ok(None);
        }
        let (limit, too_large) = self.limit(is_listing);
        if !download.read_whole(limit).await? {
            return Err(too_large());
        }
        let (headers, url) = (std::mem::take(download.response.headers_mut()), download.response.url().clone());
        Ok(Some(RawPage { url, headers, media, purpose, is_listing, raw: download.take() }))
    }

    fn limit(&self, is_listing: bool) -> (usize, impl Fn() -> Failure) {
        let too_large =
            move || if is_listing { failure::listing_too_large() } else { failure::too_large(self.max_body) };
        (if is_listing { listing::MAX_BYTES } else { self.max_body }, too_large)
    }

    fn reads_listings(&self, answer: &Answer) -> bool {
        (self.follows_sitemaps || self.follows_feeds) && (200..300).contains(&answer.status)
    }

    /// Any text may start with a URL, so a linked one is no sitemap. A feed may stand in for one.
    fn format_of(&self, body: &[u8], purpose: Purpose) -> Option<Format> {
        let is_named = purpose != Purpose::Page;
        let found = Format::of(body).or_else(|| (purpose == Purpose::Sitemap).then(|| Format::search(body))?);
        found.filter(|&format| match format.is_feed() {
            true => self.follows_feeds || self.follows_sitemaps && is_named,
            false => self.follows_sitemaps && (is_named || format != Format::Text),
        })
    }

    pub async fn read(self: &Arc<Self>, answer: Answer, page: RawPage) -> Result<Answer, Failure> {
        let likely_size = page.raw.len() * if body::is_encoded(&page.headers) { USUAL_COMPRESSION } else { 1 };
        if likely_size <= MAX_INLINE_BYTES && !self.for_success.builds_dom() && !page.is_listing {
            return self.read_here(answer, page);
        }
        let (reader, core) = (self.clone(), CORES.acquire().await);
        let reading = tokio::task::spawn_blocking(move || (reader.read_here(answer, page), core).0);
        reading.await.unwrap_or_else(|_| Err(failure::crashed()))
    }

    fn read_here(&self, mut answer: Answer, page: RawPage) -> Result<Answer, Failure> {
        let (limit, too_large) = self.limit(page.is_listing);
        let body = body::decode(page.raw, &page.headers, limit, true)?;
        if body.len() > limit {
            return Err(too_large());
        }
        let media = page.media.unwrap_or_else(|| Media::sniff(&body));
        answer.size = Some(body.len() as u64);
        if self.keeps_bodies && media != Media::Other && page.purpose != Purpose::Sitemap && body.len() <= self.max_body
        {
            answer.body = packed::pack_body(&body);
        }
        let refresh = headers::all(&page.headers, &REFRESH).next();
        let response = Response {
            url: &page.url,
            content_type: answer.content_type.as_deref(),
            refresh: refresh.as_deref(),
            body: &body,
        };
        let too_complex = |error: TooComplex| Failure::new(FailureKind::TooComplex, error.to_string());
        if self.reads_listings(&answer)
            && let Some(format) = self.format_of(&body, page.purpose)
        {
            let entries = format.entries(&response).map_err(too_complex)?.ok_or_else(failure::listing_too_large)?;
            let listing = if format == Format::SitemapIndex { Listing::Sitemaps } else { Listing::Pages };
            let leads = Leads { listing: listing.into(), entries: packed::pack_links(&entries), feeds: Vec::new() };
            return Ok(Answer { leads: Some(leads.into()), ..answer });
        }
        if body.len() > self.max_body {
            return Err(failure::too_large(self.max_body));
        }
        if media != Media::Html || page.purpose == Purpose::Sitemap {
            return Ok(answer);
        }
        let extractor = if (200..300).contains(&answer.status) { &self.for_success } else { &self.for_errors };
        let found = extractor.extract(&response).map_err(too_complex)?;
        answer.nofollow =
            found.nofollow || headers::all(&page.headers, &X_ROBOTS_TAG).any(|tag| header_forbids_following(&tag));
        if self.keeps_links {
            answer.links = packed::pack_links(&found.links);
        }
        if self.follows_feeds && !found.feeds.is_empty() {
            answer.leads = Some(Leads { feeds: found.feeds, ..Leads::default() }.into());
        }
        answer.title = found.title.map(|title| title[..title.floor_char_boundary(MAX_TITLE_BYTES)].to_owned());
        if !found.fields.is_empty() {
            let fields = self.field_names.iter().cloned().zip(found.fields.into_iter().map(serde_json::Value::from));
            answer.fields = Some(serde_json::Value::Object(fields.collect()).to_string());
        }
        if answer.fields().len() > MAX_TEXT_BYTES {
            return Err(Failure::new(FailureKind::TooComplex, "the fields hold more than 64 MiB of text"));
        }
        Ok(answer)
    }
}
