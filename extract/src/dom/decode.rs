//! What the HTML tokenizer does to characters: references, line ends, NUL and the case of names.

use std::borrow::Cow;

use crate::scanner::find_any;

pub(super) const REPLACEMENT: &str = "\u{FFFD}";

#[inline]
pub(super) fn name(written: &str) -> Cow<'_, str> {
    match written.bytes().any(|byte| byte.is_ascii_uppercase() || byte == 0) {
        true => replace_nul(written.to_ascii_lowercase().into(), REPLACEMENT),
        false => written.into(),
    }
}

#[inline]
pub(super) fn attribute(written: &str) -> Cow<'_, str> {
    match find_any(written.as_bytes(), 0, *b"&\r\0") {
        Some(_) => htmlize::unescape_attribute(literal(written, REPLACEMENT)),
        None => written.into(),
    }
}

/// `nul` is what a NUL becomes.
pub(super) fn text<'a>(written: &'a str, nul: &str) -> Cow<'a, str> {
    replace_nul(htmlize::unescape(unify_line_ends(written)), nul)
}

/// Text in which `&` means itself.
pub(super) fn literal<'a>(written: &'a str, nul: &str) -> Cow<'a, str> {
    replace_nul(unify_line_ends(written), nul)
}

fn unify_line_ends(text: &str) -> Cow<'_, str> {
    let mut returns = memchr::memchr_iter(b'\r', text.as_bytes()).peekable();
    if returns.peek().is_none() {
        return text.into();
    }
    let (mut unified, mut from) = (String::with_capacity(text.len()), 0);
    for at in returns {
        unified.push_str(&text[from..at]);
        from = at + 1;
        if !text[from..].starts_with('\n') {
            unified.push('\n');
        }
    }
    (unified + &text[from..]).into()
}

fn replace_nul<'a>(text: Cow<'a, str>, with: &str) -> Cow<'a, str> {
    if memchr::memchr(0, text.as_bytes()).is_some() { text.replace('\0', with).into() } else { text }
}
