//! The modes before the body, and templates.

use super::foreign::Space;
use super::{Builder, Mode, Tag};
use crate::dom::tree::Span;
use crate::name::Name::*;

impl<'a> Builder<'a> {
    pub(super) fn start_tag_before_body(&mut self, tag: &Tag<'a>) {
        match (self.mode, tag.name) {
            (Mode::BeforeHtml, Html) => self.open_in_mode(tag, Mode::BeforeHead),
            (_, Html) => self.start_tag_in_body(tag),
            (Mode::BeforeHead, Head) => {
                self.head = self.open(tag);
                self.mode = Mode::Head;
            }
            (Mode::Head, Noscript) => self.open_in_mode(tag, Mode::HeadNoscript),
            (Mode::Head, name) if name.belongs_in_head() => self.head_element(tag),
            (Mode::HeadNoscript, Basefont | Bgsound | Iframe | Img | Link | Meta | Noframes | Style) => {
                self.head_element(tag);
            }
            (Mode::Head | Mode::HeadNoscript | Mode::AfterHead, Head) | (Mode::HeadNoscript, Noscript) => {}
            (Mode::AfterHead, Body) => self.open_in_mode(tag, Mode::Body),
            (Mode::AfterHead, name) if name.belongs_in_head() => {
                self.tree.is_shuffled = true;
                let depth = self.open.elements.len();
                self.push(self.head, Head, Space::Html);
                self.head_element(tag);
                self.remove(depth);
            }
            _ => {
                self.move_towards_body();
                self.start_tag(tag);
            }
        }
    }

    pub(super) fn end_tag_before_body(&mut self, tag: &Tag<'a>) {
        match (self.mode, tag.name) {
            (Mode::Head, Head) | (Mode::HeadNoscript, Noscript) => self.move_towards_body(),
            (Mode::HeadNoscript, Body | Html) => {}
            (Mode::BeforeHtml | Mode::BeforeHead, Head) | (_, Body | Html | Br) => {
                self.move_towards_body();
                self.end_tag(tag);
            }
            _ => {}
        }
    }

    pub(super) fn text_before_body(&mut self, text: Span) {
        let (space, rest) = self.split_space(text);
        if self.mode >= Mode::Head {
            self.insert_text(space);
        }
        if rest.len() > 0 {
            self.move_towards_body();
            self.text(rest);
        }
    }

    /// Every page has a head and a body.
    pub(super) fn end_of_page(&mut self) {
        if self.open.has(Template) {
            self.close(self.open.elements.iter().position(|open| open.name == Template));
            self.template_modes.clear();
            self.reset_mode();
        }
        while self.mode < Mode::Body {
            self.move_towards_body();
        }
    }

    /// Acts on the tag that the page has left out.
    fn move_towards_body(&mut self) {
        match self.mode {
            Mode::BeforeHtml => _ = self.open_implied(Html),
            Mode::BeforeHead => self.head = self.open_implied(Head),
            Mode::AfterHead => _ = self.open_implied(Body),
            _ => self.pop(),
        }
        self.mode = match self.mode {
            Mode::BeforeHtml => Mode::BeforeHead,
            Mode::BeforeHead | Mode::HeadNoscript => Mode::Head,
            Mode::Head => Mode::AfterHead,
            _ => Mode::Body,
        };
    }

    pub(super) fn open_in_mode(&mut self, tag: &Tag<'a>, mode: Mode) {
        self.open(tag);
        self.mode = mode;
    }

    /// One of the elements that belong in the head, wherever it is.
    pub(super) fn head_element(&mut self, tag: &Tag<'a>) {
        match tag.name {
            Template => {
                self.formatting.push(None);
                self.template_modes.push(Mode::Template);
                self.open_in_mode(tag, Mode::Template);
            }
            name if name.is_void() => _ = self.insert(tag),
            _ => self.raw_text_element(tag),
        }
    }

    /// A template's first element decides what it is a part of.
    pub(super) fn start_tag_in_template(&mut self, tag: &Tag<'a>) {
        self.mode = match tag.name {
            name if name.belongs_in_head() => return self.head_element(tag),
            Caption | Colgroup | Tbody | Tfoot | Thead => Mode::Table,
            Col => Mode::ColumnGroup,
            Tr => Mode::TableBody,
            Td | Th => Mode::Row,
            _ => Mode::Body,
        };
        self.template_modes.pop();
        self.template_modes.push(self.mode);
        self.start_tag(tag);
    }

    pub(super) fn close_template(&mut self) {
        if self.close(self.open.find_named(Template, |_| false)) {
            self.forget_formatting();
            self.template_modes.pop();
            self.reset_mode();
        }
    }

    /// Finds the mode from the open elements.
    pub(super) fn reset_mode(&mut self) {
        let mode_in = |name| match name {
            Td | Th => Some(Mode::Cell),
            Tr => Some(Mode::Row),
            Tbody | Tfoot | Thead => Some(Mode::TableBody),
            Caption => Some(Mode::Caption),
            Colgroup => Some(Mode::ColumnGroup),
            Table => Some(Mode::Table),
            Template => self.template_modes.last().copied(),
            Head => Some(Mode::Head),
            Body => Some(Mode::Body),
            _ => None,
        };
        let depth = self.open.find(|open| mode_in(open.name).is_some(), |_| false);
        self.mode = depth.and_then(|depth| mode_in(self.open.elements[depth].name)).unwrap_or(Mode::AfterHead);
    }
}
