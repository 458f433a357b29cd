//! From the columns that a run has, and those that were picked, to the table of its records.

use std::collections::HashSet;

use trawlnet_proto::{Field, Record, Spec};

use super::{
    Column, Detail, Kind, Table, View,
    records::{self, Offer, detail},
};
use crate::{OutputError, files::Layout};

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Names of built-in columns, fields and a seed's columns. Empty for those that the crawl asked for.
    pub columns: Vec<String>,
    /// Instead of the extraction's.
    pub chunk_size: Option<u32>,
}

impl Table<Record> {
    pub fn of_records(spec: &Spec, selection: &Selection) -> Result<Self, OutputError> {
        let extraction = spec.extraction();
        if selection.chunk_size.is_some_and(|size| size > 0) && !extraction.with_markdown {
            return Err(OutputError::LacksMarkdown("a chunk size".into()));
        }
        let built_in = records::built_in(spec, selection.chunk_size.unwrap_or(extraction.chunk_size));
        let mut offered = Offered { built_in, fields: extraction.fields.clone(), seed: Vec::new() };
        offered.seed = offered.seed_columns(&extraction.seed_columns);
        // A step may yet make it.
        for name in selection.columns.iter().filter(|_| extraction.makes_fields()) {
            if offered.find(name).is_err() {
                offered.fields.push(Field { name: name.clone(), is_of_pages: true, ..Field::default() });
            }
        }
        let picks = match &selection.columns[..] {
            [] => offered.shown().map(Pick::BuiltIn).collect(),
            names => names.iter().map(|name| offered.find(name)).collect::<Result<Vec<_>, _>>()?,
        };
        let flat = view_of(picks.iter().flat_map(|pick| offered.flat(pick)));
        if flat.columns.is_empty() && !extraction.makes_fields() {
            return Err(OutputError::LacksColumn { name: "fields".into(), need: "--field NAME=CSS" });
        }
        Ok(Self {
            nested: view_of(nested(&picks)),
            flat,
            zip_layout: Layout::of_zip(extraction),
            folder_layout: Layout::of_folder(extraction),
            selection: selection.clone(),
        })
    }
}

struct Offered {
    built_in: Vec<(Column<Record>, Offer)>,
    fields: Vec<Field>,
    seed: Vec<Column<Record>>,
}

enum Pick<'o> {
    BuiltIn(&'o Column<Record>),
    Field(&'o Field),
    Seed(&'o Column<Record>),
}

impl Offered {
    fn shown(&self) -> impl Iterator<Item = &Column<Record>> {
        self.built_in.iter().filter(|(_, offer)| *offer == Offer::Shown).map(|(column, _)| column)
    }

    fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|field| field.name == name)
    }

    /// A seed's column keeps its name, unless a field or a built-in column has that.
    fn seed_columns(&self, names: &[String]) -> Vec<Column<Record>> {
        let mut used: HashSet<_> = names.iter().chain(self.fields.iter().map(|field| &field.name)).cloned().collect();
        let column = |name: &String| {
            let mut heading = name.clone();
            if self.field(name).is_some() || self.shown().any(|column| column.name == *name) {
                while !used.insert(heading.clone()) {
                    heading.insert_str(0, "seed_");
                }
            }
            detail(&heading, Detail::Seed(name.clone()))
        };
        names.iter().map(column).collect()
    }

    fn find(&self, name: &str) -> Result<Pick<'_>, OutputError> {
        let seed = || self.seed.iter().find(|column| column.name == name).map(Pick::Seed);
        if let Some(pick) = self.field(name).map(Pick::Field).or_else(seed) {
            return Ok(pick);
        }
        match self.built_in.iter().find(|(column, _)| column.name == name) {
            Some((_, Offer::Lacking(need))) => Err(OutputError::LacksColumn { name: name.into(), need }),
            Some((column, _)) => Ok(Pick::BuiltIn(column)),
            None => Err(OutputError::UnknownColumn { name: name.into(), advice: self.suggest(name) }),
        }
    }

    fn suggest(&self, name: &str) -> String {
        let built_in = self
            .built_in
            .iter()
            .filter(|(column, offer)| !matches!(offer, Offer::Lacking(_)) && self.field(&column.name).is_none());
        let columns = built_in.map(|(column, _)| column).chain(&self.seed).map(|column| &*column.name);
        let known = Vec::from_iter(columns.chain(self.fields.iter().map(|field| &*field.name)));
        match trawlnet_shared::spelling::nearest(name, known.iter().copied()) {
            Some(nearest) => format!("did you mean {nearest:?}?"),
            None => format!("there are {}", known.join(", ").escape_debug()),
        }
    }

    /// Groups are spread over their columns, and a field replaces a built-in column of its name.
    fn flat(&self, pick: &Pick) -> Vec<Column<Record>> {
        let spread = |is_in: fn(&Field) -> bool| {
            self.fields.iter().filter(|field| is_in(field)).map(|field| field_column(field, field.is_of_rows)).collect()
        };
        match *pick {
            Pick::Field(field) => vec![field_column(field, field.is_of_rows)],
            Pick::Seed(column) => vec![column.clone()],
            Pick::BuiltIn(column) => match &*column.name {
                "fields" => spread(|_| true),
                "rows" => spread(|field| field.is_of_rows),
                "seed" => self.seed.clone(),
                name if self.field(name).is_some() => Vec::new(),
                _ => vec![column.clone()],
            },
        }
    }
}

/// A picked field of pages is a key of its own. Those of rows share `rows`, unless that is picked whole.
fn nested(picks: &[Pick]) -> Vec<Column<Record>> {
    let has_whole_rows = picks.iter().any(|pick| matches!(pick, Pick::BuiltIn(column) if column.name == "rows"));
    let mut seen = HashSet::new();
    let of_rows = Vec::from_iter(picks.iter().filter_map(|pick| match pick {
        Pick::Field(field) if field.is_of_rows && seen.insert(&field.name) => Some(field.name.clone()),
        _ => None,
    }));
    let columns = picks.iter().flat_map(|pick| match *pick {
        Pick::BuiltIn(column) | Pick::Seed(column) => [Some(column.clone()), None],
        Pick::Field(field) => [
            field.is_of_pages.then(|| field_column(field, false)),
            (field.is_of_rows && !has_whole_rows).then(|| detail("rows", Detail::Rows(of_rows.clone()))),
        ],
    });
    columns.flatten().collect()
}

fn field_column(field: &Field, is_of_rows: bool) -> Column<Record> {
    let kind = if field.is_number { Kind::Number } else { Kind::Text };
    Column {
        kind,
        is_list: field.is_list,
        ..detail(&field.name, Detail::Field { name: field.name.clone(), is_of_rows })
    }
}

/// With each name once.
fn view_of(columns: impl IntoIterator<Item = Column<Record>>) -> View<Record> {
    let mut seen = HashSet::new();
    View::new(columns.into_iter().filter(|column| seen.insert(column.name.clone())).collect())
}
