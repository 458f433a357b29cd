//! Selects in the rows of a page, where a row may itself be what is sought: a card that is a link, or an image.

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::dom::Node;
use crate::limits::Limit;
use crate::reader::node_of;
use crate::select::{Item, Selector};

pub(crate) struct Within<'s, 'd> {
    selector: &'s Selector,
    root: Node<'d>,
    /// The matches in the whole page, by the index of their node.
    everywhere: OnceCell<Result<HashMap<usize, Item<'d>>, Limit>>,
}

impl<'s, 'd> Within<'s, 'd> {
    pub fn new(selector: &'s Selector, root: Node<'d>) -> Self {
        Within { selector, root, everywhere: OnceCell::new() }
    }

    /// The matches inside the row, or else the row if it matches.
    pub fn select(&self, row: Node<'d>) -> Result<Vec<Item<'d>>, Limit> {
        let inside = self.selector.select(row, usize::MAX)?;
        if !inside.is_empty() {
            return Ok(inside);
        }
        let everywhere = self.everywhere.get_or_init(|| {
            let items = self.selector.select(self.root, usize::MAX)?;
            Ok(items.into_iter().filter_map(|item| Some((node_of(&item)?.index(), item))).collect())
        });
        Ok(everywhere.as_ref().map_err(|limit| *limit)?.get(&row.index()).cloned().into_iter().collect())
    }
}
