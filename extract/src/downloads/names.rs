//! The names that a page has for its files.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::nearest;
use crate::dom::Node;
use crate::limits::Limit;
use crate::reader::{node_of, pay_for, string};
use crate::select::{Item, Selector};

/// A name, which any number of files may share, and where it is.
type Name<'d> = (Option<Node<'d>>, Rc<str>);

/// A link's `download` attribute, or else its text. Empty for anything else.
pub(super) fn of_link(node: Node<'_>) -> Result<String, Limit> {
    if !matches!(node.name(), "a" | "area") {
        return Ok(String::new());
    }
    let stated = node.attribute("download").filter(|name| !name.trim().is_empty());
    stated.map_or_else(|| Ok(pay_for(node)?.text()), |name| Ok(name.into_owned()))
}

/// What the selector finds when it starts from the node.
///
/// An expression such as `concat(td[1], '-', td[2])` has a value wherever it starts, so if it makes more of the node's
/// row, it was meant for the row.
pub(super) fn relative(selector: &Selector, node: Node<'_>, row: Option<Node<'_>>) -> Result<Option<String>, Limit> {
    if selector.is_absolute() {
        return Ok(None);
    }
    let items = selector.select(node, 1)?;
    let Some(item) = items.first() else { return Ok(None) };
    let name = string(item);
    let is_for_row = match (item, row) {
        (Item::Text(_), Some(row)) => {
            matches!(&selector.select(row, 1)?[..], [Item::Text(it)] if it.len() > name.len())
        }
        _ => false,
    };
    Ok((!is_for_row && !name.trim().is_empty()).then(|| name.into_owned()))
}

/// For each file, the nearest of the selector's matches in the scope. `None` if it has no match there.
pub(super) fn nearest(selector: &Selector, scope: Node<'_>, files: &[Node<'_>]) -> Result<Option<Vec<Rc<str>>>, Limit> {
    let items = selector.select(scope, usize::MAX)?;
    let is_named = |(_, name): &Name| !name.is_empty();
    let mut names: Vec<_> =
        items.iter().map(|item| (node_of(item), shortened(&string(item)).into())).filter(is_named).collect();
    if items.len() > 1 {
        names.extend(text_nodes(&items, scope)?.into_iter().filter(is_named));
    }
    let Some((_, first)) = names.first() else { return Ok(None) };
    let by_node: HashMap<usize, &Rc<str>> =
        names.iter().rev().filter_map(|(node, name)| Some(((*node)?.index(), name))).collect();
    let mut pairs = HashMap::default();
    if by_node.len() > 1 {
        let files = files.iter().map(|file| file.index()).collect();
        pairs = nearest::pair(scope, &files, |node| by_node.contains_key(&node));
    }
    Ok(Some(files.iter().map(|file| pairs.get(&file.index()).map_or(first, |name| by_node[name]).clone()).collect()))
}

/// A selected text comes without its node, so every node with that text stands for it.
fn text_nodes<'d>(items: &[Item<'_>], scope: Node<'d>) -> Result<Vec<Name<'d>>, Limit> {
    let texts: HashSet<_> = items.iter().filter(|item| matches!(item, Item::Text(_))).map(string).collect();
    if texts.is_empty() {
        return Ok(Vec::new());
    }
    let selected =
        |node: Node<'d>| Some((Some(node), shortened(node.as_text().filter(|text| texts.contains(*text))?).into()));
    Ok(pay_for(scope)?.descendants().filter_map(selected).collect())
}

/// No file system takes more.
pub(super) fn shortened(name: &str) -> &str {
    const BYTES: usize = 1024;
    let name = name.trim();
    &name[..name.floor_char_boundary(BYTES)]
}
