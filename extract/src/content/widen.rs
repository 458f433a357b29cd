//! Takes in the rest of a text that is split among several elements.

use super::amounts::Amounts;
use super::hints::Hint;
use super::locate::{LONG_ARTICLE, contains, lineage};
use super::survey::Survey;
use crate::dom::Node;

/// The ancestor of `core`, or itself, that holds the whole text.
pub(super) fn widen<'d>(page: Node<'d>, core: Node<'d>, title: Option<Node<'d>>, survey: &Survey) -> Node<'d> {
    let (mut body, mut gain) = (core, Amounts::default());
    let mut prose = survey[core].clean.prose;
    let twins = twins(page, core, title.and_then(|title| next_title(page, title)), survey);
    let twins_in = |node: Node<'_>| {
        twins.partition_point(|&index| index < node.end()) - twins.partition_point(|&index| index < node.index())
    };
    for (child, parent) in lineage(core).zip(core.ancestors()) {
        if survey[child].hint == Hint::Main || child.name() == "article" && survey[parent].hint != Hint::Body {
            break;
        }
        let counted = if survey[child].is_doubted() { Amounts::default() } else { survey[child].clean };
        gain += survey[parent].clean - counted;
        let is_long = prose > LONG_ARTICLE / 2;
        let is_named = survey[body].hint == Hint::Body;
        // Teasers follow an article, but are what a short introduction leads to.
        let is_introduction = !is_long && !is_named;
        let more = gain.prose.saturating_sub(if is_introduction { 0 } else { gain.teased });
        let is_mostly_prose = more * 2 > gain.text;
        let has_twin = twins_in(parent) > twins_in(child);
        let is_wider = if is_long && child.name() != "section" && title.is_some_and(|title| contains(child, title)) {
            is_mostly_prose && has_twin
        } else {
            let is_much = more * if is_named { 1 } else { 4 } > prose;
            let has_exhibits = gain.listings > 0 || gain.headers > 1 && gain.linked * 4 < gain.text;
            is_mostly_prose && (is_much || has_twin || is_continued(child, parent, survey))
                || has_exhibits
                || is_introduction && gain.teased > prose
        };
        if is_wider {
            (body, prose, gain) = (parent, prose + gain.prose, Amounts::default());
        }
    }
    body
}

/// The rising indexes of the elements with prose that have the classes of `core`, in a parent that has its parent's.
fn twins(page: Node<'_>, core: Node<'_>, until: Option<Node<'_>>, survey: &Survey) -> Vec<usize> {
    let (Some(classes), Some(parent)) = (core.attribute("class"), core.parent()) else { return Vec::new() };
    let outer = parent.attribute("class");
    let has_prose = |node: &Node<'_>| survey[*node].clean.prose > 0 && survey[*node].trust >= survey[core].trust;
    let parents = page.descendants().filter(|node| has_prose(node) && node.attribute("class") == outer);
    let twins = parents
        .flat_map(Node::children)
        .filter(|node| has_prose(node) && node.attribute("class").as_ref() == Some(&classes));
    let mut indexes: Vec<usize> =
        twins.filter(|twin| until.is_none_or(|until| twin.end() <= until.index())).map(Node::index).collect();
    indexes.sort_unstable();
    indexes
}

/// Where the next article starts, on a page that has several in a row.
fn next_title<'d>(page: Node<'d>, title: Node<'d>) -> Option<Node<'d>> {
    let classes = title.attribute("class");
    let mut later = page.descendants().filter(|node| node.index() >= title.end());
    later.find(|node| node.name() == title.name() && node.attribute("class") == classes)
}

/// Whether a sibling has more of the same text.
fn is_continued(part: Node<'_>, parent: Node<'_>, survey: &Survey) -> bool {
    let classes = part.attribute("class");
    let mut others = parent.children().filter(|&other| other != part && survey[other].clean.prose > 0);
    others.any(|other| other.name() == "p" || other.name() == part.name() && other.attribute("class") == classes)
}
