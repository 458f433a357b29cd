//! How nodes are stored, and the changes that the parser makes to them.

use std::borrow::Cow;
use std::ops::Range;

use crate::name::Name;

/// A node's place in [`Tree::records`].
pub(super) type Id = u32;
/// The document is no node's child or sibling, so in those links it stands for none.
pub(super) const DOCUMENT: Id = 0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Document,
    Element,
    Text,
    Comment,
}

/// A range of the page followed by [`Tree::rewritten`].
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Span {
        Span { start: range.start as u32, end: range.end as u32 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Record {
    pub kind: Kind,
    pub name: Name,
    /// For [`Name::Other`], the place in [`Tree::other_names`].
    pub other_name: u32,
    /// The text, or an element's attributes as written, with the `>`. Empty if the page has no tag for the element.
    pub content: Span,
    /// Whether it is an SVG or MathML element.
    pub is_foreign: bool,
    /// Whether the parser has it among the open elements.
    pub is_open: bool,
    pub parent: Id,
    pub previous: Id,
    pub next: Id,
    pub last_child: Id,
    /// The first node after the subtree, once the tree is finished.
    pub end: Id,
}

impl Record {
    pub fn new(kind: Kind, name: Name, content: Span) -> Record {
        let [parent, previous, next, last_child, end] = [DOCUMENT; 5];
        let (other_name, is_foreign, is_open) = (0, false, false);
        Record { kind, name, other_name, content, is_foreign, is_open, parent, previous, next, last_child, end }
    }
}

/// Among the children of `parent`: before `next`, or else last.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub parent: Id,
    pub next: Id,
}

impl Place {
    pub fn last_in(parent: Id) -> Place {
        Place { parent, next: DOCUMENT }
    }
}

pub(super) struct Tree<'a> {
    pub page: &'a str,
    pub records: Vec<Record>,
    pub other_names: Vec<Cow<'a, str>>,
    /// Text that is not in the page as it stands.
    pub rewritten: String,
    /// Whether the nodes may have been made in some order other than the document's.
    pub is_shuffled: bool,
    /// More content for a node. Joined at the end, since joining each at once could take quadratic time.
    pub additions: Vec<(Id, Span)>,
}

impl<'a> Tree<'a> {
    pub fn new(page: &'a str) -> Self {
        let mut records = Vec::with_capacity((page.len() / 16).min(1 << 16));
        records.push(Record::new(Kind::Document, Name::Other, Span::default()));
        let other_names = vec![Cow::Borrowed("")];
        Tree { page, records, other_names, rewritten: String::new(), is_shuffled: false, additions: Vec::new() }
    }

    #[inline]
    pub fn str(&self, span: Span) -> &str {
        let (start, end) = (span.start as usize, span.end as usize);
        match start.checked_sub(self.page.len()) {
            None => &self.page[start..end],
            Some(start) => &self.rewritten[start..end - self.page.len()],
        }
    }

    #[inline]
    pub fn name(&self, id: Id) -> &str {
        match &self[id] {
            Record { name: Name::Other, other_name, .. } => &self.other_names[*other_name as usize],
            Record { name, .. } => name.as_str(),
        }
    }

    pub fn store(&mut self, text: &str) -> Span {
        let start = self.page.len() + self.rewritten.len();
        self.rewritten.push_str(text);
        (start..start + text.len()).into()
    }

    /// Makes a node that is nowhere yet.
    #[inline]
    pub fn create(&mut self, record: Record) -> Id {
        self.records.push(record);
        self.records.len() as Id - 1
    }

    #[inline]
    pub fn add(&mut self, record: Record, place: Place) -> Id {
        let id = self.create(record);
        self.attach(id, place);
        id
    }

    #[inline]
    pub fn add_text(&mut self, text: Span, place: Place) {
        let previous = *self.link_back_from(place);
        if self[previous].kind == Kind::Text {
            self.additions.push((previous, text));
        } else {
            self.add(Record::new(Kind::Text, Name::Other, text), place);
        }
    }

    #[inline]
    pub fn attach(&mut self, id: Id, place: Place) {
        let previous = std::mem::replace(self.link_back_from(place), id);
        let record = &mut self[id];
        (record.parent, record.previous, record.next) = (place.parent, previous, place.next);
        if previous != DOCUMENT {
            self[previous].next = id;
        }
    }

    /// Does nothing to a node that is nowhere yet.
    pub fn detach(&mut self, id: Id) {
        let Record { parent, previous, next, .. } = self[id];
        if parent != DOCUMENT {
            *self.link_back_from(Place { parent, next }) = previous;
        }
        if previous != DOCUMENT {
            self[previous].next = next;
        }
    }

    /// Returns how many there were. `to` has none before.
    pub fn move_children(&mut self, from: Id, to: Id) -> usize {
        let (mut child, mut count) = (std::mem::take(&mut self[from].last_child), 0);
        self[to].last_child = child;
        while child != DOCUMENT {
            self[child].parent = to;
            (child, count) = (self[child].previous, count + 1);
        }
        count
    }

    #[inline]
    fn link_back_from(&mut self, place: Place) -> &mut Id {
        if place.next == DOCUMENT { &mut self[place.parent].last_child } else { &mut self[place.next].previous }
    }

    pub fn finish(mut self) -> Self {
        self.join_additions();
        if self.is_shuffled {
            self.sort();
        }
        for id in (0..self.records.len() as Id).rev() {
            let last_child = self[id].last_child;
            self[id].end = if last_child == DOCUMENT { id + 1 } else { self[last_child].end };
        }
        self
    }

    fn join_additions(&mut self) {
        let mut additions = std::mem::take(&mut self.additions);
        additions.sort_by_key(|&(id, _)| id);
        for group in additions.chunk_by(|one, other| one.0 == other.0) {
            let id = group[0].0;
            let mut joined = self.str(self[id].content).to_owned();
            joined.extend(group.iter().map(|&(_, span)| self.str(span)));
            self[id].content = self.store(&joined);
        }
    }

    fn sort(&mut self) {
        let old = std::mem::take(&mut self.records);
        self.records.reserve(old.len());
        let mut pending = vec![(DOCUMENT, DOCUMENT)];
        while let Some((old_id, parent)) = pending.pop() {
            let id = self.create(Record { last_child: DOCUMENT, ..old[old_id as usize] });
            if id != DOCUMENT {
                self.attach(id, Place::last_in(parent));
            }
            let mut child = old[old_id as usize].last_child;
            while child != DOCUMENT {
                pending.push((child, id));
                child = old[child as usize].previous;
            }
        }
    }
}

impl std::ops::Index<Id> for Tree<'_> {
    type Output = Record;

    #[inline]
    fn index(&self, id: Id) -> &Record {
        &self.records[id as usize]
    }
}

impl std::ops::IndexMut<Id> for Tree<'_> {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut Record {
        &mut self.records[id as usize]
    }
}
