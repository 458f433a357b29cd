//! An element's attributes, read from its tag each time that they are asked for.

use std::borrow::Cow;

use foldhash::HashSet;

use super::{Node, decode};
use crate::scanner::{Attribute, Attributes, find_any};

impl<'d> Node<'d> {
    /// `name` is in lower case.
    #[inline]
    pub fn attribute(self, name: &str) -> Option<Cow<'d, str>> {
        self.find_attribute(name).map(|attribute| decode::attribute(self.part(attribute.value)))
    }

    /// Names in lower case, with their values. Of those that share a name, the first counts.
    pub fn attributes(self) -> impl Iterator<Item = (Cow<'d, str>, Cow<'d, str>)> {
        self.distinct_attributes().map(move |attribute| self.decoded(&attribute))
    }

    /// False only if no value contains the text. Searching the tag is quicker than splitting it.
    #[inline]
    pub fn may_have_in_attributes(self, text: &str) -> bool {
        let (Some(&first), tag) = (text.as_bytes().first(), self.content().as_bytes()) else { return true };
        let mut from = 0;
        // Comparing at every place could take quadratic time, so a long text is known by its start.
        let start = &text.as_bytes()[..text.len().min(8)];
        while let Some(at) = find_any(tag, from, [first, b'&', b'\r', 0]) {
            if tag[at] != first || first == b'&' || tag[at..].iter().take(start.len()).eq(start) {
                return true;
            }
            from = at + 1;
        }
        false
    }

    /// A number that stands for the attribute within this element, and grows in the order of writing.
    pub fn attribute_place(self, name: &str) -> Option<u32> {
        self.find_attribute(name).map(|attribute| self.offset(attribute.name) as u32)
    }

    pub fn attribute_places(self) -> impl Iterator<Item = u32> {
        self.distinct_attributes().map(move |attribute| self.offset(attribute.name) as u32)
    }

    pub fn attribute_at(self, place: u32) -> (Cow<'d, str>, Cow<'d, str>) {
        self.attributes_from(place as usize).next().map(|attribute| self.decoded(&attribute)).unwrap_or_default()
    }

    #[inline]
    fn find_attribute(self, name: &str) -> Option<Attribute<'d>> {
        if self.size() <= name.len() { None } else { self.attributes_from(0).find(|attribute| attribute.is(name)) }
    }

    fn distinct_attributes(self) -> impl Iterator<Item = Attribute<'d>> {
        // Few tags have enough attributes to need the set, which allocates. No name is empty.
        let (mut first, mut others) = (<[Cow<'d, str>; 8]>::default(), HashSet::default());
        self.attributes_from(0).filter(move |attribute| {
            let name = decode::name(self.part(attribute.name));
            match first.iter_mut().find(|seen| seen.is_empty() || **seen == name) {
                Some(seen) => std::mem::replace(seen, name).is_empty(),
                None => others.insert(name),
            }
        })
    }

    /// A repeated `html` or `body` tag adds its attributes after the `>` of the first.
    #[inline]
    fn attributes_from(self, at: usize) -> impl Iterator<Item = Attribute<'d>> {
        let markup = if self.is_element() { self.content().as_bytes() } else { &[] };
        let mut attributes = Attributes { markup, at };
        std::iter::from_fn(move || {
            while attributes.at + 1 < markup.len() {
                match attributes.next() {
                    None => attributes.at += 1,
                    found => return found,
                }
            }
            None
        })
    }

    fn decoded(self, attribute: &Attribute<'d>) -> (Cow<'d, str>, Cow<'d, str>) {
        (decode::name(self.part(attribute.name)), decode::attribute(self.part(attribute.value)))
    }

    /// Some of the tag's bytes as text, without checking their encoding again.
    #[inline]
    fn part(self, bytes: &[u8]) -> &'d str {
        &self.content()[self.offset(bytes)..][..bytes.len()]
    }

    #[inline]
    fn offset(self, bytes: &[u8]) -> usize {
        bytes.first().and_then(|first| self.content().as_bytes().element_offset(first)).unwrap_or(0)
    }
}
