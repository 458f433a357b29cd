//! Which bodies are downloaded, and the answer that each then gives.

use std::{
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use bytes::Bytes;
use http::HeaderMap;
use tokio::sync::Semaphore;
use trawlnet_extract::{Media, Response, listing::SNIFF_BYTES};
use trawlnet_proto::{Answer, Extras, Failure, Purpose, Record, Spec, Stored, Version};
use trawlnet_shared::packed;
use url::Url;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    body,
    download::Download,
    failure,
    findings::{self, Findings},
    headers,
    listing::{self, Listings},
    version,
};

/// A larger page would hold up other requests for milliseconds, so it is read on another thread.
const MAX_INLINE_BYTES: usize = 1 << 20;
const MAX_INLINE_DOM_BYTES: usize = 128 << 10;
/// A small page can be costly too. After one that took this long, no DOM is built where requests wait for it.
const MAX_INLINE_DOM_TIME: Duration = Duration::from_millis(10);
const USUAL_COMPRESSION: usize = 8;

pub static CORES: LazyLock<Semaphore> =
    LazyLock::new(|| Semaphore::new(std::thread::available_parallelism().map_or(1, Into::into)));

/// A whole response, decoded.
struct Whole {
    url: Url,
    headers: HeaderMap,
    purpose: Purpose,
    rule: Option<usize>,
    body: Bytes,
}

pub struct PageReader {
    pub findings: Findings,
    listings: Listings,
    keeps_bodies: bool,
    keeps_media: bool,
    kept_types: Vec<String>,
    max_body: usize,
    reading: u32,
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
            reading: version::reading(spec),
            has_met_costly_page: false.into(),
        })
    }

    /// Notes in a version how it is read here.
    pub fn stamp(&self, version: Version, purpose: Purpose) -> Version {
        Version { reading: self.reading_for(purpose), has_headers: self.findings.keeps_headers, ..version }
    }

    fn reading_for(&self, purpose: Purpose) -> u32 {
        self.reading ^ purpose as u32
    }

    /// Whether the stored record is what this reader would make of its response.
    pub fn has_read(&self, stored: &Stored, purpose: Purpose) -> bool {
        stored.version().reading == self.reading_for(purpose)
    }

    /// Whether the store has enough to make the record without the site.
    pub fn could_use(&self, stored: &Stored, purpose: Purpose) -> bool {
        self.has_read(stored, purpose)
            || stored.has_body && (stored.version().has_headers || !self.findings.keeps_headers)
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
        mut answer: Answer,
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
            answer.version_mut().is_unkept_file = answer.is_success();
            return Ok(Answer { size: download.discard().await, ..answer });
        }
        if !download.read_whole(self.max_body).await? {
            return Err(failure::too_large(self.max_body));
        }
        let (headers, url) = (std::mem::take(download.response.headers_mut()), download.response.url().clone());
        let rule = self.findings.rule_for(url.as_str());
        let raw = download.take();
        let likely_size = raw.len() * if is_encoded { USUAL_COMPRESSION } else { 1 };
        let read = move |reader: &Self| {
            let body = body::decode(&raw, &headers, reader.max_body, true)?;
            drop(raw);
            reader.read_whole(answer, Whole { url, headers, purpose, rule, body })
        };
        if !self.findings.builds_dom(rule) && likely_size <= MAX_INLINE_BYTES {
            return read(self);
        } else if likely_size <= MAX_INLINE_DOM_BYTES && !self.has_met_costly_page.load(Relaxed) {
            let (began, answer) = (Instant::now(), read(self));
            self.has_met_costly_page.fetch_or(began.elapsed() > MAX_INLINE_DOM_TIME, Relaxed);
            return answer;
        }
        self.on_a_core(read).await
    }

    /// Away from the threads that requests wait for.
    pub async fn on_a_core(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<Answer, Failure> + Send + 'static,
    ) -> Result<Answer, Failure> {
        let (reader, core) = (self.clone(), CORES.acquire().await);
        let reading = tokio::task::spawn_blocking(move || (work(&reader), core).0);
        reading.await.unwrap_or_else(|_| Err(failure::crashed()))
    }

    fn reads_listings(&self, answer: &Answer) -> bool {
        self.listings.are_followed() && answer.is_success()
    }

    /// The answer that the response in a stored record would give now.
    pub fn reread(&self, record: &Record, purpose: Purpose) -> Result<Answer, Failure> {
        let Version { etag, last_modified, refresh, is_private, has_headers, .. } = record.version().clone();
        let forbids_following = record.version.as_ref().map_or(record.nofollow, |version| version.forbids_following);
        let version = Version { etag, last_modified, refresh, forbids_following, is_private, ..Version::default() };
        let headers = match has_headers && self.findings.keeps_headers {
            true => findings::stored_headers(record).map_err(Failure::needing_fetch)?,
            false => HeaderMap::new(),
        };
        let answer = Answer {
            status: record.status(),
            redirect: record.redirect.clone(),
            content_type: record.content_type.clone(),
            size: record.size,
            extras: self.findings.pack(Extras::default(), &headers),
            version: Some(self.stamp(version, purpose).into()),
            body: record.body.clone(),
            ..Answer::default()
        };
        if purpose == Purpose::Check || record.redirect.is_some() || record.lacks_body() && !answer.is_success() {
            return Ok(Answer { body: Bytes::new(), ..answer });
        } else if record.lacks_body() {
            return Err(Failure::needing_fetch("its body was not kept"));
        }
        let url = Url::parse(&record.url).map_err(Failure::needing_fetch)?;
        let body = packed::unpack(&record.body).map_err(Failure::needing_fetch)?.into();
        self.read_whole(answer, Whole { rule: self.findings.rule_for(url.as_str()), url, headers, purpose, body })
    }

    /// The answer may have its packed body already.
    fn read_whole(&self, mut answer: Answer, page: Whole) -> Result<Answer, Failure> {
        let (body, content_type) = (&page.body, answer.content_type.clone());
        if body.len() > self.max_body {
            return Err(failure::too_large(self.max_body));
        }
        let media = Media::of(content_type.as_deref(), body);
        let is_kept = self.keeps(media, &answer, page.purpose);
        answer.size = Some(body.len() as u64);
        match is_kept {
            true if answer.body.is_empty() => answer.body = packed::pack_body(body),
            true => {}
            false => answer.body = Bytes::new(),
        }
        answer.version_mut().is_unkept_file = !is_kept && media != Media::Html && answer.is_success();
        answer.version_mut().digest = Some(xxh3_64_with_seed(body, version::seed_of_digest(&answer)));
        // One that calls itself HTML, or a JSON Feed that says so only far down.
        if self.reads_listings(&answer)
            && let Some(format) = self.listings.format_of(body, page.purpose)
        {
            return listing::with_entries(answer, &body[..], format, &page.url);
        }
        let refresh = answer.version().refresh.clone();
        let response =
            Response { url: &page.url, content_type: content_type.as_deref(), refresh: refresh.as_deref(), body };
        match media {
            Media::Html => self.findings.of_html(&response, &page.headers, page.rule, answer),
            Media::Text | Media::Other => self.findings.of_other(&response, answer),
        }
    }
}
