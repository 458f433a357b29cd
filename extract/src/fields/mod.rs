//! Selects fields from a page's DOM.

use crate::dom::Dom;
use crate::limits::Limit;
use crate::links::Base;
use crate::select::{Item, Selector};

/// The attributes whose value is one URL.
const URL_ATTRIBUTES: [&str; 10] =
    ["action", "background", "cite", "data", "formaction", "href", "longdesc", "manifest", "poster", "src"];

pub(crate) fn select(fields: &[Selector], page: &str, base: &Base<'_>) -> Result<Vec<Option<String>>, Limit> {
    let dom = Dom::parse(page)?;
    fields.iter().map(|field| Ok(field.select(dom.root(), 1)?.pop().map(|item| value(item, base)))).collect()
}

/// A URL that does not parse is given as written, as a browser's `href` property does.
fn value(item: Item<'_>, base: &Base<'_>) -> String {
    match item {
        Item::Node(node) => node.text(),
        Item::Attribute { name, value, .. } => {
            let absolute = URL_ATTRIBUTES.contains(&&*name).then(|| base.join(&value)).flatten();
            absolute.map_or_else(|| value.into_owned(), String::from)
        }
        Item::Text(text) => text.trim().to_owned(),
        Item::Number(number) => number.to_string(),
        Item::Boolean(boolean) => boolean.to_string(),
    }
}
