use trawlnet_extract::Recipe;

use crate::{assert_refused, cook, links_of, numbered, scan, select, value};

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

#[test]
fn fields_are_selected_from_deep_wide_and_sloppy_pages() {
    let attributes = numbered(100_000, |n| format!(" a{n}"));
    let deep = ["<div>", "<b><span>x", "<table><td>", "<svg>", "<ul><li>", "<template>", "<object>"];
    let sloppy = ["<p><font size=2>x", "<li>x", "<tr><td><b>x<td>y", "x</i>", "<body a>", "<table>x<!---->"];
    for before in deep.iter().chain(&sloppy).map(|part| part.repeat(50_000)).chain([format!("<p{attributes}>")]) {
        assert_eq!(select("h1", &format!("{before}<h1>found</h1>")).unwrap().as_deref(), Some("found"), "{before:.20}");
    }
    assert_eq!(select("xpath:count(//@*)", &format!("<p{attributes}>")).unwrap().as_deref(), Some("100000"));
}

#[test]
fn usual_selectors_take_linear_time_on_deep_and_wide_pages() {
    let (deep, wide) = ("<div>".repeat(50_000), "<div></div>".repeat(50_000));
    for selector in ["h1 div", "h1 div div div", "html:has(h1)", "//div//h1", "//div/ancestor::h1"] {
        assert_eq!(select(selector, &deep), Ok(None), "{selector}");
    }
    for selector in [
        "h1 ~ div",
        "h1 > :nth-child(even)",
        "h1 > :nth-last-of-type(3n)",
        "//div/following-sibling::h1",
        "//div/following-sibling::div[1]/h1",
        "//div/preceding::h1",
        "//div[following::div]/h1",
        "//div[. = //h1]",
    ] {
        assert_eq!(select(selector, &wide), Ok(None), "{selector}");
    }
}

#[test]
fn markup_that_would_take_quadratic_time_is_refused() {
    assert_refused(select("h1", &format!("<p><button>{}", "<div>".repeat(100_000))), "nested too deeply");
}

#[test]
fn selectors_that_would_take_quadratic_time_are_refused() {
    let page = format!("{}{}", "<div>".repeat(2_000), "x".repeat(100_000));
    for selector in ["div:contains(y)", "//div[. = 'y']"] {
        assert_refused(select(selector, &page), "steps on this page");
    }
    assert_refused(value("{ css = 'div', all = true }", &page), "steps on this page");
}

#[test]
fn reopened_formatting_elements_cannot_fill_the_memory() {
    let reopened = |tags: String| select("h1", &format!("<p>{tags}{}", "<p>x".repeat(20_000)));
    assert_refused(reopened(format!("<b{}>", numbered(1_000, |n| format!(" a{n}")))), "misnested");
    assert_refused(reopened(numbered(1_000, |n| format!("<b a{n}>"))), "2000000 nodes");
}
