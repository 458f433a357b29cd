//! The formats, by the output's name.

use std::{
    io,
    ops::BitOr,
    path::{Path, is_separator},
};

use crate::{
    OutputError, Row, Table,
    csv::Csv,
    destination::Destination,
    files::{Files, Layout},
    jsonl::Jsonl,
    parquet::Parquet,
    stream::{Codec, Stream},
    warc::Warc,
};

pub trait Sink<T>: Send {
    fn push(&mut self, row: &T) -> io::Result<()>;

    fn push_all(&mut self, rows: &[T]) -> io::Result<()> {
        rows.iter().try_for_each(|row| self.push(row))
    }

    /// Shows readers what has been pushed, where that does not make the output larger.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<()>;
}

/// The parts of a page that are kept, or read, only on request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub links: bool,
    pub bodies: bool,
    pub headers: bool,
    /// Bodies that are not text.
    pub media: bool,
    pub markdown: bool,
}

impl BitOr for Needs {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            links: self.links || other.links,
            bodies: self.bodies || other.bodies,
            headers: self.headers || other.headers,
            media: self.media || other.media,
            markdown: self.markdown || other.markdown,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Jsonl(Codec),
    Csv(Codec),
    Parquet,
    Warc { is_gzipped: bool },
    Zip,
    Mirror,
    Markdown,
}

const EXTENSIONS: [(&str, Format); 13] = [
    (".jsonl", Format::Jsonl(Codec::Plain)),
    (".jsonl.gz", Format::Jsonl(Codec::Gzip)),
    (".jsonl.zst", Format::Jsonl(Codec::Zstd)),
    (".ndjson", Format::Jsonl(Codec::Plain)),
    (".ndjson.gz", Format::Jsonl(Codec::Gzip)),
    (".ndjson.zst", Format::Jsonl(Codec::Zstd)),
    (".csv", Format::Csv(Codec::Plain)),
    (".csv.gz", Format::Csv(Codec::Gzip)),
    (".csv.zst", Format::Csv(Codec::Zstd)),
    (".parquet", Format::Parquet),
    (".warc", Format::Warc { is_gzipped: false }),
    (".warc.gz", Format::Warc { is_gzipped: true }),
    (".zip", Format::Zip),
];

impl Format {
    pub fn of(path: &Path) -> Result<Self, OutputError> {
        let name = path.to_string_lossy().to_ascii_lowercase();
        match EXTENSIONS.iter().find(|(extension, _)| name.ends_with(extension)) {
            Some(&(_, format)) => Ok(format),
            None if path == "-" => Ok(Self::Jsonl(Codec::Plain)),
            None if name.ends_with(is_separator) || path.is_dir() => {
                Ok(if name.trim_end_matches(is_separator).ends_with(".md") { Self::Markdown } else { Self::Mirror })
            }
            None => Err(OutputError::UnknownFormat(path.display().to_string())),
        }
    }

    pub fn list() -> String {
        let extensions = EXTENSIONS.iter().map(|&(extension, _)| extension);
        Vec::from_iter(extensions.filter(|extension| !extension.starts_with(".ndjson"))).join(", ")
    }

    pub fn is_table(self) -> bool {
        matches!(self, Self::Jsonl(_) | Self::Csv(_) | Self::Parquet)
    }

    pub fn needs(self) -> Needs {
        let nothing = Needs::default();
        match self {
            Self::Jsonl(_) | Self::Csv(_) | Self::Parquet => nothing,
            Self::Warc { .. } => Needs { bodies: true, media: true, headers: true, ..nothing },
            Self::Zip | Self::Mirror => Needs { bodies: true, media: true, ..nothing },
            Self::Markdown => Needs { markdown: true, ..nothing },
        }
    }

    /// Without a destination, JSONL goes to standard output.
    pub fn sink<T: Row>(self, table: &Table<T>, destination: Option<&mut Destination>) -> io::Result<Box<dyn Sink<T>>> {
        let Some(destination) = destination else {
            return Ok(Box::new(Jsonl::new(table, Stream::new(Codec::Plain, io::stdout())?)));
        };
        let (file, partial) = destination.begin()?;
        Ok(match self {
            Self::Jsonl(codec) => Box::new(Jsonl::new(table, Stream::new(codec, file)?)),
            Self::Csv(codec) => Box::new(Csv::new(table, Stream::new(codec, file)?)?),
            Self::Parquet => Box::new(Parquet::new(table, file)?),
            Self::Warc { is_gzipped } => Box::new(Warc::new(file, is_gzipped)?),
            Self::Zip => Box::new(Files::zip(table.zip_layout, file, partial)?),
            Self::Mirror => Box::new(Files::folder(table.folder_layout, file, partial)?),
            Self::Markdown => Box::new(Files::folder(Layout::Markdown, file, partial)?),
        })
    }
}
