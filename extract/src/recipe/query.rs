//! A selector, and whether its scope matters to it.

use std::ops::Deref;

use super::forms::Syntax;
use crate::select::Selector;

#[derive(Clone, Debug)]
pub(crate) struct Query {
    selector: Selector,
    /// It finds the same from any node, as `//h1` does, so one search serves all the rows.
    pub is_absolute: bool,
}

impl Deref for Query {
    type Target = Selector;

    fn deref(&self) -> &Selector {
        &self.selector
    }
}

impl Query {
    fn new(selector: Selector, text: &str) -> Self {
        let expression = text.trim_start().trim_start_matches("xpath:");
        Query { is_absolute: matches!(selector, Selector::XPath(_)) && starts_only_from_root(expression), selector }
    }
}

impl Syntax for Query {
    const EXPECTED: &str = "a selector";

    fn compile(text: &str) -> Result<Self, String> {
        Ok(Query::new(Selector::parse(text).map_err(|error| error.to_string())?, text))
    }
}

/// One that needs no `xpath:` before it.
#[derive(Clone, Debug)]
pub(super) struct XPath(pub Query);

impl Syntax for XPath {
    const EXPECTED: &str = "an XPath expression";

    fn compile(text: &str) -> Result<Self, String> {
        Ok(XPath(Query::new(Selector::xpath(text).map_err(|error| error.to_string())?, text)))
    }
}

/// Whether a valid expression is made of nothing but paths from the root, constants and calls on those. In doubt, no.
fn starts_only_from_root(expression: &str) -> bool {
    let outline = outline(expression);
    let mut parts = outline.split_inclusive(['(', ')', ',', '|', ' ']).filter(|part| *part != " ").peekable();
    while let Some(part) = parts.next() {
        let word = part.trim_end_matches(['(', ')', ',', '|', ' ']);
        let is_free_of_context = if word.starts_with('/') {
            let multiplies = |(at, _)| !word[..at].ends_with(['/', '@', ':']);
            !word.contains(['=', '<', '>', '+']) && !word.match_indices('*').any(multiplies)
        } else if part.ends_with('(') {
            // Without arguments, a function reads the context.
            word != "lang" && word != "has-class" && !word.contains("::") && parts.peek() != Some(&")")
        } else {
            word.bytes().all(|byte| byte.is_ascii_digit())
        };
        if !is_free_of_context {
            return false;
        }
    }
    true
}

/// The expression with `0` for each string and a space for each predicate, which has a context of its own.
fn outline(expression: &str) -> String {
    let (mut outline, mut quote, mut depth) = (String::new(), None, 0);
    for c in expression.chars() {
        match c {
            _ if quote.is_some() => quote = quote.filter(|&open| open != c),
            '"' | '\'' => {
                quote = Some(c);
                outline.push(if depth == 0 { '0' } else { ' ' });
            }
            '[' => depth += 1,
            ']' => depth -= 1,
            _ => outline.push(if depth > 0 || c.is_whitespace() { ' ' } else { c }),
        }
    }
    outline
}
