//! Lines to rows of cells.

use std::{collections::VecDeque, io};

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

use crate::lines::{Line, Lines, uncommented};

/// A quote that is still open after these was a slip, and must not swallow the rest of the list.
const MAX_LINES_IN_A_ROW: usize = 100;

pub struct Row {
    /// Of its first line.
    pub number: u64,
    /// Trimmed, and not all empty.
    pub cells: Result<Vec<String>, &'static str>,
}

pub struct Rows {
    /// Read, and not yet part of a row.
    ahead: VecDeque<Line>,
    rest: Option<Lines>,
    /// Without one, each line is one cell.
    splitter: Option<Reader>,
    separator: char,
}

impl Rows {
    pub fn new(first: Vec<Line>, rest: Option<Lines>, separator: Option<u8>) -> Self {
        let splitter = separator.map(|separator| ReaderBuilder::new().delimiter(separator).build());
        Self { ahead: first.into(), rest, splitter, separator: separator.unwrap_or_default().into() }
    }

    /// Blank lines, rows of empty cells and comments are passed over.
    pub fn next(&mut self) -> io::Result<Option<Row>> {
        while self.has_line(0)?
            && let Some(Line { number, text }) = self.ahead.pop_front()
        {
            let cells = match text {
                Ok(text) if uncommented(&text).is_empty() && !self.starts_with_a_cell(&text) => continue,
                Ok(text) if self.splitter.is_some() => Ok(self.split(text)?),
                Ok(text) => Ok(vec![unquoted(uncommented(&text)).into()]),
                Err(problem) => Err(problem),
            };
            if !cells.as_ref().is_ok_and(|cells| cells.iter().all(String::is_empty)) {
                return Ok(Some(Row { number, cells }));
            }
        }
        Ok(None)
    }

    /// Neither a column that is named `#` nor a spreadsheet's error, such as `#N/A`, starts a comment.
    fn starts_with_a_cell(&self, line: &str) -> bool {
        let is_error = |cell: &str| {
            cell == "#N/A" || cell.ends_with(['!', '?']) && !cell.contains(|c: char| c == ' ' || c.is_lowercase())
        };
        self.splitter.is_some()
            && line.split_once([',', ';', '\t', '|']).is_some_and(|(cell, _)| cell == "#" || is_error(cell))
    }

    fn has_line(&mut self, at: usize) -> io::Result<bool> {
        if let Some(lines) = self.rest.as_mut().filter(|_| self.ahead.len() <= at) {
            self.ahead.extend(lines.next()?);
        }
        Ok(at < self.ahead.len())
    }

    fn split(&mut self, first: String) -> io::Result<Vec<String>> {
        let (mut line, mut bytes, mut ends, mut written, mut cells) = (first.clone(), Vec::new(), Vec::new(), 0, 0);
        self.splitter.iter_mut().for_each(Reader::reset);
        for further in 0..MAX_LINES_IN_A_ROW {
            line.push('\n');
            bytes.resize(written + line.len() + 1, 0);
            ends.resize(cells + line.len() + 1, 0);
            let splitter = self.splitter.as_mut().expect("only a table is split");
            let (result, _, more_bytes, more_cells) =
                splitter.read_record(line.as_bytes(), &mut bytes[written..], &mut ends[cells..]);
            (written, cells) = (written + more_bytes, cells + more_cells);
            if result == ReadRecordResult::Record {
                self.ahead.drain(..further);
                let starts = std::iter::once(&0).chain(&ends);
                let cell = |(&start, &end)| unquoted(String::from_utf8_lossy(&bytes[start..end]).trim()).to_owned();
                return Ok(starts.zip(&ends[..cells]).map(cell).collect());
            }
            match self.has_line(further)?.then(|| self.ahead[further].text.clone()) {
                Some(Ok(next)) if self.can_continue_a_cell(&next) => line = next,
                _ => break,
            }
        }
        // The quote was only text.
        Ok(first.split(self.separator).map(|cell| cell.trim().into()).collect())
    }

    /// A quote that closes a cell is the last thing in it.
    fn can_continue_a_cell(&self, line: &str) -> bool {
        let line = line.replace("\"\"", "");
        line.split_once('"').is_none_or(|(_, after)| after.trim().is_empty() || after.starts_with(self.separator))
    }
}

/// Quotes that a CSV reader leaves: after a space, or in a file of one column.
fn unquoted(cell: &str) -> &str {
    cell.strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'))
        .filter(|inner| !inner.contains('"'))
        .unwrap_or(cell)
        .trim()
}
