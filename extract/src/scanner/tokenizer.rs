//! The tokenizer's states between tags: data, comments, doctypes and CDATA sections.

use super::search::find_any;
use super::tag::Tag;
use super::{raw_text, skip};

/// Reads tags. As in the standard, its caller decides where raw text and CDATA sections can be.
pub(crate) struct Tokenizer<'a> {
    markup: &'a [u8],
    at: usize,
}

impl<'a> Tokenizer<'a> {
    pub fn new(markup: &'a [u8]) -> Self {
        Tokenizer { markup, at: 0 }
    }

    /// How many bytes have been read. Once the tags run out, that is all but a tag that the page cuts off.
    pub fn position(&self) -> usize {
        self.at
    }

    /// The next start or end tag. `allows_cdata` is given the position after the `<` of each `<![CDATA[` on the way.
    #[inline(always)]
    pub fn next_tag(&mut self, mut allows_cdata: impl FnMut(usize) -> bool) -> Option<Tag<'a>> {
        loop {
            let Some(bracket) = find_any(self.markup, self.at, [b'<']) else {
                self.at = self.markup.len();
                return None;
            };
            let at = bracket + 1;
            let (name_at, is_end) = match &self.markup[at..] {
                [letter, ..] if letter.is_ascii_alphabetic() => (at, false),
                [b'/', letter, ..] if letter.is_ascii_alphabetic() => (at + 1, true),
                rest => {
                    let is_cdata = rest.starts_with(b"![CDATA[") && allows_cdata(at);
                    self.at = self.after_non_tag(at, is_cdata).unwrap_or(self.markup.len());
                    continue;
                }
            };
            self.at = bracket;
            let (tag, end) = Tag::read(self.markup, name_at, is_end)?;
            self.at = end;
            return Some(tag);
        }
    }

    /// Reads the content of the element just opened, if it is of a kind that holds raw text.
    #[inline(always)]
    pub fn raw_text(&mut self, tag: &Tag<'a>) -> &'a [u8] {
        let rest = &self.markup[self.at..];
        let length = raw_text::length(tag, rest);
        self.at += length;
        &rest[..length]
    }

    #[inline(always)]
    pub(super) fn skip_plain_markup(&mut self) {
        self.at = skip::plain_markup(self.markup, self.at);
    }

    /// Where data resumes after a `<`, just before `at`, that opens no tag.
    fn after_non_tag(&self, at: usize, is_cdata: bool) -> Option<usize> {
        match &self.markup[at..] {
            _ if is_cdata => self.after_closer(at, |section| section.ends_with(b"]]")),
            [b'!', b'-', b'-', ..] => {
                self.after_closer(at + 1, |comment| comment.ends_with(b"--") || comment[2..].ends_with(b"--!"))
            }
            [b'!' | b'?' | b'/', ..] => self.after_closer(at, |_| true),
            _ => Some(at),
        }
    }

    /// The position after the first `>` for which `closes` accepts the bytes between `start` and it.
    fn after_closer(&self, start: usize, closes: impl Fn(&[u8]) -> bool) -> Option<usize> {
        let rest = &self.markup[start..];
        memchr::memchr_iter(b'>', rest).find(|&at| closes(&rest[..at])).map(|at| start + at + 1)
    }
}
