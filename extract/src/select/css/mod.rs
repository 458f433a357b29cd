//! CSS selectors, with Scrapy's `::text`, `::attr()` and `:contains()`.
//!
//! The `selectors` crate would match `:has()` by recursion over the page's depth, and cannot be stopped at a budget.

mod matching;
mod parse;

use self::matching::Matcher;
use super::{Found, NameTest, attribute};
use crate::dom::{Kind, Node};
use crate::limits::Limit;

#[derive(Clone, Debug)]
pub(crate) struct Css {
    alternatives: Vec<(Chain, Output)>,
    /// How many [`Compound`]s there are, at any depth.
    compounds: usize,
}

/// What is taken from a matching element.
#[derive(Clone, Debug, PartialEq)]
enum Output {
    Element,
    Attribute(String),
    /// `p::text`
    OwnText,
    /// `p ::text`
    AllText,
}

/// Compounds from left to right. An empty one stands for the scope itself.
type Chain = Vec<Compound>;

#[derive(Clone, Debug)]
struct Compound {
    /// How it relates to the compound on its left.
    combinator: Combinator,
    name: Option<NameTest>,
    tests: Vec<Test>,
    /// Its own number, below [`Css::compounds`].
    number: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Combinator {
    Descendant,
    Child,
    NextSibling,
    LaterSibling,
}

#[derive(Clone, Debug)]
enum Test {
    /// With `ignores_case`, the value is in lower case.
    Attribute {
        name: String,
        operator: Operator,
        value: String,
        ignores_case: bool,
    },
    Nth(Nth),
    Is(Vec<Chain>),
    Not(Vec<Chain>),
    Has(Vec<Chain>),
    Contains(String),
    Empty,
    Root,
    Scope,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Exists,
    Equals,
    HasWord,
    /// `|=`
    HasLanguage,
    StartsWith,
    EndsWith,
    Contains,
}

/// The element's position among some of its siblings is `step * n + offset`, for an `n` of 0 or more.
#[derive(Clone, Debug)]
struct Nth {
    step: i64,
    offset: i64,
    from_end: bool,
    among: Among,
}

#[derive(Clone, Debug)]
enum Among {
    All,
    SameName,
    Matching(Vec<Chain>),
}

impl Css {
    pub(super) fn select<'d>(&self, scope: Node<'d>, found: &mut Found<'d>) -> Result<(), Limit> {
        let mut matcher = Matcher::new(scope, self.compounds);
        if let [(chain, Output::Attribute(name))] = &self.alternatives[..]
            && chain.is_empty()
        {
            return add_attribute(matcher.scope, name, found).map(drop);
        }
        for node in scope.descendants() {
            if found.is_full() {
                break;
            }
            scope.dom.spend(self.alternatives.len())?;
            for (chain, output) in &self.alternatives {
                let is_taken = match (output, node.kind()) {
                    (Output::Element | Output::Attribute(_), Kind::Element) => matcher.matches(chain, node)?,
                    (Output::OwnText, Kind::Text) => matcher.matches_any(chain, node.ancestors().take(1))?,
                    (Output::AllText, Kind::Text) => {
                        chain.is_empty() || matcher.matches_any(chain, node.ancestors())?
                    }
                    _ => false,
                };
                match output {
                    _ if !is_taken => continue,
                    Output::Attribute(name) if !add_attribute(node, name, found)? => continue,
                    Output::Attribute(_) => {}
                    _ => found.add_node(node)?,
                }
                break;
            }
        }
        Ok(())
    }
}

/// Returns whether the element has it.
fn add_attribute<'d>(element: Node<'d>, name: &str, found: &mut Found<'d>) -> Result<bool, Limit> {
    let Some(value) = attribute(element, name)? else { return Ok(false) };
    found.add_attribute(element, name.to_owned().into(), value).map(|()| true)
}
