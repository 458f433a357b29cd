//! The stack of open elements, and the making of nodes at its top.

use std::cell::Cell;

use super::foreign::Space;
use super::{Builder, Tag};
use crate::dom::tree::{DOCUMENT, Id, Kind, Place, Record, Span};
use crate::name::Name;

#[derive(Clone, Copy)]
pub(super) struct Open {
    pub id: Id,
    /// [`Name::Other`] for an SVG or MathML element, to which no rule for HTML applies.
    pub name: Name,
    pub space: Space,
}

impl Open {
    pub fn bounds_scope(self) -> bool {
        self.name.bounds_scope() || matches!(self.space, Space::SvgText | Space::MathText)
    }
}

pub(super) struct Stack {
    /// The document is always at the bottom.
    pub elements: Vec<Open>,
    /// How many are open of each name. This spares well-nested markup every search, however deep it is.
    counts: [u32; Name::COUNT],
    /// Towards the limit on parsing.
    pub steps: Cell<usize>,
}

impl Stack {
    pub fn new() -> Self {
        let mut elements = Vec::with_capacity(64);
        elements.push(Open { id: DOCUMENT, name: Name::Other, space: Space::Html });
        Stack { elements, counts: [0; Name::COUNT], steps: Cell::new(0) }
    }

    #[inline]
    pub fn current(&self) -> Open {
        self.elements[self.elements.len() - 1]
    }

    #[inline]
    pub fn has(&self, name: Name) -> bool {
        self.counts[name as usize] > 0
    }

    #[inline]
    pub fn spend(&self, steps: usize) {
        self.steps.set(self.steps.get() + steps);
    }

    /// The depth of the innermost element that is `wanted`, unless one that `stops` the search is inside it.
    #[inline]
    pub fn find(&self, wanted: impl Fn(Open) -> bool, stops: impl Fn(Open) -> bool) -> Option<usize> {
        let depth = self.elements.iter().rposition(|&open| wanted(open) || stops(open));
        self.spend(self.elements.len() - depth.unwrap_or(0));
        depth.filter(|&depth| wanted(self.elements[depth]))
    }

    #[inline]
    pub fn find_named(&self, name: Name, stops: impl Fn(Open) -> bool) -> Option<usize> {
        if self.has(name) { self.find(|open| open.name == name, stops) } else { None }
    }

    #[inline]
    pub fn in_scope(&self, name: Name) -> Option<usize> {
        self.find_named(name, Open::bounds_scope)
    }

    pub fn depth_of(&self, id: Id) -> Option<usize> {
        self.find(|open| open.id == id, |_| false)
    }
}

impl<'a> Builder<'a> {
    /// Makes an element for the tag, and leaves it closed.
    #[inline]
    pub(super) fn insert(&mut self, tag: &Tag<'a>) -> Id {
        let mut record = Record::new(Kind::Element, tag.name, tag.attributes);
        if tag.name == Name::Other {
            record.other_name = self.tree.other_names.len() as u32;
            self.tree.other_names.push(tag.other_name.clone());
        }
        self.insert_record(record)
    }

    #[inline]
    pub(super) fn insert_record(&mut self, record: Record) -> Id {
        let place = self.place_in(self.open.current());
        self.tree.add(record, place)
    }

    #[inline]
    pub(super) fn insert_text(&mut self, text: Span) {
        if text.len() > 0 {
            let place = self.place_in(self.open.current());
            self.tree.add_text(text, place);
        }
    }

    #[inline]
    pub(super) fn open(&mut self, tag: &Tag<'a>) -> Id {
        let id = self.insert(tag);
        self.push(id, tag.name, Space::Html)
    }

    /// Opens an element that the page has no tag for.
    pub(super) fn open_implied(&mut self, name: Name) -> Id {
        let id = self.insert_record(Record::new(Kind::Element, name, Span::default()));
        self.push(id, name, Space::Html)
    }

    #[inline]
    pub(super) fn push(&mut self, id: Id, name: Name, space: Space) -> Id {
        self.open.elements.push(Open { id, name, space });
        self.open.counts[name as usize] += 1;
        self.tree[id].is_open = true;
        id
    }

    #[inline]
    pub(super) fn pop(&mut self) {
        if let Some(open) = self.open.elements.pop() {
            self.open.counts[open.name as usize] -= 1;
            self.tree[open.id].is_open = false;
        }
    }

    /// Closes the element at that depth, if there is one, with all those inside it.
    #[inline]
    pub(super) fn close(&mut self, depth: Option<usize>) -> bool {
        while depth.is_some_and(|depth| self.open.elements.len() > depth) {
            self.pop();
        }
        depth.is_some()
    }

    /// Closes one element, and leaves those inside it open.
    pub(super) fn remove(&mut self, depth: usize) {
        self.open.spend(self.open.elements.len() - depth);
        self.open.elements[depth..].rotate_left(1);
        self.pop();
    }

    pub(super) fn pop_while(&mut self, closes: impl Fn(Name) -> bool) {
        while closes(self.open.current().name) {
            self.pop();
        }
    }

    /// Whether the element has the tag's name, whatever its namespace.
    #[inline]
    pub(super) fn is_named_as(&self, id: Id, tag: &Tag<'a>) -> bool {
        self.open.spend(tag.other_name.len() / 16);
        self.tree[id].name == tag.name && (tag.name != Name::Other || self.tree.name(id) == tag.other_name)
    }

    /// The standard's "appropriate place for inserting a node".
    #[inline]
    pub(super) fn place_in(&mut self, target: Open) -> Place {
        if self.is_fostering && target.name.holds_only_table_parts() {
            self.foster_place()
        } else {
            Place::last_in(target.id)
        }
    }

    #[cold]
    fn foster_place(&mut self) -> Place {
        self.tree.is_shuffled = true;
        let depth = self.open.find(|open| matches!(open.name, Name::Table | Name::Template | Name::Html), |_| false);
        match self.open.elements[depth.unwrap_or(0)] {
            Open { name: Name::Table, id, .. } => Place { parent: self.tree[id].parent, next: id },
            Open { id, .. } => Place::last_in(id),
        }
    }
}
