//! Follows SVG and MathML, in which `title`, `style` and `script` are ordinary elements and CDATA sections exist.

use super::tag::Tag;
use crate::name::Name;

/// Deeper elements go untracked, which bounds the search for an end tag's element.
const MAX_DEPTH: usize = 64;

/// The open elements from the outermost `svg` or `math` inwards.
#[derive(Default)]
pub(super) struct ForeignContent<'a> {
    open: Vec<(&'a [u8], Kind)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Svg,
    MathMl,
    /// An SVG or MathML element whose children are HTML.
    IntegrationPoint,
    Html,
}

impl<'a> ForeignContent<'a> {
    pub fn is_open(&self) -> bool {
        !self.open.is_empty()
    }

    pub fn allows_cdata(&self) -> bool {
        self.current() != Kind::Html
    }

    /// Takes note of a tag, and returns whether it opens an SVG or MathML element.
    pub fn follow(&mut self, tag: Tag<'a>) -> bool {
        let mut buffer = [0; 16];
        let name = lowercase(tag.name, &mut buffer);
        if tag.is_end {
            self.close(tag.name, name);
            return false;
        }
        if ends_foreign_content(name, &tag) {
            self.return_to_html();
        }
        let in_annotation = self.open.last().is_some_and(|(name, _)| name.eq_ignore_ascii_case(b"annotation-xml"));
        let kind = match (self.current(), name) {
            (Kind::Svg, b"foreignobject" | b"desc" | b"title") => Kind::IntegrationPoint,
            (Kind::Svg, _) => Kind::Svg,
            (Kind::MathMl, b"mi" | b"mo" | b"mn" | b"ms" | b"mtext") => Kind::IntegrationPoint,
            (Kind::MathMl, b"svg") if in_annotation => Kind::Svg,
            (Kind::MathMl, _) | (_, b"math") => Kind::MathMl,
            (_, b"svg") => Kind::Svg,
            _ => Kind::Html,
        };
        let stays_open = if kind == Kind::Html { self.is_open() && !is_void(name) } else { !tag.is_self_closing };
        if stays_open && self.open.len() < MAX_DEPTH {
            self.open.push((tag.name, kind));
        }
        kind != Kind::Html
    }

    fn current(&self) -> Kind {
        self.open.last().map_or(Kind::Html, |&(_, kind)| kind)
    }

    fn close(&mut self, written: &[u8], name: &[u8]) {
        if matches!(name, b"p" | b"br") {
            self.return_to_html();
        }
        if let Some(depth) = self.open.iter().rposition(|(open, _)| open.eq_ignore_ascii_case(written)) {
            self.open.truncate(depth);
        } else if often_wraps_an_image(name) {
            // The HTML elements around an `svg` are not tracked, so this is taken to close one of them.
            self.return_to_html();
        }
    }

    fn return_to_html(&mut self) {
        while matches!(self.current(), Kind::Svg | Kind::MathMl) {
            self.open.pop();
        }
    }
}

/// A name too long for the buffer is none of those that matter here, and comes back empty.
fn lowercase<'b>(name: &[u8], buffer: &'b mut [u8]) -> &'b [u8] {
    let Some(copy) = buffer.get_mut(..name.len()) else { return &[] };
    copy.copy_from_slice(name);
    copy.make_ascii_lowercase();
    copy
}

/// The start tags that end foreign content, from the standard's "rules for parsing tokens in foreign content".
#[rustfmt::skip]
pub(crate) fn ends_foreign_content(name: &[u8], tag: &Tag<'_>) -> bool {
    if name == b"font" {
        return ["color", "face", "size"].iter().any(|name| tag.attribute(name).is_some());
    }
    matches!(
        name,
        b"b" | b"big" | b"blockquote" | b"body" | b"br" | b"center" | b"code" | b"dd" | b"div" | b"dl" | b"dt" | b"em"
            | b"embed" | b"h1" | b"h2" | b"h3" | b"h4" | b"h5" | b"h6" | b"head" | b"hr" | b"i" | b"img" | b"li"
            | b"listing" | b"menu" | b"meta" | b"nobr" | b"ol" | b"p" | b"pre" | b"ruby" | b"s" | b"small" | b"span"
            | b"strong" | b"strike" | b"sub" | b"sup" | b"table" | b"tt" | b"u" | b"ul" | b"var"
    )
}

#[rustfmt::skip]
fn often_wraps_an_image(name: &[u8]) -> bool {
    matches!(
        name,
        b"a" | b"article" | b"aside" | b"button" | b"div" | b"figure" | b"footer" | b"header" | b"i" | b"label" | b"li"
            | b"main" | b"nav" | b"section" | b"span" | b"td" | b"template" | b"th"
    )
}

/// The name may be in any case.
pub(crate) fn is_void(name: &[u8]) -> bool {
    str::from_utf8(lowercase(name, &mut [0; 16])).is_ok_and(|name| Name::of(name).is_void())
}
