//! Measures every element of a page in one pass.

use std::mem;
use std::ops::Index;

use super::amounts::Amounts;
use super::hints::Hint;
use super::kind::Kind;
use super::locate::contains;
use crate::dom::{Dom, Edge, Node};

/// The first bytes of a run of text, which a label or a date has too, do not count as prose.
const LABEL: u32 = 25;
/// What prose is worth to an element, for each level of grouping between the two.
const DECAY: f32 = 0.55;
/// The most prose in a teaser for another page, and the least in a stretch of an article.
const TEASER: u32 = 400;
const STRETCH: u32 = 600;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Facts {
    pub kind: Kind,
    pub hint: Hint,
    /// From 0 to 1: how likely content is here, by the hints of the element and of its ancestors.
    pub trust: f32,
    pub is_shown: bool,
    pub all: Amounts,
    /// Without the descendants that are hinted not to be part of an article.
    pub clean: Amounts,
    /// Prose that is in no child.
    pub own_prose: u32,
    /// The page's prose up to the element's end.
    pub prose_until: u32,
    /// High for the element that directly holds many paragraphs.
    pub score: f32,
    /// It holds a heading or a table.
    pub has_structure: bool,
    /// It holds an `h1` or an `h2`.
    pub has_top_heading: bool,
    /// How many children and runs of its own text add to the score.
    parts: u32,
    /// How many paragraphs of prose it holds, and how many of its children are teasers.
    paragraphs: u32,
    teasers: u32,
    has_linked_heading: bool,
}

impl Facts {
    pub fn is_doubted(&self) -> bool {
        !matches!(self.hint, Hint::None | Hint::Body | Hint::Main)
    }

    pub fn is_italic(&self) -> bool {
        self.all.share(self.all.italic) > 0.9
    }

    /// Corrects by what a complete element holds the guess that was made from its name.
    fn review(&mut self, is_in_article: bool) {
        let is_running_text = self.paragraphs >= 3 && self.clean.prose > STRETCH && self.all.linked * 8 < self.all.text;
        if is_in_article && is_running_text && matches!(self.hint, Hint::Trimming | Hint::Chrome) {
            self.hint = Hint::None;
        }
        if self.teasers >= 3 && self.teasers * 3 > self.parts * 2 {
            self.clean.teased = self.clean.prose;
            self.score /= self.teasers as f32;
        }
    }
}

/// The facts of each element. Other nodes share the first, which are empty.
pub(super) struct Survey {
    places: Vec<u32>,
    facts: Vec<Facts>,
}

impl Index<Node<'_>> for Survey {
    type Output = Facts;

    fn index(&self, node: Node<'_>) -> &Facts {
        &self.facts[self.places[node.index()] as usize]
    }
}

/// An open element, and what its text inherits.
#[derive(Clone, Copy, Default)]
struct Context {
    place: usize,
    is_linked: bool,
    is_italic: bool,
    is_quoted: bool,
    is_code: bool,
    is_in_section: bool,
    is_in_article: bool,
}

impl Survey {
    /// The names of `wrapper` and of its ancestors are not believed.
    pub fn of(dom: &Dom<'_>, wrapper: Option<Node<'_>>) -> Survey {
        let outside = Facts { trust: 1.0, is_shown: true, ..Facts::default() };
        let mut survey = Survey { places: vec![0; dom.len()], facts: vec![Facts::default(), outside] };
        let (mut current, mut outer) = (Context { place: 1, ..Context::default() }, Vec::new());
        survey.places[dom.root().index()] = 1;
        // Inline text since the last block's edge.
        let (mut run, mut prose) = (Amounts::default(), 0);
        let mut edges = dom.root().traverse();
        while let Some(edge) = edges.next() {
            match edge {
                Edge::Open(node) if node.is_element() => {
                    let inner = survey.open(node, current, wrapper.is_some_and(|wrapper| contains(node, wrapper)));
                    match survey[node].kind {
                        Kind::Unread => edges.skip_children(),
                        kind if kind.is_block() => prose += end_run(&mut run, &mut survey.facts[current.place]),
                        _ => {}
                    }
                    outer.push(mem::replace(&mut current, inner));
                }
                Edge::Open(node) => {
                    let amounts = measure(node.as_text().unwrap_or_default(), current);
                    let facts = &mut survey.facts[current.place];
                    facts.all += amounts;
                    facts.clean += amounts;
                    if facts.kind.is_block() || !facts.is_doubted() {
                        run += amounts;
                    }
                }
                Edge::Close(node) if node.is_element() => {
                    let (earlier, [closed, ..]) = survey.facts.split_at_mut(current.place) else { break };
                    if closed.kind.is_block() {
                        prose += end_run(&mut run, closed);
                    }
                    closed.prose_until = prose;
                    current = outer.pop().unwrap_or(current);
                    closed.review(current.is_in_article);
                    adopt(&mut earlier[current.place], closed);
                }
                Edge::Close(_) => {}
            }
        }
        survey.facts[1].prose_until = prose;
        survey
    }

    fn open(&mut self, node: Node<'_>, context: Context, is_wrapper: bool) -> Context {
        let (kind, name, parent) = (Kind::of(node), node.name(), &self.facts[context.place]);
        // Highlighters have classes of their own, such as `comment`.
        let is_hinted = !context.is_code && kind != Kind::Unread;
        let hint = if is_hinted { Hint::of(node, kind, context.is_in_section) } else { Hint::None };
        let hint = if is_wrapper && hint.is_guess() { Hint::None } else { hint };
        let trust = match hint {
            Hint::Body | Hint::Main if parent.trust > 0.1 => 1.0,
            Hint::None | Hint::Body | Hint::Main => parent.trust,
            Hint::Caption | Hint::Trimming => parent.trust.min(0.5),
            Hint::Chrome => parent.trust.min(0.3),
            Hint::Comments | Hint::Landmark | Hint::Hidden => parent.trust.min(0.1),
        };
        let all = Amounts {
            listings: (kind == Kind::Preformatted).into(),
            headers: (name == "th").into(),
            images: (kind == Kind::Image).into(),
            ..Amounts::default()
        };
        let is_shown = parent.is_shown && hint != Hint::Hidden;
        let place = self.facts.len();
        self.places[node.index()] = place as u32;
        self.facts.push(Facts { kind, hint, trust, is_shown, all, clean: all, ..Facts::default() });
        Context {
            place,
            is_linked: context.is_linked || kind == Kind::Link,
            is_italic: context.is_italic || kind == Kind::Emphasis,
            is_quoted: context.is_quoted || kind == Kind::Quote,
            is_code: context.is_code || matches!(kind, Kind::Code | Kind::Preformatted),
            is_in_section: context.is_in_section || hint == Hint::Main || matches!(name, "article" | "section" | "li"),
            is_in_article: context.is_in_article || hint == Hint::Body || name == "article",
        }
    }
}

fn measure(text: &str, context: Context) -> Amounts {
    let text = text.bytes().filter(|&byte| byte > b' ').count() as u32;
    let [linked, italic, quoted] =
        [context.is_linked, context.is_italic, context.is_quoted].map(|is| text * u32::from(is));
    Amounts { text, linked, italic, quoted, ..Amounts::default() }
}

/// Returns the run's prose.
fn end_run(run: &mut Amounts, owner: &mut Facts) -> u32 {
    let run = mem::take(run);
    if run.linked >= run.unlinked() || run.unlinked() <= LABEL || matches!(owner.kind, Kind::Heading(_)) {
        return 0;
    }
    let prose = run.unlinked() - LABEL;
    owner.all.prose += prose;
    owner.clean.prose += prose;
    owner.own_prose += prose;
    owner.score += prose as f32;
    owner.parts += 1;
    prose
}

fn adopt(parent: &mut Facts, child: &Facts) {
    parent.all += child.all;
    parent.has_structure |= child.has_structure || matches!(child.kind, Kind::Heading(_) | Kind::Table);
    parent.has_top_heading |= child.has_top_heading || matches!(child.kind, Kind::Heading(1 | 2));
    let is_heading = matches!(child.kind, Kind::Heading(_));
    parent.has_linked_heading |= child.has_linked_heading || is_heading && child.all.share(child.all.linked) > 0.9;
    if !child.is_doubted() {
        parent.paragraphs += child.paragraphs + u32::from(child.kind == Kind::Paragraph && child.clean.prose > 0);
        parent.teasers += u32::from(child.has_linked_heading && (1..TEASER).contains(&child.clean.prose));
        parent.clean += child.clean;
        parent.score += if child.parts > 1 { child.score * DECAY } else { child.score };
        parent.parts += u32::from(child.score > 0.0);
    }
}
