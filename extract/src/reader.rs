//! Turns what was found in a page into URLs and JSON, within bounds.
//!
//! Selectors pay for reading each match once. What they cannot foresee is counted here: a long base URL, and values
//! that are written many times over.

use std::borrow::Cow;
use std::cell::Cell;

use serde::Serialize;
use url::Url;

use crate::dom::Node;
use crate::limits::{self, Limit};
use crate::links::{self, Base};
use crate::select::{Item, number_text};

pub(crate) struct Reader<'a> {
    page: &'a Url,
    base: &'a Base<'a>,
    base_read: Cell<usize>,
    kept: Cell<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(page: &'a Url, base: &'a Base<'a>) -> Self {
        Reader { page, base, base_read: Cell::new(0), kept: Cell::new(0) }
    }

    /// Counts bytes towards the page's output.
    pub fn keep(&self, bytes: usize) -> Result<(), Limit> {
        self.kept.update(|kept| kept + bytes);
        if self.kept.get() > limits::OUTPUT { Err(Limit::Output) } else { Ok(()) }
    }

    /// The value as JSON, counted as output with the punctuation after it.
    pub fn json(&self, value: &(impl Serialize + ?Sized)) -> Result<String, Limit> {
        let json = serde_json::to_string(value).expect("every key is a string");
        self.keep(json.len() + 1).map(|()| json)
    }

    /// A URL that does not parse is given as written, as a browser's `href` property does.
    pub fn absolute(&self, reference: &str) -> Result<String, Limit> {
        Ok(self.url(reference)?.map_or_else(|| reference.to_owned(), String::from))
    }

    pub fn url(&self, reference: &str) -> Result<Option<Url>, Limit> {
        self.read_base().map(|()| self.base.join(reference))
    }

    /// The URL as the page's links have it, if it is one that they would have.
    pub fn link(&self, reference: &str) -> Result<Option<String>, Limit> {
        self.read_base()?;
        Ok(links::resolve(self.page, self.base, reference))
    }

    /// Likewise, but an empty reference names no file, whatever the base.
    pub fn file(&self, reference: &str) -> Result<Option<String>, Limit> {
        if links::is_empty_reference(reference) { Ok(None) } else { self.link(reference) }
    }

    fn read_base(&self) -> Result<(), Limit> {
        self.base_read.update(|read| read + self.base.url().as_str().len());
        if self.base_read.get() > limits::RESOLVING { Err(Limit::Resolving) } else { Ok(()) }
    }
}

/// An element's text, or anything else's value. Not trimmed.
pub(crate) fn string<'i>(item: &'i Item<'_>) -> Cow<'i, str> {
    match item {
        Item::Node(node) => node.text().into(),
        Item::Attribute { value, .. } => value.as_ref().into(),
        Item::Text(text) => text.into(),
        Item::Number(number) => number_text(*number).into(),
        Item::Boolean(boolean) => boolean.to_string().into(),
    }
}

/// The node that an item is or belongs to. A computed value has none.
pub(crate) fn node_of<'d>(item: &Item<'d>) -> Option<Node<'d>> {
    match item {
        Item::Node(node) | Item::Attribute { owner: node, .. } => Some(*node),
        _ => None,
    }
}

/// Pays for reading a node that no selector has paid for.
pub(crate) fn pay_for(node: Node<'_>) -> Result<Node<'_>, Limit> {
    node.dom.spend(node.weight()).map(|()| node)
}

/// Whether an attribute that is a list of words, such as `rel`, has one of these.
pub(crate) fn has_word(node: Node<'_>, attribute: &str, words: &[&str]) -> bool {
    let is_wanted = |word: &str| words.iter().any(|wanted| word.eq_ignore_ascii_case(wanted));
    node.attribute(attribute).is_some_and(|value| value.split_ascii_whitespace().any(is_wanted))
}

/// The source of a script or a style sheet, with its white space.
pub(crate) fn raw_text(node: Node<'_>) -> String {
    node.children().filter_map(Node::as_text).collect()
}
