mod failures;
mod limits;
mod pages;
mod requests;
mod stages;

use serde_json::Value;
use trawlnet_steps::{Page, Script, Step};

fn page_of(content_type: &str, body: impl Into<Vec<u8>>) -> Page {
    Page::new("https://shop.example/list/?n=1".parse().unwrap(), 200, Some(content_type.into()), body.into().into())
}

fn html(body: &str) -> Page {
    page_of("text/html", body)
}

fn compile(source: &str) -> Result<Script, String> {
    Script::compile("step.js", source, &Value::Null)
}

/// A script whose `page` hook has this body, from line 2.
fn script(body: &str) -> Script {
    compile(&format!("export function page(page, args) {{\n{body}\n}}")).unwrap()
}

fn run(body: &str, mut page: Page) -> Page {
    script(body).page(&mut page).unwrap();
    page
}

fn parsed(json: &Option<String>) -> Value {
    serde_json::from_str(json.as_deref().unwrap()).unwrap()
}

fn value_of(expression: &str, page: Page) -> Value {
    parsed(&run(&format!("page.fields.value = {expression}"), page).found.fields)["value"].take()
}

fn failure(script: &Script) -> String {
    script.page(&mut html("<h1>Tea</h1>")).unwrap_err().to_string()
}

#[track_caller]
fn assert_starts(text: &str, start: &str) {
    assert!(text.starts_with(start), "{text:?} does not start with {start:?}");
}
