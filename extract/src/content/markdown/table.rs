//! Lays cells out as a GFM table, which has one header row and no spans.

use super::super::kind::Kind;
use super::super::survey::Survey;
use crate::dom::Node;

/// Spans are honoured, and short rows filled, this far. So a cell adds a bounded number of empty ones.
const COLUMNS: usize = 64;
/// Bytes of text that make a cell of a table without headers a column of the page.
const PAGE_COLUMN: u32 = 1_000;

pub(super) struct Table<'d> {
    pub node: Node<'d>,
    /// The cell being written. Tables within it are flattened.
    pub cell: Option<Node<'d>>,
    /// A cell can hold code only as spans, which lose its indentation, so its code blocks follow the table too.
    pub listings: Vec<Node<'d>>,
    rows: Vec<Vec<String>>,
    has_header: bool,
    /// For each column, the first row that no cell above reaches into.
    free_from: [usize; COLUMNS],
}

impl<'d> Table<'d> {
    /// `None` for a table that only arranges the page.
    pub fn of_data(node: Node<'d>, survey: &Survey) -> Option<Self> {
        if node.attribute("role").is_some_and(|role| matches!(&*role, "presentation" | "none")) {
            return None;
        }
        let parts = node.children().flat_map(|part| std::iter::once(part).chain(part.children()));
        let rows: Vec<Node<'_>> = parts.filter(|&part| survey[part].kind == Kind::Row).collect();
        let cells = || rows.iter().flat_map(|row| row.children()).filter(|&cell| survey[cell].kind == Kind::Cell);
        let arranges = |cell: Node<'_>| {
            let facts = &survey[cell];
            facts.has_structure || facts.all.text > PAGE_COLUMN || rows.len() == 1 && facts.all.listings > 0
        };
        let has_headers = cells().any(|cell| cell.name() == "th") || node.children().any(|part| part.name() == "thead");
        let is_data = has_headers || cells().nth(1).is_some() && !cells().any(arranges);
        let free_from = [0; COLUMNS];
        is_data.then(|| Table {
            node,
            cell: None,
            listings: Vec::new(),
            rows: Vec::new(),
            has_header: false,
            free_from,
        })
    }

    pub fn start_row(&mut self, row: Node<'_>) {
        if self.rows.is_empty() {
            let is_label = |cell: Node<'_>| cell.name() != "td" || cell.first_child().is_none();
            self.has_header = row.parent().is_some_and(|part| part.name() == "thead") || row.children().all(is_label);
        }
        self.rows.push(Vec::new());
    }

    pub fn add_cell(&mut self, cell: Node<'_>, text: &str) {
        let span = |name| cell.attribute(name).and_then(|span| span.trim().parse().ok()).unwrap_or(1usize).max(1);
        let number = self.rows.len().saturating_sub(1);
        let Some(row) = self.rows.last_mut() else { return };
        while self.free_from.get(row.len()).is_some_and(|&free| free > number) {
            row.push(String::new());
        }
        let start = row.len();
        row.push(text.replace('|', "\\|").replace('\n', "<br>"));
        row.resize(start.saturating_add(span("colspan")).min(COLUMNS).max(row.len()), String::new());
        for free in self.free_from.iter_mut().take(row.len()).skip(start) {
            *free = number.saturating_add(span("rowspan"));
        }
    }

    pub fn lines(mut self) -> impl Iterator<Item = String> {
        let has_text = |row: &Vec<String>| row.iter().any(|cell| !cell.is_empty());
        self.has_header &= self.rows.first().is_some_and(has_text);
        self.rows.retain(has_text);
        let width = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        if width > 0 {
            if !self.has_header {
                self.rows.insert(0, Vec::new());
            }
            self.rows[0].resize(width, String::new());
            self.rows.insert(1, vec!["---".to_owned(); width]);
        }
        self.rows.into_iter().map(move |mut row| {
            row.resize(width.min(COLUMNS).max(row.len()), String::new());
            format!("| {} |", row.join(" | "))
        })
    }
}
