use trawlnet_extract::Media;

#[test]
fn a_content_type_declares_the_media() {
    for (content_type, media) in [
        ("Text/HTML ; charset=utf-8", Some(Media::Html)),
        ("application/xhtml+xml", Some(Media::Html)),
        ("text/plain", Some(Media::Text)),
        ("application/json", Some(Media::Text)),
        ("application/atom+xml", Some(Media::Text)),
        ("image/svg+xml", Some(Media::Other)),
        ("application/octet-stream", Some(Media::Other)),
        ("unknown/unknown", None),
        ("*/*", None),
        ("html", None),
        ("", None),
    ] {
        assert_eq!(Media::declared(Some(content_type)), media, "{content_type}");
    }
    assert_eq!(Media::declared(None), None);
}

#[test]
fn a_body_is_sniffed_by_its_first_bytes() {
    for (body, media) in [
        ("\n <!doctype html>", Media::Html),
        ("<a href=x>", Media::Html),
        ("<abbr>", Media::Text),
        ("<?xml version='1.0'?>", Media::Text),
        ("", Media::Text),
        ("%PDF-1.7", Media::Other),
        ("PK\x03\x04", Media::Other),
    ] {
        assert_eq!(Media::sniff(body.as_bytes()), media, "{body:?}");
    }
}
