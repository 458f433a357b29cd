//! A node written out, as text or as HTML.

use super::{Edge, Kind, Name, Node};
use crate::text::collapse_whitespace;

impl Node<'_> {
    /// The text as a reader sees it. A script, style, template or comment gives its own only when it is this node.
    pub fn text(self) -> String {
        let mut text = String::from(self.as_comment().unwrap_or_default());
        let mut edges = self.traverse();
        while let Some(edge) = edges.next() {
            let (Edge::Open(node) | Edge::Close(node)) = edge;
            match node.known_name() {
                Name::Script | Name::Style | Name::Template if node != self => edges.skip_children(),
                name if name.separates_words() => text.push(' '),
                _ if edge == Edge::Open(node) => text.push_str(node.as_text().unwrap_or_default()),
                _ => {}
            }
        }
        collapse_whitespace(&text)
    }

    /// The node with its own tags, as `outerHTML` gives it.
    pub fn html(self) -> String {
        let mut html = String::new();
        for edge in self.traverse() {
            match edge {
                Edge::Open(node) => node.write_opening(&mut html),
                Edge::Close(node) if node.is_element() && !node.is_html(Name::is_void) => {
                    html.extend(["</", node.name(), ">"]);
                }
                Edge::Close(_) => {}
            }
        }
        html
    }

    /// About the steps that it takes to write the node out.
    pub fn weight(self) -> usize {
        const STEPS_PER_NODE: usize = 4;
        let own = |node: Node<'_>| STEPS_PER_NODE + node.size() + 2 * node.name().len();
        own(self) + self.descendants().map(own).sum::<usize>()
    }

    fn write_opening(self, html: &mut String) {
        match self.kind() {
            Kind::Document => {}
            Kind::Comment => html.extend(["<!--", self.content(), "-->"]),
            Kind::Text if self.parent().is_some_and(|parent| parent.is_html(Name::holds_literal_text)) => {
                html.push_str(self.content());
            }
            Kind::Text => escape(self.content(), &['&', '<', '>', '\u{A0}'], html),
            Kind::Element => {
                html.extend(["<", self.name()]);
                for (name, value) in self.attributes() {
                    html.extend([" ", &name, "=\""]);
                    escape(&value, &['&', '<', '>', '\u{A0}', '"'], html);
                    html.push('"');
                }
                html.push('>');
            }
        }
    }

    fn is_html(self, is_in_set: fn(Name) -> bool) -> bool {
        !self.record().is_foreign && is_in_set(self.known_name())
    }
}

fn escape(text: &str, specials: &[char], html: &mut String) {
    let mut from = 0;
    for (at, special) in text.match_indices(specials) {
        let reference = match special {
            "&" => "&amp;",
            "<" => "&lt;",
            ">" => "&gt;",
            "\"" => "&quot;",
            _ => "&nbsp;",
        };
        html.extend([&text[from..at], reference]);
        from = at + special.len();
    }
    html.push_str(&text[from..]);
}
