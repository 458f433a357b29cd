//! Finds the entries of an XML listing, well-formed or not. It keeps no tree, so depth costs nothing, and it expands
//! no entity that the document declares.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use url::Url;

use super::repair::whole_entries;
use super::stream::Stream;
use crate::limits::Limit;

const MAX_FIELDS: usize = 64;
/// Each entry pays for the length of its base.
const MAX_BASE_BYTES: usize = 2048;

/// The names of the elements that matter, without the root's own prefix.
pub(super) struct Shape {
    pub entries: &'static [&'static str],
    pub fields: &'static [&'static str],
}

pub(super) struct Field<'a> {
    pub name: &'static str,
    pub text: String,
    tag: BytesStart<'a>,
}

impl Field<'_> {
    pub fn attribute(&self, name: &str) -> Option<String> {
        attribute(&self.tag, name)
    }
}

struct Entry<'a> {
    tag: BytesStart<'a>,
    fields: Vec<Field<'a>>,
    open: Option<Field<'a>>,
    /// An element such as `source` or `image`, whose links and title are not the entry's.
    passing_over: Option<BytesStart<'a>>,
}

/// Without its prefix.
pub(super) fn root_name(markup: &[u8]) -> Option<String> {
    let markup = String::from_utf8_lossy(markup);
    let mut reader = Reader::from_str(&markup);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => return Some(tag.name().0.rsplit(':').next()?.to_owned()),
            Event::Eof => return None,
            _ => {}
        }
    }
}

/// Gives each entry's fields, with the base of its URLs.
pub(super) fn visit_entries(
    xml: &mut Stream,
    url: &Url,
    shape: &Shape,
    mut visit: impl FnMut(&Url, &[Field<'_>]) -> Result<(), Limit>,
) -> Result<(), Limit> {
    let mut root = Root { base: url.clone(), prefix: None };
    xml.windows(|text, is_last| {
        let (repaired, length) = whole_entries(text, shape.entries, is_last);
        visit_window(&repaired, &mut root, shape, &mut visit).map(|()| length)
    })
}

/// What holds for every entry.
struct Root {
    base: Url,
    /// Absent until the root element is met.
    prefix: Option<String>,
}

fn visit_window(
    xml: &str,
    Root { base, prefix }: &mut Root,
    shape: &Shape,
    visit: &mut impl FnMut(&Url, &[Field<'_>]) -> Result<(), Limit>,
) -> Result<(), Limit> {
    let mut entry = None::<Entry>;
    let mut finish = |entry: Option<Entry>, base: &Url| match entry.filter(|entry| !entry.fields.is_empty()) {
        Some(entry) => visit(rebase(base, &entry.tag).as_ref().unwrap_or(base), &entry.fields),
        None => Ok(()),
    };
    for event in events(xml) {
        let among = |names: &[&'static str], name: &str| {
            let name = prefix.as_deref().and_then(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
            names.iter().copied().find(|known| known.eq_ignore_ascii_case(name))
        };
        match (event, &mut entry) {
            (Event::Start(root), _) if prefix.is_none() => {
                // RSS 1.0 has its root in another namespace than its entries, which then have no prefix to lose.
                *prefix =
                    Some(root.name().0.split_inclusive(':').find(|part| part.ends_with(':')).unwrap_or("").into());
                *base = rebase(base, &root).unwrap_or_else(|| base.clone());
            }
            (Event::Start(tag), None | Some(Entry { passing_over: None, .. }))
                if among(shape.entries, tag.name().0).is_some() =>
            {
                finish(entry.replace(Entry { tag, fields: Vec::new(), open: None, passing_over: None }), base)?;
            }
            (Event::Start(tag), None) if tag.name().0 == "channel" => {
                *base = rebase(base, &tag).unwrap_or_else(|| base.clone())
            }
            (Event::End(end), Some(current)) if end.name() == current.tag.name() => {
                current.close_field();
                finish(entry.take(), base)?;
            }
            (Event::Start(tag), Some(current)) => current.start(among(shape.fields, tag.name().0), tag),
            (Event::End(end), Some(current)) => {
                current.passing_over.take_if(|tag| tag.name() == end.name());
                if current.open.as_ref().is_some_and(|field| field.tag.name() == end.name()) {
                    current.close_field();
                }
            }
            (event, Some(Entry { open: Some(field), .. })) => match event {
                Event::Text(text) => field.text += &text,
                Event::CData(text) => field.text += &text,
                Event::GeneralRef(name) => field.text += &htmlize::unescape_attribute(format!("&{};", &*name)),
                _ => {}
            },
            _ => {}
        }
    }
    // Where the document is cut off, an open field may hold half a URL, and is dropped.
    finish(entry, base)
}

impl<'a> Entry<'a> {
    fn start(&mut self, field: Option<&'static str>, tag: BytesStart<'a>) {
        match field {
            _ if self.passing_over.is_some() => {}
            Some(name) => {
                self.close_field();
                self.open = Some(Field { name, text: String::new(), tag });
            }
            None if self.open.is_none() && !tag.name().0.contains(':') => self.passing_over = Some(tag),
            None => {}
        }
    }

    fn close_field(&mut self) {
        let has_room = self.fields.len() < MAX_FIELDS;
        self.fields.extend(self.open.take().filter(|_| has_room));
    }
}

fn events(xml: &str) -> impl Iterator<Item = Event<'_>> {
    let mut reader = Reader::from_str(xml);
    let config = reader.config_mut();
    (config.allow_dangling_amp, config.allow_unmatched_ends) = (true, true);
    (config.check_end_names, config.expand_empty_elements) = (false, true);
    std::iter::from_fn(move || reader.read_event().ok().filter(|event| *event != Event::Eof))
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> Option<String> {
    // The check for repeated names would be quadratic.
    let mut attributes = tag.html_attributes();
    let found = attributes.with_checks(false).flatten().find(|attribute| attribute.key.0.eq_ignore_ascii_case(name))?;
    Some(htmlize::unescape_attribute(found.value).into_owned())
}

fn rebase(base: &Url, tag: &BytesStart<'_>) -> Option<Url> {
    base.join(&attribute(tag, "xml:base")?).ok().filter(|base| base.as_str().len() <= MAX_BASE_BYTES)
}
