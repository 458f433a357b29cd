//! Which bodies are downloaded, and the answer that each then gives.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::HeaderMap;
use trawlnet_extract::{Media, Recipe, is_empty_shell, listing::SNIFF_BYTES};
use trawlnet_proto::{Answer, Extras, Failure, Purpose, Record, RenderMode, Rendering, Spec, Stored, Task, Version};
use trawlnet_shared::packed;
use url::Url;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{
    body,
    download::Download,
    failure,
    findings::{self, Findings},
    headers,
    listing::{self, Listings},
    render::Plans,
    step_times::StepTimes,
    turns::Turns,
    version,
};

/// A larger page would hold up other requests for milliseconds, so it is read on another thread.
const MAX_INLINE_BYTES: usize = 1 << 20;
const MAX_INLINE_DOM_BYTES: usize = 128 << 10;
/// A small page can be costly too. After one that took this long, no DOM is built where requests wait for it.
const MAX_INLINE_DOM_TIME: Duration = Duration::from_millis(10);
const USUAL_COMPRESSION: usize = 8;

/// A whole response, decoded.
pub struct Whole {
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    purpose: Purpose,
    /// For its steps.
    pub data: Option<String>,
    /// These two come from the browser.
    pub returned: Option<String>,
    pub screenshot: Bytes,
}

// Nearly every page is done, and should not pay for a box.
#[allow(clippy::large_enum_variant)]
pub enum Read<'r> {
    Done(Answer),
    /// Under that plan.
    ToRender(Box<(Answer, Whole)>, &'r Rendering),
}

pub struct PageReader {
    pub findings: Findings,
    pub plans: Plans,
    listings: Listings,
    keeps_bodies: bool,
    keeps_media: bool,
    kept_types: Vec<String>,
    pub max_body: usize,
    reading: u32,
    turns: Arc<Turns>,
    has_met_costly_page: AtomicBool,
    step_times: StepTimes,
}

impl PageReader {
    pub fn new(spec: &Spec, turns: Arc<Turns>) -> Result<Self, String> {
        let extraction = spec.extraction();
        let recipe = match extraction.recipe.as_str() {
            "" => Recipe::default(),
            json => serde_json::from_str(json).map_err(|error| format!("the crawl's rules are malformed: {error}"))?,
        };
        Ok(Self {
            plans: Plans::new(extraction.rendering.as_ref(), &recipe.rule),
            findings: Findings::new(spec, recipe)?,
            listings: Listings::of(spec.frontier()),
            keeps_bodies: extraction.keep_bodies || extraction.with_html,
            keeps_media: extraction.keep_media,
            kept_types: extraction.keep_types.clone(),
            max_body: spec.access().max_body_bytes as usize,
            turns,
            reading: version::reading(spec),
            has_met_costly_page: false.into(),
            step_times: StepTimes::default(),
        })
    }

    /// Notes in a version how it is read here.
    pub fn stamp(&self, version: Version, task: &Task) -> Version {
        let (reading, rendering) = (self.reading_for(task), self.rendering_for(task));
        Version { reading, rendering, has_headers: self.findings.keeps_headers, ..version }
    }

    fn reading_for(&self, task: &Task) -> u32 {
        self.reading ^ task.purpose as u32 ^ task.data.as_ref().map_or(0, |data| xxh3_64(data.as_bytes()) as u32)
    }

    fn rendering_for(&self, task: &Task) -> u32 {
        if self.plans.is_empty() { 0 } else { self.plans.digest(self.findings.rule_for(&task.url)) }
    }

    /// Whether the stored record is what this reader would make of its response.
    pub fn has_read(&self, stored: &Stored, task: &Task) -> bool {
        stored.version().reading == self.reading_for(task)
    }

    /// Whether the store has enough to make the record without the site.
    pub fn could_use(&self, stored: &Stored, task: &Task) -> bool {
        let version = stored.version();
        self.has_read(stored, task)
            || stored.has_body
                && version.has_headers >= self.findings.keeps_headers
                && version.rendering == self.rendering_for(task)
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
    pub async fn read<'r>(
        self: &'r Arc<Self>,
        download: &mut Download<'_>,
        mut answer: Answer,
        task: &Task,
    ) -> Result<Read<'r>, Failure> {
        let purpose = task.purpose();
        let media = Media::declared(answer.content_type.as_deref());
        let may_list = || purpose.may_be_listing() || Media::may_be_listing(answer.content_type.as_deref());
        let keeps_other = self.keeps(Media::Other, &answer, purpose);
        if self.reads_listings(&answer) && may_list() {
            match Box::pin(self.listings.sniff(download, purpose)).await {
                Ok(Some(format)) => {
                    let keep_up_to = if self.keeps(Media::Text, &answer, purpose) { self.max_body } else { 0 };
                    return Box::pin(listing::read(download, format, keep_up_to, answer, &self.turns))
                        .await
                        .map(Read::Done);
                }
                Ok(None) => {}
                // A file that was only looked into has answered all the same.
                Err(_) if purpose == Purpose::Page && media == Some(Media::Other) && !keeps_other => {
                    return Ok(Read::Done(Answer {
                        size: headers::declared_length(&download.response.head.headers),
                        ..answer
                    }));
                }
                Err(failure) => return Err(failure),
            }
        }
        let is_encoded = body::is_encoded(&download.response.head.headers);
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
            return Ok(Read::Done(Answer { size: Box::pin(download.discard()).await, ..answer }));
        }
        if !download.read_whole(self.max_body).await? {
            return Err(failure::too_large(self.max_body));
        }
        let (headers, mut url) = (std::mem::take(&mut download.response.head.headers), download.response.url.clone());
        if !self.plans.is_empty() {
            url.set_fragment(task.url.split_once('#').map(|(_, route)| route));
        }
        let rule = self.findings.rule_for(url.as_str());
        let raw = download.take();
        let likely_size = raw.len() * if is_encoded { USUAL_COMPRESSION } else { 1 };
        let data = task.data.clone();
        let decode = move |reader: &Self| {
            let body = body::decode(&raw, &headers, reader.max_body, true)?;
            Ok(Whole { url, headers, body, purpose, data, returned: None, screenshot: Bytes::new() })
        };
        let may_render =
            answer.is_success() && purpose != Purpose::Download && media.is_none_or(|media| media == Media::Html);
        if let Some(plan) = self.plans.for_rule(rule).filter(|_| may_render) {
            let is_auto = plan.mode() == RenderMode::Auto;
            let sort = move |reader: &Self| {
                let (page, content_type) = (decode(reader)?, answer.content_type.as_deref());
                let is_html = page.body.len() <= reader.max_body && Media::of(content_type, &page.body) == Media::Html;
                match is_html && (!is_auto || is_empty_shell(&page.body, content_type)) {
                    true => Ok(Err(Box::new((answer, page)))),
                    false => reader.read_whole(answer, page).map(Ok),
                }
            };
            return Ok(self.on_a_core(sort).await?.map_or_else(|shell| Read::ToRender(shell, plan), Read::Done));
        }
        let read = move |reader: &Self| reader.read_whole(answer, decode(reader)?);
        let answer = if self.findings.steps.has_others() {
            let read = move |reader: &Self| reader.step_times.measure(|| read(reader));
            let is_quick = self.step_times.are_short() && likely_size <= MAX_INLINE_DOM_BYTES;
            if is_quick { read(self) } else { self.on_a_core(read).await }
        } else if !self.findings.builds_dom(rule) && likely_size <= MAX_INLINE_BYTES {
            read(self)
        } else if likely_size <= MAX_INLINE_DOM_BYTES && !self.has_met_costly_page.load(Relaxed) {
            let (began, answer) = (Instant::now(), read(self));
            self.has_met_costly_page.fetch_or(began.elapsed() > MAX_INLINE_DOM_TIME, Relaxed);
            answer
        } else {
            self.on_a_core(read).await
        };
        answer.map(Read::Done)
    }

    /// Away from the threads that requests wait for. It is boxed, so that pages read in place do not pay for its size.
    pub fn on_a_core<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> Result<T, Failure> + Send + 'static,
    ) -> BoxFuture<'static, Result<T, Failure>> {
        let reader = self.clone();
        Box::pin(async move {
            let core = reader.turns.cores.clone().acquire_owned().await;
            let reading = tokio::task::spawn_blocking(move || (work(&reader), core).0);
            reading.await.unwrap_or_else(|_| Err(failure::crashed()))
        })
    }

    fn reads_listings(&self, answer: &Answer) -> bool {
        self.listings.are_followed() && answer.is_success()
    }

    /// The answer that the response in a stored record would give now.
    pub fn reread(&self, record: &Record, task: &Task) -> Result<Answer, Failure> {
        let Version { etag, last_modified, refresh, is_private, is_rendered, .. } = record.version().clone();
        let forbids_following = record.version.as_ref().map_or(record.nofollow, |version| version.forbids_following);
        let version =
            Version { etag, last_modified, refresh, forbids_following, is_private, is_rendered, ..Version::default() };
        let (purpose, data) = (task.purpose(), task.data.clone());
        let (Extras { returned, screenshot, .. }, headers) = match record.version().has_headers || is_rendered {
            true => findings::unpack(record).map_err(Failure::needing_fetch)?,
            false => Default::default(),
        };
        let answer = Answer {
            status: record.status(),
            redirect: record.redirect.clone(),
            content_type: record.content_type.clone(),
            size: record.size,
            extras: self.findings.pack(Extras::default(), &headers),
            version: Some(self.stamp(version, task).into()),
            body: record.body.clone(),
            ..Answer::default()
        };
        if purpose == Purpose::Check || record.redirect.is_some() || record.lacks_body() && !answer.is_success() {
            return Ok(Answer { body: Bytes::new(), ..answer });
        } else if record.lacks_body() {
            return Err(Failure::needing_fetch("its body was not kept"));
        }
        let url = Url::parse(&task.url).map_err(Failure::needing_fetch)?;
        let body = packed::unpack(&record.body).map_err(Failure::needing_fetch)?.into();
        self.read_whole(answer, Whole { url, headers, body, purpose, data, returned, screenshot })
    }

    /// The answer may have its packed body already.
    pub fn read_whole(&self, mut answer: Answer, page: Whole) -> Result<Answer, Failure> {
        let body = &page.body;
        if body.len() > self.max_body {
            return Err(failure::too_large(self.max_body));
        }
        let media = Media::of(answer.content_type.as_deref(), body);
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
        self.findings.of(page, media, answer)
    }
}
