//! A file with a seed on each line.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use trawlnet_shared::urls::parse_seed;
use url::Url;

use crate::error::{Error, Result};

/// Beyond these, bad lines are only counted.
const MAX_REPORTS: u64 = 100;
const MAX_QUOTED_CHARS: usize = 80;

pub struct List {
    name: String,
    reader: Box<dyn BufRead + Send>,
    line: u64,
    bad_lines: u64,
}

pub fn open(path: &Path) -> Result<List> {
    let (name, bytes): (_, Box<dyn Read + Send>) = match path == "-" {
        true => ("standard input".into(), Box::new(io::stdin())),
        false => {
            (path.display().to_string(), Box::new(File::open(path).map_err(|error| unreadable(path.display(), error))?))
        }
    };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    Ok(List { name, reader: Box::new(BufReader::with_capacity(64 << 10, text)), line: 0, bad_lines: 0 })
}

impl Iterator for List {
    type Item = Result<Url>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut bytes = Vec::new();
        loop {
            bytes.clear();
            self.line += 1;
            match self.reader.read_until(b'\n', &mut bytes) {
                Ok(0) => break,
                Ok(_) => {}
                Err(error) => return Some(Err(unreadable(&self.name, error))),
            }
            match str::from_utf8(&bytes).map(str::trim) {
                Ok(text) if text.is_empty() || text.starts_with('#') => {}
                Ok(text) => match parse_seed(text) {
                    Ok(seed) => return Some(Ok(seed)),
                    Err(problem) => self.report(format_args!("{} is left out: {problem}", quoted(text))),
                },
                Err(_) => self.report(format_args!("it is left out, because it is not UTF-8; save the file as UTF-8")),
            }
        }
        if self.bad_lines > MAX_REPORTS {
            tracing::warn!("{}: {} more lines are left out", self.name, self.bad_lines - MAX_REPORTS);
        }
        None
    }
}

impl List {
    fn report(&mut self, problem: std::fmt::Arguments) {
        self.bad_lines += 1;
        if self.bad_lines <= MAX_REPORTS {
            tracing::warn!("{}, line {}: {problem}", self.name, self.line);
        }
    }
}

/// Short, and without a password.
pub fn quoted(text: &str) -> String {
    let shown = text
        .rsplit_once('@')
        .filter(|(login, _)| login.contains(':'))
        .map_or(text.into(), |(_, rest)| format!("…@{rest}"));
    format!("{:?}", shown.chars().take(MAX_QUOTED_CHARS).collect::<String>())
}

fn unreadable(name: impl std::fmt::Display, error: io::Error) -> Error {
    Error::Usage(format!("cannot read the seeds in {name}: {error}"))
}
