//! What the first lines of a list show: its separator, its header and its column of URLs.

use std::str::FromStr;

use trawlnet_shared::urls::{is_bare, parse_seed};

use super::rows::Rows;
use crate::lines::Line;

/// Of two that fit equally, the earlier is less likely to be part of a cell.
const SEPARATORS: [u8; 4] = *b"\t;|,";
const URL_WORDS: [&str; 9] = ["url", "uri", "link", "address", "site", "domain", "host", "page", "seed"];
const TITLE_ROWS: usize = 5;
const MAX_COLUMNS: usize = 1000;

/// `--url-column`.
#[derive(Clone, Debug, PartialEq)]
pub enum UrlColumn {
    /// From 1.
    Number(usize),
    Name(String),
    WholeLine,
}

impl FromStr for UrlColumn {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.parse() {
            Ok(0) => Err("columns are counted from 1"),
            Ok(number) => Ok(Self::Number(number)),
            Err(_) if text == "line" => Ok(Self::WholeLine),
            Err(_) => Ok(Self::Name(text.trim().into())),
        }
    }
}

#[derive(Default)]
pub struct Layout {
    pub separator: Option<u8>,
    /// Lines up to this one are the header and what stands above it.
    pub header_line: u64,
    pub url: usize,
    /// The other columns, by place and name.
    pub others: Vec<(usize, String)>,
}

/// The sample, as one separator splits it.
struct Table {
    separator: Option<u8>,
    rows: Vec<(u64, Vec<String>)>,
    /// The first row that holds an address.
    body_start: usize,
    /// Of most such rows.
    width: usize,
}

pub fn holds_an_address(line: &str) -> bool {
    line.split(|c: char| c.is_ascii() && SEPARATORS.contains(&(c as u8)))
        .any(|cell| is_address(cell.trim().trim_matches('"')))
}

fn is_url_word(cell: &str) -> bool {
    URL_WORDS.iter().any(|word| cell.trim_end_matches(['s', 'S']).eq_ignore_ascii_case(word))
        || cell.eq_ignore_ascii_case("website")
}

fn is_address(cell: &str) -> bool {
    !cell.contains(char::is_whitespace) && parse_seed(cell).is_ok()
}

impl Layout {
    /// `is_named_a_table` is what the file's extension says.
    pub fn detect(sample: &[Line], asked: Option<&UrlColumn>, is_named_a_table: bool) -> Result<Self, String> {
        let lines = Table::new(sample, None);
        let tables = SEPARATORS.iter().rev().map(|&separator| Table::new(sample, Some(separator)));
        let table = tables.filter(|table| table.width > 1).max_by_key(Table::fit);
        let table = match table.filter(|_| asked != Some(&UrlColumn::WholeLine)) {
            Some(table) if asked.is_some() || table.is_meant(&lines, is_named_a_table)? => table,
            _ => lines,
        };
        if table.width > MAX_COLUMNS {
            return Err(format!("it has more than {MAX_COLUMNS} columns"));
        }
        let header = table.header(asked);
        let names = header.map_or(&[][..], |(_, names)| names);
        let url = table.url_column(names, asked)?;
        let mut others = Vec::<(usize, String)>::new();
        for at in (0..table.width.max(names.len().min(MAX_COLUMNS))).filter(|&at| at != url) {
            let name = names.get(at).filter(|name| !name.is_empty());
            if name.is_some() || table.column(at).next().is_some() {
                let name = name.filter(|name| others.iter().all(|(_, earlier)| earlier != *name));
                others.push((at, name.cloned().unwrap_or_else(|| format!("column_{}", at + 1))));
            }
        }
        Ok(Self { separator: table.separator, header_line: header.map_or(0, |(line, _)| *line), url, others })
    }
}

impl Table {
    fn new(sample: &[Line], separator: Option<u8>) -> Self {
        let mut reader = Rows::new(sample.to_vec(), None, separator);
        let all = std::iter::from_fn(|| reader.next().ok().flatten());
        let rows: Vec<_> = all.filter_map(|row| Some((row.number, row.cells.ok()?))).collect();
        let has_address = |(_, cells): &(u64, Vec<String>)| cells.iter().any(|cell| is_address(cell));
        let mut widths: Vec<_> = rows.iter().filter(|row| has_address(row)).map(|(_, cells)| cells.len()).collect();
        widths.sort_unstable();
        let width = widths.chunk_by(usize::eq).max_by_key(|same| same.len()).map_or(1, |same| same[0]);
        // A title may mention a host, and a column may be named like one.
        let is_plain_header = |row: &(u64, Vec<String>)| {
            let is_path_of_keys = row.1.iter().any(|cell| cell.ends_with(".url") && !cell.contains('/'));
            row.1.len() >= width.max(2)
                && (is_path_of_keys || !has_address(row) && row.1.iter().any(|cell| is_url_word(cell)))
        };
        let mut top =
            rows.iter().take(TITLE_ROWS).take_while(|(_, cells)| !cells.iter().any(|cell| cell.starts_with("http")));
        let (body_start, width) = match top.position(is_plain_header) {
            Some(header) => (header + 1, rows[header].1.len()),
            None => (rows.iter().position(has_address).unwrap_or(rows.len()), width),
        };
        Self { separator, rows, body_start, width }
    }

    fn body(&self) -> impl Iterator<Item = &[String]> + Clone {
        self.rows[self.body_start..].iter().map(|(_, cells)| &cells[..])
    }

    /// Without its empty cells.
    fn column(&self, at: usize) -> impl Iterator<Item = &str> + Clone {
        self.body().filter_map(move |cells| cells.get(at)).map(String::as_str).filter(|cell| !cell.is_empty())
    }

    fn fit(&self) -> usize {
        self.rows.iter().filter(|(_, cells)| cells.len() == self.width).count()
    }

    /// The widest row above the body, unless it looks like a bad line of the body itself.
    fn header(&self, asked: Option<&UrlColumn>) -> Option<&(u64, Vec<String>)> {
        let names_urls = |cell: &String| {
            let is_asked = matches!(asked, Some(UrlColumn::Name(name)) if name.eq_ignore_ascii_case(cell));
            let words = cell.to_ascii_lowercase();
            is_asked
                || words.split([' ', '_']).count() <= 2
                    && URL_WORDS.iter().any(|word| words.trim_end_matches('s').ends_with(word))
        };
        let named = |cells: &[String]| cells.iter().filter(|cell| !cell.is_empty()).count();
        let is_value = |cell: &str| cell.parse::<f64>().is_ok() && !matches!(cell.parse(), Ok(1900..=2100));
        let is_header = |(_, cells): &&(u64, Vec<String>)| match self.separator {
            Some(_) if named(cells) > 1 && !cells.iter().any(|cell| is_value(cell)) => true,
            _ => cells.len() >= self.width && cells.iter().any(names_urls),
        };
        let above = self.rows[..self.body_start].iter().rev().filter(is_header);
        above.max_by_key(|(_, cells)| (cells.iter().any(names_urls), named(cells)))
    }

    /// A URL may hold any of the separators but the tab, so what looks like a table may be a list of such URLs.
    fn is_meant(&self, lines: &Self, is_named_a_table: bool) -> Result<bool, String> {
        let split = self.body().filter(|cells| cells.len() > 1 && cells.iter().any(|cell| is_address(cell))).count();
        let whole = lines.column(0).filter(|line| is_address(line) && !line.contains('"')).count();
        let is_padded = (1..self.width).all(|at| self.column(at).next().is_none());
        if self.header(None).is_some() || whole < split || is_padded {
            return Ok(true);
        }
        let is_in_queries = self.body().filter(|cells| cells.len() > 1).all(|cells| cells[0].contains('?'));
        match (is_named_a_table, is_in_queries) {
            (true, false) => Ok(true),
            (false, true) => Ok(false),
            _ if self.body().any(|cells| cells.len() != self.width && is_address(&cells[0])) => Ok(false),
            _ => Err(format!(
                "every URL is followed by {:?}, which may be part of it or start another column; say which with --url-column line or --url-column 1",
                char::from(self.separator.unwrap_or_default())
            )),
        }
    }

    fn url_column(&self, names: &[String], asked: Option<&UrlColumn>) -> Result<usize, String> {
        let named = |name: &str| names.iter().position(|known| known.eq_ignore_ascii_case(name));
        match asked {
            Some(&UrlColumn::Number(number)) if number <= self.width.max(names.len()) => return Ok(number - 1),
            Some(UrlColumn::Number(number)) => return Err(format!("it has no column {number}, for --url-column")),
            Some(UrlColumn::Name(name)) if names.is_empty() => {
                return Err(format!("it has no header with {name:?}; give --url-column a number"));
            }
            Some(UrlColumn::Name(name)) => {
                return named(name)
                    .ok_or_else(|| format!("--url-column {name:?} is not among its columns: {}", names.join(", ")));
            }
            Some(UrlColumn::WholeLine) | None => {}
        }
        let addresses = |at| self.column(at).filter(|cell| is_address(cell)).count();
        let most = (0..self.width).map(addresses).max().unwrap_or_default();
        let candidates: Vec<_> = (0..self.width).filter(|&at| 2 * addresses(at) > most).collect();
        let are_hosts =
            |&at: &usize| self.column(at).all(|cell| parse_seed(cell).map_or(true, |seed| is_bare(cell, &seed)));
        let plainly_named = named("url").or_else(|| named("domain").filter(|_| candidates.iter().all(are_hosts)));
        match (&candidates[..], plainly_named.filter(|&at| addresses(at) > 0)) {
            (_, Some(at)) | (&[at], None) => Ok(at),
            ([], None) => Ok(0),
            (several, None) => {
                let label = |&at: &usize| {
                    names
                        .get(at)
                        .filter(|name| !name.is_empty())
                        .map_or((at + 1).to_string(), |name| format!("{name:?}"))
                };
                let labels = Vec::from_iter(several.iter().map(label));
                Err(format!(
                    "the URL column is ambiguous: {} hold addresses; choose one, like --url-column {}",
                    labels.join(" and "),
                    labels[0]
                ))
            }
        }
    }
}
