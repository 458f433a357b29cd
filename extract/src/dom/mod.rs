//! A page as a tree, the one that a browser with scripts turned off would build. [`build`] lists the exceptions.
//!
//! The nodes lie in one array in document order, so a subtree is a range of it and no walk needs a stack. Text and
//! attributes stay slices of the page, and attributes are not even split until they are asked for.

mod attributes;
mod build;
mod decode;
mod node;
mod render;
#[cfg(test)]
pub(crate) mod tests;
mod tree;

use std::cell::Cell;

pub(crate) use self::node::{Edge, Node};
pub(crate) use self::tree::Kind;
use self::tree::Tree;
use crate::limits::{self, Limit};
pub(crate) use crate::name::Name;

pub(crate) struct Dom<'a> {
    tree: Tree<'a>,
    /// Spent by all the selectors run on this page.
    steps: Cell<usize>,
}

impl<'a> Dom<'a> {
    pub fn parse(page: &'a str) -> Result<Dom<'a>, Limit> {
        Ok(Dom { tree: build::tree(page)?, steps: Cell::new(0) })
    }

    /// The document, which is the parent of `html`.
    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    /// The node with that [`Node::index`].
    pub fn node(&self, index: usize) -> Node<'_> {
        Node { dom: self, id: index as u32 }
    }

    pub fn len(&self) -> usize {
        self.tree.records.len()
    }

    /// Charges work to the page's budget. A step is a node visited, or a byte read or copied.
    #[inline]
    pub fn spend(&self, steps: usize) -> Result<(), Limit> {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() > limits::SELECT_STEPS { Err(Limit::Selecting) } else { Ok(()) }
    }
}
