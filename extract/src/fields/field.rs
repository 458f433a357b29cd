//! The syntax of a field: `CSS` or `CSS@attr`.

use scraper::Selector;
use scraper::error::SelectorErrorKind;

#[derive(Debug)]
pub(crate) struct Field {
    pub selector: Selector,
    /// In lower case.
    pub attribute: Option<String>,
    /// Whether the selector has a `~` combinator, which may walk all the siblings of each element.
    pub searches_siblings: bool,
}

/// A field that is not `CSS` or `CSS@attr`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot use the selector {field:?}: {cause}; write CSS such as \"h1\", \".price\" or \"a.next@href\"")]
pub struct SelectorError {
    field: String,
    cause: &'static str,
}

impl Field {
    pub fn parse(field: &str) -> Result<Field, SelectorError> {
        let error = |cause| SelectorError { field: field.to_owned(), cause };
        if field.trim_start().starts_with("xpath:") {
            return Err(error("XPath is not supported yet"));
        }
        let (css, attribute) = match syntax_characters(field).find(|&(_, c)| c == '@') {
            Some((at, _)) => (&field[..at], Some(field[at + 1..].trim())),
            None => (field, None),
        };
        let selector = Selector::parse(css).map_err(|kind| error(explain(css, &kind)))?;
        if attribute.is_some_and(|name| name.is_empty() || name.contains([' ', '/', '>', '=', ','])) {
            return Err(error("`@` must be followed by the name of one attribute"));
        }
        Ok(Field {
            selector,
            attribute: attribute.map(str::to_ascii_lowercase),
            searches_siblings: syntax_characters(css).any(|(_, c)| c == '~'),
        })
    }
}

/// The characters that are not escaped, quoted or in square brackets, with their positions.
fn syntax_characters(field: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut escaped, mut quote, mut in_brackets) = (false, None, false);
    field.char_indices().filter(move |&(_, c)| {
        match c {
            _ if escaped => escaped = false,
            '\\' => escaped = true,
            _ if quote.is_some() => quote = quote.filter(|&open| open != c),
            '"' | '\'' => quote = Some(c),
            '[' | ']' => in_brackets = c == '[',
            _ => return !in_brackets,
        }
        false
    })
}

/// scraper's own messages name parser states, and some run over several lines.
fn explain(css: &str, kind: &SelectorErrorKind) -> &'static str {
    let css = css.trim();
    if css.is_empty() {
        "it names no element"
    } else if css.starts_with('/') || css.starts_with("./") {
        "it looks like XPath, which is not supported yet"
    } else if css.contains("::") {
        "pseudo-elements such as ::text and ::attr() are not supported"
    } else if css.ends_with(['>', '+', '~', ',']) || matches!(kind, SelectorErrorKind::EndOfLine) {
        "it ends too early"
    } else if syntax_characters(css).any(|(_, c)| c == ':') {
        "it is not valid CSS, or has a pseudo-class that is not supported, such as :contains()"
    } else {
        "it is not valid CSS"
    }
}
