//! Selectors, in CSS or XPath.
//!
//! All the work of matching is charged to the page's budget, and so is writing out each match. Nested matches
//! therefore cannot multiply a page, whatever the caller does with them once.

mod css;
mod xpath;

use std::borrow::Cow;

use self::css::Css;
use self::xpath::XPath;
use crate::dom::{Kind, Name, Node};
use crate::limits::Limit;

#[derive(Clone, Debug)]
pub(crate) enum Selector {
    Css(Css),
    XPath(XPath),
}

/// What a selector finds.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Item<'d> {
    /// An element, a comment or the document.
    Node(Node<'d>),
    Attribute {
        owner: Node<'d>,
        name: Cow<'d, str>,
        value: Cow<'d, str>,
    },
    /// A text node that is not blank, or a string that XPath computed.
    Text(String),
    Number(f64),
    Boolean(bool),
}

/// A selector that does not parse.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("cannot use the selector {selector:?}: {cause}; write {examples}")]
pub struct SelectorError {
    selector: String,
    cause: String,
    examples: &'static str,
}

impl Selector {
    /// Reads `CSS`, `CSS@attr`, `@attr`, `xpath:EXPR`, or an expression that can only be XPath.
    pub fn parse(selector: &str) -> Result<Selector, SelectorError> {
        let trimmed = selector.trim_start();
        if let Some(expression) = trimmed.strip_prefix("xpath:") {
            return Selector::xpath(expression);
        } else if ["/", "./", "../", "("].iter().any(|start| trimmed.starts_with(start)) {
            return Selector::xpath(selector);
        }
        let examples = r#"CSS such as "h1", ".price" or "a.next@href""#;
        let error = |cause| SelectorError { selector: selector.to_owned(), cause, examples };
        Css::parse(selector).map(Selector::Css).map_err(error)
    }

    pub fn xpath(expression: &str) -> Result<Selector, SelectorError> {
        let examples = r#"XPath 1.0 such as "//h1/text()" or "//a[@rel='next']/@href""#;
        let error = |cause| SelectorError { selector: expression.to_owned(), cause, examples };
        XPath::parse(expression).map(Selector::XPath).map_err(error)
    }

    /// It finds the same from any node, as `//h1` does, so one search serves all the rows.
    pub fn is_absolute(&self) -> bool {
        matches!(self, Selector::XPath(xpath) if xpath.is_absolute())
    }

    /// The first `most` matches in document order. CSS looks among the scope's descendants, and XPath starts from it.
    pub fn select<'d>(&self, scope: Node<'d>, most: usize) -> Result<Vec<Item<'d>>, Limit> {
        let mut found = Found { items: Vec::new(), most };
        match self {
            _ if found.is_full() => {}
            Selector::Css(css) => css.select(scope, &mut found)?,
            Selector::XPath(xpath) => xpath.select(scope, &mut found)?,
        }
        found.items.truncate(most);
        Ok(found.items)
    }
}

struct Found<'d> {
    items: Vec<Item<'d>>,
    most: usize,
}

impl<'d> Found<'d> {
    /// The steps charged for keeping an item, besides its text.
    const ITEM_STEPS: usize = 32;

    fn is_full(&self) -> bool {
        self.items.len() >= self.most
    }

    fn add_node(&mut self, node: Node<'d>) -> Result<(), Limit> {
        node.dom.spend(Self::ITEM_STEPS + node.weight())?;
        match node.as_text() {
            Some(text) if text.trim().is_empty() => {}
            Some(text) => self.items.push(Item::Text(text.to_owned())),
            None => self.items.push(Item::Node(node)),
        }
        Ok(())
    }

    fn add_attribute(&mut self, owner: Node<'d>, name: Cow<'d, str>, value: Cow<'d, str>) -> Result<(), Limit> {
        owner.dom.spend(Self::ITEM_STEPS + value.len())?;
        self.items.push(Item::Attribute { owner, name, value });
        Ok(())
    }
}

/// Tests an element's name, in any case.
#[derive(Clone, Debug)]
struct NameTest {
    known: Name,
    lowercase: String,
}

impl NameTest {
    fn new(name: &str) -> Self {
        let lowercase = name.to_ascii_lowercase();
        NameTest { known: Name::of(&lowercase), lowercase }
    }

    #[inline]
    fn matches(&self, node: Node<'_>) -> bool {
        node.known_name() == self.known && (self.known != Name::Other || node.name() == self.lowercase)
    }
}

/// What `:scope` and `.` mean. For a whole page that is the `html` element, as in Scrapy.
fn scope_element(scope: Node<'_>) -> Node<'_> {
    let is_page = scope.kind() == Kind::Document;
    scope.last_child().filter(|_| is_page).unwrap_or(scope)
}

/// [`Node::attribute`], charged for.
#[inline]
fn attribute<'d>(node: Node<'d>, name: &str) -> Result<Option<Cow<'d, str>>, Limit> {
    node.dom.spend(1 + node.size() / 4)?;
    Ok(node.attribute(name))
}

/// What is wrong with a regular expression, without the lines before it that draw the expression.
pub(crate) fn regex_fault(error: &regex::Error) -> String {
    error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
}

/// With every digit, and XPath's spelling of zero and infinity.
pub(crate) fn number_text(number: f64) -> String {
    if number == 0.0 { "0".into() } else { number.to_string().replace("inf", "Infinity") }
}

fn has_word(list: &str, word: &str) -> bool {
    list.len() >= word.len() && list.split_ascii_whitespace().any(|other| other == word)
}

/// All the text in a node as it stands, that of scripts too: XPath's string value, and what `:contains()` searches.
fn string_value(node: Node<'_>) -> Result<Cow<'_, str>, Limit> {
    let own = node.as_text().or(node.as_comment());
    let mut parts = own.into_iter().chain(node.descendants().filter_map(Node::as_text));
    let mut value = Cow::Borrowed(parts.next().unwrap_or_default());
    parts.for_each(|part| value.to_mut().push_str(part));
    node.dom.spend(node.descendants().len() + value.len())?;
    Ok(value)
}

#[inline]
fn any<T>(items: impl IntoIterator<Item = T>, mut test: impl FnMut(T) -> Result<bool, Limit>) -> Result<bool, Limit> {
    for item in items {
        if test(item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// All that a selector finds, joined by `|`.
#[cfg(test)]
fn show(selector: Selector, scope: Node<'_>) -> String {
    let items = selector.select(scope, usize::MAX).unwrap();
    items.iter().map(crate::reader::string).collect::<Vec<_>>().join("|")
}
