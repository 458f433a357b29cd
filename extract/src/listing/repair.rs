//! A `<` that opens no tag would make an XML reader give up, or take the next entries for one long tag.

use std::borrow::Cow;

use memchr::{memchr, memmem};

/// The text as far as its entries are whole, with each such `<` escaped, and how much of the text that is.
pub(super) fn whole_entries<'x>(xml: &'x str, entries: &[&str], is_last: bool) -> (Cow<'x, str>, usize) {
    // One that has been searched for in vain is not searched for again.
    let mut sections = [("<![CDATA[", Some("]]>")), ("<!--", Some("-->")), ("<?", Some("?>"))];
    let (mut strays, mut at, mut end) = (Vec::new(), 0, 0);
    while let Some(offset) = memchr(b'<', &xml.as_bytes()[at..]) {
        at += offset;
        let rest = &xml.as_bytes()[at..];
        let length = match sections.iter_mut().find(|(opening, _)| rest.starts_with(opening.as_bytes())) {
            Some((opening, closing)) => {
                let found =
                    closing.and_then(|end| Some(memmem::find(&rest[opening.len()..], end.as_bytes())? + end.len()));
                if found.is_none() && !is_last {
                    break;
                }
                *closing = closing.filter(|_| found.is_some());
                found.map(|length| opening.len() + length)
            }
            None => tag_length(rest),
        };
        match length {
            Some(length) if closes_one_of(entries, &xml[at..at + length]) => end = at + length,
            Some(_) => {}
            None => strays.push(at as u32),
        }
        at += length.unwrap_or(1);
    }
    let end = if is_last { xml.len() } else { end };
    let (mut repaired, mut copied) = (String::new(), 0);
    for stray in strays.into_iter().map(|at| at as usize).take_while(|&at| at < end) {
        repaired.extend([&xml[copied..stray], "&lt;"]);
        copied = stray + 1;
    }
    (if copied == 0 { xml[..end].into() } else { (repaired + &xml[copied..end]).into() }, end)
}

fn closes_one_of(names: &[&str], tag: &str) -> bool {
    let name = tag.strip_prefix("</").and_then(|rest| rest.trim_end_matches('>').rsplit(':').next());
    name.is_some_and(|name| names.iter().any(|known| known.eq_ignore_ascii_case(name)))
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
