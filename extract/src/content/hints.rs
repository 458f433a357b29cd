//! What an element's markup says of its purpose: its tag, its ARIA role, and the words that sites commonly use in
//! classes and ids. Nothing here names one site.

use super::appendix;
use super::kind::Kind;
use crate::dom::Node;
use crate::reader::has_word;

/// In rising order of precedence.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hint {
    #[default]
    None,
    /// Named like the body of an article.
    Body,
    Caption,
    /// Left out of an article, but content elsewhere: authors, dates, tags.
    Trimming,
    /// Readers' comments, which are the content of a forum.
    Comments,
    /// Named like something that surrounds the content. A wrapper of the content may be, as in `has-sidebar`.
    Chrome,
    /// Declared to surround the content.
    Landmark,
    /// The page's main landmark.
    Main,
    Hidden,
}

impl Hint {
    /// Whether it doubts an element for no more than a word in its name.
    pub fn is_guess(self) -> bool {
        (Hint::Caption..=Hint::Chrome).contains(&self)
    }

    pub fn of(node: Node<'_>, kind: Kind, is_in_section: bool) -> Hint {
        let mut hint = match node.name() {
            "html" | "body" => return Hint::None,
            "main" => Hint::Main,
            "nav" | "aside" | "footer" | "dialog" | "search" => Hint::Landmark,
            "header" if !is_in_section => Hint::Chrome,
            "header" | "form" | "label" => Hint::Trimming,
            "figcaption" => Hint::Caption,
            "a" if is_permalink(node) => Hint::Hidden,
            _ => Hint::None,
        };
        let (mut is_note, mut is_tab) = (false, false);
        for (name, value) in node.attributes() {
            hint = hint.max(match &*name {
                "class" | "id"
                    if !is_in_section && kind == Kind::Block && matches!(&*value, "header" | "site-header") =>
                {
                    Hint::Chrome
                }
                "class" => {
                    is_note |= value.split([' ', '-']).any(|word| NOTES.contains(&word));
                    of_classes(&value, kind)
                }
                "id" if matches!(kind, Kind::Block | Kind::List | Kind::Table) => match of_name(&value) {
                    Hint::None => Hint::None,
                    _ if is_section_id(node, &value) => Hint::None,
                    named => named,
                },
                "role" => {
                    is_note |= matches!(&*value, "note" | "doc-footnote" | "doc-endnotes");
                    is_tab = value == "tabpanel";
                    of_role(&value)
                }
                "itemprop" if value.contains("articleBody") => return Hint::Body,
                "itemprop" if matches!(&*value, "author" | "datePublished" | "dateModified") => Hint::Trimming,
                "aria-hidden" if value == "true" => Hint::Hidden,
                name if hides(name, &value) => Hint::Hidden,
                _ => Hint::None,
            });
        }
        let is_text = matches!(kind, Kind::Heading(_) | Kind::Row | Kind::Cell) || node.name() == "article";
        let is_cleared = is_tab || is_note && node.name() == "aside" || is_text && hint == Hint::Trimming;
        match if is_cleared { Hint::None } else { hint } {
            Hint::None => appendix::hint(node, kind).unwrap_or_default(),
            hint => hint,
        }
    }
}

/// Classes of an `aside` that belongs to the text.
const NOTES: [&str; 8] = ["admonition", "callout", "footnote", "footnotes", "note", "tip", "topic", "warning"];

fn of_role(role: &str) -> Hint {
    match role {
        "main" => Hint::Main,
        "alertdialog" | "banner" | "complementary" | "contentinfo" | "dialog" | "menu" | "menubar" | "navigation"
        | "search" | "toolbar" | "tooltip" => Hint::Landmark,
        _ => Hint::None,
    }
}

/// The `¶` beside a heading, or the way back from a footnote.
fn is_permalink(link: Node<'_>) -> bool {
    let is_sign = |c: char| "¶#§🔗⚓↩\u{200B}\u{FE0E}\u{FE0F}".contains(c) || ('\u{E000}'..='\u{F8FF}').contains(&c);
    let text = link.first_child().filter(|_| link.descendants().len() == 1).and_then(Node::as_text).map(str::trim);
    text.is_some_and(|text| !text.is_empty() && text.chars().all(is_sign))
        && link.attribute("href").is_some_and(|href| href.contains('#'))
}

/// Whether the element's own markup keeps it from being shown.
pub(crate) fn is_hidden(node: Node<'_>) -> bool {
    node.is_element() && node.attributes().any(|(name, value)| hides(&name, &value))
}

fn hides(attribute: &str, value: &str) -> bool {
    attribute == "hidden" && value != "until-found" || attribute == "style" && style_hides(value)
}

fn style_hides(style: &str) -> bool {
    style.split(';').filter_map(|rule| rule.split_once(':')).any(|(property, value)| {
        let is = |text: &str, word: &str| text.trim().get(..word.len()).is_some_and(|t| t.eq_ignore_ascii_case(word));
        is(property, "display") && is(value, "none") || is(property, "visibility") && is(value, "hidden")
    })
}

/// Documentation makes ids from the words of its headings, and DocBook writes them in capitals.
fn is_section_id(node: Node<'_>, id: &str) -> bool {
    let letters = |text: &str| text.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphabetic(), "");
    let heading = node.children().take(6).find(|&child| matches!(Kind::of(child), Kind::Heading(_)));
    heading.is_some_and(|heading| heading.descendants().len() < 20 && letters(&heading.text()) == letters(id))
        || node.name() == "section" && node.attribute("class").is_none()
        || has_word(node, "class", &["section"])
        || !id.bytes().any(|byte| byte.is_ascii_lowercase())
}

fn of_classes(classes: &str, kind: Kind) -> Hint {
    let of_class = |class: &str| match class {
        // Utility classes show the element again on wider screens, as in `hidden md:block` or `d-none d-md-block`.
        "hidden" | "hide" | "d-none" if !classes.contains(':') && !classes.contains("-block") => Hint::Hidden,
        "sr-only" | "visually-hidden" | "visuallyhidden" | "screen-reader-text" | "skip-link" => Hint::Hidden,
        // A link around a heading's text may be called anything.
        "header" if !kind.is_block() => Hint::None,
        _ => of_name(class),
    };
    let hints = classes.split_ascii_whitespace().map(of_class);
    let (is_body, worst) =
        hints.fold((false, Hint::None), |(is_body, worst), hint| (is_body || hint == Hint::Body, worst.max(hint)));
    if is_body && matches!(worst, Hint::Trimming | Hint::Chrome) { Hint::Body } else { worst }
}

/// Reads one class or id, such as `post-shareButtons`.
fn of_name(name: &str) -> Hint {
    let (mut hint, mut has_subject) = (Hint::None, false);
    let mut buffer = [0; 24];
    for (place, word) in words(name).enumerate() {
        let Some(lower) = buffer.get_mut(..word.len()) else { continue };
        lower.copy_from_slice(word);
        lower.make_ascii_lowercase();
        match &*lower {
            // What follows is a state or a topic, not what the element is.
            b"has" | b"with" | b"no" | b"not" | b"is" | b"without" => break,
            b"tag" | b"category" | b"language" | b"lang" | b"highlight" if place == 0 => break,
            b"article" | b"entry" | b"post" | b"story" | b"blog" | b"news" => has_subject = true,
            b"body" | b"content" | b"text" if has_subject => hint = hint.max(Hint::Body),
            // Page builders put the text itself in a `builder-widget`.
            b"widget" if place == 0 => hint = Hint::Trimming,
            b"title" if hint == Hint::Chrome => hint = Hint::Trimming,
            word => hint = hint.max(of_word(word)),
        }
    }
    hint
}

fn words(name: &str) -> impl Iterator<Item = &[u8]> {
    let same_word = |a: &u8, b: &u8| {
        a.is_ascii_alphabetic() && b.is_ascii_lowercase() || [a, b].iter().all(|c| c.is_ascii_uppercase())
    };
    name.as_bytes().chunk_by(same_word).filter(|word| word[0].is_ascii_alphabetic())
}

fn of_word(word: &[u8]) -> Hint {
    match str::from_utf8(word).unwrap_or_default() {
        "caption" | "credit" | "credits" => Hint::Caption,
        "articlebody" | "storybody" | "postbody" => Hint::Body,
        "author" | "bio" | "byline" | "cta" | "date" | "dateline" | "disclaimer" | "gallery" | "header" | "meta"
        | "metadata" | "rating" | "slideshow" | "carousel" | "tags" | "timestamp" | "topics" | "categories"
        | "player" | "print" | "tools" | "follow" | "teaser" | "more" | "banner" | "breaking" | "copyright" => {
            Hint::Trimming
        }
        "comment" | "comments" | "commentlist" | "disqus" | "respond" | "replies" | "commentbox" | "commentform"
        | "comentarios" | "commentaires" | "commenti" | "kommentare" => Hint::Comments,
        "ad" | "ads" | "adsense" | "advert" | "advertisement" | "advertising" | "breadcrumb" | "breadcrumbs"
        | "consent" | "gdpr" | "masthead" | "menu" | "modal" | "nav" | "navbar" | "navfooter" | "navheader"
        | "navigation" | "newsletter" | "nocontent" | "noprint" | "pager" | "pagination" | "popular" | "popup"
        | "promo" | "recirc" | "recommendations" | "recommended" | "share" | "sharing" | "signup" | "social"
        | "sponsor" | "sponsored" | "subnav" | "subscribe" | "subscription" | "likes" | "sharebar" | "addthis"
        | "outbrain" | "taboola" | "toolbar" | "topbar" | "topnav" | "trending" | "ticker" | "editsection" => {
            Hint::Chrome
        }
        word if word.ends_with("sidebar")
            || word.ends_with("footer")
            || word.starts_with("related")
            || word.starts_with("cookie") =>
        {
            Hint::Chrome
        }
        _ => Hint::None,
    }
}
