//! Takes a recipe's fields from a page, its rows and its listing's items, as JSON.

mod number;
mod value;

use indexmap::IndexMap;

use self::value::Values;
pub(crate) use self::value::attribute_value;
use crate::dom::Node;
use crate::limits::Limit;
use crate::reader::Reader;
use crate::recipe::{Column, Field, Fields};

/// How often a field was sought, in pages or rows, and how often it had a value other than empty text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Fill {
    pub sought: u64,
    pub found: u64,
}

pub(crate) type Columns = IndexMap<String, Column, foldhash::fast::RandomState>;

/// Makes a page's JSON objects, and counts how they were filled.
pub(crate) struct Objects<'a> {
    reader: &'a Reader<'a>,
    values: Values<'a>,
    columns: &'a Columns,
    fills: Vec<Fill>,
}

impl<'a> Objects<'a> {
    pub fn new(reader: &'a Reader<'a>, columns: &'a Columns, language: Option<&str>) -> Self {
        Objects { reader, values: Values::new(reader, language), columns, fills: Vec::new() }
    }

    /// An object with every column that is of pages, unless there is no field. A name's first table applies.
    pub fn of_page(&mut self, root: Node<'_>, tables: &[&Fields]) -> Result<Option<String>, Limit> {
        if tables.iter().all(|fields| fields.is_empty()) {
            return Ok(None);
        }
        let mut object = String::new();
        for name in self.columns.values().filter(|column| column.is_of_pages).map(|column| &column.name) {
            let field = tables.iter().find_map(|fields| fields.get(name));
            let value = field.map(|field| self.values.json(&field.0, root)).transpose()?;
            if let Some(value) = &value {
                self.count(name, value);
            }
            self.push(&mut object, name, value.as_deref().unwrap_or("null"))?;
        }
        Ok(Some(object + "}"))
    }

    /// An object for each scope. There must be a field.
    pub fn of_each(&mut self, scopes: &[Node<'_>], fields: &Fields) -> Result<Vec<String>, Limit> {
        let mut objects = vec![String::new(); scopes.len()];
        for (name, Field(field)) in fields {
            let mut value = String::new();
            for (&scope, object) in scopes.iter().zip(&mut objects) {
                // Searching the whole page again for each row would take quadratic time.
                if value.is_empty() || !field.selector().is_absolute() {
                    value = self.values.json(field, scope)?;
                } else {
                    self.reader.keep(value.len())?;
                }
                self.count(name, &value);
                self.push(object, name, &value)?;
            }
        }
        Ok(objects.into_iter().map(|object| object + "}").collect())
    }

    /// One for each column, or none if no field was sought.
    pub fn into_fills(self) -> Vec<Fill> {
        self.fills
    }

    fn count(&mut self, name: &str, json: &str) {
        self.fills.resize(self.columns.len(), Fill::default());
        let fill = &mut self.fills[self.columns.get_index_of(name).expect("every field has a column")];
        fill.sought += 1;
        fill.found += u64::from(!matches!(json, "null" | "\"\""));
    }

    fn push(&self, object: &mut String, name: &str, json: &str) -> Result<(), Limit> {
        object.push(if object.is_empty() { '{' } else { ',' });
        object.extend([&self.reader.json(name)?, ":", json]);
        Ok(())
    }
}
