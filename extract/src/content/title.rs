//! Finds the heading that titles a page.

use std::mem;

use super::hints::Hint;
use super::kind::Kind;
use super::locate::{contains, lineage};
use super::survey::Survey;
use crate::dom::Node;

/// Headings that are compared with the page's `title`.
const HEADINGS: usize = 50;
/// The most bytes, and the most nodes, in either.
const LENGTH: usize = 500;

/// The heading that has most of the page's `title`, or else the first `h1` in the likeliest place.
pub(super) fn find<'d>(page: Node<'d>, main: Option<Node<'d>>, survey: &Survey) -> Option<Node<'d>> {
    let is_short = |node: &Node<'_>| {
        node.descendants().len() < LENGTH && node.descendants().map(Node::size).sum::<usize>() < 8 * LENGTH
    };
    let title = page.descendants().find(|node| node.name() == "title").filter(is_short);
    let title = title.map(|title| title.text().to_lowercase()).unwrap_or_default();
    let headings = page.descendants().filter(|&node| {
        matches!(survey[node].kind, Kind::Heading(1 | 2)) && (1..LENGTH).contains(&(survey[node].all.text as usize))
    });
    let (mut best, mut has_sections) = ((0.0, None), false);
    for heading in headings.take(HEADINGS).filter(is_short) {
        let facts = &survey[heading];
        let text = heading.text().to_lowercase();
        let words = || text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let shared: usize = words().filter(|word| title.contains(word)).map(str::len).sum();
        let is_alike = shared * 3 > text.len() * 2;
        let leads = words().next().is_some_and(|word| title.starts_with(word));
        // A site's name is in the banner, and at the end of the `title`.
        let is_apart = lineage(heading).map(|node| &survey[node]).any(|around| {
            let is_wrapper = around.all.prose > survey[page].all.prose / 2;
            around.hint > Hint::Trimming && around.is_doubted() && !is_wrapper
        });
        if is_apart && !(is_alike && leads) && shared < 25 {
            continue;
        }
        // An `h2` below others titles only its section.
        if facts.kind == Kind::Heading(2) && mem::replace(&mut has_sections, facts.trust > 0.5) && shared < 25 {
            continue;
        }
        let likeness = if is_alike { shared as f32 } else { 0.0 };
        let level = if facts.kind == Kind::Heading(1) { 30.0 } else { 0.0 };
        let place = if main.is_some_and(|main| contains(main, heading)) { 2.0 } else { 1.0 };
        let score = (likeness + level) * place * facts.trust.sqrt();
        if score > best.0 {
            best = (score, Some(heading));
        }
    }
    best.1
}
