//! The slow, plain way to read a page: a full DOM and `Url::join`. The scanner is held to it.

use std::collections::HashSet;

use html5ever::{local_name, ns};
use scraper::{ElementRef, Selector};
use trawlnet_extract::{Extractor, Page, Recipe, Response, Wanted};
use url::Url;

use crate::markup::standard_dom;

/// What the extractor and the reference, in that order, make of a UTF-8 page.
pub fn read_both_ways(url: &Url, body: &[u8]) -> (Page, Page) {
    let response = Response { url, content_type: Some("text/html; charset=utf-8"), refresh: None, body };
    let extractor = Extractor::new(Recipe::default(), Wanted { links: true, ..Wanted::default() }).unwrap();
    let scanned = extractor.extract(&response, None).unwrap();
    (scanned, read_from_dom(url, &String::from_utf8_lossy(body)))
}

fn read_from_dom(url: &Url, markup: &str) -> Page {
    let document = standard_dom(markup);
    let selector = Selector::parse("a, area, base, frame, iframe, link, meta, title").unwrap();
    let is_wanted = |element: &ElementRef| {
        let name = &element.value().name;
        name.ns == ns!(html) || name.local == local_name!("a")
    };

    let mut page = Page::default();
    let mut base = None;
    let (mut references, mut feeds) = (Vec::new(), Vec::new());
    for element in document.select(&selector).filter(is_wanted) {
        let is = |name, value: &str| element.attr(name).is_some_and(|it| it.eq_ignore_ascii_case(value));
        let content = element.attr("content").unwrap_or_default();
        match element.value().name() {
            "a" | "area" => references.extend(element.attr("href")),
            "frame" | "iframe" => references.extend(element.attr("src")),
            "link" if names_a_feed(element) => feeds.extend(element.attr("href")),
            "base" => base = base.or(element.attr("href")),
            "title" if page.title.is_none() => {
                let text: String = element.text().collect();
                page.title = Some(text.split_ascii_whitespace().collect::<Vec<_>>().join(" "));
            }
            "meta" if is("http-equiv", "refresh") => references.extend(refresh_target(content)),
            "meta" if is("name", "robots") || is("name", "trawlnet") => {
                let content = content.to_ascii_lowercase();
                page.nofollow |= content.split([',', ' ']).any(|word| word == "nofollow" || word == "none");
            }
            _ => {}
        }
    }
    let base =
        base.and_then(|href| url.join(href).ok()).filter(|base| !["data", "javascript"].contains(&base.scheme()));
    let base = base.as_ref().unwrap_or(url);
    page.links = resolve(url, base, &references);
    page.feeds = feeds.iter().take(16).filter_map(|href| as_link(base.join(href).ok()?)).map(Into::into).collect();
    page
}

fn names_a_feed(link: ElementRef) -> bool {
    let words = |name| link.attr(name).unwrap_or_default().to_ascii_lowercase();
    let types = ["rss+xml", "atom+xml", "rdf+xml", "feed+json"];
    words("rel").split_ascii_whitespace().any(|word| word == "alternate")
        && types.iter().any(|feed| words("type").trim().starts_with(&format!("application/{feed}")))
}

fn resolve(page: &Url, base: &Url, references: &[&str]) -> String {
    let mut seen = HashSet::new();
    let mut links = String::new();
    for reference in references {
        let Some(link) = base.join(reference).ok().and_then(as_link) else { continue };
        let trimmed = reference.trim_matches(|c| c <= ' ');
        let stays = (trimmed.is_empty() || trimmed.starts_with('#')) && Some(&link) == as_link(page.clone()).as_ref();
        if !stays && seen.insert(link.clone()) {
            links += &format!("{link}\n");
        }
    }
    links
}

fn as_link(mut url: Url) -> Option<Url> {
    url.set_fragment(None);
    url.set_password(None).ok()?;
    url.set_username("").ok()?;
    ["http", "https"].contains(&url.scheme()).then_some(url)
}

/// Only the usual spelling, `N; url=…`. The others have cases of their own.
fn refresh_target(content: &str) -> Option<&str> {
    let at = content.to_ascii_lowercase().find("url=")?;
    Some(content[at + "url=".len()..].trim_matches(['\'', '"']))
}
