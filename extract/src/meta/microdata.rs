//! The HTML standard's conversion of microdata to JSON.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use indexmap::{IndexMap, IndexSet};

use crate::dom::Node;
use crate::limits::Limit;
use crate::reader::{Reader, pay_for};

/// Of items within items. It bounds the recursion here, and that of whoever reads the JSON.
const MOST_LEVELS: usize = 32;

/// An array of the page's top-level items.
pub(super) fn json(reader: &Reader<'_>, root: Node<'_>) -> Result<String, Limit> {
    let is_top_level = |node: &Node<'_>| is_item(*node) && node.attribute("itemprop").is_none();
    let items: Vec<Node> = root.descendants().filter(is_top_level).collect();
    let mut writer = Writer { reader, root, ids: None, open_items: Vec::new(), json: String::new() };
    writer.write_values(&items).map_err(|limit| if limit == Limit::Selecting { Limit::Microdata } else { limit })?;
    Ok(writer.json)
}

struct Writer<'a, 'd> {
    reader: &'a Reader<'a>,
    root: Node<'d>,
    /// Made for the first `itemref`.
    ids: Option<HashMap<Cow<'d, str>, Node<'d>>>,
    open_items: Vec<Node<'d>>,
    json: String,
}

impl<'d> Writer<'_, 'd> {
    fn write_values(&mut self, nodes: &[Node<'d>]) -> Result<(), Limit> {
        self.write("[")?;
        for (index, &node) in nodes.iter().enumerate() {
            self.write(if index == 0 { "" } else { "," })?;
            visit(node)?;
            if !is_item(node) {
                self.json += &self.reader.json(&self.value(node)?)?;
            } else if self.open_items.contains(&node) || self.open_items.len() == MOST_LEVELS {
                self.write("\"ERROR\"")?;
            } else {
                self.write_item(node)?;
            }
        }
        self.write("]")
    }

    fn write_item(&mut self, item: Node<'d>) -> Result<(), Limit> {
        let reader = self.reader;
        self.write("{")?;
        let types = item.attribute("itemtype").unwrap_or_default();
        if !types.trim_ascii().is_empty() {
            self.json += &format!("\"type\":{},", reader.json(&words(&types))?);
        }
        if let Some(id) = item.attribute("itemid") {
            self.json += &format!("\"id\":{},", reader.json(&reader.absolute(&id)?)?);
        }
        self.write("\"properties\":{")?;
        self.open_items.push(item);
        for (index, (name, nodes)) in self.properties(item)?.iter().enumerate() {
            self.json.extend([if index == 0 { "" } else { "," }, &reader.json(name)?, ":"]);
            self.write_values(nodes)?;
        }
        self.open_items.pop();
        self.write("}}")
    }

    fn write(&mut self, syntax: &str) -> Result<(), Limit> {
        self.json += syntax;
        self.reader.keep(syntax.len())
    }

    /// The standard's "properties of an item", by name.
    fn properties(&mut self, item: Node<'d>) -> Result<IndexMap<String, Vec<Node<'d>>>, Limit> {
        let mut pending: Vec<Node> = item.children().collect();
        if let Some(references) = item.attribute("itemref") {
            let ids = self.ids.get_or_insert_with(|| first_with_each_id(self.root));
            pending.extend(references.split_ascii_whitespace().filter_map(|id| ids.get(id)));
        }
        let mut seen = HashSet::from_iter([item.index()]);
        let mut found = Vec::new();
        while let Some(node) = pending.pop() {
            visit(node)?;
            if node.is_element() && seen.insert(node.index()) {
                if !is_item(node) {
                    pending.extend(node.children());
                }
                found.extend(node.attribute("itemprop").map(|names| (node, names)));
            }
        }
        found.sort_by_key(|(node, _)| node.index());
        let mut properties = IndexMap::<String, Vec<Node>>::new();
        for (node, names) in &found {
            for name in words(names) {
                properties.entry(name.to_owned()).or_default().push(*node);
            }
        }
        Ok(properties)
    }

    /// Unlike the standard, but like schema.org, any element may have its value in `content`.
    fn value(&self, node: Node<'_>) -> Result<String, Limit> {
        let url = |name| node.attribute(name).map_or(Ok(String::new()), |url| self.reader.absolute(&url));
        let stated = match node.name() {
            "audio" | "embed" | "iframe" | "img" | "source" | "track" | "video" if node.attribute("src").is_some() => {
                return url("src");
            }
            "a" | "area" | "link" if node.attribute("href").is_some() => return url("href"),
            "object" => return url("data"),
            "data" | "meter" => node.attribute("value"),
            "time" => node.attribute("datetime"),
            _ => None,
        };
        stated.or_else(|| node.attribute("content")).map_or_else(|| Ok(pay_for(node)?.text()), |value| Ok(value.into()))
    }
}

/// Items may share properties, so one element can be read any number of times.
fn visit(node: Node<'_>) -> Result<(), Limit> {
    const STEPS: usize = 16;
    node.dom.spend(STEPS + if node.is_element() { node.size() } else { 0 })
}

fn is_item(node: Node<'_>) -> bool {
    node.attribute("itemscope").is_some()
}

fn words(text: &str) -> IndexSet<&str> {
    text.split_ascii_whitespace().collect()
}

fn first_with_each_id(root: Node<'_>) -> HashMap<Cow<'_, str>, Node<'_>> {
    let mut ids = HashMap::default();
    for (id, node) in root.descendants().filter_map(|node| Some((node.attribute("id")?, node))) {
        ids.entry(id).or_insert(node);
    }
    ids
}
