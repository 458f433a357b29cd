//! One JSON object on each line.

use std::io::{self, Write};

use serde_json::{Value, to_writer};

use crate::{
    Cell, Table,
    format::{Sink, Writer},
};

const FLUSH_BYTES: usize = 256 << 10;

pub struct Jsonl<T> {
    table: Table<T>,
    writer: Writer,
    /// Whole lines only, so that a reader of the growing file never sees half of one.
    buffer: Vec<u8>,
    no_fields: String,
}

impl<T> Jsonl<T> {
    pub fn new(table: Table<T>, writer: Writer) -> Self {
        let no_fields = Value::from_iter(table.fields.iter().map(|name| (name, Value::Null))).to_string();
        Self { table, writer, buffer: Vec::new(), no_fields }
    }

    fn push(&mut self, row: &T) -> io::Result<()> {
        let (line, mut opening) = (&mut self.buffer, &b"{\""[..]);
        for column in &self.table.columns {
            let cell = (column.read)(row)?;
            if let Cell::Absent = cell {
                continue;
            }
            for part in [std::mem::replace(&mut opening, b",\""), column.name.as_bytes(), b"\":"] {
                line.extend_from_slice(part);
            }
            match cell {
                Cell::Null | Cell::Absent => line.extend_from_slice(b"null"),
                Cell::Number(number) => to_writer(&mut *line, &number)?,
                Cell::Text(text) => to_writer(&mut *line, &*text)?,
                Cell::Lines(lines) => to_writer(&mut *line, &Vec::from_iter(lines.lines()))?,
                Cell::Fields(object) => line.extend_from_slice(object.unwrap_or(&self.no_fields).as_bytes()),
                Cell::Seed(object) => line.extend_from_slice(object.unwrap_or("null").as_bytes()),
            }
        }
        line.write_all(b"}\n")
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.write_all(&self.buffer)?;
        self.buffer.clear();
        self.writer.flush()
    }
}

impl<T> Sink<T> for Jsonl<T> {
    fn write(&mut self, rows: &[T]) -> io::Result<()> {
        for row in rows {
            self.push(row)?;
            if self.buffer.len() >= FLUSH_BYTES {
                self.flush()?;
            }
        }
        self.flush()
    }
}
