use trawlnet_extract::Recipe;

use crate::{assert_refused, cook, links_of, numbered, scan, select};

#[test]
fn a_hundred_thousand_links_are_all_read() {
    assert_eq!(links_of(&scan(numbered(100_000, |n| format!("<a href=/{n}>")))).len(), 100_000);
}

#[test]
fn a_long_base_cannot_multiply_the_page() {
    let base = format!("<base href=/{}/>", "x".repeat(100_000));
    let distinct = numbered(400, |n| format!("<a href={n}>"));
    let all_the_same = numbered(20_000, |n| format!("<a href={n}/..>"));
    for links in [distinct, all_the_same] {
        assert_refused(cook(Recipe::default(), format!("{base}{links}")), "32 MiB");
    }
}

#[test]
fn scanning_has_no_limit_on_nesting_or_attributes() {
    let attributes = numbered(100_000, |n| format!(" a{n}"));
    for before in ["<div>".repeat(100_000), "<svg>".repeat(100_000), format!("<p{attributes}>")] {
        assert_eq!(links_of(&scan(before + "<a href=/link>")), ["/link"]);
    }
}

/// `span` is as deep as `div`, but spares an unoptimised parser the search for an open `p`.
#[test]
fn fields_are_selected_from_deep_and_from_sloppy_pages() {
    let deep = "<span>".repeat(10_000) + "<h1>found</h1>" + &"</span>".repeat(10_000);
    assert_eq!(select("span", &deep).unwrap().as_deref(), Some("found"));
    for unclosed in ["<p><font size=2>x", "<li>x", "<tr><td><b>x<td>y"] {
        let page = format!("<table><td>{}<h1>found</h1>", unclosed.repeat(1_000));
        assert_eq!(select("h1", &page).unwrap().as_deref(), Some("found"));
    }
}

#[test]
fn pages_that_would_take_quadratic_time_are_refused() {
    assert_refused(select("h1", &"<span>".repeat(100_000)), "nested too deeply");
    assert_refused(select("h1", &format!("<b>{}{}", "<span>".repeat(22_500), "&lt;".repeat(9_000))), "too deeply");
    assert_refused(select("h1", &format!("<p class='{}'>", numbered(200_000, |n| format!(" {n:08}")))), "class names");
    assert_refused(select("h1", &numbered(20_000, |n| format!("<body a{n}>"))), "1000 attributes");
    assert_refused(select("h1 ~ br", &"<br>".repeat(30_000)), "sibling");
}

#[test]
fn attributes_are_counted_wherever_the_parser_sees_a_tag() {
    let attributes = numbered(100_000, |n| format!(" a{n}"));
    for opening in ["<p", "</p", "<title></title", "<h6><svg></h6><style><a b='</style><p", "<![CDATA[><p"] {
        assert_refused(select("h1", &format!("{opening}{attributes}>']]>")), "1000 attributes");
    }
    for opening in ["<script><p", "<!--<p", "<svg><![CDATA[><p", "<p title='"] {
        assert_eq!(select("h1", &format!("{opening}{attributes}>")), Ok(None));
    }
    assert_eq!(select("body", &format!("text<p{attributes}")).unwrap().as_deref(), Some("text"));
}

#[test]
fn reopened_formatting_elements_cannot_fill_the_memory() {
    let page = format!("<p><b{}>{}", numbered(1_000, |n| format!(" a{n}")), "<p>x".repeat(10_000));
    assert_refused(select("h1", &page), "nodes and attributes");
}
