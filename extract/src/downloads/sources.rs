//! Which file an element stands for.

use super::css;
use super::srcset::{self, Size};
use crate::dom::Node;
use crate::limits::Limit;
use crate::links::is_empty_reference;
use crate::reader::{pay_for, string};
use crate::select::Item;

/// Where lazy-loading scripts keep an image's URL.
pub(crate) const LAZY_SOURCES: [&str; 12] = [
    "data-src",
    "data-original",
    "data-lazy-src",
    "data-original-src",
    "data-lazy",
    "data-lazyload",
    "data-echo",
    "data-actualsrc",
    "data-flickity-lazyload",
    "data-bg",
    "data-background",
    "data-background-image",
];
pub(super) const LAZY_SRCSETS: [&str; 3] = ["data-srcset", "data-lazy-srcset", "data-original-set"];

/// A file's URL as written, and the node that has it.
pub(super) struct Source<'d> {
    pub node: Node<'d>,
    pub reference: String,
}

/// The files that a match stands for. One without a node of its own is the scope's.
pub(super) fn of_item<'d>(item: &Item<'d>, scope: Node<'d>) -> Result<Vec<Source<'d>>, Limit> {
    let (node, references) = match item {
        Item::Node(node) => return of_element(*node),
        Item::Attribute { owner, name, .. } => {
            let value = string(item);
            let references = match name.as_ref() {
                "style" => css::urls(&value),
                name if name.ends_with("srcset") => largest(in_srcset(&value, false)).into_iter().collect(),
                _ => vec![value.into_owned()],
            };
            (*owner, references)
        }
        Item::Text(_) => (scope, vec![string(item).into_owned()]),
        Item::Number(_) | Item::Boolean(_) => return Ok(Vec::new()),
    };
    Ok(references.into_iter().map(|reference| Source { node, reference }).collect())
}

fn of_element<'d>(node: Node<'d>) -> Result<Vec<Source<'d>>, Limit> {
    let first = |node: Node<'_>, names: &[&str]| {
        names.iter().filter_map(|name| node.attribute(name)).find(|url| is_file(url)).map(String::from)
    };
    let source = |node| first(node, &["data-src", "src"]);
    let reference = match node.name() {
        "a" | "area" | "link" | "image" => first(node, &["href", "xlink:href"]),
        "img" | "source" | "picture" => image(node)?,
        "video" | "audio" => source(node).or_else(|| node.descendants().filter(is_source).find_map(source)),
        "embed" | "iframe" | "input" | "script" | "track" => source(node),
        "object" => first(node, &["data"]),
        "meta" => first(node, &["content"]),
        _ => return of_container(node),
    };
    Ok(reference.map(|reference| Source { node, reference }).into_iter().collect())
}

/// The images inside it, or else its background, or else the backgrounds inside it.
fn of_container<'d>(container: Node<'d>) -> Result<Vec<Source<'d>>, Limit> {
    let mut sources = Vec::new();
    for node in container.descendants().filter(|node| node.name() == "img") {
        sources.extend(image(node)?.map(|reference| Source { node, reference }));
    }
    if sources.is_empty() {
        sources.extend(background(container));
    }
    if sources.is_empty() {
        sources.extend(container.descendants().filter(|node| node.name() != "script").filter_map(background));
    }
    Ok(sources)
}

fn background(node: Node<'_>) -> Option<Source<'_>> {
    let styled = || css::urls(&node.attribute("style")?).into_iter().find(|url| is_file(url));
    let reference = largest(offers(node).into_iter().filter(|offer| offer.is_lazy)).or_else(styled)?;
    Some(Source { node, reference })
}

/// An `img` in a `picture` gives way only to a source that is said to be larger.
pub(crate) fn image(node: Node<'_>) -> Result<Option<String>, Limit> {
    let picture = match node.name() {
        "picture" => Some(node),
        "img" => node.parent().filter(|parent| parent.name() == "picture"),
        _ => None,
    };
    let mut all = offers(node);
    if let Some(picture) = picture {
        let parts = pay_for(picture)?.descendants().filter(|inner| is_source(inner) || inner.name() == "img");
        all.extend(parts.flat_map(offers));
    }
    Ok(largest(all))
}

fn is_source(node: &Node<'_>) -> bool {
    node.name() == "source"
}

/// One of the URLs that an image has.
struct Offer {
    url: String,
    size: Size,
    is_lazy: bool,
}

fn offers(node: Node<'_>) -> Vec<Offer> {
    let mut offers = Vec::new();
    for name in LAZY_SRCSETS.into_iter().chain(["srcset"]) {
        offers.extend(in_srcset(&node.attribute(name).unwrap_or_default(), name != "srcset"));
    }
    for name in LAZY_SOURCES.into_iter().chain(["src"]) {
        let url = node.attribute(name).filter(|url| name == "src" || may_be_lazy_url(url));
        offers.extend(url.map(|url| Offer { url: url.into(), size: Size::UNSTATED, is_lazy: name != "src" }));
    }
    offers
}

/// Tells a URL from the likes of `data-lazy="true"` and `data-bg="dark"`.
pub(super) fn may_be_lazy_url(value: &str) -> bool {
    value.contains(['.', '/', '?'])
}

fn in_srcset(value: &str, is_lazy: bool) -> impl Iterator<Item = Offer> {
    srcset::candidates(value).filter_map(move |it| Some(Offer { url: it.url.to_owned(), size: it.size()?, is_lazy }))
}

/// Among equals, a lazy one wins over what may be its placeholder, and then the first.
fn largest(offers: impl IntoIterator<Item = Offer>) -> Option<String> {
    let better = |best: Offer, it: Offer| if (it.size, it.is_lazy) > (best.size, best.is_lazy) { it } else { best };
    offers.into_iter().filter(|offer| is_file(&offer.url)).reduce(better).map(|offer| offer.url)
}

fn is_file(reference: &str) -> bool {
    let scheme = reference.trim_ascii_start().split_once(':').map(|(scheme, _)| scheme);
    let is_inline = |scheme: &str| ["data", "about", "blob"].iter().any(|other| scheme.eq_ignore_ascii_case(other));
    !is_empty_reference(reference) && !scheme.is_some_and(is_inline)
}
