//! Splits Markdown into pieces for a search index.

mod blocks;

use std::collections::HashMap;
use std::mem;

use pulldown_cmark::{Event, Options, Parser};
use serde::Serialize;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use self::blocks::{Block, Kind, blocks};

/// Characters of a heading that are kept in a path, which every chunk under the heading repeats.
const TITLE: usize = 200;
/// Characters of a heading's Markdown, links included, that are read to find them.
const TITLE_SOURCE: usize = 2_000;

/// A piece of a page's Markdown.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Chunk {
    /// Sixteen hexadecimal digits: a hash of the URL, the headings, and the chunk's place under them.
    pub id: String,
    /// The headings above the text, outermost first, as plain text.
    pub headings: Vec<String>,
    pub text: String,
}

/// Splits `markdown` into chunks of at most `size` characters: at each heading, then between blocks, lines, sentences,
/// words and characters. Each part of a code block has its fences, and each part of a table its header, unless these
/// would take more than half of `size`. An edit under one heading changes no id under another.
pub fn chunks(url: &str, markdown: &str, size: usize) -> Vec<Chunk> {
    let mut packer = Packer { size: size.max(1), url: xxh3_64(url.as_bytes()), ..Packer::default() };
    for block in blocks(markdown) {
        if let Kind::Heading { level } = block.kind {
            packer.start_section(level, plain_text(block.text));
        }
        packer.add(&block);
    }
    packer.flush();
    packer.chunks
}

#[derive(Default)]
struct Packer {
    size: usize,
    url: u64,
    chunks: Vec<Chunk>,
    /// Chunks made so far under each path, which a page may repeat.
    counts: HashMap<u64, u64>,
    path: Vec<(usize, String)>,
    text: String,
    characters: usize,
    /// Whether `text` holds more than headings.
    has_body: bool,
}

impl Packer {
    fn start_section(&mut self, level: usize, title: String) {
        // A heading with no text of its own stays with its first subsection.
        if self.has_body || self.path.last().is_some_and(|&(above, _)| above >= level) {
            self.flush();
        }
        self.path.retain(|&(above, _)| above < level);
        self.path.push((level, title));
    }

    fn add(&mut self, block: &Block<'_>) {
        let length = count(block.text);
        if length > self.room(block.gap) && (self.has_body || matches!(block.kind, Kind::Heading { .. })) {
            self.flush();
        }
        match block.kind {
            _ if length <= self.room(block.gap) => self.append(block.gap, &[block.text]),
            Kind::Framed { head, body, foot } if count(head) + count(foot) <= self.size / 2 && !body.is_empty() => {
                self.split(block.gap, head, body, foot);
            }
            _ => self.split(block.gap, "", block.text, ""),
        }
        self.has_body = !matches!(block.kind, Kind::Heading { .. });
    }

    fn split(&mut self, gap: &str, head: &str, mut body: &str, foot: &str) {
        let frame = count(head) + count(foot);
        // Headings that wait for their text are worth a split, but not one within a row, a line of code or a word.
        let unit = body.split(|c| c == '\n' || c == ' ' && frame == 0).next().map_or(0, count);
        let needed = if frame + unit <= self.size { unit.max(1) } else { 1 };
        if self.room(gap) < frame + needed {
            self.flush();
        }
        loop {
            let (piece, rest) = body.split_at(cut(body, self.room(gap) - frame));
            self.append(gap, &[head, if frame == 0 { piece.trim_end() } else { piece }, foot]);
            body = if frame == 0 { rest.trim_start() } else { rest.strip_prefix('\n').unwrap_or(rest) };
            if body.is_empty() {
                return;
            }
            self.flush();
        }
    }

    fn room(&self, gap: &str) -> usize {
        self.size.saturating_sub(if self.text.is_empty() { 0 } else { self.characters + count(gap) })
    }

    fn append(&mut self, gap: &str, parts: &[&str]) {
        let gap = if self.text.is_empty() { "" } else { gap };
        for part in [gap].iter().chain(parts) {
            self.text.push_str(part);
            self.characters += count(part);
        }
    }

    fn flush(&mut self) {
        let text = mem::take(&mut self.text);
        (self.characters, self.has_body) = (0, false);
        if text.trim().is_empty() {
            return;
        }
        let headings: Vec<String> = self.path.iter().map(|(_, title)| title.clone()).collect();
        let section = headings.iter().fold(self.url, |seed, title| xxh3_64_with_seed(title.as_bytes(), seed));
        let ordinal = self.counts.entry(section).or_default();
        let id = format!("{:016x}", xxh3_64_with_seed(&ordinal.to_le_bytes(), section));
        *ordinal += 1;
        self.chunks.push(Chunk { id, headings, text });
    }
}

/// The best place to end a piece of at most `room` characters.
fn cut(text: &str, room: usize) -> usize {
    let end = prefix(text, room).len();
    if end == text.len() {
        return end;
    }
    let places = || (1..=end).rev().filter_map(|at| text.split_at_checked(at));
    // The next piece must not start with what would turn its text into a heading, a list or a fence.
    let between_words =
        |after: &str| after.strip_prefix(' ').is_some_and(|word| !word.starts_with([' ', '#', '>', '-', '+', '`']));
    let between_sentences = |before: &str, after: &str| {
        before.ends_with(['。', '！', '？']) || before.ends_with(['.', '!', '?']) && between_words(after)
    };
    places()
        .find(|(_, after)| after.starts_with('\n'))
        .or_else(|| places().find(|(before, after)| between_sentences(before, after)))
        .or_else(|| places().find(|(_, after)| between_words(after)))
        .or_else(|| places().find(|(_, after)| after.starts_with(' ')))
        .map_or(end, |(before, _)| before.len())
}

fn plain_text(heading: &str) -> String {
    let mut title = String::new();
    for event in Parser::new_ext(prefix(heading, TITLE_SOURCE), Options::ENABLE_STRIKETHROUGH) {
        if let Event::Text(text) | Event::Code(text) = event {
            title.push_str(&text);
        }
    }
    prefix(title.trim(), TITLE).to_owned()
}

fn prefix(text: &str, characters: usize) -> &str {
    text.char_indices().nth(characters).map_or(text, |(end, _)| &text[..end])
}

fn count(text: &str) -> usize {
    text.chars().count()
}
