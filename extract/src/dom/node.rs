//! One node, and the ways from it to others.

use std::iter::successors;

use super::Dom;
use super::tree::{DOCUMENT, Id, Kind, Record};
use crate::name::Name;

#[derive(Clone, Copy)]
pub(crate) struct Node<'d> {
    pub dom: &'d Dom<'d>,
    pub(super) id: Id,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?} {} {}", self.kind(), self.id, self.name())
    }
}

impl<'d> Node<'d> {
    /// The place in document order, below [`Dom::len`].
    pub fn index(self) -> usize {
        self.id as usize
    }

    /// The index of the first node after this one's descendants.
    pub fn end(self) -> usize {
        self.record().end as usize
    }

    pub fn kind(self) -> Kind {
        self.record().kind
    }

    pub fn is_element(self) -> bool {
        self.kind() == Kind::Element
    }

    /// In lower case, and empty for what is no element.
    pub fn name(self) -> &'d str {
        self.dom.tree.name(self.id)
    }

    /// Quicker to compare than [`Node::name`].
    pub fn known_name(self) -> Name {
        self.record().name
    }

    /// Whether it is an element that the page has no tag for.
    pub fn is_implied(self) -> bool {
        self.is_element() && self.size() == 0
    }

    pub fn as_text(self) -> Option<&'d str> {
        (self.kind() == Kind::Text).then(|| self.content())
    }

    pub fn as_comment(self) -> Option<&'d str> {
        (self.kind() == Kind::Comment).then(|| self.content())
    }

    /// The bytes of the node's own text or attributes.
    pub fn size(self) -> usize {
        self.record().content.len()
    }

    pub fn parent(self) -> Option<Node<'d>> {
        (self.id != DOCUMENT).then(|| Node { id: self.record().parent, ..self })
    }

    pub fn first_child(self) -> Option<Node<'d>> {
        (self.record().last_child != DOCUMENT).then_some(Node { id: self.id + 1, ..self })
    }

    pub fn last_child(self) -> Option<Node<'d>> {
        self.follow(self.record().last_child)
    }

    pub fn next_sibling(self) -> Option<Node<'d>> {
        self.follow(self.record().next)
    }

    pub fn previous_sibling(self) -> Option<Node<'d>> {
        self.follow(self.record().previous)
    }

    pub fn children(self) -> impl Iterator<Item = Node<'d>> + Clone {
        successors(self.first_child(), |node| node.next_sibling())
    }

    /// From the parent up to the document.
    pub fn ancestors(self) -> impl Iterator<Item = Node<'d>> + Clone {
        successors(self.parent(), |node| node.parent())
    }

    pub fn descendants(self) -> impl DoubleEndedIterator<Item = Node<'d>> + ExactSizeIterator + Clone {
        (self.id + 1..self.record().end).map(move |id| Node { id, ..self })
    }

    /// Enters and leaves this node and each of its descendants.
    pub fn traverse(self) -> Traverse<'d> {
        Traverse { root: self, last: None, next: Some(Edge::Open(self)) }
    }

    pub(super) fn record(self) -> &'d Record {
        &self.dom.tree[self.id]
    }

    pub(super) fn content(self) -> &'d str {
        self.dom.tree.str(self.record().content)
    }

    fn follow(self, id: Id) -> Option<Node<'d>> {
        (id != DOCUMENT).then_some(Node { id, ..self })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Edge<'d> {
    Open(Node<'d>),
    Close(Node<'d>),
}

pub(crate) struct Traverse<'d> {
    root: Node<'d>,
    last: Option<Edge<'d>>,
    next: Option<Edge<'d>>,
}

impl Traverse<'_> {
    /// Makes the next edge the close of the node just opened.
    pub fn skip_children(&mut self) {
        if let Some(Edge::Open(node)) = self.last {
            self.next = Some(Edge::Close(node));
        }
    }
}

impl<'d> Iterator for Traverse<'d> {
    type Item = Edge<'d>;

    #[inline]
    fn next(&mut self) -> Option<Edge<'d>> {
        self.last = self.next;
        self.next = match self.next? {
            Edge::Open(node) => Some(node.first_child().map_or(Edge::Close(node), Edge::Open)),
            Edge::Close(node) if node == self.root => None,
            Edge::Close(node) => node.next_sibling().map(Edge::Open).or_else(|| node.parent().map(Edge::Close)),
        };
        self.last
    }
}
