//! One JSON object on each line.

use std::io::{self, Write};

use serde_json::{Value, to_writer};

use crate::{
    Needs, Row, Table,
    format::Sink,
    stream::{BUFFER_BYTES, Stream},
    table::{Cell, View},
};

pub struct Jsonl<T> {
    objects: Objects<T>,
    stream: Stream,
    /// Whole lines only, so that a reader of the growing file never sees half of one.
    buffer: Vec<u8>,
}

impl<T: Row> Jsonl<T> {
    pub fn new(table: &Table<T>, stream: Stream) -> Self {
        Self { objects: Objects::new(table), stream, buffer: Vec::new() }
    }
}

impl<T: Row> Sink<T> for Jsonl<T> {
    fn push(&mut self, row: &T) -> io::Result<()> {
        self.objects.write(row, &mut self.buffer)?;
        self.buffer.push(b'\n');
        if self.buffer.len() >= BUFFER_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.write_all(&self.buffer)?;
        self.buffer.clear();
        self.stream.flush()
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.stream.finish()
    }
}

/// Writes rows as JSON objects.
pub struct Objects<T> {
    view: View<T>,
    /// Each column's name, quoted and with its colon.
    keys: Vec<String>,
}

impl<T: Row> Objects<T> {
    pub fn new(table: &Table<T>) -> Self {
        let keys = table.nested.columns.iter().map(|column| format!("{}:", Value::from(&*column.name))).collect();
        Self { view: table.nested.clone(), keys }
    }

    /// What must be read from the store for them.
    pub fn needs(&self) -> Needs {
        self.view.needs()
    }

    /// With no line feed.
    pub fn write(&self, row: &T, line: &mut Vec<u8>) -> io::Result<()> {
        self.view.lines(row, |cells| {
            let present = self.keys.iter().zip(cells).filter(|(_, cell)| !matches!(cell, Cell::Absent));
            write_between(b"{}", present, line, |(key, cell), line| {
                line.extend_from_slice(key.as_bytes());
                write_value(cell, line)
            })
        })
    }
}

fn write_value(cell: &Cell, line: &mut Vec<u8>) -> io::Result<()> {
    match cell {
        Cell::Null | Cell::Absent => line.write_all(b"null"),
        Cell::Integer(number) => Ok(to_writer(line, number)?),
        Cell::Time(time) => write!(line, "\"{time}\""),
        Cell::Text(text) => Ok(to_writer(line, text)?),
        // In JSON a line break can only be white space.
        Cell::Json(json) if memchr::memchr2(b'\n', b'\r', json.as_bytes()).is_some() => {
            line.write_all(json.replace(['\n', '\r'], "").as_bytes())
        }
        Cell::Json(json) => line.write_all(json.as_bytes()),
        Cell::Lines(texts) => write_between(b"[]", texts.lines(), line, |text, line| Ok(to_writer(line, text)?)),
        Cell::List(items) => write_between(b"[]", items, line, write_value),
    }
}

fn write_between<I>(
    &[opening, closing]: &[u8; 2],
    items: impl IntoIterator<Item = I>,
    line: &mut Vec<u8>,
    write: impl Fn(I, &mut Vec<u8>) -> io::Result<()>,
) -> io::Result<()> {
    line.push(opening);
    for (at, item) in items.into_iter().enumerate() {
        if at > 0 {
            line.push(b',');
        }
        write(item, line)?;
    }
    line.write_all(&[closing])
}
