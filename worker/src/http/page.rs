//! Which bodies are downloaded, and the answer that each then gives.

use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use http::{HeaderMap, HeaderName, header::REFRESH};
use tokio::sync::Semaphore;
use trawlnet_extract::{Extractor, Media, Response, header_forbids_following, listing::SNIFF_BYTES};
use trawlnet_proto::{Answer, Failure, FailureKind, Leads, Purpose, Spec};
use trawlnet_shared::packed;
use url::Url;

use super::{
    body,
    download::Download,
    failure, headers,
    listing::{self, Listings},
};

/// A larger page would hold up other requests for milliseconds, so it is read on another thread.
const MAX_INLINE_BYTES: usize = 1 << 20;
const USUAL_COMPRESSION: usize = 8;
/// A title whose end tag is missing holds the rest of the page, and travels uncompressed.
const MAX_TITLE_BYTES: usize = 64 << 10;
/// Of a record's fields, which keeps a report within a message.
const MAX_TEXT_BYTES: usize = 64 << 20;

static X_ROBOTS_TAG: HeaderName = HeaderName::from_static("x-robots-tag");
pub static CORES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(1, Into::into)));

struct RawPage {
    url: Url,
    headers: HeaderMap,
    /// `None` if it must be sniffed.
    media: Option<Media>,
    purpose: Purpose,
    raw: Bytes,
}

pub struct PageReader {
    for_success: Extractor,
    /// An error page gives its title, but its links and fields are not the site's content.
    for_errors: Extractor,
    field_names: Vec<String>,
    keeps_bodies: bool,
    keeps_links: bool,
    listings: Listings,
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
            listings: Listings::of(frontier),
            max_body: spec.access().max_body_bytes as usize,
        })
    }

    /// Reads the whole body, unless its type or its start shows that it is not wanted.
    pub async fn read(
        self: &Arc<Self>,
        download: &mut Download<'_>,
        answer: Answer,
        purpose: Purpose,
    ) -> Result<Answer, Failure> {
        let media = Media::declared(answer.content_type.as_deref());
        let may_list = purpose != Purpose::Page || Media::may_be_listing(answer.content_type.as_deref());
        if may_list && self.reads_listings(&answer) {
            match self.listings.sniff(download, purpose).await {
                Ok(Some(format)) => {
                    let keep_up_to = if self.keeps_bodies && purpose != Purpose::Sitemap { self.max_body } else { 0 };
                    return Box::pin(listing::read(download, format, keep_up_to, answer)).await;
                }
                Ok(None) => {}
                // A file that was only looked into has answered all the same.
                Err(_) if purpose == Purpose::Page && media == Some(Media::Other) => {
                    return Ok(Answer { size: headers::declared_length(download.response.headers()), ..answer });
                }
                Err(failure) => return Err(failure),
            }
        }
        let is_encoded = body::is_encoded(download.response.headers());
        let is_other = match media {
            Some(media) => media == Media::Other,
            None if is_encoded => false,
            None => {
                download.read_up_to(SNIFF_BYTES).await?;
                !download.is_whole && Media::sniff(&download.so_far()) == Media::Other
            }
        };
        if is_other || purpose == Purpose::Sitemap {
            return Ok(Answer { size: download.discard().await, ..answer });
        }
        if !download.read_whole(self.max_body).await? {
            return Err(failure::too_large(self.max_body));
        }
        let (headers, url) = (std::mem::take(download.response.headers_mut()), download.response.url().clone());
        let page = RawPage { url, headers, media, purpose, raw: download.take() };
        let likely_size = page.raw.len() * if is_encoded { USUAL_COMPRESSION } else { 1 };
        if likely_size <= MAX_INLINE_BYTES && !self.for_success.builds_dom() {
            return self.read_here(answer, page);
        }
        let (reader, core) = (self.clone(), CORES.acquire().await);
        let reading = tokio::task::spawn_blocking(move || (reader.read_here(answer, page), core).0);
        reading.await.unwrap_or_else(|_| Err(failure::crashed()))
    }

    fn reads_listings(&self, answer: &Answer) -> bool {
        self.listings.are_followed() && (200..300).contains(&answer.status)
    }

    fn read_here(&self, mut answer: Answer, page: RawPage) -> Result<Answer, Failure> {
        let body = body::decode(&page.raw, &page.headers, self.max_body, true)?;
        drop(page.raw);
        if body.len() > self.max_body {
            return Err(failure::too_large(self.max_body));
        }
        let media = page.media.unwrap_or_else(|| Media::sniff(&body));
        answer.size = Some(body.len() as u64);
        if self.keeps_bodies && media != Media::Other {
            answer.body = packed::pack_body(&body);
        }
        let refresh = headers::all(&page.headers, &REFRESH).next();
        let response = Response {
            url: &page.url,
            content_type: answer.content_type.as_deref(),
            refresh: refresh.as_deref(),
            body: &body,
        };
        // One that calls itself HTML, or a JSON Feed that says so only far down.
        if self.reads_listings(&answer)
            && let Some(format) = self.listings.format_of(&body, page.purpose)
        {
            return Ok(Answer { leads: listing::leads(&body[..], format, &page.url, &answer)?, ..answer });
        }
        if media != Media::Html {
            return Ok(answer);
        }
        let extractor = if (200..300).contains(&answer.status) { &self.for_success } else { &self.for_errors };
        let found = extractor.extract(&response).map_err(failure::too_complex)?;
        answer.nofollow =
            found.nofollow || headers::all(&page.headers, &X_ROBOTS_TAG).any(|tag| header_forbids_following(&tag));
        if self.keeps_links {
            answer.links = packed::pack_links(&found.links);
        }
        if self.listings.feeds && !found.feeds.is_empty() {
            answer.leads = Some(Leads { feeds: found.feeds, ..Leads::default() }.into());
        }
        answer.title = found.title;
        answer.title.iter_mut().for_each(|title| title.truncate(title.floor_char_boundary(MAX_TITLE_BYTES)));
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
