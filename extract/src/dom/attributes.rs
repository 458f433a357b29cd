//! An element's attributes, read from its tag each time that they are asked for.

use std::borrow::Cow;

use foldhash::HashSet;

use super::{Node, decode};
use crate::scanner::{Attribute, Attributes};

impl<'d> Node<'d> {
    /// `name` is in lower case.
    #[inline]
    pub fn attribute(self, name: &str) -> Option<Cow<'d, str>> {
        if self.size() <= name.len() {
            return None;
        }
        let (tags, mut written) = self.written_attributes();
        written.find(|attribute| attribute.is(name)).map(|attribute| decode::attribute(within(tags, attribute.value)))
    }

    /// Names in lower case, with their values. Of those that share a name, the first counts.
    pub fn attributes(self) -> impl Iterator<Item = (Cow<'d, str>, Cow<'d, str>)> {
        let (tags, written) = self.written_attributes();
        let mut seen = HashSet::default();
        written.filter_map(move |Attribute { name, value }| {
            let name = decode::name(within(tags, name));
            seen.insert(name.clone()).then(|| (name, decode::attribute(within(tags, value))))
        })
    }

    /// A repeated `html` or `body` tag adds its attributes after the `>` of the first.
    #[inline]
    fn written_attributes(self) -> (&'d str, impl Iterator<Item = Attribute<'d>>) {
        let tags = if self.is_element() { self.content() } else { "" };
        let mut attributes = Attributes { markup: tags.as_bytes(), at: 0 };
        let written = std::iter::from_fn(move || {
            while attributes.at + 1 < tags.len() {
                match attributes.next() {
                    None => attributes.at += 1,
                    found => return found,
                }
            }
            None
        });
        (tags, written)
    }
}

/// A slice of the bytes of `whole` as text, without checking its encoding again.
#[inline]
fn within<'a>(whole: &'a str, part: &[u8]) -> &'a str {
    let start = part.first().and_then(|first| whole.as_bytes().element_offset(first));
    start.map_or("", |start| &whole[start..start + part.len()])
}
