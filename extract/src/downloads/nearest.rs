//! Pairs each file with the name nearest to it, in one walk.
//!
//! The nearest name shares the deepest ancestor with the file, so it is the last name before the file or the first
//! after it. Where those two tie, as in a flat run of headings and images, the ancestor shows which way round its
//! pairs go by having a name or a file first.

use foldhash::{HashMap, HashSet};

use crate::dom::{Edge, Node};

/// A file or a name that the walk met.
struct Mark {
    node: usize,
    is_name: bool,
    /// The depth of the ancestor that it shares with the mark before.
    shared: usize,
}

/// The last name before a file.
#[derive(Clone, Copy)]
struct Earlier {
    node: usize,
    /// The depth of the ancestor that it shares with the file.
    shared: usize,
    wins_ties: bool,
}

/// From the index of each file in the scope to that of its name, if the scope has any.
pub(super) fn pair(scope: Node<'_>, files: &HashSet<usize>, is_name: impl Fn(usize) -> bool) -> HashMap<usize, usize> {
    let mut marks = Vec::new();
    // For each open element that has a mark, outermost first.
    let mut starts_with_name = Vec::new();
    let (mut depth, mut earlier) = (0, None::<Earlier>);
    for edge in scope.traverse() {
        let Edge::Open(node) = edge else {
            depth -= 1;
            starts_with_name.truncate(depth);
            continue;
        };
        depth += 1;
        let node = node.index();
        for is_name in [is_name(node).then_some(true), files.contains(&node).then_some(false)].into_iter().flatten() {
            let shared = starts_with_name.len();
            starts_with_name.resize(depth, is_name);
            earlier = if is_name {
                Some(Earlier { node, shared: depth, wins_ties: true })
            } else {
                earlier.map(|it| {
                    let shared = it.shared.min(shared);
                    Earlier { node: it.node, shared, wins_ties: starts_with_name[shared - 1] }
                })
            };
            marks.push((Mark { node, is_name, shared }, earlier));
        }
    }

    let mut pairs = HashMap::default();
    let mut later = None;
    for (mark, earlier) in marks.into_iter().rev() {
        if mark.is_name {
            later = Some((mark.node, mark.shared));
            continue;
        }
        let name = match (earlier, later) {
            (Some(earlier), Some((node, shared))) if (earlier.shared, earlier.wins_ties) <= (shared, false) => {
                Some(node)
            }
            (Some(earlier), _) => Some(earlier.node),
            (None, later) => later.map(|(node, _)| node),
        };
        pairs.extend(name.map(|name| (mark.node, name)));
        later = later.map(|(node, shared)| (node, shared.min(mark.shared)));
    }
    pairs
}
