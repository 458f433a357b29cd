//! Which files a command writes, and what goes into them.

use std::{ops::Range, path::PathBuf};

use clap::{Args, ValueEnum};
use foldhash::HashSet;
use trawlnet_export::{Needs, Selection};
use trawlnet_proto::{Change, Record};
use trawlnet_shared::{glob::UrlPatterns, identity::Fingerprint, traps};

use crate::{
    error::{Error, Result},
    values,
};

/// Stands for the status of a record that has none.
const NO_STATUS: u32 = 0;

#[derive(Args, Default)]
#[command(next_help_heading = "Output")]
pub struct OutputOptions {
    /// Write here: .jsonl or .csv (also with .gz or .zst), .parquet, .warc.gz, .zip, FOLDER/ for the site's
    /// files, FOLDER.md/ for its pages as Markdown, or - for JSONL on standard output [default: -]
    #[arg(short, long, value_name = "FILE")]
    pub output: Vec<PathBuf>,
    /// Write only these columns and fields, in this order
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    columns: Vec<String>,
    /// Write only records with such a `change`
    #[arg(long, value_name = "CHANGES", value_delimiter = ',')]
    only: Vec<Verdict>,
    /// Write only records with such a status: 200, 4xx, `error` for none, or `failed` for that and 400 up
    #[arg(long, value_name = "STATUS", value_delimiter = ',', value_parser = statuses)]
    only_status: Vec<Statuses>,
    /// Write only records whose URL matches. An archive or folder also gets those pages' downloads
    #[arg(long, value_name = "GLOB", value_parser = values::glob)]
    only_url: Vec<String>,
    /// Add `chunks`: the Markdown in pieces of at most this many characters, with headings and stable ids
    #[arg(long, value_name = "SIZE", value_parser = clap::value_parser!(u32).range(32..))]
    pub chunks: Option<u32>,
    /// Write each failed URL here, with every page that links to it
    #[arg(long, value_name = "FILE")]
    pub broken_links: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Verdict {
    New = Change::New as isize,
    Changed = Change::Changed as isize,
    Unchanged = Change::Unchanged as isize,
    Gone = Change::Gone as isize,
}

type Statuses = [Range<u32>; 2];

fn statuses(text: &str) -> std::result::Result<Statuses, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let (digits, span) = text.strip_suffix("xx").map_or((&*text, 1), |hundreds| (hundreds, 100));
    match (&*text, digits.parse::<u16>().map(|number| u32::from(number) * span)) {
        ("error", _) => Ok([NO_STATUS..NO_STATUS + 1, 0..0]),
        ("failed", _) => Ok([NO_STATUS..NO_STATUS + 1, 400..u32::MAX]),
        (_, Ok(first @ 100..1000)) => Ok([first..first + span, 0..0]),
        _ => Err("write a status like 200 or 4xx, `error` or `failed`"),
    }
}

impl OutputOptions {
    pub fn all_to(path: PathBuf) -> Self {
        Self { output: vec![path], ..Self::default() }
    }

    pub fn only_prints(&self) -> bool {
        self.output.iter().chain(&self.broken_links).all(|path| path.as_os_str() == "-")
    }

    pub fn needs(&self) -> Result<Needs> {
        self.output.iter().try_fold(Needs::default(), |all, path| {
            Ok(all | trawlnet_export::needs(path).map_err(|error| Error::Usage(format!("--output: {error}")))?)
        })
    }

    pub fn selection(&self) -> Selection {
        Selection { columns: self.columns.iter().map(|name| name.trim().into()).collect(), chunk_size: self.chunks }
    }

    pub fn filter(&self) -> RecordFilter {
        RecordFilter {
            changes: self.only.iter().map(|&verdict| verdict as i32).collect(),
            statuses: self.only_status.concat(),
            urls: UrlPatterns::new(&self.only_url),
            globs: self.only_url.clone(),
            files: HashSet::default(),
        }
    }
}

pub struct RecordFilter {
    changes: Vec<i32>,
    statuses: Vec<Range<u32>>,
    pub urls: UrlPatterns,
    /// The same, as they were typed.
    pub globs: Vec<String>,
    /// The downloads of the pages that `urls` admits.
    files: HashSet<Fingerprint>,
}

impl RecordFilter {
    pub fn is_set(&self) -> bool {
        !(self.changes.is_empty() && self.statuses.is_empty() && self.urls.is_empty())
    }

    pub fn admits(&self, record: &Record) -> bool {
        !record.is_dropped && self.admits_outcome(record) && self.urls.admit(&record.url)
    }

    pub fn admits_as_file(&self, record: &Record) -> bool {
        !self.files.is_empty() && self.admits_outcome(record) && self.files.contains(&Fingerprint::of(&record.url))
    }

    /// Notes the downloads of a record that is admitted, and where they lead. Returns whether any was new.
    pub fn note_files(&mut self, record: &Record, dropped_parameters: &[String]) -> bool {
        let (known, is_file) = (self.files.len(), self.files.contains(&Fingerprint::of(&record.url)));
        let downloads =
            record.leads.iter().flat_map(|leads| &leads.downloads).filter(|_| is_file || self.urls.admit(&record.url));
        self.files
            .extend(downloads.map(|file| Fingerprint::of(&traps::without_parameters(&file.url, dropped_parameters))));
        self.files.extend(record.redirect.as_deref().filter(|_| is_file).map(Fingerprint::of));
        self.files.len() > known
    }

    fn admits_outcome(&self, record: &Record) -> bool {
        let status = record.status.unwrap_or(NO_STATUS);
        (self.statuses.is_empty() || self.statuses.iter().any(|range| range.contains(&status)))
            && (self.changes.is_empty() || self.changes.contains(&record.change))
    }
}
