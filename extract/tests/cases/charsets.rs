use encoding_rs::{Encoding, ISO_2022_JP, SHIFT_JIS, UTF_8, WINDOWS_1251, WINDOWS_1252};
use trawlnet_extract::{Extractor, Wanted, decode};

use crate::{extract, links_of, parsed, recipe, scan};

/// Every way of reading the page must agree on its encoding.
#[track_caller]
fn assert_title(content_type: Option<&str>, body: &[u8], title: &str) {
    for (written, links) in [("", true), ("", false), ("fields.title = 'title'", false)] {
        let extractor = Extractor::new(recipe(written), Wanted { links, ..Wanted::default() }).unwrap();
        let page = extract(&extractor, None, content_type, body).unwrap();
        assert_eq!(page.title.as_deref(), Some(title));
        assert!(written.is_empty() || parsed(&page.fields)["title"] == title);
    }
    let text = decode(body, content_type);
    assert!(text.starts_with('<') && text.contains(title), "{text}");
}

fn encode(markup: &str, encoding: &'static Encoding) -> Vec<u8> {
    encoding.encode(markup).0.into_owned()
}

#[test]
fn the_mark_outranks_the_header_which_outranks_meta() {
    assert_title(Some("text/html; charset=windows-1251"), "\u{FEFF}<title>Привет</title>".as_bytes(), "Привет");
    let body = encode("<meta charset=utf-8><title>日本語の表</title>", SHIFT_JIS);
    assert_title(Some("text/html;Charset=\"Shift_JIS\""), &body, "日本語の表");
}

#[test]
fn markup_declares_the_encoding() {
    let late = format!("<!--{}--><meta charset=windows-1251>", " ".repeat(2000));
    for (before, after) in [
        ("<meta charset=unknown><meta charset='windows-1251'><meta charset=utf-8>", ""),
        ("<meta content='text/html; CHARSET = cp1251' http-equiv=Content-Type>", ""),
        ("<?xml version='1.0' encoding='windows-1251'?>", ""),
        ("<script>'<meta charset=windows-1251>'</script>", ""),
        ("<script>'<meta charset=utf-8>'</script>", &late),
        ("", &late),
    ] {
        let body = encode(&format!("{before}<title>Привет</title>{after}"), WINDOWS_1251);
        assert_title(Some("text/html; charset=unknown"), &body, "Привет");
    }
    assert_title(None, "<meta charset=utf-16><title>café</title>".as_bytes(), "café");
}

#[test]
fn an_undeclared_page_is_utf_8_if_all_of_it_can_be() {
    for encoding in [UTF_8, WINDOWS_1252] {
        assert_title(None, &encode("<title>café</title>", encoding), "café");
    }
    assert_title(None, b"<title>\xC3\xA9</title>\xFF", "Ã©");
}

#[test]
fn encodings_that_reuse_ascii_bytes_are_transcoded() {
    let body: Vec<u8> = "\u{FEFF}<title>表</title><a href=/表?表>".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_title(None, &body, "表");
    assert_eq!(links_of(&scan(body)), ["/%E8%A1%A8?%E8%A1%A8"]);
    assert_title(None, &encode("<title>実社会</title><meta charset=iso-2022-jp>", ISO_2022_JP), "実社会");
}

#[test]
fn paths_are_utf_8_and_queries_in_the_encoding_of_the_page() {
    let page = scan(encode("<meta charset=shift_jis><a href='/表?表=&#233;'>", SHIFT_JIS));
    assert_eq!(links_of(&page), ["/%E8%A1%A8?%95\\=%26%23233%3B"]);
}

#[test]
fn only_html_has_meta_elements() {
    let body = "<meta charset=windows-1251>é";
    assert_eq!(decode(body.as_bytes(), Some("text/plain")), body);
}
