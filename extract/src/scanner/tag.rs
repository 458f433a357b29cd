//! One tag and its attributes: the tokenizer's states from "tag name" to "self-closing start tag".

use super::search::find_any;

#[derive(Clone, Copy)]
pub(crate) struct Tag<'a> {
    /// In the case in which it was written.
    pub name: &'a [u8],
    pub is_end: bool,
    pub is_self_closing: bool,
    /// Whether the tag opens an SVG or MathML element.
    pub is_foreign: bool,
    /// Noted while looking for the tag's end, so that a link's attributes are read once.
    pub href: Option<&'a [u8]>,
    /// The content of an element that holds raw text, such as `title`.
    pub text: &'a [u8],
    /// From the end of the name up to and including the `>`.
    pub attributes: &'a [u8],
}

pub(crate) struct Attribute<'a> {
    /// In the case in which it was written.
    pub name: &'a [u8],
    /// Without its quotes, and undecoded.
    pub value: &'a [u8],
}

impl<'a> Tag<'a> {
    /// Reads the tag whose name starts at `name_at`, and says where it ends. A tag that the page cuts off is dropped.
    #[inline(always)]
    pub(super) fn read(markup: &'a [u8], name_at: usize, is_end: bool) -> Option<(Self, usize)> {
        let name_end = name_at + markup[name_at..].iter().position(|&byte| ends_name(byte))?;
        let mut attributes = Attributes { markup, at: name_end };
        let mut href = None;
        let mut last_end = name_end;
        while let Some(attribute) = attributes.next() {
            if href.is_none() && attribute.is("href") {
                href = Some(attribute.value);
            }
            last_end = attributes.at;
        }
        let end = attributes.at + 1;
        let tag = Tag {
            name: &markup[name_at..name_end],
            is_end,
            is_self_closing: markup.get(last_end..end)?.ends_with(b"/>"),
            is_foreign: false,
            href,
            text: &[],
            attributes: &markup[name_end..end],
        };
        Some((tag, end))
    }

    /// Whether this is a start tag of that name.
    #[inline(always)]
    pub fn opens(&self, name: &str) -> bool {
        !self.is_end && is_named(self.name, name)
    }

    /// All attributes, repeats included.
    pub fn attributes(&self) -> impl Iterator<Item = Attribute<'a>> {
        Attributes { markup: self.attributes, at: 0 }
    }

    /// The value of the first attribute of that name.
    pub fn attribute(&self, name: &str) -> Option<&'a [u8]> {
        self.attributes().find(|attribute| attribute.is(name)).map(|attribute| attribute.value)
    }
}

impl Attribute<'_> {
    #[inline(always)]
    pub fn is(&self, name: &str) -> bool {
        is_named(self.name, name)
    }
}

#[inline(always)]
fn is_named(written: &[u8], lowercase: &str) -> bool {
    written.len() == lowercase.len()
        && written.iter().zip(lowercase.bytes()).all(|(byte, expected)| byte.to_ascii_lowercase() == expected)
}

#[inline(always)]
pub(super) fn ends_name(byte: u8) -> bool {
    matches!(byte, b'\t' | b'\n' | b'\x0C' | b'\r' | b' ' | b'/' | b'>')
}

/// Reads attributes from `at` on. When exhausted, `at` is on the tag's `>`, or at the end of the page.
pub(crate) struct Attributes<'a> {
    pub markup: &'a [u8],
    pub at: usize,
}

impl<'a> Attributes<'a> {
    /// Moves to the first byte that is not `skipped`, and returns it.
    #[inline(always)]
    fn skip(&mut self, skipped: impl Fn(u8) -> bool) -> Option<u8> {
        loop {
            let byte = *self.markup.get(self.at)?;
            if !skipped(byte) {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    #[inline(always)]
    fn move_to<const N: usize>(&mut self, from: usize, needles: [u8; N]) -> Option<()> {
        let found = find_any(self.markup, from, needles);
        self.at = found.unwrap_or(self.markup.len());
        found.map(drop)
    }

    #[inline(always)]
    fn value(&mut self) -> Option<&'a [u8]> {
        let first = self.skip(|byte| byte.is_ascii_whitespace())?;
        let start = self.at;
        if first == b'"' || first == b'\'' {
            self.move_to(start + 1, [first])?;
            self.at += 1;
            Some(&self.markup[start + 1..self.at - 1])
        } else {
            self.move_to(start, *b"\t\n\x0C\r >")?;
            Some(&self.markup[start..self.at])
        }
    }
}

impl<'a> Iterator for Attributes<'a> {
    type Item = Attribute<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Attribute<'a>> {
        if self.skip(|byte| byte.is_ascii_whitespace() || byte == b'/')? == b'>' {
            return None;
        }
        let start = self.at;
        // A name may begin with `=`.
        self.move_to(start + 1, *b"\t\n\x0C\r />=")?;
        let name = &self.markup[start..self.at];
        if self.skip(|byte| byte.is_ascii_whitespace())? != b'=' {
            return Some(Attribute { name, value: &[] });
        }
        self.at += 1;
        Some(Attribute { name, value: self.value()? })
    }
}
