//! The columns of each kind of output, defined once for every format.

/// A column that is read straight from the row.
macro_rules! column {
    ($name:literal, $kind:ident, |$row:pat_param| $cell:expr) => {
        Column::new($name, Kind::$kind, Source::Own(|$row| Ok($cell.into())))
    };
}

mod cell;
mod details;
mod records;
mod selection;

use std::io;

use trawlnet_proto::{Extras, Record, Skip};
use trawlnet_shared::packed;

use self::details::{Detail, Details};
pub use self::{
    cell::{Cell, Kind, Time, rfc3339},
    selection::Selection,
};
use crate::Needs;
use crate::files::Layout;

/// What a table lists.
pub trait Row: Clone + Send + 'static {
    const IS_RECORD: bool = false;

    fn as_record(&self) -> Option<&Record> {
        None
    }
}

impl Row for Record {
    const IS_RECORD: bool = true;

    fn as_record(&self) -> Option<&Record> {
        Some(self)
    }
}

impl Row for Skip {}

impl Row for BrokenLink {}

/// A URL that failed, with one page that links to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BrokenLink {
    pub url: String,
    pub status: Option<u32>,
    pub error: Option<String>,
    pub page: Option<String>,
    /// As the page links it, if that redirects to `url`.
    pub link: Option<String>,
}

#[derive(Clone)]
pub struct Table<T> {
    /// For JSON, where fields, rows and a seed's columns are values of their own.
    pub(crate) nested: View<T>,
    /// For CSV and Parquet, where they are spread over columns and lines.
    pub(crate) flat: View<T>,
    pub(crate) zip_layout: Layout,
    pub(crate) folder_layout: Layout,
    pub(crate) selection: Selection,
}

impl<T: Row> Table<T> {
    fn plain(columns: Vec<Column<T>>) -> Self {
        let view = View::new(columns);
        Self {
            nested: view.clone(),
            flat: view,
            zip_layout: Layout::Mirror,
            folder_layout: Layout::Mirror,
            selection: Selection::default(),
        }
    }
}

impl Table<Skip> {
    pub fn of_skips() -> Self {
        Self::plain(vec![
            column!("url", Text, |skip| &skip.url),
            column!("reason", Text, |skip| &skip.reason),
            column!("detail", Text, |skip| skip.detail.as_ref()),
            column!("depth", Integer, |skip| u64::from(skip.depth)),
            column!("parent", Text, |skip| skip.parent.as_ref()),
        ])
    }
}

impl Table<BrokenLink> {
    pub fn of_broken_links() -> Self {
        Self::plain(vec![
            column!("url", Text, |broken| &broken.url),
            column!("status", Integer, |broken| broken.status.map(u64::from)),
            column!("error", Text, |broken| broken.error.as_ref()),
            column!("page", Text, |broken| broken.page.as_ref()),
            column!("link", Text, |broken| broken.link.as_ref()),
        ])
    }
}

#[derive(Clone)]
pub struct Column<T> {
    pub name: String,
    pub kind: Kind,
    pub is_list: bool,
    needs: Needs,
    source: Source<T>,
}

#[derive(Clone)]
enum Source<T> {
    Own(for<'r> fn(&'r T) -> io::Result<Cell<'r>>),
    Detail(Detail),
}

impl<T> Column<T> {
    fn new(name: &str, kind: Kind, source: Source<T>) -> Self {
        Self { name: name.into(), kind, is_list: false, needs: Needs::default(), source }
    }

    fn detail(&self) -> Option<&Detail> {
        if let Source::Detail(detail) = &self.source { Some(detail) } else { None }
    }
}

#[derive(Clone)]
pub struct View<T> {
    pub columns: Vec<Column<T>>,
    reads_extras: bool,
    splits_rows: bool,
}

impl<T: Row> View<T> {
    fn new(columns: Vec<Column<T>>) -> Self {
        let any = |is_so: fn(&Detail) -> bool| columns.iter().filter_map(Column::detail).any(is_so);
        Self { reads_extras: any(Detail::is_in_extras), splits_rows: any(Detail::splits_rows), columns }
    }

    pub fn has_shape_of(&self, other: &Self) -> bool {
        let shape = |column: &Column<T>| (column.name.clone(), column.kind, column.is_list);
        self.splits_rows == other.splits_rows && self.columns.iter().map(shape).eq(other.columns.iter().map(shape))
    }

    pub fn needs(&self) -> Needs {
        self.columns.iter().fold(Needs::default(), |needs, column| needs | column.needs)
    }

    /// Gives `write` a cell for each column: once, or once for each of a page's rows if a column is of rows.
    pub fn lines(&self, row: &T, mut write: impl FnMut(&[Cell]) -> io::Result<()>) -> io::Result<()> {
        let record = row.as_record();
        let extras = record.filter(|_| self.reads_extras).map_or_else(|| Ok(Extras::default()), packed::extras)?;
        let details = record.map(|record| Details::new(record, &extras));
        let mut cells = Vec::with_capacity(self.columns.len());
        for column in &self.columns {
            cells.push(match (&column.source, &details) {
                (Source::Own(read), _) => read(row)?,
                (Source::Detail(detail), Some(details)) => details.of_page(detail)?,
                (Source::Detail(_), None) => Cell::Null,
            });
        }
        let Some(details) = details.as_ref().filter(|_| self.splits_rows) else { return write(&cells) };
        let rows = details.rows()?;
        if rows.is_empty() {
            return write(&cells);
        }
        for (number, values) in (1..).zip(&rows) {
            for (cell, column) in cells.iter_mut().zip(&self.columns) {
                if let Some(of_row) = column.detail().and_then(|detail| details.of_row(detail, number, values)) {
                    *cell = of_row?;
                }
            }
            write(&cells)?;
        }
        Ok(())
    }
}
