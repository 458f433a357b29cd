//! Knows by its heading what sites append to an article, where the markup does not say.

use super::hints::Hint;
use super::kind::Kind;
use crate::dom::Node;

/// Whole headings, without their numbers and punctuation.
const HEADINGS: &str = "about the author|also read|latest news|leave a comment|leave a reply|more news|\
    more stories|most popular|most read|read also|you may also like|you might also like|\
    read more|read next|recent posts|recommended for you|related|related articles|related content|related coverage|\
    related news|related posts|related stories|share this|top rated comments|trending|trending now|\
    ähnliche artikel|ähnliche beiträge|à lire aussi|leia também|te puede interesar";
/// These head comments only beside a count: without one, they may head a section of a manual.
const COUNTED: &str = "comentarios|comentários|comment|commentaires|commenti|comments|kommentare|replies|responses";
/// The most nodes, and the most bytes, in such a heading.
const NODES: usize = 8;
const BYTES: usize = 200;

/// The hint of such a heading, or of a block that starts with one.
pub(super) fn hint(node: Node<'_>, kind: Kind) -> Option<Hint> {
    let is_blank = |node: &Node<'_>| !node.is_element() && node.as_text().is_none_or(|text| text.trim().is_empty());
    let heading = match kind {
        Kind::Heading(2..) => Some(node),
        Kind::Block => node.children().find(|child| !is_blank(child)),
        _ => None,
    };
    let is_short = |node: &Node<'_>| {
        node.descendants().len() <= NODES && node.descendants().map(Node::size).sum::<usize>() <= BYTES
    };
    let heading = heading.filter(|&heading| matches!(Kind::of(heading), Kind::Heading(2..))).filter(is_short)?;
    let text = heading.text().to_lowercase();
    let words = text.trim_matches(|c: char| !c.is_alphabetic());
    let is_one_of = |list: &str| list.contains(words) && list.split('|').any(|known| known == words);
    if text.contains(|c: char| c.is_ascii_digit()) && !text.contains('.') && is_one_of(COUNTED) {
        return Some(Hint::Comments);
    }
    is_one_of(HEADINGS).then_some(Hint::Trimming)
}
