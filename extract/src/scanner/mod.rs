//! Finds the tags of a page as the HTML tokenizer would, in linear time and without a tree.
//!
//! The tree builder steers the tokenizer in two ways, and both are followed: some elements hold raw text, and SVG and
//! MathML have other rules. What else it does, such as dropping tags after a `frameset`, is not.

mod foreign;
mod raw_text;
mod search;
mod skip;
mod tag;
mod tokenizer;

use self::foreign::ForeignContent;
pub(crate) use self::foreign::ends_foreign_content;
pub(crate) use self::foreign::is_void;
pub(crate) use self::search::find_any;
pub(crate) use self::tag::{Attribute, Attributes, Tag};
pub(crate) use self::tokenizer::{Token, Tokenizer};

pub(crate) struct Scanner<'a> {
    tokenizer: Tokenizer<'a>,
    foreign: ForeignContent<'a>,
}

impl<'a> Scanner<'a> {
    pub fn new(markup: &'a [u8]) -> Self {
        Scanner { tokenizer: Tokenizer::new(markup), foreign: ForeignContent::default() }
    }

    /// The next of the start tags that [`skip`] lists, or some other tag before it.
    #[inline(always)]
    pub fn next_notable_tag(&mut self) -> Option<Tag<'a>> {
        if !self.foreign.is_open() {
            self.tokenizer.skip_plain_markup();
        }
        let mut tag = self.tokenizer.next_tag(|| self.foreign.allows_cdata())?;
        if self.foreign.is_open() || tag.opens("svg") || tag.opens("math") {
            tag.is_foreign = self.foreign.follow(tag);
        }
        if !tag.is_foreign {
            tag.text = self.tokenizer.raw_text(&tag);
        }
        Some(tag)
    }
}
