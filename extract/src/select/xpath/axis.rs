//! The nodes along each axis, nearest first.
//!
//! lxml adds no `tbody`, `colgroup` or `tr` that the page leaves out, and a path copied from a browser names them. To
//! serve both, such an element is a ghost: its children count as its parent's, and only its name selects it.

use std::iter::successors;

use crate::dom::{Name, Node};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Axis {
    Ancestor,
    AncestorOrSelf,
    Attribute,
    Child,
    Descendant,
    DescendantOrSelf,
    Following,
    FollowingSibling,
    Namespace,
    Parent,
    Preceding,
    PrecedingSibling,
    Itself,
}

impl Axis {
    pub fn named(name: &str) -> Option<Axis> {
        Some(match name {
            "ancestor" => Axis::Ancestor,
            "ancestor-or-self" => Axis::AncestorOrSelf,
            "attribute" => Axis::Attribute,
            "child" => Axis::Child,
            "descendant" => Axis::Descendant,
            "descendant-or-self" => Axis::DescendantOrSelf,
            "following" => Axis::Following,
            "following-sibling" => Axis::FollowingSibling,
            "namespace" => Axis::Namespace,
            "parent" => Axis::Parent,
            "preceding" => Axis::Preceding,
            "preceding-sibling" => Axis::PrecedingSibling,
            "self" => Axis::Itself,
            _ => return None,
        })
    }

    pub fn includes_self(self) -> bool {
        matches!(self, Axis::Itself | Axis::AncestorOrSelf | Axis::DescendantOrSelf)
    }

    /// Calls `visit` until it fails, for each node but the start itself. `is_attribute` means to start from an
    /// attribute of `from`. [`Axis::Preceding`] gives the ancestors too, so that passing them can be charged for.
    #[inline]
    pub fn walk<'d, E>(
        self,
        from: Node<'d>,
        is_attribute: bool,
        mut visit: impl FnMut(Node<'d>) -> Result<(), E>,
    ) -> Result<(), E> {
        let dom = from.dom;
        let above = successors(if is_attribute { Some(from) } else { from.parent() }, |node| node.parent());
        match self {
            Axis::Ancestor | Axis::AncestorOrSelf => { above }.try_for_each(visit),
            Axis::Parent => {
                let ghosts = above.clone().take_while(|&node| is_ghost(node)).count();
                above.take(ghosts + 1).try_for_each(visit)
            }
            Axis::Following => {
                let start = if is_attribute { from.index() + 1 } else { from.end() };
                (start..dom.len()).try_for_each(|index| visit(dom.node(index)))
            }
            Axis::Preceding => (0..from.index()).rev().try_for_each(|index| visit(dom.node(index))),
            Axis::Attribute | Axis::Namespace | Axis::Itself => Ok(()),
            _ if is_attribute => Ok(()),
            Axis::Descendant | Axis::DescendantOrSelf => from.descendants().try_for_each(visit),
            Axis::Child => children_from(from.index() + 1, from).try_for_each(visit),
            Axis::FollowingSibling => match { above }.find(|&node| !is_ghost(node)) {
                Some(parent) => children_from(from.end(), parent).try_for_each(visit),
                None => Ok(()),
            },
            Axis::PrecedingSibling => successors(sibling_before(from), |&node| sibling_before(node))
                .filter(|node| node.end() <= from.index())
                .try_for_each(visit),
        }
    }
}

/// The empty paragraph that a stray `</p>` makes is one too, and not even its name selects it.
#[inline]
pub(super) fn is_ghost(node: Node<'_>) -> bool {
    node.is_implied() && matches!(node.known_name(), Name::Tbody | Name::Colgroup | Name::Tr | Name::P)
}

/// Each ghost is followed by its own children.
fn children_from(start: usize, parent: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let child_at = move |index| (index < parent.end()).then(|| parent.dom.node(index));
    successors(child_at(start), move |&child| child_at(if is_ghost(child) { child.index() + 1 } else { child.end() }))
}

fn sibling_before(node: Node<'_>) -> Option<Node<'_>> {
    match node.previous_sibling() {
        Some(sibling) => successors(Some(sibling), |&it| it.last_child().filter(|_| is_ghost(it))).last(),
        None => node.parent().filter(|&parent| is_ghost(parent)),
    }
}
