//! Formatting elements such as `b` and `a`, which carry on past the blocks that they are misnested with.

use super::foreign::Space;
use super::stack::Open;
use super::{Builder, Tag};
use crate::dom::tree::{Id, Kind, Place, Record};
use crate::name::Name;

/// The standard's bound on the blocks that one end tag is repaired across.
const ADOPTIONS: usize = 8;
/// Its bound on the elements cloned around each of them, and on identical elements kept for reopening.
const CLONES: usize = 3;

impl<'a> Builder<'a> {
    pub(super) fn open_formatting(&mut self, tag: &Tag<'a>) {
        if tag.name == Name::A
            && let Some((_, link)) = self.last_formatting(Name::A)
        {
            self.close_formatting(tag);
            self.drop_formatting(link);
            if let Some(depth) = self.open.depth_of(link) {
                self.remove(depth);
            }
        }
        self.reopen_formatting();
        if tag.name == Name::Nobr && self.open.in_scope(Name::Nobr).is_some() {
            self.close_formatting(tag);
            self.reopen_formatting();
        }
        let is_same = |&(_, id): &(usize, Id)| {
            let Record { name, content, .. } = self.tree[id];
            name == tag.name && {
                self.open.spend(content.len().min(tag.attributes.len()) / 16);
                self.tree.str(content) == self.tree.str(tag.attributes)
            }
        };
        let surplus = self.active_formatting().filter(is_same).nth(CLONES - 1);
        if let Some((at, _)) = surplus {
            self.formatting.remove(at);
        }
        let id = self.open(tag);
        self.formatting.push(Some(id));
    }

    /// The standard's "reconstruct the active formatting elements".
    #[inline]
    pub(super) fn reopen_formatting(&mut self) {
        let is_closed = |entry: &&Option<Id>| entry.is_some_and(|id| !self.tree[id].is_open);
        let closed = self.formatting.iter().rev().take_while(is_closed).count();
        if closed > 0 {
            self.reopen_last(closed);
        }
    }

    #[cold]
    fn reopen_last(&mut self, count: usize) {
        for at in self.formatting.len() - count..self.formatting.len() {
            self.formatting[at] = self.formatting[at].map(|old| {
                let record = self.clone_of(old);
                let id = self.insert_record(record);
                self.push(id, record.name, Space::Html)
            });
        }
    }

    /// Forgets the formatting elements of the cell, or the like, that has just closed.
    pub(super) fn forget_formatting(&mut self) {
        while let Some(Some(_)) = self.formatting.pop() {}
    }

    /// The standard's "adoption agency algorithm".
    pub(super) fn close_formatting(&mut self, tag: &Tag<'a>) {
        let current = self.open.current();
        if current.name == tag.name {
            let was_last = self.formatting.pop_if(|last| *last == Some(current.id)).is_some();
            if was_last || self.formatting_position(current.id).is_none() {
                return self.pop();
            }
        }
        for _ in 0..ADOPTIONS {
            let Some((_, element)) = self.last_formatting(tag.name) else { return self.close_inline(tag) };
            if !self.tree[element].is_open {
                return self.drop_formatting(element);
            }
            let Some(depth) = self.open.find(|open| open.id == element, Open::bounds_scope) else { return };
            let Some(block) = self.open.elements[depth..].iter().position(|open| open.name.is_special()) else {
                self.close(Some(depth));
                return self.drop_formatting(element);
            };
            self.adopt(depth, depth + block);
        }
    }

    /// Moves a block out of the formatting element around it, and puts a clone of that element around its content.
    fn adopt(&mut self, depth: usize, mut block_depth: usize) {
        self.tree.is_shuffled = true;
        let (element, block) = (self.open.elements[depth], self.open.elements[block_depth].id);
        let (mut moved, mut bookmark) = (block, element.id);
        for (count, between) in (depth + 1..block_depth).rev().enumerate() {
            let old = self.open.elements[between].id;
            let Some(at) = self.formatting_position(old).filter(|_| count < CLONES) else {
                self.drop_formatting(old);
                self.remove(between);
                block_depth -= 1;
                continue;
            };
            let clone = self.tree.create(Record { is_open: true, ..self.clone_of(old) });
            self.tree[old].is_open = false;
            (self.open.elements[between].id, self.formatting[at]) = (clone, Some(clone));
            if moved == block {
                bookmark = clone;
            }
            self.tree.detach(moved);
            self.tree.attach(moved, Place::last_in(clone));
            moved = clone;
        }
        self.tree.detach(moved);
        let place = self.place_in(self.open.elements[depth - 1]);
        self.tree.attach(moved, place);

        let clone = self.tree.create(self.clone_of(element.id));
        self.open.spend(self.tree.move_children(block, clone));
        self.tree.attach(clone, Place::last_in(block));
        let at = self.formatting_position(bookmark).map_or(self.formatting.len(), |at| at + 1);
        self.formatting.insert(at, Some(clone));
        self.drop_formatting(element.id);
        self.remove(depth);
        self.push(clone, element.name, Space::Html);
        self.open.elements[block_depth..].rotate_right(1);
    }

    /// Its attributes are charged for, since whatever reads the tree will read them once for each clone.
    fn clone_of(&self, id: Id) -> Record {
        let Record { name, content, .. } = self.tree[id];
        self.open.spend(content.len());
        Record::new(Kind::Element, name, content)
    }

    /// The entries in force with their positions, from the last.
    #[inline]
    fn active_formatting(&self) -> impl Iterator<Item = (usize, Id)> {
        let entries = self.formatting.iter().enumerate().rev().inspect(|_| self.open.spend(1));
        entries.map_while(|(at, entry)| entry.map(|id| (at, id)))
    }

    fn last_formatting(&self, name: Name) -> Option<(usize, Id)> {
        self.active_formatting().find(|&(_, id)| self.tree[id].name == name)
    }

    fn formatting_position(&self, id: Id) -> Option<usize> {
        let at = self.formatting.iter().rposition(|&entry| entry == Some(id));
        self.open.spend(self.formatting.len() - at.unwrap_or(0));
        at
    }

    fn drop_formatting(&mut self, id: Id) {
        if let Some(at) = self.formatting_position(id) {
            self.formatting.remove(at);
        }
    }
}
