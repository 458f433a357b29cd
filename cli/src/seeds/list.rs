//! A file of seeds: one on each line, or a table with a column of them.

use std::{fmt::Display, io, path::Path};

use serde_json::Value;

use super::{
    Given,
    layout::{Layout, UrlColumn, holds_an_address},
    rows::{Row, Rows},
};
use crate::{
    error::{Error, Result},
    lines::{Lines, uncommented},
};

/// The layout is judged from this many lines, or from as many as a pipe has ready.
const SAMPLE_LINES: usize = 200;
/// Beyond these, bad lines are only counted.
const MAX_REPORTS: u64 = 100;
const MAX_QUOTED_CHARS: usize = 80;

pub struct List {
    name: String,
    rows: Rows,
    layout: Layout,
    bad_lines: u64,
}

impl List {
    pub fn open(path: &Path, url_column: Option<&UrlColumn>) -> Result<Self> {
        let name = if path == "-" { "standard input".into() } else { path.display().to_string() };
        let mut lines = Lines::open(path).map_err(|error| unreadable(&name, error))?;
        let (mut sample, mut filled, mut has_address) = (Vec::new(), 0, false);
        while filled < SAMPLE_LINES
            && !(has_address && lines.may_block())
            && let Some(line) = lines.next().map_err(|error| unreadable(&name, error))?
        {
            let text = line.text.as_deref().map(uncommented);
            has_address |= text.is_ok_and(holds_an_address);
            // A long preamble of comments must not use up the sample.
            filled += usize::from(text != Ok("") || sample.len() > 10 * SAMPLE_LINES);
            sample.push(line);
        }
        let is_named_a_table =
            [".csv", ".tsv"].iter().any(|end| name.to_ascii_lowercase().trim_end_matches(".gz").ends_with(end));
        let layout = Layout::detect(&sample, url_column, is_named_a_table)
            .map_err(|problem| Error::Usage(format!("cannot read the seeds in {name}: {problem}")))?;
        Ok(Self { name, rows: Rows::new(sample, Some(lines), layout.separator), layout, bad_lines: 0 })
    }

    pub fn columns(&self) -> Vec<String> {
        self.layout.others.iter().map(|(_, name)| name.clone()).collect()
    }

    fn seed_of(&self, mut cells: Vec<String>) -> std::result::Result<Given, String> {
        let mut take = |at: usize| cells.get_mut(at).map(std::mem::take).filter(|cell| !cell.is_empty());
        let text = take(self.layout.url).ok_or("it is left out, because its URL is missing")?;
        let columns = self.layout.others.iter().map(|(at, name)| (name, Value::from(take(*at))));
        let columns = (!self.layout.others.is_empty()).then(|| Value::from_iter(columns).to_string());
        if cells.iter().any(|cell| !cell.is_empty()) {
            return Err(
                "it is left out, because it has more cells than the first lines; quote a cell that holds the separator"
                    .into(),
            );
        }
        let seed = Given::parse(&text).map_err(|problem| format!("{} is left out: {problem}", quoted(&text)))?;
        Ok(Given { columns, ..seed })
    }

    fn report(&mut self, line: u64, problem: impl Display) {
        self.bad_lines += 1;
        if self.bad_lines <= MAX_REPORTS {
            tracing::warn!("{}, line {line}: {problem}", self.name);
        }
    }
}

impl Iterator for List {
    type Item = Result<Given>;

    fn next(&mut self) -> Option<Self::Item> {
        while let Some(row) = self.rows.next().transpose() {
            match row {
                Err(error) => return Some(Err(unreadable(&self.name, error))),
                Ok(Row { number, .. }) if number <= self.layout.header_line => {}
                Ok(Row { number, cells: Err(problem) }) => {
                    self.report(number, format_args!("it is left out, because {problem}"))
                }
                Ok(Row { number, cells: Ok(cells) }) => match self.seed_of(cells) {
                    Ok(seed) => return Some(Ok(seed)),
                    Err(problem) => self.report(number, problem),
                },
            }
        }
        if self.bad_lines > MAX_REPORTS {
            tracing::warn!("{}: {} more lines are left out", self.name, self.bad_lines - MAX_REPORTS);
        }
        None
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

fn unreadable(name: &str, error: io::Error) -> Error {
    let may_be_url = name.contains("://") || error.kind() == io::ErrorKind::NotFound;
    let hint = if may_be_url { "; --seeds takes a file, and a URL goes without it" } else { "" };
    Error::Usage(format!("cannot read the seeds in {name}: {error}{hint}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_file_gives_seeds_or_a_refusal() {
        let pieces: [&[u8]; 16] = [
            b"a.test",
            b"http://b.test/",
            b"url",
            b"1",
            b",",
            b";",
            b"\t",
            b"|",
            b"\"",
            b"\n",
            b"\n",
            b"\r",
            b"#",
            b" ",
            b"\xff",
            "é".as_bytes(),
        ];
        let (mut rng, file) = (fastrand::Rng::with_seed(6), tempfile::NamedTempFile::new().unwrap());
        let mut seeds = 0;
        for _ in 0..500 {
            std::fs::write(
                &file,
                Vec::from_iter((0..rng.usize(..30)).flat_map(|_| rng.choice(pieces).unwrap()).copied()),
            )
            .unwrap();
            for seed in List::open(file.path(), None).into_iter().flatten() {
                assert!(seed.unwrap().url.has_host());
                seeds += 1;
            }
        }
        assert!(seeds > 50);
    }

    /// At this size, anything quadratic would not end within CI's time.
    #[test]
    fn quotes_that_never_close_cost_no_more_than_their_length() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "1,a.test\n".repeat(200) + &"x\",\"y\n".repeat(5_000) + "2,b.test").unwrap();
        assert_eq!(List::open(file.path(), None).unwrap().count(), 201);
    }
}
