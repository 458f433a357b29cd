//! The modes for the inside of a table.

use super::stack::Open;
use super::{Builder, Mode, Tag};
use crate::dom::tree::Span;
use crate::name::Name::{self, *};
use crate::text::keywords;

impl<'a> Builder<'a> {
    pub(super) fn start_tag_in_table(&mut self, tag: &Tag<'a>) {
        match (self.mode, tag.name) {
            (Mode::Cell | Mode::Caption, name) if !name.is_table_part() => self.start_tag_in_body(tag),
            (Mode::ColumnGroup, Col) => _ = self.insert(tag),
            (Mode::ColumnGroup, Html | Template) => self.start_tag_in_body(tag),
            (Mode::Row, Td | Th) => self.open_part(tag, Mode::Cell),
            (Mode::TableBody, Tr) => self.open_part(tag, Mode::Row),
            (Mode::TableBody, Td | Th) => self.imply_part(Tr, Mode::Row, tag),
            (Mode::Table, Caption) => self.open_part(tag, Mode::Caption),
            (Mode::Table, Colgroup) => self.open_part(tag, Mode::ColumnGroup),
            (Mode::Table, Col) => self.imply_part(Colgroup, Mode::ColumnGroup, tag),
            (Mode::Table, Tbody | Tfoot | Thead) => self.open_part(tag, Mode::TableBody),
            (Mode::Table, Td | Th | Tr) => self.imply_part(Tbody, Mode::TableBody, tag),
            (mode, name) if mode == Mode::ColumnGroup || name.is_table_part() => {
                if self.close_part() {
                    self.start_tag(tag);
                }
            }
            (_, Table) => {
                if self.close(self.in_table(&[Table])) {
                    self.reset_mode();
                    self.start_tag(tag);
                }
            }
            (_, Script | Style | Template) => self.head_element(tag),
            (_, Input)
                if tag.written.attribute("type").is_some_and(|it| keywords(it).eq_ignore_ascii_case("hidden")) =>
            {
                self.insert(tag);
            }
            (_, Form) if self.form.is_none() && !self.open.has(Template) => self.form = Some(self.insert(tag)),
            (_, Form) => {}
            _ => self.foster(|builder| builder.start_tag_in_body(tag)),
        }
    }

    pub(super) fn end_tag_in_table(&mut self, tag: &Tag<'a>) {
        match (self.mode, tag.name) {
            (_, Col)
            | (Mode::Cell | Mode::Caption | Mode::Table | Mode::TableBody | Mode::Row, Body | Html | Colgroup) => {}
            (Mode::ColumnGroup, name) => {
                if self.close_part() && name != Colgroup {
                    self.end_tag(tag);
                }
            }
            (Mode::Table, Table) => {
                if self.close(self.in_table(&[Table])) {
                    self.reset_mode();
                }
            }
            (mode, name) if name == Table || name.is_table_part() => {
                // In a template, the end of a table closes its parts even though no table is open.
                let applies = (name == Table && mode != Mode::Cell) || self.in_table(&[name]).is_some();
                if applies && self.close_part() && !parts(mode).contains(&name) {
                    self.end_tag(tag);
                }
            }
            (Mode::Cell | Mode::Caption, _) => self.end_tag_in_body(tag),
            _ => self.foster(|builder| builder.end_tag_in_body(tag)),
        }
    }

    pub(super) fn text_in_table(&mut self, text: Span) {
        let (space, rest) = self.split_space(text);
        if self.mode == Mode::ColumnGroup {
            self.insert_text(space);
            if rest.len() > 0 && self.close_part() {
                self.text(rest);
            }
        } else if rest.len() == 0 && self.open.current().name.holds_only_table_parts() {
            self.insert_text(space);
        } else {
            self.foster(|builder| builder.text_in_body(text));
        }
    }

    fn open_part(&mut self, tag: &Tag<'a>, mode: Mode) {
        self.close_strays();
        self.open_in_mode(tag, mode);
        if matches!(mode, Mode::Cell | Mode::Caption) {
            self.formatting.push(None);
        }
    }

    /// Opens the part that the tag has to be in.
    fn imply_part(&mut self, name: Name, mode: Mode, tag: &Tag<'a>) {
        self.close_strays();
        self.open_implied(name);
        self.mode = mode;
        self.start_tag(tag);
    }

    /// Closes the elements that were moved out of the table.
    fn close_strays(&mut self) {
        self.pop_while(|name| !name.holds_only_table_parts() && !matches!(name, Template | Html));
    }

    /// Closes the part that the mode is for, and returns whether one was open.
    fn close_part(&mut self) -> bool {
        let was_open = self.close(self.in_table(parts(self.mode)));
        if was_open {
            if matches!(self.mode, Mode::Cell | Mode::Caption) {
                self.forget_formatting();
            }
            self.mode = match self.mode {
                Mode::Cell => Mode::Row,
                Mode::Row => Mode::TableBody,
                _ => Mode::Table,
            };
        }
        was_open
    }

    /// The depth of an element of the innermost table that has one of the names.
    fn in_table(&self, names: &[Name]) -> std::option::Option<usize> {
        self.open.find(|open| names.contains(&open.name), |open: Open| matches!(open.name, Table | Template))
    }

    fn foster(&mut self, act: impl FnOnce(&mut Self)) {
        self.is_fostering = true;
        act(self);
        self.is_fostering = false;
    }
}

fn parts(mode: Mode) -> &'static [Name] {
    match mode {
        Mode::Cell => &[Td, Th],
        Mode::Row => &[Tr],
        Mode::TableBody => &[Tbody, Tfoot, Thead],
        Mode::Caption => &[Caption],
        Mode::ColumnGroup => &[Colgroup],
        _ => &[],
    }
}
