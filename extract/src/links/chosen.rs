//! The links that a selector chooses.

use indexmap::IndexSet;

use super::refresh;
use crate::dom::Node;
use crate::limits::{self, Limit};
use crate::reader::{Reader, has_word, string};
use crate::select::Item;

/// Distinct links, in the order found and in the form of the page's own.
#[derive(Default)]
pub(crate) struct Chosen(IndexSet<String, foldhash::fast::RandomState>);

impl Chosen {
    /// An element gives its own URL, or else the links inside it. An attribute or a string is a URL.
    pub fn add(&mut self, reader: &Reader<'_>, items: &[Item<'_>]) -> Result<(), Limit> {
        for item in items {
            match item {
                Item::Node(node) => self.add_element(reader, *node)?,
                Item::Number(_) | Item::Boolean(_) => {}
                _ => self.add_reference(reader, Some(&*string(item)).filter(|url| !url.trim().is_empty()))?,
            }
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    fn add_element(&mut self, reader: &Reader<'_>, node: Node<'_>) -> Result<(), Limit> {
        if let Some(url) = ["href", "xlink:href", "src"].iter().find_map(|name| node.attribute(name)) {
            return self.add_reference(reader, Some(&url));
        }
        if has_word(node, "http-equiv", &["refresh"]) {
            return self.add_reference(reader, node.attribute("content").as_deref().and_then(refresh::target));
        }
        node.descendants().try_for_each(|inner| {
            let url = match inner.name() {
                "a" | "area" => inner.attribute("href"),
                "frame" | "iframe" => inner.attribute("src"),
                _ => None,
            };
            self.add_reference(reader, url.as_deref())
        })
    }

    fn add_reference(&mut self, reader: &Reader<'_>, reference: Option<&str>) -> Result<(), Limit> {
        let link = reference.map(|reference| reader.link(reference)).transpose()?.flatten();
        link.map_or(Ok(()), |link| self.insert(reader, link))
    }

    pub fn insert(&mut self, reader: &Reader<'_>, link: String) -> Result<(), Limit> {
        let length = link.len();
        if self.0.insert(link) {
            reader.keep(length + 1)?;
        }
        if self.len() > limits::LINKS { Err(Limit::Links) } else { Ok(()) }
    }
}
