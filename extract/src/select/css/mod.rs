//! CSS selectors, with Scrapy's `::text`, `::attr()` and `:contains()`.
//!
//! The `selectors` crate would match `:has()` by recursion over the page's depth, and cannot be stopped at a budget.

mod matching;
mod parse;
#[cfg(test)]
mod tests;

use self::matching::Matcher;
use super::{Found, NameTest, attribute};
use crate::dom::{Kind, Name, Node};
use crate::limits::Limit;

#[derive(Clone, Debug)]
pub(crate) struct Css {
    alternatives: Vec<(Chain, Output)>,
    /// `@name` takes one from the scope alone, and `::attr(name)` from the scope and then its descendants.
    scope_attributes: Vec<String>,
    /// How many [`Compound`]s there are, at any depth.
    compounds: usize,
    subjects: Box<Subjects>,
}

/// By [`Name`], the elements that could match and those whose text could. Most nodes are passed over on this alone.
#[derive(Clone, Debug)]
struct Subjects {
    elements: [bool; Name::COUNT],
    parents: [bool; Name::COUNT],
    reads_text: bool,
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

/// Compounds from left to right. An empty one matches any element.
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
        for name in &self.scope_attributes {
            if self.alternatives.is_empty() {
                return add_attribute(matcher.scope, name, found);
            }
            add_attribute(scope, name, found)?;
        }
        let Subjects { elements, parents, reads_text } = &*self.subjects;
        let may_match = |node: &Node<'_>| {
            elements[node.known_name() as usize]
                || (*reads_text && node.parent().is_some_and(|parent| parents[parent.known_name() as usize]))
        };
        let mut nodes = scope.descendants();
        // A node is found once, however many alternatives match it, and so is each of its attributes.
        let mut taken = Vec::new();
        while !found.is_full()
            && let Some(node) = nodes.find(may_match)
        {
            scope.dom.spend(self.alternatives.len())?;
            taken.clear();
            for (chain, output) in &self.alternatives {
                let attribute = if let Output::Attribute(name) = output { Some(name) } else { None };
                let is_match = match (output, node.kind()) {
                    _ if taken.contains(&attribute) => false,
                    (Output::Element | Output::Attribute(_), Kind::Element) => matcher.matches(chain, node)?,
                    (Output::OwnText, Kind::Text) => matcher.matches_any(chain, node.ancestors().take(1))?,
                    (Output::AllText, Kind::Text) => {
                        chain.is_empty() || matcher.matches_any(chain, node.ancestors())?
                    }
                    _ => false,
                };
                if is_match {
                    taken.push(attribute);
                    match attribute {
                        Some(name) => add_attribute(node, name, found)?,
                        None => found.add_node(node)?,
                    }
                }
            }
        }
        scope.dom.spend(scope.descendants().len() - nodes.len())
    }
}

impl Subjects {
    fn of(alternatives: &[(Chain, Output)]) -> Subjects {
        let (mut elements, mut parents) = ([false; Name::COUNT], [false; Name::COUNT]);
        for (chain, output) in alternatives {
            let names = if matches!(output, Output::OwnText | Output::AllText) { &mut parents } else { &mut elements };
            match chain.last().and_then(|last| last.name.as_ref()) {
                Some(name) if *output != Output::AllText => names[name.known as usize] = true,
                _ => names.fill(true),
            }
        }
        Subjects { elements, parents, reads_text: parents.contains(&true) }
    }
}

fn add_attribute<'d>(element: Node<'d>, name: &str, found: &mut Found<'d>) -> Result<(), Limit> {
    let Some(value) = attribute(element, name)? else { return Ok(()) };
    found.add_attribute(element, name.to_owned().into(), value)
}
