//! The formats, by file extension.

use std::{io, path::Path};

use crate::{Table, csv::Csv, jsonl::Jsonl};

pub type Writer = Box<dyn io::Write + Send>;

pub trait Sink<T>: Send {
    /// Writes and flushes.
    fn write(&mut self, rows: &[T]) -> io::Result<()>;
}

#[derive(Clone, Copy)]
pub enum Format {
    Jsonl,
    Csv,
}

const EXTENSIONS: [(&str, Format); 3] = [(".jsonl", Format::Jsonl), (".ndjson", Format::Jsonl), (".csv", Format::Csv)];

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.to_string_lossy().to_ascii_lowercase();
        EXTENSIONS.iter().find(|(extension, _)| name.ends_with(extension)).map(|&(_, format)| format)
    }

    pub fn list() -> String {
        EXTENSIONS.map(|(extension, _)| extension).join(" or ")
    }

    pub fn sink<T: 'static>(self, table: Table<T>, writer: Writer) -> io::Result<Box<dyn Sink<T>>> {
        Ok(match self {
            Self::Jsonl => Box::new(Jsonl::new(table, writer)),
            Self::Csv => Box::new(Csv::new(table, writer)?),
        })
    }
}
