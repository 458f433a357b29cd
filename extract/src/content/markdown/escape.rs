//! Keeps a page's text from being read as Markdown, with no more backslashes than that takes.

use crate::scanner::find_any;

/// Appends words that single spaces separate. Anything may follow them, and marks of emphasis may come before them.
pub(super) fn push_text(out: &mut String, text: &str, in_brackets: bool) {
    let (mut written, mut searched) = (0, 0);
    while let Some(at) = find_any(text.as_bytes(), searched, *b"\\`*_~[](<&") {
        searched = at + 1;
        let (before, after) = (text[..at].chars().next_back(), &text[at + 1..]);
        let next = after.chars().next();
        let stands_alone = before == Some(' ') && next == Some(' ');
        let is_markup = match text.as_bytes()[at] {
            b'\\' => next.is_none_or(|next| next.is_ascii_punctuation()),
            b'*' => !stands_alone,
            b'_' => !stands_alone && ![before, next].iter().all(|c| c.is_some_and(char::is_alphanumeric)),
            // After a space it can close nothing.
            b'~' => before != Some(' ') || next.is_none_or(|next| next == '~'),
            // Brackets make a link only with a parenthesis, or with a definition at the start of a line.
            b'[' | b']' => in_brackets,
            b'(' => before.or_else(|| out.chars().next_back()) == Some(']'),
            b'<' => !after.starts_with(' ') && !after.starts_with("= "),
            b'&' => {
                let rest = after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#');
                rest.is_empty() || rest.starts_with(';')
            }
            _ => true,
        };
        if is_markup {
            out.extend([&text[written..at], "\\"]);
            written = at;
        }
    }
    out.push_str(&text[written..]);
}

/// Where a backslash keeps a finished line from starting a block of another kind.
pub(super) fn block_marker(line: &str) -> Option<usize> {
    let ends_marker = |rest: &str| rest.is_empty() || rest.starts_with(' ');
    let is_rule = || line.bytes().all(|byte| b"-=:| ".contains(&byte));
    match line.as_bytes().first()? {
        b'>' | b'|' => Some(0),
        b'#' => ends_marker(line.trim_start_matches('#')).then_some(0),
        b'-' | b'+' if ends_marker(&line[1..]) => Some(0),
        b'-' | b'=' | b':' => is_rule().then_some(0),
        b'0'..=b'9' => {
            let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
            rest.strip_prefix(['.', ')']).filter(|rest| ends_marker(rest)).map(|_| line.len() - rest.len())
        }
        _ => None,
    }
}

/// A URL as it goes between a link's parentheses.
pub(super) fn destination(url: &str) -> String {
    let mut escaped = String::with_capacity(url.len());
    for (at, c) in url.char_indices() {
        match c {
            ' ' | '<' | '>' | '(' | ')' | '\\' | '`' | '|' => escaped.push_str(&format!("%{:02X}", c as u8)),
            '&' if url[at + 1..]
                .trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '#')
                .starts_with(';') =>
            {
                escaped.push_str("\\&");
            }
            _ => escaped.push(c),
        }
    }
    escaped
}

/// A run of backticks that is longer than any in `code`.
pub(super) fn fence(code: &str, at_least: usize) -> String {
    let longest = code.as_bytes().split(|&byte| byte != b'`').map(<[u8]>::len).max().unwrap_or(0);
    "`".repeat(at_least.max(longest + 1))
}
