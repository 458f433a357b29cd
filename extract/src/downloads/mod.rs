//! The files that a page asks for: those that a recipe selects, and the page's assets.

mod assets;
mod css;
mod names;
mod nearest;
mod sources;
pub(crate) mod srcset;

use foldhash::HashSet;

pub(crate) use self::sources::{LAZY_SOURCES, image};
use crate::dom::Node;
use crate::limits::{self, Limit};
use crate::reader::{Reader, node_of};
use crate::recipe::DownloadTable;
use crate::select::{Item, Selector};
use crate::within::Within;

/// A file that a page asks for.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct FileLink {
    /// In the form of a link.
    pub url: String,
    /// As the page has it, so not yet fit for a file system. Empty to name the file from its URL.
    pub name: String,
    /// Among the page's rows, from 1. 0 for none.
    pub row: u32,
}

/// Whether a download is sought outside the rows even when some row has it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    WholePage,
    RowsFirst,
}

/// A page's files. Each URL keeps the name and row of its first mention.
pub(crate) struct Files<'a> {
    reader: &'a Reader<'a>,
    list: Vec<FileLink>,
    seen: HashSet<(String, u32)>,
}

/// A file, by its place in the list, that has yet to find its name.
struct Unnamed<'d> {
    place: usize,
    node: Node<'d>,
}

impl<'a> Files<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        Files { reader, list: Vec::new(), seen: HashSet::default() }
    }

    pub fn into_list(self) -> Vec<FileLink> {
        self.list
    }

    pub fn add_assets(&mut self, root: Node<'_>) -> Result<(), Limit> {
        root.descendants().flat_map(assets::references).try_for_each(|reference| self.add(&reference, 0).map(drop))
    }

    pub fn add_stylesheet(&mut self, css: &str) -> Result<(), Limit> {
        css::urls(css).iter().try_for_each(|reference| self.add(reference, 0).map(drop))
    }

    /// What no row has, be it the files or their names, is sought in the whole page: a product's one picture and its
    /// heading stand outside the table of its editions.
    pub fn add_selected<'d>(
        &mut self,
        download: &DownloadTable,
        root: Node<'d>,
        rows: &[Node<'d>],
        reach: Reach,
    ) -> Result<(), Limit> {
        let (selector, name) = (download.selector(), download.name.as_deref());
        let within = Within::new(selector, root);
        let (mut rows_have_files, mut rows_have_names, mut unnamed) = (false, false, Vec::new());
        for (number, &row) in (1..).zip(rows).filter(|_| !selector.is_absolute()) {
            let items = within.select(row)?;
            rows_have_files |= !items.is_empty();
            let files = self.add_items(&items, row, |_| number, name)?;
            match name {
                Some(name) if !name.is_absolute() && self.name_nearest(name, row, &files)? => rows_have_names = true,
                _ => unnamed.extend(files),
            }
        }
        if rows_have_names {
            unnamed.clear();
        }
        if reach == Reach::WholePage || !rows_have_files {
            unnamed.extend(self.add_items(
                &selector.select(root, usize::MAX)?,
                root,
                |node| row_around(node, rows),
                name,
            )?);
        }
        if let Some(name) = name.filter(|_| !unnamed.is_empty()) {
            self.name_nearest(name, root, &unnamed)?;
        }
        Ok(())
    }

    /// Names the files as far as their own elements can, and returns those that `name` may still find a name for.
    fn add_items<'d>(
        &mut self,
        items: &[Item<'d>],
        scope: Node<'d>,
        row_of: impl Fn(Node<'d>) -> u32,
        name: Option<&Selector>,
    ) -> Result<Vec<Unnamed<'d>>, Limit> {
        let row = Some(scope).filter(|scope| scope.is_element());
        let relative = |node| name.map_or(Ok(None), |name| names::relative(name, node, row));
        let mut unnamed = Vec::new();
        for item in items {
            let sources = sources::of_item(item, scope)?;
            // A container speaks for its image only if it has just the one.
            let container = node_of(item).filter(|&node| matches!(&sources[..], [only] if only.node != node));
            for source in sources {
                let Some(place) = self.add(&source.reference, row_of(source.node))? else { continue };
                let own = match (relative(source.node)?, container) {
                    (None, Some(container)) => relative(container)?,
                    (own, _) => own,
                };
                if own.is_none() {
                    unnamed.push(Unnamed { place, node: source.node });
                }
                self.name(place, &own.map_or_else(|| names::of_link(source.node), Ok)?)?;
            }
        }
        Ok(unnamed)
    }

    /// Returns whether the scope has any name.
    fn name_nearest(&mut self, name: &Selector, scope: Node<'_>, files: &[Unnamed<'_>]) -> Result<bool, Limit> {
        let nodes: Vec<Node> = files.iter().map(|file| file.node).collect();
        let Some(names) = names::nearest(name, scope, &nodes)? else { return Ok(false) };
        files.iter().zip(names).try_for_each(|(file, name)| self.name(file.place, &name))?;
        Ok(true)
    }

    fn name(&mut self, place: usize, name: &str) -> Result<(), Limit> {
        self.list[place].name = names::shortened(name).to_owned();
        self.reader.keep(self.list[place].name.len())
    }

    /// Returns the file's place in the list, unless it cannot be fetched or is there already for that row.
    fn add(&mut self, reference: &str, row: u32) -> Result<Option<usize>, Limit> {
        let Some(url) = self.reader.file(reference)?.filter(|url| self.seen.insert((url.clone(), row))) else {
            return Ok(None);
        };
        self.reader.keep(url.len())?;
        self.list.push(FileLink { url, name: String::new(), row });
        if self.list.len() > limits::LINKS { Err(Limit::Links) } else { Ok(Some(self.list.len() - 1)) }
    }
}

/// The number of the last row that starts before the node, if it contains it. Else 0.
fn row_around(node: Node<'_>, rows: &[Node<'_>]) -> u32 {
    let started = rows.partition_point(|row| row.index() <= node.index());
    if rows[..started].last().is_some_and(|row| node.index() < row.end()) { started as u32 } else { 0 }
}
