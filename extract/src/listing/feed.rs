//! RSS, Atom and JSON Feed. feed-rs refuses a whole feed for one fault, so it is given one tidied entry at a time.

use std::fmt::Write;

use feed_rs::parser::{Builder, Parser};
use quick_xml::escape::escape;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use url::Url;

use super::stream::Stream;
use super::xml::{Field, Shape, visit_entries};
use super::{Entries, Format};
use crate::limits::Limit;

const RSS: Shape = Shape { entries: &["item"], fields: &["title", "link", "guid", "pubDate", "dc:date"] };
const ATOM: Shape = Shape { entries: &["entry"], fields: &["title", "link", "published", "updated"] };

pub(super) fn read_xml(xml: &mut Stream, format: Format, url: &Url, entries: &mut Entries) -> Result<(), Limit> {
    let (shape, opening, closing) = match format {
        Format::Atom => (ATOM, "<feed><entry>", "</entry></feed>"),
        _ => (RSS, r#"<rss version="2.0"><channel><item>"#, "</item></channel></rss>"),
    };
    let parser = parser();
    visit_entries(xml, url, &shape, |base, fields| {
        let mut feed = String::from(opening);
        // An item's `link` comes before a `guid` that stands in for one.
        let (guids, others): (Vec<_>, Vec<_>) = fields.iter().partition(|field| field.name == "guid");
        others.into_iter().chain(guids).for_each(|field| write_field(&mut feed, field, format));
        add_entry(&parser, &(feed + closing), base, entries)
    })
}

fn write_field(feed: &mut String, field: &Field<'_>, format: Format) {
    let text = field.text.trim();
    let says = |name, value: &str| field.attribute(name).is_some_and(|given| given.eq_ignore_ascii_case(value));
    let mut element = |name: &str, text: &str| write!(feed, "<{name}>{}</{name}>", escape(text));
    let written = match field.name {
        "link" if format == Format::Atom => {
            let [href, rel] = ["href", "rel"].map(|name| field.attribute(name));
            let rel = escape(rel.unwrap_or_else(|| "alternate".into()));
            href.map_or(Ok(()), |href| write!(feed, r#"<link href="{}" rel="{rel}"/>"#, escape(href)))
        }
        _ if text.is_empty() => Ok(()),
        // Many a guid that is no address forgets to say so.
        "guid" if says("isPermaLink", "false") || !(super::sitemap::is_url(text) || says("isPermaLink", "true")) => {
            Ok(())
        }
        "guid" => element("link", text),
        "dc:date" => element("pubDate", text),
        "title" if says("type", "html") => element("title", &htmlize::unescape(text)),
        name => element(name, text),
    };
    written.expect("a string takes anything");
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct JsonFeed<'a> {
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
}

#[derive(Deserialize)]
struct JsonItem<'a> {
    url: Option<String>,
    external_url: Option<String>,
    #[serde(borrow)]
    title: Option<&'a RawValue>,
    date_published: Option<&'a RawValue>,
    date_modified: Option<&'a RawValue>,
}

pub(super) fn read_json(text: &str, url: &Url, entries: &mut Entries) -> Result<(), Limit> {
    let (parser, items) = (parser(), serde_json::from_str::<JsonFeed>(text).unwrap_or_default().items);
    let string =
        |raw: Option<&RawValue>| Value::from(raw.and_then(|raw| serde_json::from_str::<String>(raw.get()).ok()));
    for item in items.into_iter().filter_map(|item| serde_json::from_str::<JsonItem>(item.get()).ok()) {
        let Some(link) = item.url.or(item.external_url) else { continue };
        let item = json!({
            "url": link,
            "title": string(item.title),
            "date_published": string(item.date_published),
            "date_modified": string(item.date_modified),
        });
        let feed = json!({ "version": "https://jsonfeed.org/version/1.1", "title": "", "items": [item] });
        add_entry(&parser, &feed.to_string(), url, entries)?;
    }
    Ok(())
}

fn parser() -> Parser {
    Builder::new().sanitize_content(false).id_generator(|_, _, _| String::new()).build()
}

fn add_entry(parser: &Parser, feed: &str, base: &Url, entries: &mut Entries) -> Result<(), Limit> {
    let Some(entry) = parser.parse(feed.as_bytes()).ok().and_then(|mut feed| feed.entries.pop()) else { return Ok(()) };
    let is_page = |rel: &str| rel.eq_ignore_ascii_case("alternate");
    let Some(link) = entry.links.iter().find(|link| link.rel.as_deref().is_none_or(is_page)) else { return Ok(()) };
    let date = entry.published.or(entry.updated).map(|date| date.format("%Y-%m-%dT%H:%M:%SZ").to_string());
    let title = entry.title.map(|title| title.content);
    entries.add(base, &link.href, &date.unwrap_or_default(), &title.unwrap_or_default())
}
