//! What a crawl wants to know of an HTML page or a style sheet, as the parts of an answer.

use std::io;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, header::SET_COOKIE};
use prost::Message;
use trawlnet_extract::{Extractor, Page, Recipe, Response, Wanted, stylesheet_assets, text_sketch};
use trawlnet_proto::{Answer, Carried, Download, Extras, Failure, Fill, Leads, Record, Spec};
use trawlnet_shared::{glob::UrlPatterns, packed};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::failure;

/// A title whose end tag is missing holds the rest of the page, and travels uncompressed.
const MAX_TITLE_BYTES: usize = 64 << 10;

pub struct Findings {
    for_success: Extractor,
    /// An error page gives its title, but its links and fields are not the site's content.
    for_errors: Extractor,
    rules: Vec<UrlPatterns>,
    keeps_links: bool,
    keeps_feeds: bool,
    pub keeps_headers: bool,
    keeps_assets: bool,
}

impl Findings {
    pub fn new(spec: &Spec) -> Result<Self, String> {
        let (extraction, frontier) = (spec.extraction(), spec.frontier());
        let recipe = match extraction.recipe.as_str() {
            "" => Recipe::default(),
            json => serde_json::from_str(json).map_err(|error| format!("the crawl's rules are malformed: {error}"))?,
        };
        let keeps_links = frontier.follow_links || extraction.with_links;
        let wanted = Wanted {
            links: keeps_links || frontier.follow_feeds,
            meta: extraction.with_meta,
            text: extraction.with_text,
            markdown: extraction.with_markdown,
            simhash: extraction.with_simhash,
            assets: extraction.with_assets,
        };
        Ok(Self {
            rules: recipe.rule.iter().map(|rule| UrlPatterns::new(&rule.patterns)).collect(),
            for_success: Extractor::new(recipe, wanted)?,
            for_errors: Extractor::new(Recipe::default(), Wanted::default())?,
            keeps_links,
            keeps_feeds: frontier.follow_feeds,
            keeps_headers: extraction.keep_headers,
            keeps_assets: extraction.with_assets,
        })
    }

    /// The place of the first that matches.
    pub fn rule_for(&self, url: &str) -> Option<usize> {
        self.rules.iter().position(|patterns| patterns.admit(url))
    }

    pub fn builds_dom(&self, rule: Option<usize>) -> bool {
        self.for_success.builds_dom(rule)
    }

    pub fn of_html(
        &self,
        page: &Response,
        headers: &HeaderMap,
        rule: Option<usize>,
        mut answer: Answer,
    ) -> Result<Answer, Failure> {
        let found = match answer.is_success() {
            true => self.for_success.extract(page, rule),
            false => self.for_errors.extract(page, None),
        };
        let mut found = found.map_err(failure::too_complex)?;
        let (can_wait, version) = (!answer.body.is_empty() || !answer.is_success(), answer.version_mut());
        version.gist = gist_of_fields(&found).or_else(|| (!can_wait).then(|| text_sketch(page.body)));
        version.fills = found.fills.iter().map(|fill| Fill { sought: fill.sought, found: fill.found }).collect();
        let leads = Some(self.take_leads(&mut found)).filter(|leads| *leads != Leads::default());
        let Page { mut title, nofollow, links, fields, rows, meta, text, markdown, simhash, .. } = found;
        title.iter_mut().for_each(|title| title.truncate(title.floor_char_boundary(MAX_TITLE_BYTES)));
        Ok(Answer {
            title,
            fields,
            nofollow: nofollow || version.forbids_following,
            links: if self.keeps_links { packed::pack_links(&links) } else { Bytes::new() },
            leads: leads.map(Into::into),
            extras: self.pack(Extras { rows, meta, text, markdown, simhash, headers: Bytes::new() }, headers),
            ..answer
        })
    }

    fn take_leads(&self, page: &mut Page) -> Leads {
        Leads {
            feeds: page.feeds.drain(..).filter(|_| self.keeps_feeds).collect(),
            chosen: page.chosen.as_deref().map(packed::pack_links),
            next: std::mem::take(&mut page.next),
            carried: page.carried.drain(..).map(|(url, fields)| Carried { url, fields }).collect(),
            downloads: page
                .downloads
                .drain(..)
                .map(|file| Download { url: file.url, name: file.name, row: file.row })
                .collect(),
            ..Leads::default()
        }
    }

    /// Any other body says nothing, unless it is a style sheet.
    pub fn of_other(&self, file: &Response, answer: Answer) -> Result<Answer, Failure> {
        if !(self.keeps_assets && answer.is_success() && answer.is_of_type("text/css")) {
            return Ok(answer);
        }
        let assets = stylesheet_assets(file).map_err(failure::too_complex)?;
        let downloads = assets.into_iter().map(|url| Download { url, ..Download::default() }).collect();
        Ok(Answer { leads: Some(Leads { downloads, ..Leads::default() }.into()), ..answer })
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

/// The headers that `pack` kept.
pub fn stored_headers(record: &Record) -> io::Result<HeaderMap> {
    let lines = Extras::decode(&*packed::unpack(&record.extras)?)?.headers;
    let header = |line: &[u8]| {
        let (name, value) = line.split_at(line.iter().position(|&byte| byte == b':')?);
        HeaderName::from_bytes(name).ok().zip(HeaderValue::from_bytes(value[1..].trim_ascii()).ok())
    };
    Ok(lines.split(|&byte| byte == b'\n').filter_map(header).collect())
}

/// `None` for a page on which no field has a value.
fn gist_of_fields(page: &Page) -> Option<u64> {
    let carried = page.carried.iter().flat_map(|(url, fields)| [url, fields]);
    let texts = page.fields.iter().chain(&page.rows).chain(carried);
    (page.fills.iter().any(|fill| fill.found > 0) || !page.carried.is_empty())
        .then(|| texts.fold(0, |digest, text| xxh3_64_with_seed(text.as_bytes(), digest)))
}
