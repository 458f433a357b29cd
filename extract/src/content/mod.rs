//! A page's main content, as text or as Markdown.
//!
//! [`survey`] measures each element, [`locate`] picks the one that holds the content, and [`prune`] marks what to
//! leave out of it. Each is a fixed number of passes over the page, and nothing recurses.

mod amounts;
mod appendix;
mod code;
mod genre;
mod hints;
mod kind;
mod locate;
mod markdown;
mod prune;
mod survey;
mod text;
mod title;
mod widen;

use std::iter;

use self::hints::Hint;
pub(crate) use self::hints::is_hidden;
use self::kind::Kind;
use self::locate::Location;
use self::prune::Fate;
use self::survey::{Facts, Survey};
use crate::dom::{Dom, Edge, Node};
use crate::limits::Limit;
use crate::reader::Reader;

pub(crate) struct MainContent<'d> {
    survey: Survey,
    location: Location<'d>,
    fates: Vec<Fate>,
}

/// One step of a walk through what is kept.
#[derive(Clone, Copy)]
enum Step<'d> {
    Open(Node<'d>, Kind),
    Close(Node<'d>, Kind),
    Text(&'d str),
    /// A block was left out here.
    Gap,
    /// A code block, whose insides are not walked.
    Listing(Node<'d>),
}

impl<'d> MainContent<'d> {
    pub fn find(dom: &'d Dom<'_>) -> Self {
        let mut survey = Survey::of(dom, None);
        let location = locate::locate(dom, &mut survey);
        let fates = prune::prune(&location, &survey, dom.len());
        MainContent { survey, location, fates }
    }

    /// Paragraphs are set apart by a blank line, items and rows by a line break, and cells by a tab. An article's
    /// headline and captions are left out.
    pub fn text(&self, reader: &Reader<'_>) -> Result<String, Limit> {
        let text = text::render(self.steps(!self.location.is_article, Fate::Kept));
        reader.keep(text.len()).map(|()| text)
    }

    /// GitHub Flavored Markdown, which starts with the page's top heading.
    pub fn markdown(&self, reader: &Reader<'_>) -> Result<String, Limit> {
        markdown::render(self.steps(true, Fate::Illustration), &self.survey, reader)
    }

    fn steps(&self, with_title: bool, worst: Fate) -> impl Iterator<Item = Step<'d>> {
        let Location { root, title, .. } = self.location;
        let first = title.filter(|_| with_title).into_iter().flat_map(move |title| self.walk(title, None, worst));
        first.chain(self.walk(root, title, worst))
    }

    fn walk(&self, root: Node<'d>, except: Option<Node<'d>>, worst: Fate) -> impl Iterator<Item = Step<'d>> {
        let mut edges = root.traverse();
        iter::from_fn(move || {
            loop {
                let node = match edges.next()? {
                    Edge::Open(node) => node,
                    Edge::Close(node) if node.is_element() => return Some(Step::Close(node, self.survey[node].kind)),
                    Edge::Close(_) => continue,
                };
                if let Some(text) = node.as_text() {
                    return Some(Step::Text(text));
                }
                let Facts { kind, hint, .. } = self.survey[node];
                // The title may lie outside what was pruned.
                let is_shown = kind != Kind::Unread && (hint != Hint::Hidden || root == self.location.root);
                let is_kept = node == root || is_shown && self.fates[node.index()] <= worst && Some(node) != except;
                if is_kept && kind != Kind::Preformatted {
                    return Some(Step::Open(node, kind));
                }
                edges.skip_children();
                // An empty cell keeps the others in their columns.
                if kind == Kind::Cell {
                    return Some(Step::Open(node, kind));
                }
                edges.next();
                if kind.is_block() {
                    return Some(if is_kept { Step::Listing(node) } else { Step::Gap });
                }
            }
        })
    }
}
