//! A user's text file, a line at a time.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

/// The rest of a longer line is passed over.
const MAX_LINE_BYTES: usize = 1 << 20;
const GZIP_INITIAL: u8 = 0x1f;

#[derive(Clone)]
pub struct Line {
    pub number: u64,
    /// Or why it cannot be read.
    pub text: Result<String, &'static str>,
}

pub struct Lines {
    reader: BufReader<Box<dyn Read + Send>>,
    /// The next line may be long in coming.
    is_pipe: bool,
    number: u64,
    follows_carriage_return: bool,
}

/// As UTF-8, without a byte order mark.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

impl Lines {
    /// `-` is standard input. It may be gzipped, and UTF-16 if it has a byte order mark.
    pub fn open(path: &Path) -> io::Result<Self> {
        let source: Box<dyn Read + Send> =
            if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = BufReader::with_capacity(64 << 10, source);
        let bytes: Box<dyn Read + Send> = match bytes.fill_buf()?.first() {
            Some(&GZIP_INITIAL) => Box::new(MultiGzDecoder::new(bytes)),
            _ => Box::new(bytes),
        };
        let text = Box::new(decoded(bytes));
        let is_pipe = path == "-" || !path.is_file();
        Ok(Self {
            reader: BufReader::with_capacity(64 << 10, text),
            is_pipe,
            number: 0,
            follows_carriage_return: false,
        })
    }

    /// Whether asking for another line could mean waiting for whoever writes it.
    pub fn may_block(&self) -> bool {
        self.is_pipe && self.reader.buffer().trim_ascii().is_empty()
    }

    pub fn next(&mut self) -> io::Result<Option<Line>> {
        let mut bytes = Vec::new();
        loop {
            let buffer = self.reader.fill_buf()?;
            if std::mem::take(&mut self.follows_carriage_return) && buffer.starts_with(b"\n") {
                self.reader.consume(1);
                continue;
            }
            let (end, available) = (memchr::memchr2(b'\r', b'\n', buffer), buffer.len());
            if bytes.len() <= MAX_LINE_BYTES {
                bytes.extend_from_slice(&buffer[..end.unwrap_or(available)]);
            }
            self.follows_carriage_return = end.is_some_and(|end| buffer[end] == b'\r');
            self.reader.consume(end.map_or(available, |end| end + 1));
            match (end, available) {
                (None, 0) if bytes.is_empty() => return Ok(None),
                (Some(_), _) | (None, 0) => break,
                (None, _) => {}
            }
        }
        self.number += 1;
        let text = match bytes.len() > MAX_LINE_BYTES {
            true => Err("it is longer than 1 MiB"),
            false => String::from_utf8(bytes).map_err(|_| "it is not UTF-8; save the file as UTF-8"),
        };
        Ok(Some(Line { number: self.number, text }))
    }
}

/// The whole of a file that travels with the crawl.
pub fn read_script(flag: &str, path: &Path) -> Result<String, String> {
    const MAX_BYTES: usize = 1 << 20;
    let (name, mut text) = (path.display(), String::new());
    match File::open(path).and_then(|file| decoded(file).take(MAX_BYTES as u64 + 1).read_to_string(&mut text)) {
        Ok(..=MAX_BYTES) => Ok(text),
        Ok(_) => Err(format!("{flag} {name} is over 1 MiB")),
        Err(error) => Err(format!("cannot read {flag} {name}: {error}")),
    }
}

/// Reads each line of a flag's file that is not blank. The first that is wrong is refused by its number.
pub fn parse_each<T>(
    flag: &str,
    path: &Path,
    mut parse: impl FnMut(&str) -> Result<Option<T>, String>,
) -> Result<Vec<T>, String> {
    let unreadable = |error| format!("cannot read {flag} {}: {error}", path.display());
    let (mut lines, mut found) = (Lines::open(path).map_err(unreadable)?, Vec::new());
    while let Some(Line { number, text }) = lines.next().map_err(unreadable)? {
        let parsed =
            text.map_err(String::from).and_then(|text| if text.trim().is_empty() { Ok(None) } else { parse(&text) });
        found.extend(parsed.map_err(|problem| format!("{flag} {}, line {number}: {problem}", path.display()))?);
    }
    Ok(found)
}

/// Without a comment, which starts the line or follows a space.
pub fn uncommented(line: &str) -> &str {
    let is_comment = |&(at, _): &(usize, &str)| line[..at].chars().next_back().is_none_or(char::is_whitespace);
    line[..line.match_indices('#').find(is_comment).map_or(line.len(), |(at, _)| at)].trim()
}
