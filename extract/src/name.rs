//! The element names that the HTML standard's parser treats specially, and the sets that it puts them in.

use self::Name::*;

macro_rules! names {
    ($($variant:ident $text:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Name { $($variant,)* Other }

        impl Name {
            #[inline]
            pub fn of(lowercase: &str) -> Name {
                // Patterns of bytes compile to a decision tree, and patterns of `str` to a row of comparisons.
                #[allow(non_upper_case_globals)]
                mod bytes { $(pub const $variant: &[u8] = $text.as_bytes();)* }
                match lowercase.as_bytes() { $(bytes::$variant => $variant,)* _ => Other }
            }

            pub fn as_str(self) -> &'static str {
                match self { $($variant => $text,)* Other => "" }
            }
        }
    };
}

names! {
    A "a" Address "address" AnnotationXml "annotation-xml" Applet "applet" Area "area" Article "article"
    Aside "aside" B "b" Base "base" Basefont "basefont" Bgsound "bgsound" Big "big" Blockquote "blockquote"
    Body "body" Br "br" Button "button" Caption "caption" Center "center" Code "code" Col "col"
    Colgroup "colgroup" Dd "dd" Desc "desc" Details "details" Dialog "dialog" Dir "dir" Div "div" Dl "dl"
    Dt "dt" Em "em" Embed "embed" Fieldset "fieldset" Figcaption "figcaption" Figure "figure" Font "font"
    Footer "footer" Foreignobject "foreignobject" Form "form" Frame "frame" H1 "h1" H2 "h2" H3 "h3" H4 "h4"
    H5 "h5" H6 "h6" Head "head" Header "header" Hgroup "hgroup" Hr "hr" Html "html" I "i" Iframe "iframe"
    Image "image" Img "img" Input "input" Keygen "keygen" Legend "legend" Li "li" Link "link" Listing "listing"
    Main "main" Malignmark "malignmark" Marquee "marquee" Math "math" Menu "menu" Meta "meta" Mglyph "mglyph"
    Mi "mi" Mn "mn" Mo "mo" Ms "ms" Mtext "mtext" Nav "nav" Nobr "nobr" Noembed "noembed" Noframes "noframes"
    Noscript "noscript" Object "object" Ol "ol" Optgroup "optgroup" Option "option" P "p" Param "param"
    Plaintext "plaintext" Pre "pre" Rb "rb" Rp "rp" Rt "rt" Rtc "rtc" Ruby "ruby" S "s" Script "script"
    Search "search" Section "section" Select "select" Small "small" Source "source" Span "span" Strike "strike"
    Strong "strong" Style "style" Sub "sub" Summary "summary" Sup "sup" Svg "svg" Table "table" Tbody "tbody"
    Td "td" Template "template" Textarea "textarea" Tfoot "tfoot" Th "th" Thead "thead" Title "title" Tr "tr"
    Track "track" Tt "tt" U "u" Ul "ul" Var "var" Wbr "wbr" Xmp "xmp"
}

#[rustfmt::skip]
impl Name {
    pub const COUNT: usize = Other as usize + 1;

    pub fn is_heading(self) -> bool {
        matches!(self, H1 | H2 | H3 | H4 | H5 | H6)
    }

    /// Blocks whose tags do no more than close a paragraph, and open or close the element.
    pub fn is_plain_block(self) -> bool {
        matches!(self, Address | Article | Aside | Blockquote | Center | Details | Dialog | Dir | Div | Dl | Fieldset
            | Figcaption | Figure | Footer | Header | Hgroup | Main | Menu | Nav | Ol | Search | Section | Summary | Ul)
    }

    /// Elements that are reopened when a block closes them early.
    pub fn is_formatting(self) -> bool {
        matches!(self, A | B | Big | Code | Em | Font | I | Nobr | S | Small | Strike | Strong | Tt | U)
    }

    pub fn is_table_part(self) -> bool {
        matches!(self, Caption | Col | Colgroup | Tbody | Td | Tfoot | Th | Thead | Tr)
    }

    /// Parts of a table in which neither text nor other elements belong.
    pub fn holds_only_table_parts(self) -> bool {
        matches!(self, Table | Tbody | Tfoot | Thead | Tr)
    }

    pub fn belongs_in_head(self) -> bool {
        matches!(self, Base | Basefont | Bgsound | Link | Meta | Noframes | Script | Style | Template | Title)
    }

    pub fn is_void(self) -> bool {
        matches!(self, Area | Base | Basefont | Bgsound | Br | Col | Embed | Frame | Hr | Img | Input | Keygen | Link
            | Meta | Param | Source | Track | Wbr)
    }

    /// Elements whose text has no character references.
    pub fn holds_literal_text(self) -> bool {
        matches!(self, Iframe | Noembed | Noframes | Plaintext | Script | Style | Xmp)
    }

    pub fn has_implied_end(self) -> bool {
        matches!(self, Dd | Dt | Li | Optgroup | Option | P | Rb | Rp | Rt | Rtc)
    }

    /// Elements that most end tags inside them cannot reach past.
    pub fn bounds_scope(self) -> bool {
        matches!(self, Applet | Caption | Html | Marquee | Object | Select | Table | Td | Template | Th)
    }

    /// The standard's "special" elements, of those that can stay open. An inline element's end tag stops at them.
    pub fn is_special(self) -> bool {
        (self.is_plain_block() && !matches!(self, Dialog | Search))
            || self.is_heading() || self.is_table_part() || self.bounds_scope()
            || matches!(self, Body | Button | Dd | Dt | Form | Head | Li | Listing | Noscript | P | Plaintext | Pre)
    }

    /// Elements that a reader sees apart from the text around them.
    pub fn separates_words(self) -> bool {
        self.is_plain_block() || self.is_heading() || self.is_table_part()
            || matches!(self, Body | Br | Dd | Dt | Form | Hr | Legend | Li | Listing | Optgroup | Option | P
                | Plaintext | Pre | Table | Title | Xmp)
    }
}
