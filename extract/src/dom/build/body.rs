//! The "in body" mode, on which the modes for tables fall back.

use super::foreign::Space;
use super::stack::Open;
use super::{Builder, Mode, Tag};
use crate::dom::decode::{self, REPLACEMENT};
use crate::dom::tree::{Kind, Record, Span};
use crate::name::Name::{self, *};

impl<'a> Builder<'a> {
    #[inline]
    pub(super) fn text_in_body(&mut self, text: Span) {
        self.reopen_formatting();
        self.insert_text(text);
    }

    pub(super) fn start_tag_in_body(&mut self, tag: &Tag<'a>) {
        match tag.name {
            Span | Other => self.open_inline(tag),
            name if name == P || name.is_plain_block() => self.open_block(tag),
            name if name.is_formatting() => self.open_formatting(tag),
            name if name.belongs_in_head() => self.head_element(tag),
            name if name.is_heading() => {
                self.close_paragraph();
                if self.open.current().name.is_heading() {
                    self.pop();
                }
                self.open(tag);
            }
            Li => self.open_item(tag, &[Li]),
            Dd | Dt => self.open_item(tag, &[Dd, Dt]),
            Pre | Listing => {
                self.open_block(tag);
                self.drops_line_feed_at = self.tokenizer.position();
            }
            Table => {
                self.open_block(tag);
                self.mode = Mode::Table;
            }
            Form if self.open.has(Template) => self.open_block(tag),
            Form if self.form.is_none() => {
                self.close_paragraph();
                self.form = Some(self.open(tag));
            }
            Button => {
                self.close(self.open.in_scope(Button));
                self.open_inline(tag);
            }
            Applet | Marquee | Object => {
                self.open_inline(tag);
                self.formatting.push(None);
            }
            Area | Br | Embed | Frame | Img | Keygen | Wbr => self.insert_inline(tag.name, tag.attributes),
            Image => self.insert_inline(Img, tag.attributes),
            Input => {
                self.close(self.open.in_scope(Select));
                self.insert_inline(Input, tag.attributes);
            }
            Param | Source | Track => _ = self.insert(tag),
            Hr => {
                self.close_paragraph();
                self.end_implied_in(Select, None);
                self.insert(tag);
            }
            Select => {
                if !self.close(self.open.in_scope(Select)) {
                    self.open_inline(tag);
                }
            }
            Option | Optgroup => {
                let spared = (tag.name == Option).then_some(Optgroup);
                if !self.end_implied_in(Select, spared) && self.open.current().name == Option {
                    self.pop();
                }
                self.open_inline(tag);
            }
            Rb | Rp | Rt | Rtc => {
                self.end_implied_in(Ruby, matches!(tag.name, Rp | Rt).then_some(Rtc));
                self.open(tag);
            }
            Iframe | Noembed | Textarea => self.raw_text_element(tag),
            Xmp => {
                self.close_paragraph();
                self.reopen_formatting();
                self.raw_text_element(tag);
            }
            Plaintext => {
                self.open_block(tag);
                let range = self.raw_text(tag);
                let text = self.decoded(range, decode::literal, REPLACEMENT);
                self.text(text);
            }
            Svg | Math => {
                self.reopen_formatting();
                self.open_foreign(tag, if tag.name == Svg { Space::Svg } else { Space::Math });
            }
            Html | Body if !self.open.has(Template) => {
                let first = self.open.elements.iter().take(3).find(|open| open.name == tag.name);
                self.tree.additions.extend(first.map(|open| (open.id, tag.attributes)));
            }
            Html | Head | Body | Form => {}
            name if name.is_table_part() => {}
            _ => self.open_inline(tag),
        }
    }

    pub(super) fn end_tag_in_body(&mut self, tag: &Tag<'a>) {
        let depth = match tag.name {
            Span | Other => return self.close_inline(tag),
            name if name.is_formatting() => return self.close_formatting(tag),
            name if name.is_plain_block() => self.open.in_scope(name),
            name if name.is_heading() => self.open.find(|open| open.name.is_heading(), Open::bounds_scope),
            Button | Dd | Dt | Listing | Pre | Select => self.open.in_scope(tag.name),
            Li => self.open.find_named(Li, |open| open.bounds_scope() || matches!(open.name, Ol | Ul)),
            P => {
                if !self.close_paragraph() {
                    self.insert_record(Record::new(Kind::Element, P, Span::default()));
                }
                return;
            }
            Applet | Marquee | Object => {
                if self.close(self.open.in_scope(tag.name)) {
                    self.forget_formatting();
                }
                return;
            }
            Form if self.open.has(Template) => self.open.in_scope(Form),
            Form => return self.close_form(),
            Br => return self.insert_inline(Br, Span::default()),
            Body | Html => None,
            _ => return self.close_inline(tag),
        };
        self.close(depth);
    }

    #[inline]
    fn open_inline(&mut self, tag: &Tag<'a>) {
        self.reopen_formatting();
        self.open(tag);
    }

    fn insert_inline(&mut self, name: Name, attributes: Span) {
        self.reopen_formatting();
        self.insert_record(Record::new(Kind::Element, name, attributes));
    }

    #[inline]
    pub(super) fn close_inline(&mut self, tag: &Tag<'a>) {
        if self.open.has(tag.name) {
            let is_wanted = |open: Open| open.space == Space::Html && self.is_named_as(open.id, tag);
            self.close(self.open.find(is_wanted, |open| open.name.is_special()));
        }
    }

    #[inline]
    fn open_block(&mut self, tag: &Tag<'a>) {
        self.close_paragraph();
        self.open(tag);
    }

    #[inline]
    fn close_paragraph(&mut self) -> bool {
        self.close(self.open.find_named(P, |open| open.bounds_scope() || open.name == Button))
    }

    /// A list's item closes the one before it, which has one of `names`.
    fn open_item(&mut self, tag: &Tag<'a>, names: &[Name]) {
        if names.iter().any(|&name| self.open.has(name)) {
            let stops = |open: Open| open.name.is_special() && !matches!(open.name, Address | Div | P);
            self.close(self.open.find(|open| names.contains(&open.name), stops));
        }
        self.open_block(tag);
    }

    /// If inside a `container`, closes the elements whose end tags may be left out, and returns true.
    fn end_implied_in(&mut self, container: Name, spared: std::option::Option<Name>) -> bool {
        let is_inside = self.open.in_scope(container).is_some();
        self.pop_while(|name| is_inside && name.has_implied_end() && Some(name) != spared);
        is_inside
    }

    fn close_form(&mut self) {
        let form = self.form.take();
        if let Some(depth) = self.open.find(|open| Some(open.id) == form, Open::bounds_scope) {
            self.pop_while(Name::has_implied_end);
            self.remove(depth);
        }
    }
}
