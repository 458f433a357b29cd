//! Which encoding a page is in, by the HTML standard's "determining the character encoding".
//!
//! In order: byte order mark, header, the first `meta` declaration that the parser meets, the prescan, a guess. The
//! standard runs the prescan first, but the parser's "change the encoding" then overrules it.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252, X_USER_DEFINED};
use memchr::memmem;

use crate::media::Media;
use crate::scanner::{Scanner, Tag, Tokenizer};

const PRESCAN_BYTES: usize = 1024;

/// The body as text, without its byte order mark. Malformed sequences become U+FFFD.
pub fn decode<'a>(body: &'a [u8], content_type: Option<&str>) -> Cow<'a, str> {
    of_body(body, content_type).decode_with_bom_removal(body).0
}

pub(crate) fn of_body(body: &[u8], content_type: Option<&str>) -> &'static Encoding {
    let declared = certain(body, content_type).or_else(|| match Media::declared(content_type) {
        Some(Media::Html) | None => first_meta(body).or_else(|| prescan(body)),
        Some(Media::Text | Media::Other) => xml_declaration(body),
    });
    declared.unwrap_or_else(|| guess(body))
}

/// The encoding of a sitemap or feed, from its start. It is no HTML, whatever its header says.
pub(crate) fn of_listing(start: &[u8], content_type: Option<&str>, is_whole: bool) -> &'static Encoding {
    let declared = certain(start, content_type).or_else(|| xml_declaration(start.trim_ascii_start()));
    let whole_characters = if is_whole { start.len() } else { start.iter().rposition(u8::is_ascii).unwrap_or(0) };
    declared.unwrap_or_else(|| guess(&start[..whole_characters]))
}

/// The encoding that a style sheet declares.
pub(crate) fn of_stylesheet(body: &[u8], content_type: Option<&str>) -> Option<&'static Encoding> {
    let by_rule = || Encoding::for_label(quoted(body.strip_prefix(b"@charset ")?)?).map(readable_as_ascii);
    certain(body, content_type).or_else(by_rule)
}

/// The encoding that nothing in the markup can change.
pub(crate) fn certain(body: &[u8], content_type: Option<&str>) -> Option<&'static Encoding> {
    let by_mark = Encoding::for_bom(body).map(|(encoding, _)| encoding);
    by_mark.or_else(|| charset_parameter(content_type?)).or(match body {
        [b'<', 0, b'?', 0, b'x', 0, ..] => Some(UTF_16LE),
        [0, b'<', 0, b'?', 0, b'x', ..] => Some(UTF_16BE),
        _ => None,
    })
}

/// Finds declarations that the parser does not: in the text of a `script` or `title`, or in `<?xml … ?>`.
pub(crate) fn prescan(body: &[u8]) -> Option<&'static Encoding> {
    let mut tokenizer = Tokenizer::new(&body[..body.len().min(PRESCAN_BYTES)]);
    std::iter::from_fn(|| tokenizer.next_tag(|| false))
        .find_map(|tag| declared_by(&tag))
        .or_else(|| xml_declaration(body))
}

pub(crate) fn guess(body: &[u8]) -> &'static Encoding {
    if Encoding::utf8_valid_up_to(body) == body.len() { UTF_8 } else { WINDOWS_1252 }
}

/// The encoding that a tag declares, if it is a `meta` element that does.
pub(crate) fn declared_by(tag: &Tag<'_>) -> Option<&'static Encoding> {
    if !tag.opens("meta") {
        return None;
    }
    let by_pragma = || {
        tag.attribute("http-equiv").filter(|pragma| pragma.eq_ignore_ascii_case(b"content-type"))?;
        charset_in_content(tag.attribute("content")?)
    };
    tag.attribute("charset").and_then(Encoding::for_label).or_else(by_pragma).map(readable_as_ascii)
}

fn first_meta(body: &[u8]) -> Option<&'static Encoding> {
    let mut scanner = Scanner::new(body);
    std::iter::from_fn(|| scanner.next_notable_tag()).find_map(|tag| declared_by(&tag))
}

fn charset_parameter(content_type: &str) -> Option<&'static Encoding> {
    let mut parameters = content_type.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
    let (_, label) = parameters.find(|(name, _)| name.trim_ascii().eq_ignore_ascii_case("charset"))?;
    Encoding::for_label(label.trim_ascii().trim_matches('"').as_bytes())
}

/// The standard's "extracting a character encoding from a meta element".
fn charset_in_content(mut content: &[u8]) -> Option<&'static Encoding> {
    const KEYWORD: &[u8] = b"charset";
    loop {
        let at = content.windows(KEYWORD.len()).position(|word| word.eq_ignore_ascii_case(KEYWORD))?;
        content = content[at + KEYWORD.len()..].trim_ascii_start();
        if let Some(value) = content.strip_prefix(b"=").map(<[u8]>::trim_ascii_start) {
            let bare = || value.split(|&byte| byte == b';' || byte.is_ascii_whitespace()).next();
            return Encoding::for_label(quoted(value).or_else(bare)?);
        }
    }
}

/// The standard's "get an XML encoding".
fn xml_declaration(body: &[u8]) -> Option<&'static Encoding> {
    const KEYWORD: &[u8] = b"encoding";
    let declaration = body.strip_prefix(b"<?xml")?;
    let declaration = &declaration[..memchr::memchr(b'>', declaration)?];
    let after_keyword = &declaration[memmem::find(declaration, KEYWORD)? + KEYWORD.len()..];
    let value = after_keyword.trim_ascii_start().strip_prefix(b"=")?.trim_ascii_start();
    Encoding::for_label(quoted(value)?).map(readable_as_ascii)
}

fn quoted(value: &[u8]) -> Option<&[u8]> {
    let [quote @ (b'"' | b'\''), rest @ ..] = value else { return None };
    Some(&rest[..memchr::memchr(*quote, rest)?])
}

/// A declaration that could be read as ASCII is wrong to say UTF-16.
fn readable_as_ascii(declared: &'static Encoding) -> &'static Encoding {
    if declared == UTF_16BE || declared == UTF_16LE {
        UTF_8
    } else if declared == X_USER_DEFINED {
        WINDOWS_1252
    } else {
        declared
    }
}
