//! A page cannot multiply itself through matches that nest or repeat.

use trawlnet_extract::Wanted;

use crate::{assert_refused, cook, numbered, parsed, recipe, with};

#[test]
fn nested_matches_cannot_multiply_the_time() {
    let markup = format!("{}<img alt='{1}'>{1}", "<span>".repeat(300), "x".repeat(1 << 20));
    for written in [
        "rule = [{ follow = 'span' }]",
        "download = 'span'",
        "rule = [{ rows = 'span', fields.a = { css = 'img@alt', regex = '^y' } }]",
        "rule = [{ rows = 'span', fields.a = { xpath = './/text()', regex = '^y' } }]",
    ] {
        assert_refused(cook(recipe(written), &markup), "more specific");
    }
}

#[test]
fn a_long_base_cannot_multiply_the_time() {
    let markup = format!("<base href=/{}/>{}", "x".repeat(1 << 20), "<img src=/>".repeat(300));
    assert_refused(with(Wanted { assets: true, ..Wanted::default() }, &markup), "base URL");
}

#[test]
fn repeated_values_cannot_fill_the_memory() {
    let markup = format!("<h1>{}</h1>{}", "x".repeat(1 << 20), numbered(100, |n| format!("<a href={n}></a>")));
    for written in
        ["rule = [{ rows = 'a', fields.a = '//h1' }]", "rule = [{ carry = { link = 'a', fields.a = 'h1' } }]"]
    {
        assert_refused(cook(recipe(written), &markup), "64 MiB");
    }
}

#[test]
fn microdata_cannot_double_at_each_level() {
    let items = "<span itemscope itemprop='a b'>".repeat(30);
    let markup = format!("<p itemscope>{items}<b itemprop=c><script>{}</script>", "x".repeat(100_000));
    assert_refused(with(Wanted { meta: true, ..Wanted::default() }, &markup), "microdata");
}

#[test]
fn a_long_listing_is_read_whole() {
    const ITEMS: usize = 10_000;
    let markup = numbered(ITEMS, |n| format!("<p><a href=/{n}><img src=/{n}.png></a><b>{n}</b>")) + "<h1>Last</h1>";
    let written = "[[rule]]\nrows = 'p'\nfields = { n = 'b', heading = '//h1', missing = '//h2' }
        carry = { link = 'a', fields.n = 'b' }\ndownload = { xpath = '//img', name = '//b' }";
    let page = cook(recipe(written), &markup).unwrap();
    assert_eq!(parsed(&page.rows)[ITEMS - 1].to_string(), r#"{"n":"9999","heading":"Last","missing":null}"#);
    assert_eq!((page.carried.len(), page.downloads.len()), (ITEMS, ITEMS));
    assert!(
        page.downloads.iter().enumerate().all(|(n, file)| file.name == n.to_string() && file.row as usize == n + 1)
    );
}
