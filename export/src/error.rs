//! Why an output cannot be written. Each reads as one line, with the cause and the fix.

use std::io;

use crate::format::Format;

#[derive(Debug, thiserror::Error)]
pub enum OutputError {
    #[error(
        "{0} has no known format; end its name in {list}, in / for a folder, or in .md/ for a folder of Markdown, or write - for standard output",
        list = Format::list()
    )]
    UnknownFormat(String),
    #[error("{0} holds pages, and this is a list; name a .jsonl, .csv or .parquet file")]
    NotATable(String),
    #[error("{0} needs {1}")]
    Lacks(String, &'static str),
    #[error("{0} needs the pages' Markdown; crawl with --with markdown")]
    LacksMarkdown(String),
    #[error("there is no column {name:?}; it takes a crawl with {need}")]
    LacksColumn { name: String, need: &'static str },
    #[error("there is no column {name:?}; {advice}")]
    UnknownColumn { name: String, advice: String },
    #[error("{0} cannot be replaced by an export; name a new folder inside it")]
    FixedFolder(String),
    #[error("{folder} holds {file:?}, which no export wrote there; move that away, or name another folder")]
    ForeignFile { folder: String, file: String },
    #[error("a crawl or an export is already running and writing {0}; wait for it, or name another file")]
    InUse(String),
    #[error("a retry has replaced records that are already on standard output; repeat the command")]
    CannotRestart,
    #[error("standard output was closed before the last record")]
    Closed,
    #[error("cannot write {0}: {1}")]
    Io(String, io::Error),
}

impl OutputError {
    /// The command must be changed.
    pub fn is_usage(&self) -> bool {
        !matches!(self, Self::InUse(_) | Self::CannotRestart | Self::Closed | Self::Io(..))
    }

    /// The flag that would make what is lacking from a run's stored pages.
    pub fn flag_to_extract(&self) -> Option<&'static str> {
        match self {
            Self::LacksMarkdown(_) => Some("--with markdown"),
            Self::LacksColumn { need, .. } if need.starts_with("--with") || need.starts_with("--field") => Some(need),
            _ => None,
        }
    }
}
