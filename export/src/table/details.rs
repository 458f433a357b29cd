//! The columns that lie packed or as JSON in a record. Each part is opened once, and only if a column asks.

use std::{cell::OnceCell, io};

use serde::{Serialize, Serializer};
use serde_json::{Map, value::RawValue};
use trawlnet_proto::{Download, Extras, Note, Record};

use super::cell::{Cell, JsonText};

type Object<'r> = foldhash::HashMap<JsonText<'r>, &'r RawValue>;

#[derive(Clone)]
pub enum Detail {
    Extra(for<'r> fn(&'r Extras) -> Cell<'r>),
    /// Of this size.
    Chunks(usize),
    Downloads,
    /// The page's fields, as one object. `empty` is that object with only nulls.
    Fields {
        names: Vec<String>,
        empty: String,
    },
    /// The page's rows, with only these fields.
    Rows(Vec<String>),
    Field {
        name: String,
        is_of_rows: bool,
    },
    Seed(String),
}

impl Detail {
    pub fn is_in_extras(&self) -> bool {
        matches!(self, Self::Extra(_) | Self::Chunks(_) | Self::Rows(_)) || self.splits_rows()
    }

    pub fn splits_rows(&self) -> bool {
        matches!(self, Self::Field { is_of_rows: true, .. })
    }
}

pub struct Details<'r> {
    record: &'r Record,
    extras: &'r Extras,
    own: LazyObject<'r>,
    carried: LazyObject<'r>,
    seed: LazyObject<'r>,
    downloads_by_row: OnceCell<Vec<&'r Download>>,
}

impl<'r> Details<'r> {
    pub fn new(record: &'r Record, extras: &'r Extras) -> Self {
        let noted = |part: fn(&Note) -> &Option<String>| record.note.as_deref().and_then(|note| part(note).as_deref());
        Self {
            record,
            extras,
            own: LazyObject::new(record.fields.as_deref()),
            // A note follows redirects, and its values belong to the page at their end.
            carried: LazyObject::new(noted(|note| &note.carried).filter(|_| record.redirect.is_none())),
            seed: LazyObject::new(noted(|note| &note.seed)),
            downloads_by_row: OnceCell::new(),
        }
    }

    pub fn of_page(&self, detail: &'r Detail) -> io::Result<Cell<'r>> {
        match detail {
            Detail::Extra(read) => Ok(read(self.extras)),
            Detail::Chunks(size) => self.extras.markdown.as_ref().map_or(Ok(Cell::Null), |markdown| {
                json_of(trawlnet_extract::chunks(&self.record.url, markdown, *size))
            }),
            Detail::Downloads => Ok(urls_of(self.downloads())),
            Detail::Fields { empty, .. } if self.carried.json.is_none() => {
                Ok(Cell::json(self.own.json.or(Some(empty))))
            }
            Detail::Fields { names, .. } => {
                let mut fields = serde_json::from_str::<Map<_, _>>(self.own.json.unwrap_or("{}"))?;
                for name in names {
                    let value = self.field(name)?.map(|value| serde_json::from_str(value.get())).transpose()?;
                    fields.shift_remove(name);
                    fields.insert(name.clone(), value.unwrap_or_default());
                }
                json_of(fields)
            }
            Detail::Rows(_) if self.extras.rows.is_none() => Ok(Cell::Null),
            Detail::Rows(names) => {
                let pick =
                    |row: Object<'r>| Pairs(names.iter().map(|name| (name, row.get(&**name).copied())).collect());
                json_of(Vec::from_iter(self.rows()?.into_iter().map(pick)))
            }
            Detail::Field { name, .. } => Cell::of_value(self.field(name)?),
            Detail::Seed(name) => Cell::of_value(self.seed.get(name)?),
        }
    }

    pub fn rows(&self) -> io::Result<Vec<Object<'r>>> {
        Ok(self.extras.rows.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default())
    }

    /// `None` for what is the same in every row.
    pub fn of_row(&self, detail: &'r Detail, number: u32, row: &Object<'r>) -> Option<io::Result<Cell<'r>>> {
        match detail {
            Detail::Field { name, is_of_rows: true } => {
                Some(row.get(&**name).map_or_else(|| self.of_page(detail), |&value| Cell::of_value(Some(value))))
            }
            Detail::Downloads => {
                Some(Ok(urls_of(self.downloads_of(number).iter().chain(self.downloads_of(0)).copied())))
            }
            _ => None,
        }
    }

    fn field(&self, name: &str) -> io::Result<Option<&'r RawValue>> {
        self.own.get(name)?.map_or_else(|| self.carried.get(name), |value| Ok(Some(value)))
    }

    fn downloads(&self) -> &'r [Download] {
        self.record.leads.as_ref().map_or(&[], |leads| &leads.downloads)
    }

    fn downloads_of(&self, row: u32) -> &[&'r Download] {
        let sorted = self.downloads_by_row.get_or_init(|| {
            let mut downloads = Vec::from_iter(self.downloads());
            downloads.sort_by_key(|download| download.row);
            downloads
        });
        &sorted[sorted.partition_point(|file| file.row < row)..sorted.partition_point(|file| file.row <= row)]
    }
}

struct LazyObject<'r> {
    json: Option<&'r str>,
    parsed: OnceCell<Object<'r>>,
}

impl<'r> LazyObject<'r> {
    fn new(json: Option<&'r str>) -> Self {
        Self { json, parsed: OnceCell::new() }
    }

    /// `None` for null too.
    fn get(&self, key: &str) -> io::Result<Option<&'r RawValue>> {
        let object = match (self.parsed.get(), self.json) {
            (Some(object), _) => object,
            (None, Some(json)) => serde_json::from_str(json).map(|object| self.parsed.get_or_init(|| object))?,
            (None, None) => return Ok(None),
        };
        Ok(object.get(key).copied().filter(|value| value.get() != "null"))
    }
}

/// An object whose keys keep their order.
struct Pairs<'r>(Vec<(&'r String, Option<&'r RawValue>)>);

impl Serialize for Pairs<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

fn json_of<'r>(value: impl Serialize) -> io::Result<Cell<'r>> {
    Ok(Cell::Json(serde_json::to_string(&value)?.into()))
}

fn urls_of<'d, 'r>(downloads: impl IntoIterator<Item = &'d Download>) -> Cell<'r> {
    let mut seen = foldhash::HashSet::default();
    Cell::Lines(
        downloads
            .into_iter()
            .filter(|download| seen.insert(&download.url))
            .flat_map(|download| [&download.url, "\n"])
            .collect(),
    )
}
