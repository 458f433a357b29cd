//! RFC 4180, with a column for each field, and no cell that a spreadsheet would run.

use std::{borrow::Cow, io};

use serde_json::{Map, Value};

use crate::{
    Cell, Table,
    format::{Sink, Writer},
};

pub struct Csv<T> {
    table: Table<T>,
    writer: csv::Writer<Writer>,
}

impl<T> Csv<T> {
    pub fn new(mut table: Table<T>, writer: Writer) -> io::Result<Self> {
        table.columns.retain(|column| {
            ["fields", "seed"].contains(&column.name) || !table.fields.iter().any(|field| field == column.name)
        });
        let mut csv = Self { table, writer: csv::WriterBuilder::new().buffer_capacity(256 << 10).from_writer(writer) };
        for column in &csv.table.columns {
            match column.name {
                "fields" => csv.table.fields.iter().try_for_each(|name| csv.writer.write_field(&*inert(name)))?,
                "seed" => csv
                    .table
                    .seed_columns
                    .iter()
                    .try_for_each(|name| csv.writer.write_field(&*inert(&heading(name, &csv.table))))?,
                name => csv.writer.write_field(name)?,
            }
        }
        csv.end_line()?;
        csv.writer.flush().map(|()| csv)
    }

    fn push(&mut self, row: &T) -> io::Result<()> {
        let mut put = |text: &str| self.writer.write_field(&*inert(text));
        for column in &self.table.columns {
            match (column.read)(row)? {
                Cell::Null | Cell::Absent => put("")?,
                Cell::Number(number) => put(&number.to_string())?,
                Cell::Text(text) => put(&text)?,
                Cell::Lines(lines) => put(lines.trim_end())?,
                cell @ (Cell::Fields(object) | Cell::Seed(object)) => {
                    let values: Map<_, _> = object.map(serde_json::from_str).transpose()?.unwrap_or_default();
                    for name in
                        if matches!(cell, Cell::Seed(_)) { &self.table.seed_columns } else { &self.table.fields }
                    {
                        put(values.get(name).and_then(Value::as_str).unwrap_or_default())?;
                    }
                }
            }
        }
        self.end_line()
    }

    fn end_line(&mut self) -> io::Result<()> {
        Ok(self.writer.write_record(None::<&[u8]>)?)
    }
}

impl<T> Sink<T> for Csv<T> {
    fn write(&mut self, rows: &[T]) -> io::Result<()> {
        rows.iter().try_for_each(|row| self.push(row))?;
        self.writer.flush()
    }
}

/// A seed's column keeps its name, unless a field or a built-in column has that.
fn heading<T>(name: &str, table: &Table<T>) -> String {
    let is_taken =
        table.columns.iter().any(|column| column.name == name) || table.fields.iter().any(|field| field == name);
    let mut renamed = std::iter::successors(Some(format!("seed_{name}")), |name| Some(format!("seed_{name}")));
    let is_free = |name: &String| !table.seed_columns.contains(name) && !table.fields.contains(name);
    if is_taken { renamed.find(is_free).unwrap_or_default() } else { name.into() }
}

/// An apostrophe makes a spreadsheet take a would-be formula as text. A signed number needs none.
fn inert(text: &str) -> Cow<'_, str> {
    let is_number = |digits: &str| {
        digits.contains(|c: char| c.is_ascii_digit())
            && digits.chars().all(|c| c.is_ascii_digit() || c == '.' || c == ',')
    };
    let could_run =
        text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    match could_run && !text.strip_prefix(['-', '+']).is_some_and(is_number) {
        true => format!("'{text}").into(),
        false => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn formulas_become_text_and_numbers_stay() {
        for formula in ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1", "-"] {
            assert_eq!(inert(formula), format!("'{formula}"));
        }
        for harmless in ["-12.50", "+3", "-1,200", "a=b", ""] {
            assert_eq!(inert(harmless), harmless);
        }
    }
}
