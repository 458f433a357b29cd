//! From a downloaded page to the answer that is reported. This is the CPU's part of a fetch.

use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use http::{HeaderMap, HeaderName, header::REFRESH};
use tokio::sync::Semaphore;
use trawlnet_extract::{Extractor, Media, Response, header_forbids_following};
use trawlnet_proto::{Answer, Failure, FailureKind, Spec};
use trawlnet_shared::packed;
use url::Url;

use super::{body, failure, headers};

/// A larger page would hold up other requests for milliseconds, so it is read on another thread.
const MAX_INLINE_BYTES: usize = 1 << 20;
const USUAL_COMPRESSION: usize = 8;
/// Of a record's title and fields together, which keeps a report within a message.
const MAX_TEXT_BYTES: usize = 64 << 20;

static X_ROBOTS_TAG: HeaderName = HeaderName::from_static("x-robots-tag");
static CORES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(1, Into::into)));

pub struct RawPage {
    pub url: Url,
    pub headers: HeaderMap,
    /// `None` if it must be sniffed.
    pub media: Option<Media>,
    pub raw: Bytes,
}

pub struct PageReader {
    for_success: Extractor,
    /// An error page gives its title, but its links and fields are not the site's content.
    for_errors: Extractor,
    field_names: Vec<String>,
    keeps_bodies: bool,
    max_body: usize,
}

impl PageReader {
    pub fn new(spec: &Spec) -> Result<Self, String> {
        let extraction = spec.extraction();
        let selectors = extraction.fields.iter().map(|field| field.selector.as_str());
        let wants_links = spec.frontier().follow_links || extraction.with_links;
        Ok(Self {
            for_success: Extractor::new(selectors, wants_links).map_err(|error| error.to_string())?,
            for_errors: Extractor::new([], false).map_err(|error| error.to_string())?,
            field_names: extraction.fields.iter().map(|field| field.name.clone()).collect(),
            keeps_bodies: extraction.keep_bodies || extraction.with_html,
            max_body: spec.access().max_body_bytes as usize,
        })
    }

    pub async fn read(self: &Arc<Self>, answer: Answer, page: RawPage) -> Result<Answer, Failure> {
        let likely_size = page.raw.len() * if body::is_encoded(&page.headers) { USUAL_COMPRESSION } else { 1 };
        if likely_size <= MAX_INLINE_BYTES && !self.for_success.builds_dom() {
            return self.read_here(answer, page);
        }
        let (reader, core) = (self.clone(), CORES.acquire().await);
        let reading = tokio::task::spawn_blocking(move || (reader.read_here(answer, page), core).0);
        reading.await.unwrap_or_else(|_| Err(failure::crashed()))
    }

    fn read_here(&self, mut answer: Answer, page: RawPage) -> Result<Answer, Failure> {
        let body = body::decode(page.raw, &page.headers, self.max_body, true)?;
        if body.len() > self.max_body {
            return Err(failure::too_large(self.max_body));
        }
        let media = page.media.unwrap_or_else(|| Media::sniff(&body));
        answer.size = Some(body.len() as u64);
        if self.keeps_bodies && media != Media::Other {
            answer.body = packed::pack_body(&body);
        }
        if media != Media::Html {
            return Ok(answer);
        }
        let refresh = headers::all(&page.headers, &REFRESH).next();
        let response = Response {
            url: &page.url,
            content_type: answer.content_type.as_deref(),
            refresh: refresh.as_deref(),
            body: &body,
        };
        let extractor = if (200..300).contains(&answer.status) { &self.for_success } else { &self.for_errors };
        let found =
            extractor.extract(&response).map_err(|error| Failure::new(FailureKind::TooComplex, error.to_string()))?;
        answer.nofollow =
            found.nofollow || headers::all(&page.headers, &X_ROBOTS_TAG).any(|tag| header_forbids_following(&tag));
        answer.links = packed::pack_links(&found.links);
        answer.title = found.title;
        if !found.fields.is_empty() {
            let fields = self.field_names.iter().cloned().zip(found.fields.into_iter().map(serde_json::Value::from));
            answer.fields = Some(serde_json::Value::Object(fields.collect()).to_string());
        }
        if answer.title().len() + answer.fields().len() > MAX_TEXT_BYTES {
            return Err(Failure::new(FailureKind::TooComplex, "the title and fields hold more than 64 MiB of text"));
        }
        Ok(answer)
    }
}
