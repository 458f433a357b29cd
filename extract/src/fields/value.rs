//! The value of one field in one scope.

use std::borrow::Cow;

use regex::Regex;

use super::number::{self, Notation};
use crate::dom::Node;
use crate::downloads::{LAZY_SOURCES, srcset};
use crate::limits::Limit;
use crate::reader::{Reader, string};
use crate::recipe::{DecimalMark, FieldTable};
use crate::select::Item;

/// The attributes whose value is one URL.
const URL_ATTRIBUTES: [&str; 11] = [
    "action",
    "background",
    "cite",
    "data",
    "formaction",
    "href",
    "longdesc",
    "manifest",
    "poster",
    "src",
    "xlink:href",
];

pub(super) struct Values<'a> {
    reader: &'a Reader<'a>,
    notation: Notation,
}

impl<'a> Values<'a> {
    pub fn new(reader: &'a Reader<'a>, language: Option<&str>) -> Self {
        Values { reader, notation: Notation::of_language(language.unwrap_or_default()) }
    }

    /// The field's value as JSON, which is `null` where nothing matches.
    pub fn json(&self, field: &FieldTable, scope: Node<'_>) -> Result<String, Limit> {
        if field.all {
            return self.list(field, scope);
        }
        // The first match nearly always settles it, and may be found long before the last.
        for (tried, most) in [(0, 1), (1, usize::MAX)] {
            let items = field.selector().select(scope, most)?;
            for item in items.iter().skip(tried) {
                let Some(text) = self.text(field, item)? else { continue };
                if let Some(part) = parts(&text, field.regex.as_deref()).next() {
                    return self.typed(field, item, part)?.map_or_else(|| self.reader.json(&()), Ok);
                }
            }
            if items.is_empty() {
                break;
            }
        }
        self.reader.json(&())
    }

    fn list(&self, field: &FieldTable, scope: Node<'_>) -> Result<String, Limit> {
        let mut list = String::new();
        for item in &field.selector().select(scope, usize::MAX)? {
            let Some(text) = self.text(field, item)? else { continue };
            for part in parts(&text, field.regex.as_deref()) {
                if let Some(json) = self.typed(field, item, part)? {
                    list.extend([if list.is_empty() { "[" } else { "," }, &json]);
                }
            }
        }
        if list.is_empty() { self.reader.json(&()) } else { Ok(list + "]") }
    }

    /// `None` if the item lacks the attribute.
    fn text<'i>(&self, field: &FieldTable, item: &'i Item<'_>) -> Result<Option<Cow<'i, str>>, Limit> {
        Ok(Some(match (item, &field.attr) {
            (&Item::Node(node), Some(name)) => {
                let name = name.to_ascii_lowercase();
                let Some(value) = node.attribute(&name) else { return Ok(None) };
                attribute_value(self.reader, node, &name, &value)?.into_owned().into()
            }
            (Item::Attribute { owner, name, value }, _) => attribute_value(self.reader, *owner, name, value)?,
            (&Item::Node(node), None) if field.html => node.html().into(),
            (&Item::Node(node), None) if field.is_number() => number::text_of(node).into(),
            (&Item::Boolean(boolean), _) if field.is_number() => u8::from(boolean).to_string().into(),
            _ => string(item),
        }))
    }

    /// The text as JSON of the field's type, or `None` if it has no number to give.
    fn typed(&self, field: &FieldTable, item: &Item<'_>, text: &str) -> Result<Option<String>, Limit> {
        if !field.is_number() {
            return self.reader.json(text).map(Some);
        }
        let is_for_machines = || matches!(item, Item::Attribute { .. }) || field.attr.is_some();
        let notation = match field.decimal {
            _ if matches!(item, Item::Number(_)) => Notation::Stated(DecimalMark::Point),
            Some(mark) => Notation::Stated(mark),
            None if is_for_machines() && text.parse::<f64>().is_ok() => Notation::Stated(DecimalMark::Point),
            None => self.notation,
        };
        number::parse(text, notation).map(|number| self.reader.json(&number)).transpose()
    }
}

/// URLs come out absolute.
pub(crate) fn attribute_value<'v>(
    reader: &Reader<'_>,
    owner: Node<'_>,
    name: &str,
    value: &'v str,
) -> Result<Cow<'v, str>, Limit> {
    if name.ends_with("srcset") {
        let mut candidates = String::new();
        for candidate in srcset::candidates(value) {
            let separator = if candidates.is_empty() { "" } else { ", " };
            let space = if candidate.descriptors.is_empty() { "" } else { " " };
            candidates.extend([separator, &reader.absolute(candidate.url)?, space, candidate.descriptors]);
        }
        return Ok(candidates.into());
    }
    // Scripts use names such as `data-original` for other things too.
    let is_lazy = LAZY_SOURCES.contains(&name) && (value.contains('/') || owner.name() == "img");
    let is_named_so = name.starts_with("data-") && ["src", "href", "url"].iter().any(|end| name.ends_with(end));
    let is_url = URL_ATTRIBUTES.contains(&name) || is_named_so || is_lazy;
    if is_url && (name == "href" || !value.trim().is_empty()) {
        reader.absolute(value).map(Cow::Owned)
    } else {
        Ok(value.into())
    }
}

/// Each match of the regular expression, or else the whole text, trimmed.
fn parts<'t>(text: &'t str, regex: Option<&'t Regex>) -> impl Iterator<Item = &'t str> {
    let text = text.trim();
    let matches = regex
        .into_iter()
        .flat_map(move |regex| regex.captures_iter(text))
        .map(|groups| groups.iter().skip(1).flatten().next().unwrap_or_else(|| groups.get_match()).as_str().trim());
    regex.is_none().then_some(text).into_iter().chain(matches)
}
