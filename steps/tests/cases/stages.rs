use serde_json::json;
use trawlnet_extract::{Extractor, Wanted};
use trawlnet_steps::{Extract, Page, Step};

use crate::{html, page_of, parsed, run, value_of};

const LIST: &str = "<title>List</title><link rel=alternate type=application/rss+xml href=/feed><h1>Tea</h1>
    <li><a href=/a>A</a><li><a href=/b.pdf>B</a></li><a rel=next href=/2>More</a>";

fn extracted(mut page: Page) -> Page {
    let rule = json!({ "next": "[rel=next]", "rows": "li", "fields": { "name": "a" } });
    let recipe = serde_json::from_value(json!({ "fields": { "h": "h1", "t": "title" }, "rule": [rule] })).unwrap();
    let extractor = Extractor::new(recipe, Wanted { links: true, ..Wanted::default() }).unwrap();
    Extract::new(extractor, |_| Some(0)).page(&mut page).unwrap();
    page
}

#[test]
fn extraction_keeps_what_earlier_steps_did() {
    let page =
        extracted(run("page.fields = { t: 1, u: [2] }; page.emit({ name: 0 }); page.stopFollowing()", html(LIST)));
    assert_eq!(parsed(&page.found.fields), json!({ "h": "Tea", "t": 1, "u": [2] }));
    assert_eq!(parsed(&page.found.rows), json!([{ "name": "A" }, { "name": "B" }, { "name": 0 }]));
    assert_eq!((page.found.links.lines().count(), page.followed_links().len()), (3, 0));
}

#[test]
fn a_replaced_body_is_extracted_whatever_its_old_encoding() {
    let page = page_of("text/html", b"<meta charset=latin1><h1>Caf\xE9</h1>");
    let page = extracted(run("page.first('h1'); page.body = page.body.replace('</', ' 茶</')", page));
    assert_eq!(value_of("[page.fields.h, page.first('h1')]", page), json!(["Café 茶", "Café 茶"]));

    let page = page_of("application/json", r#"{"html":"<h1>Tea</h1>"}"#);
    let page = extracted(run("page.body = page.json().html; page.contentType = 'text/html'", page));
    assert_eq!(parsed(&page.found.fields)["h"], "Tea");
}

#[test]
fn only_successful_html_is_extracted() {
    let mut missing = html(LIST);
    missing.status = 404;
    assert_eq!(extracted(missing).found, trawlnet_extract::Page { title: Some("List".into()), ..Default::default() });
    assert_eq!(extracted(page_of("text/plain", LIST)).found, Default::default());
}

#[test]
fn dropped_links_stay_among_the_pages_links() {
    let page = run("page.dropLinks(url => !url.endsWith('/a'))", extracted(html(LIST)));
    assert_eq!(page.followed_links(), ["https://shop.example/a"]);
    assert_eq!(value_of("page.links.length", page), 3);
    assert_eq!(run("page.dropLinks(() => false)", extracted(html(LIST))).found, extracted(html(LIST)).found);
}
