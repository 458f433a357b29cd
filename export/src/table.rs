//! The columns of each kind of output, defined once for every format.

use std::{
    borrow::Cow,
    io,
    time::{Duration, SystemTime},
};

use trawlnet_proto::{Note, Record, Run, Skip};
use trawlnet_shared::packed;

pub enum Cell<'r> {
    Null,
    /// Null, and not worth a key in JSON.
    Absent,
    Number(u64),
    Text(Cow<'r, str>),
    /// Texts that each end in a line feed.
    Lines(String),
    /// A JSON object with the table's `fields` as its keys, or `None` if nothing was extracted.
    Fields(Option<&'r str>),
    /// The same with its `seed_columns`, or `None` for a page that no seed of the list led straight to.
    Seed(Option<&'r str>),
}

pub struct Column<T> {
    pub name: &'static str,
    pub read: for<'r> fn(&'r T) -> io::Result<Cell<'r>>,
}

pub struct Table<T> {
    pub columns: Vec<Column<T>>,
    pub fields: Vec<String>,
    pub seed_columns: Vec<String>,
}

macro_rules! column {
    ($name:literal, |$row:pat_param| $cell:expr) => {
        Column { name: $name, read: |$row| Ok($cell.into()) }
    };
}

impl Table<Record> {
    pub fn of_records(run: &Run) -> Self {
        let extraction = run.spec().extraction();
        let mut columns: Vec<Column<Record>> = vec![
            column!("url", |page| &page.url),
            column!("status", |page| page.status.map(u64::from)),
            column!("error", |page| page.error.as_ref()),
            column!("depth", |page| u64::from(page.depth)),
            column!("parent", |page| page.parent.as_ref()),
            column!("redirect", |page| page.redirect.as_ref()),
            column!("redirect_skipped", |page| page.redirect_skipped.as_ref().map_or(Cell::Absent, Cell::from)),
            column!("content_type", |page| page.content_type.as_ref()),
            column!("size", |page| page.size),
            column!("fetched_at", |page| rfc3339(page.fetched_at)),
            column!("title", |page| page.title.as_ref()),
            column!("fields", |page| Cell::Fields(page.fields.as_deref())),
            // Runs are not compared with each other, so only a first run knows what is new.
            match run.number {
                1 => column!("change", |page| page.succeeded().then(|| Cell::Text("new".into()))),
                _ => column!("change", |_| Cell::Null),
            },
        ];
        if run.spec().frontier().reads_listings() {
            columns.push(column!("listed_title", |page| noted(page, |note| &note.title)));
            columns.push(column!("listed_date", |page| noted(page, |note| &note.date)));
        }
        if !extraction.seed_columns.is_empty() {
            columns.push(column!("seed", |page| Cell::Seed(page.note.as_ref().and_then(|note| note.seed.as_deref()))));
        }
        if extraction.with_links {
            columns.push(column!("links", |page| Cell::Lines(packed::unpack_links(&page.links)?)));
        }
        if extraction.with_html {
            columns.push(column!("html", |page| text_of_body(page)?));
        }
        let fields = extraction.fields.iter().map(|field| field.name.clone()).collect();
        Self { columns, fields, seed_columns: extraction.seed_columns.clone() }
    }
}

impl Table<Skip> {
    pub fn of_skips() -> Self {
        let columns: Vec<Column<Skip>> = vec![
            column!("url", |skip| &skip.url),
            column!("reason", |skip| &skip.reason),
            column!("detail", |skip| skip.detail.as_ref()),
            column!("depth", |skip| u64::from(skip.depth)),
            column!("parent", |skip| skip.parent.as_ref()),
        ];
        Self { columns, fields: Vec::new(), seed_columns: Vec::new() }
    }
}

fn noted(page: &Record, part: fn(&Note) -> &Option<String>) -> Cell<'_> {
    page.note.as_deref().and_then(|note| part(note).as_ref()).map_or(Cell::Absent, Cell::from)
}

fn text_of_body(page: &Record) -> io::Result<Option<String>> {
    let body = Some(packed::unpack(&page.body)?).filter(|body| !body.is_empty());
    Ok(body.map(|body| trawlnet_extract::decode(&body, page.content_type.as_deref()).into_owned()))
}

pub fn rfc3339(unix_ms: i64) -> String {
    const END_OF_9999: i64 = 253_402_300_799_999;
    let since_1970 = Duration::from_millis(unix_ms.clamp(0, END_OF_9999).cast_unsigned());
    humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + since_1970).to_string()
}

impl<T> Clone for Table<T> {
    fn clone(&self) -> Self {
        let columns = self.columns.iter().map(|&Column { name, read }| Column { name, read }).collect();
        Self { columns, fields: self.fields.clone(), seed_columns: self.seed_columns.clone() }
    }
}

impl From<u64> for Cell<'_> {
    fn from(number: u64) -> Self {
        Self::Number(number)
    }
}

impl From<String> for Cell<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'r> From<&'r String> for Cell<'r> {
    fn from(text: &'r String) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
