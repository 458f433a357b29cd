//! A `<` that opens no tag would make an XML reader give up, or take the next entries for one long tag.

use std::borrow::Cow;

use memchr::{memchr, memmem};

/// Escapes each such `<`, in one pass.
pub(super) fn escape_stray_brackets(xml: &str) -> Cow<'_, str> {
    // One that has been searched for in vain is not searched for again.
    let mut sections = [("<![CDATA[", Some("]]>")), ("<!--", Some("-->")), ("<?", Some("?>"))];
    let (mut repaired, mut copied, mut at) = (String::new(), 0, 0);
    while let Some(offset) = memchr(b'<', &xml.as_bytes()[at..]) {
        at += offset;
        let rest = &xml.as_bytes()[at..];
        let length = match sections.iter_mut().find(|(opening, _)| rest.starts_with(opening.as_bytes())) {
            Some((opening, closing)) => {
                let found =
                    closing.and_then(|end| Some(memmem::find(&rest[opening.len()..], end.as_bytes())? + end.len()));
                *closing = closing.filter(|_| found.is_some());
                found.map(|length| opening.len() + length)
            }
            None => tag_length(rest),
        };
        if length.is_none() {
            repaired.extend([&xml[copied..at], "&lt;"]);
            copied = at + 1;
        }
        at += length.unwrap_or(1);
    }
    if copied == 0 { xml.into() } else { (repaired + &xml[copied..]).into() }
}

/// No tag holds a `<`, not even within quotes.
fn tag_length(markup: &[u8]) -> Option<usize> {
    markup
        .get(1)
        .filter(|&&initial| initial.is_ascii_alphabetic() || !initial.is_ascii() || b"/_".contains(&initial))?;
    let mut quote = None;
    for (at, &byte) in markup.iter().enumerate().skip(1) {
        match (byte, quote) {
            (b'<', _) => break,
            (b'>', None) => return Some(at + 1),
            (b'"' | b'\'', None) => quote = Some(byte),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
    }
    None
}
