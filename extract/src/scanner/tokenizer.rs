//! The tokenizer's states between tags: data, comments, doctypes and CDATA sections.

use std::ops::Range;

use super::search::find_any;
use super::tag::Tag;
use super::{raw_text, skip};

/// Text and comments are given by their place in the markup, undecoded.
pub(crate) enum Token<'a> {
    Tag(Tag<'a>),
    /// Plain text has no `&`, carriage return or NUL, and so needs no decoding.
    Text {
        range: Range<usize>,
        is_plain: bool,
    },
    Comment(Range<usize>),
    Cdata(Range<usize>),
    /// A doctype, or `</>`.
    Ignored,
}

/// Reads tags. As in the standard, its caller decides where raw text and CDATA sections can be.
pub(crate) struct Tokenizer<'a> {
    markup: &'a [u8],
    at: usize,
}

impl<'a> Tokenizer<'a> {
    pub fn new(markup: &'a [u8]) -> Self {
        Tokenizer { markup, at: 0 }
    }

    /// How many bytes have been read.
    pub fn position(&self) -> usize {
        self.at
    }

    /// The next start or end tag. `allows_cdata` is asked at each `<![CDATA[` on the way.
    #[inline(always)]
    pub fn next_tag(&mut self, allows_cdata: impl Fn() -> bool) -> Option<Tag<'a>> {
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
                    let is_cdata = rest.starts_with(b"![CDATA[") && allows_cdata();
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

    /// As [`Tokenizer::next_tag`], but with what lies between the tags.
    #[inline(always)]
    pub fn next_token(&mut self, allows_cdata: impl Fn() -> bool) -> Option<Token<'a>> {
        let (name_at, is_end) = match &self.markup[self.at..] {
            [] => return None,
            [b'<', letter, ..] if letter.is_ascii_alphabetic() => (self.at + 1, false),
            [b'<', b'/', letter, ..] if letter.is_ascii_alphabetic() => (self.at + 2, true),
            rest if opens_markup(rest) => return Some(self.non_tag(rest.starts_with(b"<![CDATA[") && allows_cdata())),
            _ => return Some(self.text()),
        };
        let (tag, end) = Tag::read(self.markup, name_at, is_end)?;
        self.at = end;
        Some(Token::Tag(tag))
    }

    #[inline(always)]
    fn text(&mut self) -> Token<'a> {
        let (start, mut is_plain) = (self.at, true);
        loop {
            let found = match is_plain {
                true => find_any(self.markup, self.at, *b"<&\r\0"),
                false => find_any(self.markup, self.at, [b'<']),
            };
            self.at = found.unwrap_or(self.markup.len());
            if found.is_none() || opens_markup(&self.markup[self.at..]) {
                return Token::Text { range: start..self.at, is_plain };
            }
            is_plain &= self.markup[self.at] == b'<';
            self.at += 1;
        }
    }

    /// Gives the text outside tags, comments, scripts and styles. A quoted `>` ends its tag early, which only adds to it.
    #[inline(always)]
    pub fn roughly_each_text(mut self, mut take: impl FnMut(&'a [u8])) {
        while let Some(bracket) = find_any(self.markup, self.at, [b'<']) {
            take(&self.markup[self.at..bracket]);
            self.at = bracket;
            match self.markup[bracket + 1..] {
                [b's' | b'S', b'c' | b'C', ..] | [b's' | b'S', b't' | b'T', b'y' | b'Y', ..] => {
                    match self.next_tag(|| false) {
                        Some(tag) => _ = self.raw_text(&tag),
                        None => return,
                    }
                }
                [b'/' | b'a'..=b'z' | b'A'..=b'Z', ..] => {
                    self.at = find_any(self.markup, bracket, [b'>']).map_or(self.markup.len(), |end| end + 1);
                }
                [b'!', b'[', ..] => self.at += 1,
                _ => self.at = self.after_non_tag(bracket + 1, false).unwrap_or(self.markup.len()),
            }
        }
        take(&self.markup[self.at..]);
    }

    fn non_tag(&mut self, is_cdata: bool) -> Token<'a> {
        let start = self.at;
        let end = self.after_non_tag(start + 1, is_cdata);
        self.at = end.unwrap_or(self.markup.len());
        let whole = &self.markup[start..self.at];
        let inside = |opener: usize, closers: &[&str]| {
            let closer = closers.iter().find(|closer| whole.ends_with(closer.as_bytes()));
            start + opener..(self.at - closer.map_or(0, |closer| closer.len())).max(start + opener)
        };
        match whole {
            _ if is_cdata => Token::Cdata(inside("<![CDATA[".len(), &["]]>"])),
            [_, b'!', b'-', b'-', ..] if end.is_some() => Token::Comment(inside(4, &["-->", "--!>"])),
            [_, b'!', b'-', b'-', ..] => Token::Comment(inside(4, &["--!", "--", "-"])),
            [_, b'?', ..] => Token::Comment(inside(1, &[">"])),
            b"</>" => Token::Ignored,
            _ if whole.get(..9).is_some_and(|start| start.eq_ignore_ascii_case(b"<!doctype")) => Token::Ignored,
            _ => Token::Comment(inside(2, &[">"])),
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

#[inline(always)]
fn opens_markup(rest: &[u8]) -> bool {
    matches!(rest, [b'<', b'a'..=b'z' | b'A'..=b'Z' | b'!' | b'?', ..] | [b'<', b'/', _, ..])
}
