//! RFC 4180, with a column for each field, and no cell that a spreadsheet would run.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use crate::{
    Row, Table,
    format::Sink,
    stream::{BUFFER_BYTES, Stream},
    table::View,
};

pub struct Csv<T> {
    view: View<T>,
    writer: csv::Writer<Stream>,
    room: String,
}

impl<T: Row> Csv<T> {
    pub fn new(table: &Table<T>, stream: Stream) -> io::Result<Self> {
        let mut writer = csv::WriterBuilder::new().buffer_capacity(BUFFER_BYTES).from_writer(stream);
        write_line(&mut writer, table.flat.columns.iter().map(|column| &*column.name))?;
        writer.flush()?;
        Ok(Self { view: table.flat.clone(), writer, room: String::new() })
    }
}

impl<T: Row> Sink<T> for Csv<T> {
    fn push(&mut self, row: &T) -> io::Result<()> {
        self.view.lines(row, |cells| {
            cells.iter().try_for_each(|cell| self.writer.write_field(&*inert(cell.text(&mut self.room))))?;
            write_line(&mut self.writer, [])
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error)?.finish()
    }
}

/// Writes the cells, and ends the line.
pub fn write_line<'a>(
    writer: &mut csv::Writer<impl Write>,
    cells: impl IntoIterator<Item = &'a str>,
) -> io::Result<()> {
    cells.into_iter().try_for_each(|cell| writer.write_field(&*inert(cell)))?;
    Ok(writer.write_record(None::<&[u8]>)?)
}

/// An apostrophe makes a spreadsheet take a would-be formula as text. A signed number needs none.
fn inert(text: &str) -> Cow<'_, str> {
    if could_run(text) && !is_signed_number(text) { format!("'{text}").into() } else { text.into() }
}

pub fn could_run(text: &str) -> bool {
    // Some spreadsheets drop these before they look at a cell.
    let visible = text.trim_start_matches(|c: char| c.is_whitespace() || c.is_control() || c == '\u{feff}');
    text.starts_with(['\t', '\r']) || visible.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// Read as a formula it is one constant: it has no name, no bracket and no operator between two values.
fn is_signed_number(text: &str) -> bool {
    let Some(unsigned) = text.strip_prefix(['-', '+']) else { return false };
    let number = unsigned.strip_suffix('%').unwrap_or(unsigned);
    let (digits, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    digits.contains(|c: char| c.is_ascii_digit())
        && digits.chars().all(|c| c.is_ascii_digit() || c == '.' || c == ',')
        && exponent.parse::<i16>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::inert;

    #[test]
    fn formulas_become_text_and_numbers_stay() {
        let formulas =
            ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", " =1", "\0=1", "\n-A1", "-", "-E1", "-1e", "-1e2+3"];
        for formula in formulas {
            assert_eq!(inert(formula), format!("'{formula}"));
        }
        for harmless in ["-12.50", "+3", "-1,200", "-1e-7", "-2.5E+21", "-5%", "a=b", ""] {
            assert_eq!(inert(harmless), harmless);
        }
    }
}
