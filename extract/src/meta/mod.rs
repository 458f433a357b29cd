//! What a page says about itself, as one JSON object.

mod json_ld;
mod microdata;

use std::borrow::Cow;

use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use url::{ParseError, Url};

use crate::dom::Node;
use crate::limits::Limit;
use crate::reader::{Reader, has_word, raw_text};

/// Open Graph's other namespaces, whose keys keep their prefix.
const OBJECT_TYPES: [&str; 6] = ["article", "book", "music", "product", "profile", "video"];
const URL_PROPERTIES: [&str; 7] = ["url", "secure_url", "image", "src", "video", "audio", "player"];

#[derive(Default)]
struct Meta {
    description: Option<String>,
    canonical: Option<String>,
    open_graph: Properties,
    twitter: Properties,
    /// Each is a JSON object.
    json_ld: Vec<String>,
}

type Properties = IndexMap<String, Values>;

/// An array only if the property is repeated.
#[derive(Default)]
struct Values(Vec<String>);

impl Serialize for Values {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [only] => only.serialize(serializer),
            all => all.serialize(serializer),
        }
    }
}

pub(crate) fn json(reader: &Reader<'_>, root: Node<'_>) -> Result<String, Limit> {
    let mut meta = Meta::default();
    for node in root.descendants() {
        match node.name() {
            "meta" => meta.note(reader, node)?,
            "link" if meta.canonical.is_none() && has_word(node, "rel", &["canonical"]) => {
                meta.canonical = node.attribute("href").map(|href| reader.absolute(&href)).transpose()?;
            }
            "script" if node.attribute("type").is_some_and(|media| json_ld::is_its_type(&media)) => {
                meta.json_ld.extend(json_ld::objects(&raw_text(node)));
            }
            _ => {}
        }
    }
    let json_ld = meta.json_ld.join(",");
    reader.keep(json_ld.len())?;
    Ok(format!(
        r#"{{"description":{},"canonical":{},"language":{},"open_graph":{},"twitter":{},"json_ld":[{json_ld}],"microdata":{}}}"#,
        reader.json(&meta.description)?,
        reader.json(&meta.canonical)?,
        reader.json(&language(root))?,
        reader.json(&meta.open_graph)?,
        reader.json(&meta.twitter)?,
        microdata::json(reader, root)?,
    ))
}

/// The root element's `lang`, or else the head's `Content-Language` pragma.
pub(crate) fn language(root: Node<'_>) -> Option<String> {
    let html = root.children().find(|child| child.is_element())?;
    let stated = |tag: Cow<'_, str>| Some(tag.trim().to_owned()).filter(|tag| !tag.is_empty());
    ["lang", "xml:lang"].iter().find_map(|name| html.attribute(name).and_then(stated)).or_else(|| {
        let head = html.children().find(|child| child.name() == "head")?;
        let pragma = head.children().find(|child| has_word(*child, "http-equiv", &["content-language"]))?;
        pragma.attribute("content").and_then(stated)
    })
}

impl Meta {
    /// Pages mix up `name` and `property`, and some have both.
    fn note(&mut self, reader: &Reader<'_>, node: Node<'_>) -> Result<(), Limit> {
        let Some(content) = node.attribute("content").or_else(|| node.attribute("value")) else { return Ok(()) };
        let content = content.trim();
        let keys = ["property", "name"].iter().filter_map(|name| node.attribute(name));
        let mut keys: Vec<String> = keys.map(|key| key.trim().to_ascii_lowercase()).collect();
        keys.dedup();
        for key in &keys {
            let (properties, name) = match key.split_once(':') {
                Some(("og", name)) => (&mut self.open_graph, name),
                Some(("twitter", name)) => (&mut self.twitter, name),
                Some((prefix, _)) if OBJECT_TYPES.contains(&prefix) => (&mut self.open_graph, key.as_str()),
                None if key == "description" && !content.is_empty() => {
                    self.description.get_or_insert_with(|| content.to_owned());
                    continue;
                }
                _ => continue,
            };
            let is_relative_url = name.rsplit(':').next().is_some_and(|last| URL_PROPERTIES.contains(&last))
                && !content.is_empty()
                && Url::parse(content) == Err(ParseError::RelativeUrlWithoutBase);
            let value = if is_relative_url { reader.absolute(content)? } else { content.to_owned() };
            properties.entry(name.to_owned()).or_default().0.push(value);
        }
        Ok(())
    }
}
