//! The text and the language of a code block, as the common highlighters mark them.

use super::kind::Kind;
use crate::dom::{Edge, Node};
use crate::reader::has_word;

#[rustfmt::skip]
const GUTTERS: [&str; 11] = [
    "blob-num", "gutter", "hljs-ln-numbers", "line-number", "line-numbers-rows", "linenodiv", "lineno", "linenos",
    "linenumber", "ln", "lnt",
];

/// Exact but for line numbers, copy buttons, and blank lines at either end.
pub(super) fn source(listing: Node<'_>) -> String {
    let mut source = String::new();
    let mut edges = listing.traverse();
    while let Some(edge) = edges.next() {
        if let Edge::Open(node) = edge {
            match (node.as_text(), Kind::of(node)) {
                (Some(text), _) => source.push_str(text),
                (_, Kind::Break) => source.push('\n'),
                (_, kind) if kind == Kind::Unread || node != listing && is_gutter(node) => edges.skip_children(),
                _ => {}
            }
        }
        // Some highlighters make a block of each line.
        let (Edge::Open(node) | Edge::Close(node)) = edge;
        if matches!(node.name(), "div" | "p" | "li" | "tr") && !source.ends_with('\n') {
            source.push('\n');
        }
    }
    let blank = &source[..source.len() - source.trim_start().len()];
    source[blank.rfind('\n').map_or(0, |end| end + 1)..].trim_end().replace("\r\n", "\n").replace('\r', "\n")
}

/// Whether the element holds line numbers.
pub(super) fn is_gutter(node: Node<'_>) -> bool {
    has_word(node, "class", &GUTTERS)
}

pub(super) fn language(listing: Node<'_>) -> Option<String> {
    let code = listing.children().find(|child| child.name() == "code");
    // Many listings may share an ancestor, whose attributes must not be long to read.
    let wrappers = listing.ancestors().take(6).filter(|node| node.size() < 500);
    let mut nearby = code.into_iter().chain([listing]).chain(wrappers);
    let name = nearby.find_map(|node| named_by(node, node == listing || Some(node) == code))?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "+#-_.".contains(c);
    (name.len() <= 32 && name.chars().all(is_plain) && !matches!(&*name, "default" | "none")).then_some(name)
}

/// Around a listing, `lang` is more often the language of the prose.
fn named_by(node: Node<'_>, is_listing: bool) -> Option<String> {
    let attribute = |name| node.attribute(name).filter(|value| is_listing && !value.is_empty());
    if let Some(name) = attribute("data-lang").or_else(|| attribute("data-language")) {
        return Some(name.into_owned());
    }
    let classes = node.attribute("class")?;
    if let Some((_, brush)) = classes.split_once("brush:") {
        return brush.split([';', ' ']).find(|word| !word.is_empty()).map(str::to_owned);
    }
    let prefixes = ["lang-", "language-", "highlight-source-", "highlight-", "sourceCode "];
    let prefixes = prefixes.iter().skip(usize::from(!is_listing)).filter(|_| is_listing || node.name() == "div");
    let named = |prefix: &&str| {
        let (before, after) = classes.split_once(prefix)?;
        after.split([' ', ',']).next().filter(|_| before.is_empty() || before.ends_with(' '))
    };
    let rustdoc = || classes.split(' ').find(|&class| is_listing && class == "rust");
    prefixes.filter_map(named).next().or_else(rustdoc).map(str::to_owned)
}
