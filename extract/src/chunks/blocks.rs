//! Reads Markdown as a flat run of blocks, line by line. It knows the forms that `content` writes: headings that
//! start with `#`, fenced code, and tables whose rows start with `|`.

use std::iter;

pub(super) struct Block<'m> {
    /// The line breaks before it.
    pub gap: &'m str,
    pub text: &'m str,
    pub kind: Kind<'m>,
}

pub(super) enum Kind<'m> {
    Heading {
        level: usize,
    },
    /// Code or a table: each part of `body` needs `head` before it and `foot` after it.
    Framed {
        head: &'m str,
        body: &'m str,
        foot: &'m str,
    },
    Prose,
}

pub(super) fn blocks(mut rest: &str) -> impl Iterator<Item = Block<'_>> {
    iter::from_fn(move || {
        let blank = length_while(rest, |line| line.trim().is_empty());
        let (gap, start) = rest.split_at(blank);
        let (length, kind) = block(start)?;
        let text = start[..length].trim_end_matches('\n');
        rest = &start[text.len()..];
        Some(Block { gap, text, kind })
    })
}

/// The length and the kind of the block that `text` starts with.
fn block(text: &str) -> Option<(usize, Kind<'_>)> {
    let mut lines = text.split_inclusive('\n');
    let first = lines.next()?;
    let after = &text[first.len()..];
    if let Some(level) = heading_level(first) {
        return Some((first.len(), Kind::Heading { level }));
    }
    if let Some((margin, fence)) = opening_fence(first) {
        let code = &after[..length_while(after, |line| !closes(line, margin, fence))];
        let end = code.len() + after[code.len()..].split('\n').next().map_or(0, str::len);
        let body = code.strip_suffix('\n').unwrap_or(code);
        let foot = if end == code.len() { "" } else { &after[body.len()..end] };
        return Some((first.len() + end, Kind::Framed { head: first, body, foot }));
    }
    if let Some(second) = lines.next().filter(|second| is_row(first) && is_delimiter_row(second)) {
        let (head, after) = text.split_at(first.len() + second.len());
        let body = after[..length_while(after, is_row)].trim_end_matches('\n');
        return Some((head.len() + body.len(), Kind::Framed { head, body, foot: "" }));
    }
    let continues = |line: &str| {
        !without_margin(line).trim().is_empty() && heading_level(line).is_none() && opening_fence(line).is_none()
    };
    let is_quoted_blank = without_margin(first).trim().is_empty();
    Some((first.len() + if is_quoted_blank { 0 } else { length_while(after, continues) }, Kind::Prose))
}

fn length_while(text: &str, holds: impl Fn(&str) -> bool) -> usize {
    text.split_inclusive('\n').take_while(|line| holds(line)).map(str::len).sum()
}

fn heading_level(line: &str) -> Option<usize> {
    let title = line.trim_start_matches('#');
    Some(line.len() - title.len()).filter(|level| (1..=6).contains(level) && title.starts_with([' ', '\t']))
}

/// The line without the indentation and the markers of the lists and quotes around it.
fn without_margin(mut line: &str) -> &str {
    loop {
        line = line.trim_start_matches([' ', '>']);
        let number = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let markers = if number.len() < line.len() { [". ", ") "] } else { ["- ", "* "] };
        match markers.iter().find_map(|marker| number.strip_prefix(marker)) {
            Some(rest) => line = rest,
            None => return line,
        }
    }
}

/// The width of the margin, and the fence after it.
fn opening_fence(line: &str) -> Option<(usize, &str)> {
    let text = without_margin(line);
    let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (fence, info) = text.split_at(text.len() - text.trim_start_matches(mark).len());
    (fence.len() >= 3 && !info.contains('`')).then_some((line.len() - text.len(), fence))
}

fn closes(line: &str, margin: usize, fence: &str) -> bool {
    let Some((before, code)) = line.split_at_checked(margin) else { return false };
    let marks = code.trim_start_matches(' ');
    before.trim_matches([' ', '>']).is_empty()
        && code.len() - marks.len() < 4
        && marks.starts_with(fence)
        && marks.trim_end().bytes().all(|mark| mark == fence.as_bytes()[0])
}

fn is_row(line: &str) -> bool {
    without_margin(line).starts_with('|')
}

fn is_delimiter_row(line: &str) -> bool {
    is_row(line) && line.contains('-') && line.bytes().all(|byte| b"|-: >\r\n".contains(&byte))
}
