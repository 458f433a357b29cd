//! Location paths: steps and their predicates.

use foldhash::HashSet;

use super::axis::{Axis, is_ghost};
use super::evaluate::{Context, Evaluator};
use super::{Expression, Needs, NodeTest, Point, Predicate, Start, Step, Type};
use crate::dom::{Kind, Name, Node};
use crate::limits::Limit;

/// The steps charged for keeping a node in a list, and sorting it.
const STEPS_PER_POINT: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    All,
    /// It only matters whether there are any.
    Any,
}

/// Why a walk along an axis ends early.
enum Stop {
    Enough,
    Exceeded(Limit),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Stop {
        Stop::Exceeded(limit)
    }
}

impl<'e> Evaluator<'e> {
    pub(super) fn path(
        &self,
        start: &'e Start,
        steps: &'e [Step],
        context: Context,
        wanted: Wanted,
    ) -> Result<Vec<Point>, Limit> {
        let mut points = Vec::new();
        let mut from = match start {
            Start::Root => &[self.dom.root().into()],
            Start::Context => std::slice::from_ref(&context.point),
            Start::Filtered(expression, predicates) => {
                points = self.nodes(expression, context, Wanted::All)?;
                self.filter(&mut points, 0, predicates)?;
                &points
            }
        };
        for (number, step) in steps.iter().enumerate() {
            points = self.step(step, from, if number + 1 == steps.len() { wanted } else { Wanted::All })?;
            from = &points;
        }
        Ok(if steps.is_empty() { from.to_vec() } else { points })
    }

    /// Where positions do not count, what one start has covered is not covered again from the next.
    fn step(&self, step: &'e Step, from: &[Point], wanted: Wanted) -> Result<Vec<Point>, Limit> {
        use Axis::*;
        let shares_walks = from.len() > 1 && !step.counts_positions();
        let from = if shares_walks && step.axis == Preceding { &from[from.len() - 1..] } else { from };
        let walks_merge =
            matches!(step.axis, Ancestor | AncestorOrSelf | Following | FollowingSibling | PrecedingSibling);
        let mut passed = (shares_walks && walks_merge).then(HashSet::default);
        let (mut found, mut distinct, mut covered_up_to) = (Vec::new(), 0, 0);
        self.dom.spend(1 + from.len())?;
        for &start in from {
            if shares_walks && matches!(step.axis, Descendant | DescendantOrSelf) && start.attribute.is_none() {
                let node = start.node(self.dom);
                if node.index() < covered_up_to && !is_ghost(node) {
                    continue;
                }
                covered_up_to = covered_up_to.max(node.end());
            }
            self.step_from(step, start, wanted, passed.as_mut(), &mut found)?;
            if wanted == Wanted::Any && !found.is_empty() {
                break;
            } else if found.len() > 2 * distinct + self.dom.len() {
                // Repeats could otherwise take quadratic memory.
                distinct = self.sort(&mut found)?;
            }
        }
        self.sort(&mut found)?;
        Ok(found)
    }

    /// Predicates are applied as the nodes come, so that `[1]` ends the walk, up to the first that needs `last()`.
    fn step_from(
        &self,
        step: &'e Step,
        start: Point,
        wanted: Wanted,
        mut passed: Option<&mut HashSet<usize>>,
        found: &mut Vec<Point>,
    ) -> Result<(), Limit> {
        let streamed = step.predicates.iter().take_while(|predicate| predicate.needs < Needs::Size).count();
        let (streamed, rest) = step.predicates.split_at(streamed);
        let (first, mut positions) = (found.len(), Vec::new());
        let mut offer = |point| {
            let mut is_last = false;
            let mut is_kept = true;
            for (number, predicate) in streamed.iter().enumerate() {
                let mut position = 0;
                if predicate.needs == Needs::Position {
                    positions.resize(streamed.len(), 0);
                    positions[number] += 1;
                    position = positions[number];
                }
                is_last |= matches!(predicate.condition, Expression::Number(only) if position as f64 >= only);
                is_kept = self.holds(predicate, Context { point, position, size: 0 })?;
                if !is_kept {
                    break;
                }
            }
            if is_kept {
                self.dom.spend(STEPS_PER_POINT)?;
                found.push(point);
            }
            if is_last || (is_kept && wanted == Wanted::Any && rest.is_empty()) { Err(Stop::Enough) } else { Ok(()) }
        };

        let (from, is_attribute) = (start.node(self.dom), start.attribute.is_some());
        let mut walk = || {
            if step.axis == Axis::Attribute && !is_attribute {
                return self.attributes(from, &step.test, &mut offer);
            }
            let is_match = if is_attribute { matches!(step.test, NodeTest::Node) } else { step.test.matches(from) };
            if step.axis.includes_self() && is_match {
                offer(start)?;
            }
            step.axis.walk(from, is_attribute, |node| {
                self.dom.spend(if passed.is_some() { STEPS_PER_POINT } else { 1 })?;
                if passed.as_mut().is_some_and(|passed| !passed.insert(node.index())) {
                    return Err(Stop::Enough);
                }
                let is_ancestor = || step.axis == Axis::Preceding && node.end() > from.index();
                if step.test.finds(node) && !is_ancestor() { offer(node.into()) } else { Ok(()) }
            })
        };
        match walk() {
            Err(Stop::Exceeded(limit)) => Err(limit),
            _ => self.filter(found, first, rest),
        }
    }

    fn attributes(
        &self,
        element: Node<'e>,
        test: &NodeTest,
        mut offer: impl FnMut(Point) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let offer = |place| offer(Point::from(element).with_attribute(place));
        match test {
            NodeTest::Name(name) if element.is_element() => {
                self.dom.spend(element.size() / 4)?;
                element.attribute_place(&name.lowercase).map_or(Ok(()), offer)
            }
            NodeTest::AnyName | NodeTest::Node if element.is_element() => {
                self.dom.spend(2 * element.size())?;
                element.attribute_places().try_for_each(offer)
            }
            _ => Ok(()),
        }
    }

    /// Applies predicates to the points from `first` on.
    fn filter(&self, points: &mut Vec<Point>, first: usize, predicates: &'e [Predicate]) -> Result<(), Limit> {
        for predicate in predicates {
            let candidates = points.split_off(first);
            self.dom.spend(1)?;
            for (position, &point) in (1..).zip(&candidates) {
                if self.holds(predicate, Context { point, position, size: candidates.len() })? {
                    points.push(point);
                }
            }
        }
        Ok(())
    }

    fn holds(&self, predicate: &'e Predicate, context: Context) -> Result<bool, Limit> {
        match predicate.condition.result() {
            Type::Number => Ok(self.number(&predicate.condition, context)? == context.position as f64),
            _ => self.boolean(&predicate.condition, context),
        }
    }

    /// Puts the points in document order without repeats, and returns how many are left.
    pub(super) fn sort(&self, points: &mut Vec<Point>) -> Result<usize, Limit> {
        if !points.is_sorted() {
            self.dom.spend(STEPS_PER_POINT * points.len())?;
            points.sort();
        }
        points.dedup();
        Ok(points.len())
    }
}

impl NodeTest {
    #[inline]
    fn matches(&self, node: Node<'_>) -> bool {
        match self {
            NodeTest::Name(name) => name.matches(node),
            NodeTest::AnyName => node.is_element(),
            NodeTest::Node => true,
            NodeTest::Text => node.kind() == Kind::Text,
            NodeTest::Comment => node.kind() == Kind::Comment,
            NodeTest::ProcessingInstruction => false,
        }
    }

    /// Whether it matches a node on an axis, where ghosts are hidden.
    #[inline]
    fn finds(&self, node: Node<'_>) -> bool {
        self.matches(node) && (!is_ghost(node) || matches!(self, NodeTest::Name(name) if name.known != Name::P))
    }
}
