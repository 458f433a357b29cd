//! Everything that a browser loads to show a page.

use super::sources::{LAZY_SOURCES, LAZY_SRCSETS, may_be_lazy_url};
use super::{css, srcset};
use crate::dom::Node;
use crate::reader::{has_word, raw_text};

const LOADED_LINKS: [&str; 7] =
    ["stylesheet", "icon", "apple-touch-icon", "mask-icon", "manifest", "preload", "modulepreload"];

/// The URLs that the node itself names, as written.
pub(super) fn references(node: Node<'_>) -> Vec<String> {
    let element = node.name();
    let mut references = if element == "style" { css::urls(&raw_text(node)) } else { Vec::new() };
    for (name, value) in node.attributes() {
        let is_url = match (element, name.as_ref()) {
            (_, "style") => {
                references.extend(css::urls(&value));
                false
            }
            (_, name) if matches!(name, "srcset" | "imagesrcset") || LAZY_SRCSETS.contains(&name) => {
                references.extend(srcset::candidates(&value).map(|candidate| candidate.url.to_owned()));
                false
            }
            ("img" | "source" | "script" | "video" | "audio" | "track" | "embed" | "input", "src")
            | ("video", "poster")
            | ("object", "data")
            | ("image" | "use", "href" | "xlink:href")
            | ("body" | "table" | "td" | "th", "background") => true,
            ("link", "href") => has_word(node, "rel", &LOADED_LINKS),
            ("iframe", _) => false,
            (_, name) => LAZY_SOURCES.contains(&name) && may_be_lazy_url(&value),
        };
        if is_url {
            references.push(value.into_owned());
        }
    }
    references
}
