//! Finds the tags of a page as the HTML tokenizer would, in linear time and without a tree.
//!
//! The tree builder steers the tokenizer in two ways, and both are followed: some elements hold raw text, and SVG and
//! MathML have other rules. What else it does, such as dropping tags after a `frameset`, is not.

mod foreign;
mod raw_text;
mod search;
mod skip;
mod tag;

use self::foreign::ForeignContent;
pub(crate) use self::search::find_any;
pub(crate) use self::tag::Tag;

pub(crate) struct Scanner<'a> {
    markup: &'a [u8],
    /// Always where the tokenizer is in its data state.
    at: usize,
    foreign: ForeignContent<'a>,
}

impl<'a> Scanner<'a> {
    pub fn new(markup: &'a [u8]) -> Self {
        Scanner { markup, at: 0, foreign: ForeignContent::default() }
    }

    /// As [`Scanner::next_tag`], but may pass over tags other than the start tags that [`skip`] lists.
    #[inline(always)]
    pub fn next_notable_tag(&mut self) -> Option<Tag<'a>> {
        if !self.foreign.is_open() {
            self.at = skip::plain_markup(self.markup, self.at);
        }
        self.next_tag()
    }

    /// The next start or end tag.
    #[inline(always)]
    pub fn next_tag(&mut self) -> Option<Tag<'a>> {
        let mut tag = self.next_bare_tag()?;
        if self.foreign.is_open() || tag.opens("svg") || tag.opens("math") {
            tag.is_foreign = self.foreign.follow(&tag);
        }
        if !tag.is_foreign && !tag.is_end && tag.name.len() >= raw_text::SHORTEST_NAME {
            let rest = &self.markup[self.at..];
            tag.text = &rest[..raw_text::length(&tag, rest)];
            self.at += tag.text.len();
        }
        Some(tag)
    }

    /// The next tag, with no regard for the elements before it: what the encoding prescan sees.
    #[inline(always)]
    pub fn next_bare_tag(&mut self) -> Option<Tag<'a>> {
        loop {
            let at = find_any(self.markup, self.at, [b'<'])? + 1;
            let (name_at, is_end) = match &self.markup[at..] {
                [letter, ..] if letter.is_ascii_alphabetic() => (at, false),
                [b'/', letter, ..] if letter.is_ascii_alphabetic() => (at + 1, true),
                _ => {
                    self.at = self.after_non_tag(at)?;
                    continue;
                }
            };
            let (tag, end) = Tag::read(self.markup, name_at, is_end)?;
            self.at = end;
            return Some(tag);
        }
    }

    /// Where data resumes after a `<`, just before `at`, that opens no tag.
    fn after_non_tag(&self, at: usize) -> Option<usize> {
        let rest = &self.markup[at..];
        if rest.starts_with(b"!--") {
            self.after_closer(at + 1, |comment| comment.ends_with(b"--") || comment[2..].ends_with(b"--!"))
        } else if rest.starts_with(b"![CDATA[") && self.foreign.allows_cdata() {
            self.after_closer(at, |section| section.ends_with(b"]]"))
        } else if matches!(rest, [b'!' | b'?' | b'/', ..]) {
            self.after_closer(at, |_| true)
        } else {
            Some(at)
        }
    }

    /// The position after the first `>` for which `closes` accepts the bytes between `start` and it.
    fn after_closer(&self, start: usize, closes: impl Fn(&[u8]) -> bool) -> Option<usize> {
        let rest = &self.markup[start..];
        memchr::memchr_iter(b'>', rest).find(|&at| closes(&rest[..at])).map(|at| start + at + 1)
    }
}
