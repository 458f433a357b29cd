//! Turns slices of a page's bytes into text.
//!
//! In an ASCII-compatible encoding the bytes that delimit markup are never part of another character, so the page is
//! scanned as it came and only what is kept gets decoded.

use std::borrow::Cow;
use std::cell::OnceCell;

use encoding_rs::{Encoding, UTF_8};

use crate::charset;

pub(crate) struct PageText<'a> {
    body: &'a [u8],
    /// The body as UTF-8, for the few encodings that cannot be scanned as they are.
    transcoded: Option<Cow<'a, str>>,
    /// Guessing reads the whole body, so it waits until something other than ASCII is needed.
    encoding: OnceCell<&'static Encoding>,
}

impl<'a> PageText<'a> {
    pub fn new(body: &'a [u8], declared: Option<&'static Encoding>) -> Self {
        let unscannable = declared.filter(|encoding| !encoding.is_ascii_compatible());
        PageText {
            body,
            transcoded: unscannable.map(|encoding| encoding.decode_with_bom_removal(body).0),
            encoding: declared.map_or_else(OnceCell::new, OnceCell::from),
        }
    }

    pub fn encoding(&self) -> &'static Encoding {
        self.encoding.get_or_init(|| charset::guess(self.body))
    }

    pub fn is_transcoded(&self) -> bool {
        self.transcoded.is_some()
    }

    /// The bytes to scan. The other methods take slices of these.
    pub fn markup(&self) -> &[u8] {
        self.transcoded.as_deref().map_or(self.body, str::as_bytes)
    }

    pub fn whole(&self) -> Cow<'_, str> {
        match &self.transcoded {
            Some(text) => Cow::Borrowed(text),
            None => self.encoding().decode_with_bom_removal(self.body).0,
        }
    }

    pub fn attribute<'r>(&self, raw: &'r [u8]) -> Cow<'r, str> {
        htmlize::unescape_attribute(self.characters(raw))
    }

    pub fn title(&self, raw: &[u8]) -> String {
        collapse_whitespace(&htmlize::unescape(self.characters(raw)))
    }

    fn characters<'r>(&self, raw: &'r [u8]) -> Cow<'r, str> {
        let encoding = if self.is_transcoded() || raw.is_ascii() { UTF_8 } else { self.encoding() };
        let text = encoding.decode_without_bom_handling(raw).0;
        if text.contains('\0') { text.replace('\0', "\u{FFFD}").into() } else { text }
    }
}

/// An attribute's value where only its ASCII keywords matter, so that the encoding need not be known.
pub(crate) fn keywords(raw: &[u8]) -> Cow<'_, str> {
    htmlize::unescape_attribute(String::from_utf8_lossy(raw))
}

/// The Infra standard's "strip and collapse ASCII whitespace".
pub(crate) fn collapse_whitespace(text: &str) -> String {
    let mut collapsed = String::with_capacity(text.len());
    for word in text.split_ascii_whitespace() {
        if !collapsed.is_empty() {
            collapsed.push(' ');
        }
        collapsed.push_str(word);
    }
    collapsed
}
