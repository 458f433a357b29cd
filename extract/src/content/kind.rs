//! What each element is to a reader.

use crate::dom::Node;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    /// Text, and elements that leave it as it is.
    #[default]
    Inline,
    /// Never part of the content: scripts, controls, embedded things.
    Unread,
    Link,
    Strong,
    Emphasis,
    Struck,
    Code,
    Image,
    Break,
    Rule,
    Block,
    Paragraph,
    Heading(u8),
    Preformatted,
    Quote,
    List,
    Item,
    Term,
    Table,
    Row,
    Cell,
}

impl Kind {
    pub fn of(node: Node<'_>) -> Kind {
        match node.name() {
            "a" if node.attribute("href").is_some() => Kind::Link,
            "b" | "strong" => Kind::Strong,
            "i" | "em" => Kind::Emphasis,
            "s" | "del" | "strike" => Kind::Struck,
            "code" | "kbd" | "samp" | "tt" => Kind::Code,
            "img" => Kind::Image,
            "br" => Kind::Break,
            "hr" => Kind::Rule,
            "p" => Kind::Paragraph,
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => Kind::Heading(name.as_bytes()[1] - b'0'),
            "pre" | "listing" | "xmp" | "plaintext" => Kind::Preformatted,
            "blockquote" => Kind::Quote,
            "ul" | "ol" | "menu" | "dir" => Kind::List,
            "li" => Kind::Item,
            "dt" => Kind::Term,
            "table" => Kind::Table,
            "tr" => Kind::Row,
            "td" | "th" => Kind::Cell,
            "address" | "article" | "aside" | "body" | "caption" | "center" | "dd" | "details" | "dialog" | "div"
            | "dl" | "fieldset" | "figcaption" | "figure" | "footer" | "form" | "header" | "hgroup" | "html"
            | "legend" | "main" | "nav" | "search" | "section" | "summary" => Kind::Block,
            // An accordion's titles are buttons.
            "button" if node.parent().is_some_and(|parent| matches!(parent.name(), "h2" | "h3" | "h4" | "dt")) => {
                Kind::Inline
            }
            "annotation" | "annotation-xml" | "audio" | "button" | "canvas" | "datalist" | "head" | "iframe"
            | "noembed" | "noframes" | "noscript" | "object" | "rp" | "rt" | "script" | "select" | "style" | "svg"
            | "template" | "textarea" | "title" | "video" => Kind::Unread,
            _ => Kind::Inline,
        }
    }

    pub fn is_block(self) -> bool {
        use Kind::*;
        !matches!(self, Inline | Unread | Link | Strong | Emphasis | Struck | Code | Image | Break)
    }
}
