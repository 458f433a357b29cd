//! Worked examples of what the crate promises, by topic.

mod bounds;
mod charsets;
mod chunks;
mod content;
mod directives;
mod downloads;
mod fields;
mod following;
mod limits;
mod links;
mod listings;
mod markdown;
mod media;
mod meta;
mod numbers;
mod recipes;
mod simhashes;
mod titles;
mod values;

use serde_json::Value;
use trawlnet_extract::{Extractor, Page, Recipe, Response, TooComplex, Wanted};
use url::Url;

fn recipe(written: &str) -> Recipe {
    toml::from_str(written).unwrap()
}

fn extractor_of(recipe: Recipe) -> Extractor {
    Extractor::new(recipe, Wanted { links: true, ..Wanted::default() }).unwrap()
}

fn extract(
    extractor: &Extractor,
    rule: Option<usize>,
    content_type: Option<&str>,
    body: &[u8],
) -> Result<Page, TooComplex> {
    let url = Url::parse("https://site.test/a/b/page?q").unwrap();
    extractor.extract(&Response { url: &url, content_type, refresh: None, body }, rule)
}

/// Under the recipe's first rule, if it has any.
fn cook(recipe: Recipe, body: impl AsRef<[u8]>) -> Result<Page, TooComplex> {
    let rule = (!recipe.rule.is_empty()).then_some(0);
    extract(&extractor_of(recipe), rule, None, body.as_ref())
}

fn with(wanted: Wanted, body: &str) -> Result<Page, TooComplex> {
    extract(&Extractor::new(Recipe::default(), wanted).unwrap(), None, None, body.as_bytes())
}

fn content(body: &str) -> Result<Page, TooComplex> {
    with(Wanted { text: true, markdown: true, ..Wanted::default() }, body)
}

fn scan(body: impl AsRef<[u8]>) -> Page {
    cook(Recipe::default(), body).unwrap()
}

fn parsed(json: &Option<String>) -> Value {
    serde_json::from_str(json.as_ref().unwrap()).unwrap()
}

/// The value of a field that is written in TOML.
fn value(field: &str, body: &str) -> Result<Value, TooComplex> {
    Ok(parsed(&cook(recipe(&format!("fields.it = {field}")), body)?.fields)["it"].take())
}

fn select(selector: &str, body: &str) -> Result<Option<String>, TooComplex> {
    Ok(value(&toml::Value::from(selector).to_string(), body)?.as_str().map(str::to_owned))
}

fn numbered(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, TooComplex>, limit: &str) {
    let message = result.err().expect("the page is too complex").to_string();
    assert!(message.contains(limit), "{message}");
}

/// Without its origin, where that is the page's own.
fn short(url: &str) -> &str {
    url.strip_prefix("https://site.test").unwrap_or(url)
}

fn links_of(page: &Page) -> Vec<&str> {
    page.links.lines().map(short).collect()
}
