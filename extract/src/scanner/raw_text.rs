//! Where the content of an element that holds no markup ends: the RCDATA, RAWTEXT, script data and PLAINTEXT states.

use super::tag::{Tag, ends_name};

/// No element with a shorter name holds raw text.
const SHORTEST_NAME: usize = "xmp".len();

/// `noscript` is not among them, because a crawl runs no scripts.
const ENDED_BY_END_TAG: [&str; 7] = ["title", "style", "textarea", "iframe", "noembed", "noframes", "xmp"];

/// How much of `rest`, which follows the start tag, is raw text.
#[inline(always)]
pub(super) fn length(tag: &Tag<'_>, rest: &[u8]) -> usize {
    let end = if tag.is_end || tag.name.len() < SHORTEST_NAME {
        Some(0)
    } else if tag.opens("script") {
        script_end(rest)
    } else if ENDED_BY_END_TAG.iter().any(|name| tag.opens(name)) {
        memchr::memchr_iter(b'<', rest).find(|&at| is_end_tag(&rest[at + 1..], tag.name))
    } else if tag.opens("plaintext") {
        None
    } else {
        Some(0)
    };
    end.unwrap_or(rest.len())
}

/// Between `<!--` and `-->`, a `<script>` in a script takes the next `</script>` for itself.
fn script_end(script: &[u8]) -> Option<usize> {
    let (mut escaped, mut nested) = (false, false);
    let mut from = 0;
    loop {
        let rest = &script[from..];
        let at = from + if escaped { memchr::memchr2(b'<', b'>', rest) } else { memchr::memchr(b'<', rest) }?;
        from = at + 1;
        let after = &script[from..];
        if script[at] == b'>' {
            if script[..at].ends_with(b"--") {
                (escaped, nested) = (false, false);
            }
        } else if is_end_tag(after, b"script") {
            if !std::mem::take(&mut nested) {
                return Some(at);
            }
        } else if escaped {
            nested |= starts_with_name(after, b"script");
        } else {
            escaped = after.starts_with(b"!--");
        }
    }
}

fn is_end_tag(after_bracket: &[u8], name: &[u8]) -> bool {
    after_bracket.strip_prefix(b"/").is_some_and(|rest| starts_with_name(rest, name))
}

fn starts_with_name(markup: &[u8], name: &[u8]) -> bool {
    markup.get(name.len()).is_some_and(|&byte| ends_name(byte)) && markup[..name.len()].eq_ignore_ascii_case(name)
}
