//! The HTML standard's tree construction, over the scanner's tokens. Tests hold it to html5ever's.
//!
//! It departs from the standard in a few ways, most of which keep things where a selector expects them:
//! - There is no quirks mode and no doctype node, and a `template` holds its content as children.
//! - `frameset` and `frame` are ordinary elements of the body, and what follows `</body>` stays in the body.
//! - Formatting elements count as the same, for the bound on reopening them, only if their tags are written the same.
//! - An image or iframe in a `noscript` does not end the head, as it does not for a browser that runs scripts.

mod body;
mod foreign;
mod formatting;
mod head;
mod stack;
mod table;

use std::borrow::Cow;
use std::ops::Range;

use self::foreign::Space;
use self::stack::Stack;
use super::decode::{self, REPLACEMENT};
use super::tree::{DOCUMENT, Id, Kind, Place, Record, Span, Tree};
use crate::limits::{self, Limit};
use crate::name::Name;
use crate::scanner::{self, Token, Tokenizer};

/// With all that decoding and joining can add, a larger page might not fit the 32 bits of a [`Span`].
const PAGE_BYTES: usize = 512 << 20;

pub(super) fn tree(page: &str) -> Result<Tree<'_>, Limit> {
    if page.len() > PAGE_BYTES {
        return Err(Limit::DomSize);
    }
    let mut builder = Builder::new(page);
    while let Some(token) = builder.tokenizer.next_token(|| builder.open.current().space != Space::Html) {
        builder.token(token);
        if builder.tree.records.len() > limits::DOM_NODES {
            return Err(Limit::DomSize);
        } else if builder.open.steps.get() > limits::PARSE_STEPS {
            return Err(Limit::Nesting);
        }
    }
    builder.end_of_page();
    Ok(builder.tree.finish())
}

/// The standard's insertion modes.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mode {
    BeforeHtml,
    BeforeHead,
    Head,
    HeadNoscript,
    AfterHead,
    Body,
    Template,
    Caption,
    Cell,
    ColumnGroup,
    Table,
    TableBody,
    Row,
}

struct Tag<'a> {
    name: Name,
    /// The name in lower case, if it is [`Name::Other`].
    other_name: Cow<'a, str>,
    attributes: Span,
    written: scanner::Tag<'a>,
}

struct Builder<'a> {
    tokenizer: Tokenizer<'a>,
    tree: Tree<'a>,
    mode: Mode,
    /// The mode for the content of each open `template`.
    template_modes: Vec<Mode>,
    open: Stack,
    /// The "active formatting elements". A `None` keeps those before it out of a cell or the like.
    formatting: Vec<Option<Id>>,
    head: Id,
    form: Option<Id>,
    /// Whether what does not belong in a table is being moved before it.
    is_fostering: bool,
    /// The position in the page at which a line feed is dropped, just after `<pre>`.
    drops_line_feed_at: usize,
}

impl<'a> Builder<'a> {
    fn new(page: &'a str) -> Self {
        Builder {
            tokenizer: Tokenizer::new(page.as_bytes()),
            tree: Tree::new(page),
            mode: Mode::BeforeHtml,
            template_modes: Vec::new(),
            open: Stack::new(),
            formatting: Vec::new(),
            head: DOCUMENT,
            form: None,
            is_fostering: false,
            drops_line_feed_at: usize::MAX,
        }
    }

    #[inline(always)]
    fn token(&mut self, token: Token<'a>) {
        match token {
            Token::Tag(written) => {
                let tag = self.name_tag(written);
                match (written.is_end, self.open.current().space) {
                    (false, Space::Html) => self.start_tag(&tag),
                    (true, Space::Html) => self.end_tag(&tag),
                    (false, _) => self.start_tag_in_foreign(&tag),
                    (true, _) => self.end_tag_in_foreign(&tag),
                }
            }
            Token::Text { range, is_plain } => {
                let start = range.start;
                let text = if is_plain { range.into() } else { self.decoded(range, decode::text, self.nul()) };
                self.text(if start == self.drops_line_feed_at { self.without_line_feed(text) } else { text });
            }
            Token::Cdata(range) => {
                let text = self.decoded(range, decode::literal, self.nul());
                self.text(text);
            }
            Token::Comment(range) => {
                let text = self.decoded(range, decode::literal, REPLACEMENT);
                self.tree.add(Record::new(Kind::Comment, Name::Other, text), Place::last_in(self.open.current().id));
            }
            Token::Ignored => {}
        }
    }

    #[inline(always)]
    fn name_tag(&self, written: scanner::Tag<'a>) -> Tag<'a> {
        let end = self.tokenizer.position();
        let name_end = end - written.attributes.len();
        let text = &self.tree.page[name_end - written.name.len()..name_end];
        let (name, other_name) = match Name::of(text) {
            Name::Other => {
                let lowercase = decode::name(text);
                (Name::of(&lowercase), lowercase)
            }
            name => (name, Cow::Borrowed("")),
        };
        Tag { name, other_name, attributes: (name_end..end).into(), written }
    }

    #[inline]
    fn start_tag(&mut self, tag: &Tag<'a>) {
        match self.mode {
            Mode::Body => self.start_tag_in_body(tag),
            Mode::Template => self.start_tag_in_template(tag),
            mode if mode < Mode::Body => self.start_tag_before_body(tag),
            _ => self.start_tag_in_table(tag),
        }
    }

    #[inline]
    fn end_tag(&mut self, tag: &Tag<'a>) {
        match self.mode {
            _ if tag.name == Name::Template => self.close_template(),
            Mode::Body => self.end_tag_in_body(tag),
            Mode::Template => {}
            mode if mode < Mode::Body => self.end_tag_before_body(tag),
            _ => self.end_tag_in_table(tag),
        }
    }

    #[inline]
    fn text(&mut self, text: Span) {
        match self.mode {
            _ if text.len() == 0 => {}
            _ if !self.open.current().space.holds_html() => self.insert_text(text),
            Mode::Body | Mode::Template | Mode::Caption | Mode::Cell => self.text_in_body(text),
            mode if mode < Mode::Body => self.text_before_body(text),
            _ => self.text_in_table(text),
        }
    }

    /// Reads an element that holds no markup, up to and with its end tag.
    fn raw_text_element(&mut self, tag: &Tag<'a>) {
        let id = self.insert(tag);
        let range = self.raw_text(tag);
        let decode = if tag.name.holds_literal_text() { decode::literal } else { decode::text };
        let text = self.decoded(range, decode, REPLACEMENT);
        let text = if tag.name == Name::Textarea { self.without_line_feed(text) } else { text };
        if text.len() > 0 {
            self.tree.add_text(text, Place::last_in(id));
        }
        self.tokenizer.next_token(|| false);
    }

    fn raw_text(&mut self, tag: &Tag<'a>) -> Range<usize> {
        let start = self.tokenizer.position();
        start..start + self.tokenizer.raw_text(&tag.written).len()
    }

    fn decoded(&mut self, range: Range<usize>, decode: for<'t> fn(&'t str, &str) -> Cow<'t, str>, nul: &str) -> Span {
        match decode(&self.tree.page[range.clone()], nul) {
            Cow::Borrowed(_) => range.into(),
            Cow::Owned(text) => self.tree.store(&text),
        }
    }

    /// What a NUL in text becomes here.
    fn nul(&self) -> &'static str {
        if self.open.current().space.holds_html() { "" } else { REPLACEMENT }
    }

    fn without_line_feed(&self, text: Span) -> Span {
        Span { start: text.start + u32::from(self.tree.str(text).starts_with('\n')), ..text }
    }

    /// The leading white space, and the rest.
    fn split_space(&self, text: Span) -> (Span, Span) {
        let middle = text.end - self.tree.str(text).trim_ascii_start().len() as u32;
        (Span { end: middle, ..text }, Span { start: middle, ..text })
    }
}
