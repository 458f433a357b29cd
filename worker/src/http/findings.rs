//! What a crawl wants to know of a body, as the parts of an answer.

use std::{io, sync::Arc};

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, header::SET_COOKIE};
use prost::Message;
use serde_json::Value;
use trawlnet_extract::{Extractor, FileLink, Media, Recipe, Wanted, stylesheet_assets, text_sketch};
use trawlnet_proto::{Added, Answer, Carried, Download, Extras, Failure, Fill, Leads, Record, Spec};
use trawlnet_shared::{glob::UrlPatterns, packed};
use trawlnet_steps::{Extract, Page, Step, StepError};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{fields, page::Whole, steps::Steps};

/// A title whose end tag is missing holds the rest of the page, and travels uncompressed.
const MAX_TITLE_BYTES: usize = 64 << 10;

pub struct Findings {
    pub steps: Steps,
    rules: Arc<Rules>,
    /// For the pages that no rule matches, and then for each rule.
    builds_dom: Vec<bool>,
    makes_fields: bool,
    keeps_links: bool,
    keeps_feeds: bool,
    pub keeps_headers: bool,
}

struct Rules(Vec<UrlPatterns>);

impl Rules {
    fn first_for(&self, url: &str) -> Option<usize> {
        self.0.iter().position(|patterns| patterns.admit(url))
    }
}

/// The step that projects know as `extract`.
struct BuiltIn {
    of_html: Extract,
    keeps_assets: bool,
}

impl Step for BuiltIn {
    fn page(&self, page: &mut Page) -> Result<(), StepError> {
        let is_style =
            || page.content_type.as_ref().is_some_and(|media| media.to_ascii_lowercase().starts_with("text/css"));
        if self.keeps_assets && (200..300).contains(&page.status) && is_style() {
            let assets = stylesheet_assets(&page.response())?;
            page.found.downloads.extend(assets.into_iter().map(|url| FileLink { url, name: String::new(), row: 0 }));
        }
        self.of_html.page(page)
    }
}

impl Findings {
    pub fn new(spec: &Spec, recipe: Recipe) -> Result<Self, String> {
        let (extraction, frontier) = (spec.extraction(), spec.frontier());
        let keeps_links = frontier.follow_links || extraction.with_links;
        let wanted = Wanted {
            links: keeps_links || frontier.follow_feeds || !extraction.steps.is_empty(),
            meta: extraction.with_meta,
            text: extraction.with_text,
            markdown: extraction.with_markdown,
            simhash: extraction.with_simhash,
            assets: extraction.with_assets,
            routes: extraction.rendering.is_some(),
        };
        let rules = Arc::new(Rules(recipe.rule.iter().map(|rule| UrlPatterns::new(&rule.patterns)).collect()));
        let (extractor, shared) = (Extractor::new(recipe, wanted)?, rules.clone());
        let builds_dom =
            [None].into_iter().chain((0..rules.0.len()).map(Some)).map(|rule| extractor.builds_dom(rule)).collect();
        let built_in = BuiltIn {
            of_html: Extract::new(extractor, move |url| shared.first_for(url)),
            keeps_assets: extraction.with_assets,
        };
        Ok(Self {
            steps: Steps::new(extraction, Arc::new(built_in))?,
            rules,
            builds_dom,
            makes_fields: extraction.makes_fields(),
            keeps_links,
            keeps_feeds: frontier.follow_feeds,
            keeps_headers: extraction.keep_headers,
        })
    }

    /// The place of the first that matches.
    pub fn rule_for(&self, url: &str) -> Option<usize> {
        self.rules.first_for(url)
    }

    pub fn builds_dom(&self, rule: Option<usize>) -> bool {
        self.builds_dom[rule.map_or(0, |at| at + 1)]
    }

    /// The answer comes with its headers packed as they were fetched.
    pub fn of(&self, whole: Whole, media: Media, mut answer: Answer) -> Result<Answer, Failure> {
        let Whole { url, headers, body, data, returned, screenshot, .. } = whole;
        let mut page = Page::new(url, answer.status as u16, None, body.clone());
        (page.refresh, page.headers, page.data) = (answer.version().refresh.clone(), headers, data);
        page.found.fields = returned.as_deref().and_then(fields_of_script);
        if self.steps.has_others() {
            // They may change the type, which the record keeps as it came.
            page.content_type.clone_from(&answer.content_type);
            page.headers.remove(SET_COOKIE);
            self.steps.on_page(&mut page)?;
        } else {
            page.content_type = answer.content_type.take();
            self.steps.on_page(&mut page)?;
            answer.content_type = page.content_type.take();
        }

        let (can_wait, version) = (!answer.body.is_empty() || !answer.is_success(), answer.version_mut());
        let mut has_value = page.found.fills.iter().any(|fill| fill.found > 0);
        if self.makes_fields {
            (version.fields, has_value) = fields::found_in(&page.found);
        }
        version.gist = gist_of_fields(&page.found, has_value).or_else(|| match media {
            Media::Html => (!can_wait).then(|| text_sketch(&body)),
            Media::Text | Media::Other => Some(xxh3_64(&body)),
        });
        version.fills = page.found.fills.iter().map(|fill| Fill { sought: fill.sought, found: fill.found }).collect();
        let leads = Some(self.take_leads(&mut page)).filter(|leads| *leads != Leads::default());
        let trawlnet_extract::Page { mut title, nofollow, links, fields, rows, meta, text, markdown, simhash, .. } =
            page.found;
        title.iter_mut().for_each(|title| title.truncate(title.floor_char_boundary(MAX_TITLE_BYTES)));
        let extras = Extras { rows, meta, text, markdown, simhash, screenshot, returned, headers: Bytes::new() };
        let is_packed = extras == Extras::default() && !version.is_rendered && !self.steps.has_others();
        Ok(Answer {
            title,
            fields,
            nofollow: nofollow || version.forbids_following && media == Media::Html,
            links: if self.keeps_links { packed::pack_links(&links) } else { Bytes::new() },
            leads: leads.map(Into::into),
            extras: if is_packed { answer.extras } else { self.pack(extras, &page.headers) },
            is_dropped: page.is_dropped,
            ..answer
        })
    }

    fn take_leads(&self, Page { found, added, .. }: &mut Page) -> Leads {
        Leads {
            feeds: found.feeds.drain(..).filter(|_| self.keeps_feeds).collect(),
            chosen: found.chosen.as_deref().map(packed::pack_links),
            next: std::mem::take(&mut found.next),
            carried: found.carried.drain(..).map(|(url, fields)| Carried { url, fields }).collect(),
            downloads: found
                .downloads
                .drain(..)
                .map(|FileLink { url, name, row }| Download { url, name, row })
                .collect(),
            added: added
                .drain(..)
                .map(|added| Added { url: added.url, data: added.data, is_next: added.is_next })
                .collect(),
            ..Leads::default()
        }
    }

    /// With the headers, if the crawl keeps those.
    pub fn pack(&self, mut extras: Extras, headers: &HeaderMap) -> Bytes {
        if self.keeps_headers {
            let kept = headers.iter().filter(|&(name, _)| name != SET_COOKIE);
            let lines = kept.flat_map(|(name, value)| [name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"]);
            extras.headers = Vec::from_iter(lines).concat().into();
        }
        packed::pack_body(&extras.encode_to_vec())
    }
}

/// What `pack` made, with the headers apart.
pub fn unpack(record: &Record) -> io::Result<(Extras, HeaderMap)> {
    let extras = packed::extras(record)?;
    let headers = packed::headers(&extras)
        .filter_map(|(name, value)| HeaderName::from_bytes(name).ok().zip(HeaderValue::from_bytes(value).ok()))
        .collect();
    Ok((extras, headers))
}

/// A page script's object gives a field for each key, and any other value the field `result`.
fn fields_of_script(returned: &str) -> Option<String> {
    match serde_json::from_str(returned).ok()? {
        Value::Null => None,
        object @ Value::Object(_) => Some(object.to_string()),
        value => Some(serde_json::json!({"result": value}).to_string()),
    }
}

/// `None` for a page on which no field has a value.
fn gist_of_fields(page: &trawlnet_extract::Page, has_value: bool) -> Option<u64> {
    let carried = page.carried.iter().flat_map(|(url, fields)| [url, fields]);
    let texts = page.fields.iter().chain(&page.rows).chain(carried);
    (has_value || !page.carried.is_empty())
        .then(|| texts.fold(0, |digest, text| xxh3_64_with_seed(text.as_bytes(), digest)))
}
