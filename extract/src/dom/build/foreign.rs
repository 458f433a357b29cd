//! SVG and MathML.

use super::stack::Open;
use super::{Builder, Tag};
use crate::name::Name::*;
use crate::scanner::ends_foreign_content;
use crate::text::keywords;

/// An element's namespace, and whether its children go back to HTML.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Space {
    Html,
    Svg,
    /// `foreignObject`, `desc` or `title`.
    SvgText,
    Math,
    /// `mi`, `mtext` and the like.
    MathText,
    /// An `annotation-xml` that says it holds HTML.
    MathHtml,
}

impl Space {
    #[inline]
    pub fn holds_html(self) -> bool {
        !matches!(self, Space::Svg | Space::Math)
    }
}

impl<'a> Builder<'a> {
    pub(super) fn start_tag_in_foreign(&mut self, tag: &Tag<'a>) {
        let Open { id, space, .. } = self.open.current();
        match (space, tag.name) {
            (Space::MathText, Mglyph | Malignmark) => self.open_foreign(tag, Space::Math),
            (Space::Math, Svg) if self.tree[id].name == AnnotationXml => self.start_tag(tag),
            _ if space.holds_html() || ends_foreign_content(tag.name.as_str().as_bytes(), &tag.written) => {
                self.return_to_html();
                self.start_tag(tag);
            }
            _ => self.open_foreign(tag, space),
        }
    }

    pub(super) fn end_tag_in_foreign(&mut self, tag: &Tag<'a>) {
        if matches!(tag.name, P | Br) {
            self.return_to_html();
            return self.end_tag(tag);
        }
        let is_html = |open: Open| open.space == Space::Html;
        if !self.close(self.open.find(|open| !is_html(open) && self.is_named_as(open.id, tag), is_html)) {
            self.end_tag(tag);
        }
    }

    pub(super) fn open_foreign(&mut self, tag: &Tag<'a>, space: Space) {
        let is_html = |encoding| {
            ["text/html", "application/xhtml+xml"].iter().any(|html| keywords(encoding).eq_ignore_ascii_case(html))
        };
        let space = match (space, tag.name) {
            (Space::Svg, Foreignobject | Desc | Title) => Space::SvgText,
            (Space::Math, Mi | Mn | Mo | Ms | Mtext) => Space::MathText,
            (Space::Math, AnnotationXml) if tag.written.attribute("encoding").is_some_and(is_html) => Space::MathHtml,
            _ => space,
        };
        let id = self.insert(tag);
        self.tree[id].is_foreign = true;
        if !tag.written.is_self_closing {
            self.push(id, Other, space);
        }
    }

    fn return_to_html(&mut self) {
        while !self.open.current().space.holds_html() {
            self.pop();
        }
    }
}
