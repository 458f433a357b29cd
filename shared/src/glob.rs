//! Patterns in which `*` matches any run of characters, for filters and robots.txt alike.

use crate::{identity::comparable, urls::Parts};

/// A user's patterns. One that starts with `/` is held against path and query, any other against the whole URL.
pub struct UrlPatterns(Vec<Pattern>);

struct Pattern {
    as_typed: String,
    comparable: String,
}

impl UrlPatterns {
    pub fn new(globs: &[String]) -> Self {
        let pattern =
            |glob: &String| Pattern { as_typed: glob.clone(), comparable: comparable(glob.as_bytes()).into() };
        Self(globs.iter().map(pattern).collect())
    }

    /// The first that matches, as it was typed.
    pub fn find(&self, url: &str) -> Option<&str> {
        let url = (!self.0.is_empty()).then(|| comparable(url.as_bytes()))?;
        let fits =
            |pattern: &str| matches(pattern, if pattern.starts_with('/') { Parts::of(&url).target } else { &url });
        self.0.iter().find(|pattern| fits(&pattern.comparable)).map(|pattern| &*pattern.as_typed)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether one matches, or there are none.
    pub fn admit(&self, url: &str) -> bool {
        self.0.is_empty() || self.find(url).is_some()
    }
}

/// Whether the whole text matches. Taking each piece at its first occurrence needs no backtracking,
/// so the time is linear.
pub fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, pattern)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = pattern.rsplit_once('*').unwrap_or(("", pattern));
    let Some(text) = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail)) else { return false };
    let mut pieces = middle.split('*').filter(|piece| !piece.is_empty());
    let find = |text: &str, piece: &str| memchr::memmem::find(text.as_bytes(), piece.as_bytes());
    pieces.try_fold(text, |text, piece| text.get(find(text, piece)? + piece.len()..)).is_some()
}

#[cfg(test)]
mod tests {
    fn by_backtracking(pattern: &[u8], text: &[u8]) -> bool {
        match pattern {
            [] => text.is_empty(),
            [b'*', rest @ ..] => (0..=text.len()).any(|skip| by_backtracking(rest, &text[skip..])),
            [first, rest @ ..] => text.first() == Some(first) && by_backtracking(rest, &text[1..]),
        }
    }

    #[test]
    fn agrees_with_backtracking() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut word = |letters: &[u8]| -> String {
            (0..rng.usize(..7)).map(|_| char::from(*rng.choice(letters).unwrap())).collect()
        };
        for _ in 0..20_000 {
            let (pattern, text) = (word(b"ab*"), word(b"ab"));
            assert_eq!(
                super::matches(&pattern, &text),
                by_backtracking(pattern.as_bytes(), text.as_bytes()),
                "{pattern} {text}"
            );
        }
    }
}
