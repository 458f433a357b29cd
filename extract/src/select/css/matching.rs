//! Whether an element matches. Recursion follows the selector, never the page.

use std::iter::{once, successors};

use foldhash::HashMap;

use super::{Among, Chain, Combinator, Compound, Nth, Operator, Test};
use crate::dom::{Kind, Name, Node};
use crate::limits::Limit;
use crate::select::{any, attribute, has_word, scope_element, string_value};

/// How far a failure reaches. Knowing it keeps a chain from trying every combination of ancestors.
#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Match,
    NotThisElement,
    NorEarlierSiblings,
    NorAnyAncestor,
}

pub(super) struct Matcher<'d> {
    /// The element that `:scope` means.
    pub scope: Node<'d>,
    /// For each compound, where its last search of ancestors or siblings began and how it ended. The next search
    /// usually passes that way, and can stop there.
    searches: Vec<Option<(Node<'d>, Outcome)>>,
    /// Positions among siblings, by the address of the test and the index of the element.
    positions: HashMap<(*const Nth, usize), i64>,
}

impl<'d> Matcher<'d> {
    pub fn new(scope: Node<'d>, compounds: usize) -> Self {
        Matcher { scope: scope_element(scope), searches: vec![None; compounds], positions: HashMap::default() }
    }

    #[inline]
    pub fn matches(&mut self, chain: &[Compound], element: Node<'d>) -> Result<bool, Limit> {
        let is_misnamed = chain.last().and_then(|last| last.name.as_ref()).is_some_and(|name| !name.matches(element));
        Ok(!is_misnamed && self.outcome(chain, element)? == Outcome::Match)
    }

    pub fn matches_any(&mut self, chain: &Chain, nodes: impl Iterator<Item = Node<'d>>) -> Result<bool, Limit> {
        any(nodes, |node| Ok(node.dom.spend(1).map(|()| node.is_element())? && self.matches(chain, node)?))
    }

    fn outcome(&mut self, chain: &[Compound], element: Node<'d>) -> Result<Outcome, Limit> {
        let Some((last, before)) = chain.split_last() else { return Ok(Outcome::Match) };
        if !self.passes(last, element)? {
            return Ok(Outcome::NotThisElement);
        } else if before.is_empty() {
            return Ok(Outcome::Match);
        }
        let goes_up = matches!(last.combinator, Combinator::Descendant | Combinator::Child);
        let next = |node: Node<'d>| match goes_up {
            true => Ok(node.parent().filter(|parent| parent.is_element())),
            false => sibling_element(node, Node::previous_sibling),
        };
        let first = next(element)?;
        let mut candidate = first;
        let outcome = loop {
            let Some(node) = candidate else {
                break if goes_up { Outcome::NorAnyAncestor } else { Outcome::NorEarlierSiblings };
            };
            if let Some((_, outcome)) = self.searches[last.number].filter(|&(start, _)| start == node) {
                break outcome;
            }
            match (self.outcome(before, node)?, last.combinator) {
                (outcome @ (Outcome::Match | Outcome::NorAnyAncestor), _)
                | (outcome @ Outcome::NorEarlierSiblings, Combinator::LaterSibling)
                | (outcome, Combinator::NextSibling) => break outcome,
                (_, Combinator::Child) if !is_implied_tbody(node) => break Outcome::NorEarlierSiblings,
                _ => candidate = next(node)?,
            }
        };
        self.searches[last.number] = first.map(|first| (first, outcome));
        Ok(outcome)
    }

    #[inline]
    fn passes(&mut self, compound: &Compound, element: Node<'d>) -> Result<bool, Limit> {
        element.dom.spend(1 + compound.tests.len())?;
        let is_named = compound.name.as_ref().is_none_or(|name| name.matches(element));
        Ok(is_named && !any(&compound.tests, |test| Ok(!self.passes_test(test, element)?))?)
    }

    fn passes_test(&mut self, test: &Test, element: Node<'d>) -> Result<bool, Limit> {
        Ok(match test {
            Test::Attribute { value, ignores_case: false, .. } if !element.may_have_in_attributes(value) => {
                element.dom.spend(element.size() / 4).map(|()| false)?
            }
            Test::Attribute { name, operator, value, ignores_case } => match attribute(element, name)? {
                Some(actual) if *ignores_case => operator.holds(&actual.to_ascii_lowercase(), value),
                Some(actual) => operator.holds(&actual, value),
                None => false,
            },
            Test::Nth(nth) => self.is_nth(nth, element)?,
            Test::Is(chains) => self.matches_one_of(chains, element)?,
            Test::Not(chains) => !self.matches_one_of(chains, element)?,
            Test::Has(chains) => any(chains, |chain| self.leads_to(chain, element))?,
            Test::Contains(text) => string_value(element)?.contains(text),
            Test::Empty => {
                !any(element.children(), |child| child.dom.spend(1).map(|()| child.kind() != Kind::Comment))?
            }
            Test::Root => element.parent().is_some_and(|parent| parent.kind() == Kind::Document),
            Test::Scope => element == self.scope,
        })
    }

    fn matches_one_of(&mut self, chains: &[Chain], element: Node<'d>) -> Result<bool, Limit> {
        element.dom.spend(chains.len())?;
        any(chains, |chain| self.matches(chain, element))
    }

    /// Follows the chain of a `:has()` from left to right.
    fn leads_to(&mut self, chain: &[Compound], from: Node<'d>) -> Result<bool, Limit> {
        let Some((first, rest)) = chain.split_first() else { return Ok(true) };
        let leads_on = |node: Node<'d>| {
            node.dom.spend(1)?;
            Ok(node.is_element() && self.passes(first, node)? && self.leads_to(rest, node)?)
        };
        match first.combinator {
            Combinator::Descendant => any(from.descendants(), leads_on),
            Combinator::Child => {
                let rows = |child: Node<'d>| child.children().take_while(move |_| is_implied_tbody(child));
                any(from.children().flat_map(|child| once(child).chain(rows(child))), leads_on)
            }
            Combinator::NextSibling => any(sibling_element(from, Node::next_sibling)?, leads_on),
            Combinator::LaterSibling => any(successors(from.next_sibling(), |node| node.next_sibling()), leads_on),
        }
    }

    fn is_nth(&mut self, nth: &Nth, element: Node<'d>) -> Result<bool, Limit> {
        if !self.is_among(nth, element, element)? {
            return Ok(false);
        }
        // Without a positive step, no position beyond the offset matches, and counting can stop there.
        let is_bounded = nth.step <= 0;
        let towards_edge = if nth.from_end { Node::next_sibling } else { Node::previous_sibling };
        let (mut position, mut node, mut counted) = (1, element, Vec::new());
        while let Some(sibling) = sibling_element(node, towards_edge)?.filter(|_| !is_bounded || position <= nth.offset)
        {
            node = sibling;
            if !self.is_among(nth, sibling, element)? {
                continue;
            } else if let Some(known) = self.positions.get(&(nth, sibling.index())) {
                position += known;
                break;
            }
            position += 1;
            counted.extend((!is_bounded).then_some(sibling));
        }
        if !is_bounded {
            for (node, position) in [element].into_iter().chain(counted).zip((1..=position).rev()) {
                node.dom.spend(8)?;
                self.positions.insert((nth, node.index()), position);
            }
        }
        let distance = position - nth.offset;
        Ok(if nth.step == 0 { distance == 0 } else { distance % nth.step == 0 && distance / nth.step >= 0 })
    }

    fn is_among(&mut self, nth: &Nth, sibling: Node<'d>, element: Node<'d>) -> Result<bool, Limit> {
        match &nth.among {
            Among::All => Ok(true),
            Among::SameName => element.dom.spend(element.name().len() / 16).map(|()| sibling.name() == element.name()),
            Among::Matching(chains) => self.matches_one_of(chains, sibling),
        }
    }
}

impl Operator {
    fn holds(self, actual: &str, value: &str) -> bool {
        match self {
            Operator::Exists => true,
            Operator::Equals => actual == value,
            Operator::HasLanguage => actual.strip_prefix(value).is_some_and(|it| it.is_empty() || it.starts_with('-')),
            _ if value.is_empty() => false,
            Operator::HasWord => has_word(actual, value),
            Operator::StartsWith => actual.starts_with(value),
            Operator::EndsWith => actual.ends_with(value),
            Operator::Contains => actual.contains(value),
        }
    }
}

/// As in lxml, `table > tr` needs no `tbody` that the page did not write.
fn is_implied_tbody(node: Node<'_>) -> bool {
    node.is_implied() && node.known_name() == Name::Tbody
}

fn sibling_element<'d>(from: Node<'d>, step: fn(Node<'d>) -> Option<Node<'d>>) -> Result<Option<Node<'d>>, Limit> {
    for sibling in successors(step(from), |&node| step(node)) {
        from.dom.spend(1)?;
        if sibling.is_element() {
            return Ok(Some(sibling));
        }
    }
    Ok(None)
}
