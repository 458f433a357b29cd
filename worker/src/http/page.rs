//! Which bodies are downloaded, and the answer that each then gives.

use std::{
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use bytes::Bytes;
use http::{HeaderMap, header::REFRESH};
use tokio::sync::Semaphore;
use trawlnet_extract::{Media, Response, listing::SNIFF_BYTES};
use trawlnet_proto::{Answer, Failure, Purpose, Spec};
use trawlnet_shared::packed;
use url::Url;

use super::{
    body,
    download::Download,
    failure,
    findings::Findings,
    headers,
    listing::{self, Listings},
};

/// A larger page would hold up other requests for milliseconds, so it is read on another thread.
const MAX_INLINE_BYTES: usize = 1 << 20;
const MAX_INLINE_DOM_BYTES: usize = 128 << 10;
/// A small page can be costly too. After one that took this long, no DOM is built where requests wait for it.
const MAX_INLINE_DOM_TIME: Duration = Duration::from_millis(10);
const USUAL_COMPRESSION: usize = 8;

pub static CORES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(1, Into::into)));

struct RawPage {
    url: Url,
    headers: HeaderMap,
    /// `None` if it must be sniffed.
    media: Option<Media>,
    purpose: Purpose,
    rule: Option<usize>,
    raw: Bytes,
}

pub struct PageReader {
    pub findings: Findings,
    listings: Listings,
    keeps_bodies: bool,
    keeps_media: bool,
    kept_types: Vec<String>,
    max_body: usize,
    has_met_costly_page: AtomicBool,
}

impl PageReader {
    pub fn new(spec: &Spec) -> Result<Self, String> {
        let extraction = spec.extraction();
        Ok(Self {
            findings: Findings::new(spec)?,
            listings: Listings::of(spec.frontier()),
            keeps_bodies: extraction.keep_bodies || extraction.with_html,
            keeps_media: extraction.keep_media,
            kept_types: extraction.keep_types.clone(),
            max_body: spec.access().max_body_bytes as usize,
            has_met_costly_page: false.into(),
        })
    }

    fn keeps(&self, media: Media, answer: &Answer, purpose: Purpose) -> bool {
        let is_wanted_type = || self.keeps_media || self.kept_types.iter().any(|start| answer.is_of_type(start));
        match media {
            _ if purpose == Purpose::Sitemap => false,
            _ if purpose == Purpose::Download && answer.is_success() => true,
            Media::Html => self.keeps_bodies,
            Media::Text => self.keeps_bodies || is_wanted_type(),
            Media::Other => is_wanted_type(),
        }
    }

    /// Reads the whole body, unless its type or its start shows that it is not wanted.
    pub async fn read(
        self: &Arc<Self>,
        download: &mut Download<'_>,
        answer: Answer,
        purpose: Purpose,
    ) -> Result<Answer, Failure> {
        let media = Media::declared(answer.content_type.as_deref());
        let may_list = purpose.may_be_listing() || Media::may_be_listing(answer.content_type.as_deref());
        let keeps_other = self.keeps(Media::Other, &answer, purpose);
        if may_list && self.reads_listings(&answer) {
            match self.listings.sniff(download, purpose).await {
                Ok(Some(format)) => {
                    let keep_up_to = if self.keeps(Media::Text, &answer, purpose) { self.max_body } else { 0 };
                    return Box::pin(listing::read(download, format, keep_up_to, answer)).await;
                }
                Ok(None) => {}
                // A file that was only looked into has answered all the same.
                Err(_) if purpose == Purpose::Page && media == Some(Media::Other) && !keeps_other => {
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
        if is_other && !keeps_other || purpose == Purpose::Sitemap {
            return Ok(Answer { size: download.discard().await, is_unkept_file: answer.is_success(), ..answer });
        }
        if !download.read_whole(self.max_body).await? {
            return Err(failure::too_large(self.max_body));
        }
        let (headers, url) = (std::mem::take(download.response.headers_mut()), download.response.url().clone());
        let rule = self.findings.rule_for(url.as_str());
        let page = RawPage { url, headers, media, purpose, rule, raw: download.take() };
        let likely_size = page.raw.len() * if is_encoded { USUAL_COMPRESSION } else { 1 };
        let builds_dom = self.findings.builds_dom(rule);
        if !builds_dom && likely_size <= MAX_INLINE_BYTES {
            return self.read_here(answer, page);
        } else if likely_size <= MAX_INLINE_DOM_BYTES && !self.has_met_costly_page.load(Relaxed) {
            let (began, answer) = (Instant::now(), self.read_here(answer, page));
            self.has_met_costly_page.fetch_or(began.elapsed() > MAX_INLINE_DOM_TIME, Relaxed);
            return answer;
        }
        let (reader, core) = (self.clone(), CORES.acquire().await);
        let reading = tokio::task::spawn_blocking(move || (reader.read_here(answer, page), core).0);
        reading.await.unwrap_or_else(|_| Err(failure::crashed()))
    }

    fn reads_listings(&self, answer: &Answer) -> bool {
        self.listings.are_followed() && answer.is_success()
    }

    fn read_here(&self, mut answer: Answer, page: RawPage) -> Result<Answer, Failure> {
        let body = body::decode(&page.raw, &page.headers, self.max_body, true)?;
        drop(page.raw);
        if body.len() > self.max_body {
            return Err(failure::too_large(self.max_body));
        }
        let media = page.media.unwrap_or_else(|| Media::sniff(&body));
        answer.size = Some(body.len() as u64);
        match self.keeps(media, &answer, page.purpose) {
            true => answer.body = packed::pack_body(&body),
            false => answer.is_unkept_file = media != Media::Html && answer.is_success(),
        }
        let refresh = headers::all(&page.headers, &REFRESH).next();
        let content_type = answer.content_type.clone();
        let response = Response {
            url: &page.url,
            content_type: content_type.as_deref(),
            refresh: refresh.as_deref(),
            body: &body,
        };
        // One that calls itself HTML, or a JSON Feed that says so only far down.
        if self.reads_listings(&answer)
            && let Some(format) = self.listings.format_of(&body, page.purpose)
        {
            return Ok(Answer { leads: listing::leads(&body[..], format, &page.url, &answer)?, ..answer });
        }
        match media {
            Media::Html => self.findings.of_html(&response, &page.headers, page.rule, answer),
            Media::Text | Media::Other => self.findings.of_other(&response, answer),
        }
    }
}
