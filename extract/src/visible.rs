//! All the text that a reader of a page sees, by which two versions of it are compared.

use std::cell::RefCell;

use xxhash_rust::xxh3::xxh3_64;

use crate::content::is_hidden;
use crate::dom::{Dom, Edge, Name};
use crate::limits::TooComplex;
use crate::scanner::Tokenizer;
use crate::text::collapse_whitespace;
use crate::{charset, xhtml};

/// The title and the body, with each block on a line of its own.
pub fn visible_text(body: &[u8], content_type: Option<&str>) -> Result<String, TooComplex> {
    let body = xhtml::as_html(body, content_type);
    let page = charset::decode(&body, content_type);
    let dom = Dom::parse(&page)?;
    let (mut text, mut line, mut edges) = (String::new(), String::new(), dom.root().traverse());
    while let Some(edge) = edges.next() {
        let (Edge::Open(node) | Edge::Close(node)) = edge;
        match node.known_name() {
            Name::Script | Name::Style | Name::Template | Name::Iframe => edges.skip_children(),
            _ if edge == Edge::Open(node) && is_hidden(node) => edges.skip_children(),
            Name::Td | Name::Th => line.push(' '),
            name if name.separates_words() => {
                let words = collapse_whitespace(&line);
                text.extend([&*words, "\n"].into_iter().filter(|_| !words.is_empty()));
                line.clear();
            }
            _ if edge == Edge::Open(node) => line.push_str(node.as_text().unwrap_or_default()),
            _ => {}
        }
    }
    Ok(text)
}

/// A digest of the bytes between the tags, at a small part of the cost of [`visible_text`]. Markup, comments, scripts
/// and styles do not change it. Hidden text and a paragraph's line breaks do.
pub fn text_sketch(body: &[u8]) -> u64 {
    // In UTF-16 no byte is sure to be markup.
    if encoding_rs::Encoding::for_bom(body).is_some_and(|(encoding, _)| !encoding.is_ascii_compatible()) {
        return xxh3_64(body);
    }
    const MAX_SPARE_BYTES: usize = 1 << 20;
    thread_local!(static TEXT: RefCell<Vec<u8>> = RefCell::default());
    TEXT.with_borrow_mut(|text| {
        Tokenizer::new(body).roughly_each_text(|run| text.extend_from_slice(run.trim_ascii()));
        let digest = xxh3_64(text);
        text.clear();
        text.shrink_to(MAX_SPARE_BYTES);
        digest
    })
}
