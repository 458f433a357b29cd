//! Decides what to leave out of the element that holds the content.

use super::code::is_gutter;
use super::hints::Hint;
use super::kind::Kind;
use super::locate::{LONG_ARTICLE, Location, contains};
use super::survey::Survey;
use crate::dom::{Edge, Node};

/// What becomes of a node and all that is in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Kept,
    /// An article's pictures with their captions, which make no sense in plain text.
    Illustration,
    Dropped,
}

/// The fate of each node, by its index.
pub(super) fn prune(location: &Location<'_>, survey: &Survey, nodes: usize) -> Vec<Fate> {
    let mut fates = vec![Fate::Kept; nodes];
    let pruner = Pruner { location, survey };
    let mut edges = location.root.traverse();
    while let Some(edge) = edges.next() {
        if let Edge::Open(node) = edge
            && node.is_element()
            && !contains(node, location.core)
        {
            fates[node.index()] = pruner.fate(node);
            if fates[node.index()] == Fate::Dropped || survey[node].kind == Kind::Preformatted {
                edges.skip_children();
            }
        }
    }
    fates
}

struct Pruner<'p> {
    location: &'p Location<'p>,
    survey: &'p Survey,
}

impl Pruner<'_> {
    fn fate(&self, node: Node<'_>) -> Fate {
        let facts = &self.survey[node];
        let is_article = self.location.is_article;
        let is_dropped = match facts.kind {
            Kind::Unread => true,
            Kind::Cell if is_gutter(node) => true,
            _ if facts.hint == Hint::Comments => is_article,
            _ if facts.all.listings > 0 => facts.hint == Hint::Landmark && !self.is_side_note(node),
            _ if is_article => self.interrupts_article(node),
            _ => self.surrounds_content(node),
        };
        match () {
            () if is_dropped => Fate::Dropped,
            () if is_article && facts.all.listings == 0 && self.is_illustration(node) => Fate::Illustration,
            () => Fate::Kept,
        }
    }

    fn surrounds_content(&self, node: Node<'_>) -> bool {
        let (facts, root) = (&self.survey[node], &self.survey[self.location.root]);
        let holds_title = self.location.title.is_some_and(|title| contains(node, title));
        let is_wrapper = facts.all.text > root.all.text / 2 && (holds_title || root.clean.text == 0);
        match facts.hint {
            Hint::Hidden => !is_wrapper,
            Hint::Landmark => !self.is_side_note(node),
            Hint::Chrome => !(is_wrapper || self.is_in_sentence(node) || self.is_data(node)),
            _ => false,
        }
    }

    fn interrupts_article(&self, node: Node<'_>) -> bool {
        let (facts, root) = (&self.survey[node], &self.survey[self.location.root]);
        let is_part = facts.clean.prose > (root.all.prose / 5 * 2).max(LONG_ARTICLE / 2);
        match facts.hint {
            Hint::Landmark => true,
            Hint::Hidden => !is_part,
            Hint::Chrome | Hint::Trimming => {
                let is_embedded_post = facts.all.quoted > facts.all.text / 2;
                !(is_part || is_embedded_post || self.is_in_sentence(node) || self.is_data(node))
            }
            _ if facts.clean.teased * 10 > facts.clean.prose * 9 => facts.clean.teased < root.all.prose / 2,
            _ => self.is_link_list(node) || self.is_sign_off(node) || is_label_of_advert(node),
        }
    }

    /// An `aside` within a section of documentation.
    fn is_side_note(&self, node: Node<'_>) -> bool {
        let amounts = self.survey[node].all;
        node.name() == "aside"
            && node.parent().is_some_and(|parent| parent.name() == "section" && self.survey[parent].has_top_heading)
            && amounts.linked < amounts.unlinked()
    }

    fn is_in_sentence(&self, node: Node<'_>) -> bool {
        let has_words =
            |sibling: Option<Node<'_>>| sibling.and_then(Node::as_text).is_some_and(|text| text.trim().len() > 1);
        !self.survey[node].kind.is_block() && has_words(node.previous_sibling()) && has_words(node.next_sibling())
    }

    /// A table whose name is its subject, such as `cookies`.
    fn is_data(&self, node: Node<'_>) -> bool {
        let amounts = self.survey[node].all;
        amounts.headers > 1 && amounts.linked == 0
    }

    fn is_link_list(&self, node: Node<'_>) -> bool {
        let facts = &self.survey[node];
        let in_table = node.parent().is_some_and(|parent| matches!(self.survey[parent].kind, Kind::Cell | Kind::Item));
        let is_teaser = node.name() == "article" && facts.clean.linked > 0 && facts.clean.prose < 300;
        let links_to_itself =
            || node.children().any(|link| link.attribute("href").is_some_and(|href| href.starts_with('#')));
        let can_be = match facts.kind {
            Kind::Paragraph if facts.clean.unlinked() > 20 => false,
            Kind::Block | Kind::List | Kind::Paragraph => !in_table && facts.all.quoted == 0 && facts.all.headers == 0,
            Kind::Heading(_) => !links_to_itself(),
            _ => false,
        };
        is_teaser || can_be && facts.clean.share(facts.clean.linked) > 0.7 && facts.clean.share(facts.clean.prose) < 0.2
    }

    /// A last paragraph in italics, on where to follow or write to the author.
    fn is_sign_off(&self, node: Node<'_>) -> bool {
        let facts = &self.survey[node];
        let left = self.survey[self.location.root].prose_until - facts.prose_until;
        facts.kind == Kind::Paragraph && facts.is_italic() && facts.all.linked > 0 && left < 200
    }

    fn is_illustration(&self, node: Node<'_>) -> bool {
        let facts = &self.survey[node];
        let is_picture = |other: Node<'_>| self.survey[other].all.images > 0 && self.survey[other].all.text == 0;
        let follows_picture = || {
            let earlier = std::iter::successors(node.previous_sibling(), |node| node.previous_sibling());
            let is_blank =
                |other: &Node<'_>| other.name() == "br" || other.as_text().is_some_and(|text| text.trim().is_empty());
            earlier.take(4).find(|other| !is_blank(other)).is_some_and(is_picture)
        };
        let is_figure =
            node.name() == "figure" && facts.all.images > 0 && facts.all.quoted == 0 && facts.all.headers == 0;
        facts.hint == Hint::Caption || is_figure || facts.is_italic() && facts.all.text < 200 && follows_picture()
    }
}

fn is_label_of_advert(node: Node<'_>) -> bool {
    let text = node.first_child().filter(|_| node.descendants().len() == 1).and_then(Node::as_text);
    let labels = ["advertisement", "advert", "sponsored", "anzeige", "publicidad", "publicidade", "publicité"];
    text.is_some_and(|text| labels.iter().any(|label| text.trim().eq_ignore_ascii_case(label)))
}
