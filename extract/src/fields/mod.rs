//! Selects fields from a page's DOM.

mod dom;
mod field;
mod metered;

use ego_tree::iter::Edge;
use scraper::{ElementRef, Node};

pub(crate) use self::field::Field;
pub use self::field::SelectorError;
use crate::limits::Limit;
use crate::links::Base;
use crate::text::collapse_whitespace;

/// The attributes whose value is one URL.
const URL_ATTRIBUTES: [&str; 10] =
    ["action", "background", "cite", "data", "formaction", "href", "longdesc", "manifest", "poster", "src"];

pub(crate) fn select(fields: &[Field], page: &str, base: &Base<'_>) -> Result<Vec<Option<String>>, Limit> {
    let document = dom::parse(page)?;
    if fields.iter().any(|field| field.searches_siblings) {
        dom::check_siblings(&document)?;
    }
    let value = |field: &Field| {
        let element = document.select(&field.selector).next()?;
        match &field.attribute {
            Some(name) => attribute(element, name, base),
            None => Some(text(element)),
        }
    };
    Ok(fields.iter().map(value).collect())
}

/// A URL that does not parse is given as written, as a browser's `href` property does.
fn attribute(element: ElementRef<'_>, name: &str, base: &Base<'_>) -> Option<String> {
    let (_, value) = element.value().attrs().find(|(other, _)| other.eq_ignore_ascii_case(name))?;
    let absolute = URL_ATTRIBUTES.contains(&name).then(|| base.join(value)).flatten();
    Some(absolute.map_or_else(|| value.to_owned(), String::from))
}

/// Leaves out the scripts and styles inside the element. One that is selected itself gives its text.
fn text(element: ElementRef<'_>) -> String {
    let mut text = String::new();
    let mut hidden_by = None;
    for edge in element.traverse().skip(1) {
        match edge {
            Edge::Open(node) if hidden_by.is_none() => match node.value() {
                Node::Text(part) => text.push_str(part),
                Node::Element(inner) if matches!(inner.name(), "script" | "style") => hidden_by = Some(node.id()),
                _ => {}
            },
            Edge::Close(node) if hidden_by == Some(node.id()) => hidden_by = None,
            _ => {}
        }
    }
    collapse_whitespace(&text)
}
