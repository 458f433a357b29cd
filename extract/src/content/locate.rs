//! Finds the element that holds the content.

use std::iter::successors;

use super::genre::Genre;
use super::hints::Hint;
use super::kind::Kind;
use super::survey::Survey;
use super::title;
use super::widen::widen;
use crate::dom::{Dom, Node};
use crate::reader::has_word;

/// Prose that makes an article of a page that says it is one, and of a page that does not say.
const SHORT_ARTICLE: u32 = 150;
pub(super) const LONG_ARTICLE: u32 = 1_000;
/// With this much prose between the title and an element, the element is half as likely to be what the title is of.
const FAR: f32 = 2_000.0;

pub(super) struct Location<'d> {
    pub root: Node<'d>,
    /// This and its ancestors are kept, whatever they are called.
    pub core: Node<'d>,
    pub title: Option<Node<'d>>,
    /// An article is its running text. Of any other page, all is kept but what surrounds it.
    pub is_article: bool,
}

pub(super) fn locate<'d>(dom: &'d Dom<'_>, survey: &mut Survey) -> Location<'d> {
    let page = dom.root();
    let mains = page.descendants().filter(|&node| survey[node].hint == Hint::Main && survey[node].all.text > 0);
    let main = mains.max_by_key(|&main| (survey[main].is_shown, survey[main].all.text));
    let title = title::find(page, main, survey);
    if let Some(wrapper) = title.and_then(|title| misnamed_wrapper(title, survey)) {
        *survey = Survey::of(dom, Some(wrapper));
    }
    let core = densest(page, title, survey);
    if let Some((core, root)) = core.and_then(|core| Some((core, article(page, core, title, survey)?))) {
        return Location { root, core, title, is_article: true };
    }
    let scope = main.unwrap_or(page);
    let core = core.filter(|&core| contains(scope, core) && outweighs_its_name(core, scope, title, survey));
    let root = main.or_else(|| lineage(core?).find(|&node| holds_the_page(node, page, title, survey))).unwrap_or(page);
    let title = title.filter(|&title| goes_first(title, root, survey));
    Location { root, core: core.unwrap_or(root), title, is_article: false }
}

pub(super) fn lineage(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    successors(Some(node), |node| node.parent())
}

pub(super) fn contains(outer: Node<'_>, inner: Node<'_>) -> bool {
    (outer.index()..outer.end()).contains(&inner.index())
}

/// What holds the title and paragraphs is no sidebar or comment, even if it is called `comments-open`.
fn misnamed_wrapper<'d>(title: Node<'d>, survey: &Survey) -> Option<Node<'d>> {
    let is_header = |node: Node<'_>| node.name() == "header" || survey[node].hint < Hint::Comments;
    let least = |node| if is_header(node) { LONG_ARTICLE } else { 2 * SHORT_ARTICLE };
    title.ancestors().find(|&node| survey[node].hint.is_guess() && survey[node].all.prose > least(node))
}

/// The element that most directly holds the most prose, soon after the title.
fn densest<'d>(page: Node<'d>, title: Option<Node<'d>>, survey: &Survey) -> Option<Node<'d>> {
    let (mut best, mut since_title) = ((0.0, None), 0.0);
    let titled = title.and_then(|title| title.ancestors().find(|&node| node.name() == "article" || is_post(node)));
    let titled = titled.filter(|&article| survey[article].clean.prose > 2 * SHORT_ARTICLE);
    for node in page.descendants().filter(|&node| survey[node].score > 0.0) {
        let facts = &survey[node];
        let place = match title {
            _ if titled.is_some_and(|article| !contains(article, node)) => 0.15,
            Some(title) if node.end() <= title.index() => 0.4,
            _ => FAR / (FAR + since_title),
        };
        if title.is_some_and(|title| node.index() > title.index()) {
            since_title += facts.own_prose as f32 * facts.trust;
        }
        let name = if facts.hint == Hint::Body { 1.5 } else { 1.0 };
        let unlinked = facts.clean.share(facts.clean.unlinked());
        let score = facts.score * facts.trust * place * name * unlinked;
        if score > best.0
            && !matches!(facts.kind, Kind::Paragraph | Kind::Item | Kind::List | Kind::Quote | Kind::Preformatted)
        {
            best = (score, Some(node));
        }
    }
    best.1
}

/// The body of the article around `core`, if the page is an article.
fn article<'d>(page: Node<'d>, core: Node<'d>, title: Option<Node<'d>>, survey: &Survey) -> Option<Node<'d>> {
    let body = widen(page, core, title, survey);
    let prose = survey[body].clean.prose.max(survey[core].clean.prose);
    let is_long_enough = match Genre::of(page) {
        Genre::Article | Genre::LooseArticle => prose >= SHORT_ARTICLE,
        Genre::Unknown
            if title.is_some_and(|title| title.ancestors().any(|node| contains(node, core) && is_post(node))) =>
        {
            prose >= SHORT_ARTICLE
        }
        Genre::Unknown => {
            let is_named = lineage(core).take(3).any(|node| survey[node].hint == Hint::Body);
            let least = if is_named { SHORT_ARTICLE } else { LONG_ARTICLE };
            prose >= least && prose * 3 > survey[page].clean.prose && is_published(page, body, survey)
        }
        Genre::Other | Genre::Documentation => false,
    };
    let is_untitled = |node| !title.is_some_and(|title| contains(node, title));
    let is_thread = lineage(core).any(|node| survey[node].hint == Hint::Comments && is_untitled(node));
    // Teasers or posts, of which the body is either one or all.
    let is_listing = || {
        let is_entry = |node: &Node<'d>| node.name() == "article" && is_untitled(*node);
        let list = lineage(core).find(is_entry).and_then(Node::parent).unwrap_or(body);
        let entries = list.descendants().filter(|node| is_entry(node) && survey[*node].trust >= survey[core].trust);
        let sizes: Vec<f32> = entries.map(|entry| survey[entry].clean.prose as f32).collect();
        let total: f32 = sizes.iter().sum();
        total > 0.8 * prose as f32 && sizes.iter().all(|&size| size < 0.45 * total)
    };
    (is_long_enough && !is_thread && !is_listing()).then_some(body)
}

/// A blog post by the hAtom microformat.
fn is_post(node: Node<'_>) -> bool {
    has_word(node, "class", &["hentry", "h-entry"])
}

/// Unlike a manual, a published article has no code, definitions or linkable sections, and comes with much apparatus.
fn is_published(page: Node<'_>, body: Node<'_>, survey: &Survey) -> bool {
    let is_apparatus =
        |node: &Node<'_>| survey[*node].hint == Hint::Trimming || matches!(node.name(), "iframe" | "script");
    let is_reference = |node: &Node<'_>| match survey[*node].kind {
        Kind::Heading(2..) => node.attribute("id").is_some(),
        kind => matches!(kind, Kind::Term | Kind::Code),
    };
    survey[page].all.listings == 0
        && page.descendants().filter(is_apparatus).count() >= 8
        && body.descendants().filter(is_reference).count() < 3
}

/// Whether prose is the content even if what holds it is named as something else.
fn outweighs_its_name(core: Node<'_>, scope: Node<'_>, title: Option<Node<'_>>, survey: &Survey) -> bool {
    let worst = lineage(core).take_while(|&node| node != scope).map(|node| survey[node].hint).max();
    let rest = survey[scope].clean.unlinked().saturating_sub(title.map_or(0, |title| survey[title].all.text));
    let prose = survey[core].clean.prose;
    match worst.unwrap_or_default() {
        Hint::Landmark | Hint::Hidden => survey[scope].clean.text == 0,
        Hint::Chrome => rest == 0 || prose > LONG_ARTICLE.max(4 * rest),
        _ => true,
    }
}

/// Whether all that lies outside the element is a few menus.
fn holds_the_page(node: Node<'_>, page: Node<'_>, title: Option<Node<'_>>, survey: &Survey) -> bool {
    let (inside, whole) = (survey[node].clean, survey[page].clean);
    title.is_some_and(|title| contains(node, title))
        && inside.listings >= whole.listings
        && inside.headers >= whole.headers
        && whole.unlinked().saturating_sub(inside.unlinked()) <= whole.unlinked() / 10
        && (whole.share(inside.text) > 0.67 || inside.prose > LONG_ARTICLE)
}

/// Not if that would take the heading from its own section, or put a site's name above a page's.
fn goes_first(title: Node<'_>, root: Node<'_>, survey: &Survey) -> bool {
    let is_top_heading =
        |node: &Node<'_>| matches!(survey[*node].kind, Kind::Heading(1 | 2)) && survey[*node].trust > 0.3;
    root.descendants().find(is_top_heading).is_none_or(|first| {
        let outranks = title.name() < first.name() && survey[title].trust > 0.3;
        title.index() <= first.index() && (contains(root, title) || outranks)
    })
}
