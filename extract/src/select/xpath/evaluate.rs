//! Expressions and their operators. Recursion follows the expression, never the page.

use std::borrow::Cow;
use std::cell::RefCell;

use foldhash::HashMap;

use super::path::Wanted;
use super::{Expression, Operator, Point, Start, Type, Value};
use crate::dom::Dom;
use crate::limits::Limit;

/// The steps charged for evaluating any expression.
const STEPS_PER_EXPRESSION: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Context {
    pub point: Point,
    pub position: usize,
    pub size: usize,
}

pub(super) struct Evaluator<'e> {
    pub dom: &'e Dom<'e>,
    /// A path from the root, in a predicate, finds the same for every node.
    absolute_paths: RefCell<HashMap<*const Expression, Vec<Point>>>,
}

impl<'e> Evaluator<'e> {
    pub fn new(dom: &'e Dom<'e>) -> Self {
        Evaluator { dom, absolute_paths: RefCell::default() }
    }

    pub fn value(&self, expression: &'e Expression, context: Context) -> Result<Value<'e>, Limit> {
        self.dom.spend(STEPS_PER_EXPRESSION)?;
        Ok(match expression {
            Expression::Text(text) => self.dom.spend(text.len() / 4).map(|()| Value::Text(text.into()))?,
            Expression::Number(number) => Value::Number(*number),
            Expression::Operations(first, rest) => self.operations(first, rest, context)?,
            Expression::Call(function, arguments) => self.call(*function, arguments, context)?,
            Expression::Matches(subject, pattern) => {
                let subject = self.text(subject, context)?;
                self.dom.spend(subject.len())?;
                Value::Boolean(pattern.is_match(&subject))
            }
            Expression::Union(_) | Expression::Path(..) => {
                Value::Nodes(self.nodes(expression, context, Wanted::All)?)
            }
        })
    }

    pub fn boolean(&self, expression: &'e Expression, context: Context) -> Result<bool, Limit> {
        match expression.result() {
            Type::Nodes => Ok(!self.nodes(expression, context, Wanted::Any)?.is_empty()),
            _ => Ok(self.value(expression, context)?.boolean()),
        }
    }

    pub fn number(&self, expression: &'e Expression, context: Context) -> Result<f64, Limit> {
        self.value(expression, context)?.number(self.dom)
    }

    pub fn text(&self, expression: &'e Expression, context: Context) -> Result<Cow<'e, str>, Limit> {
        self.value(expression, context)?.text(self.dom)
    }

    /// The parser lets only an expression that gives nodes stand where they are needed.
    pub fn nodes(&self, expression: &'e Expression, context: Context, wanted: Wanted) -> Result<Vec<Point>, Limit> {
        match expression {
            Expression::Path(start @ Start::Root, steps) => {
                let known = self.absolute_paths.borrow().get(&std::ptr::from_ref(expression)).cloned();
                if let Some(points) = known {
                    return self.dom.spend(1 + points.len() / 4).map(|()| points);
                }
                let points = self.path(start, steps, context, wanted)?;
                self.absolute_paths.borrow_mut().insert(expression, points.clone());
                Ok(points)
            }
            Expression::Path(start, steps) => self.path(start, steps, context, wanted),
            Expression::Union(parts) => {
                let mut points = Vec::new();
                for part in parts {
                    points.extend(self.nodes(part, context, wanted)?);
                }
                self.sort(&mut points).map(|_| points)
            }
            _ => match self.value(expression, context)? {
                Value::Nodes(points) => Ok(points),
                _ => Ok(Vec::new()),
            },
        }
    }

    fn operations(
        &self,
        first: &'e Expression,
        rest: &'e [(Operator, Expression)],
        context: Context,
    ) -> Result<Value<'e>, Limit> {
        let mut left = match rest {
            [(Operator::Or | Operator::And, _), ..] => Value::Boolean(self.boolean(first, context)?),
            _ => self.value(first, context)?,
        };
        for (operator, right) in rest {
            left = match operator {
                Operator::Or => Value::Boolean(left.boolean() || self.boolean(right, context)?),
                Operator::And => Value::Boolean(left.boolean() && self.boolean(right, context)?),
                _ if operator.is_arithmetic() => {
                    Value::Number(operator.calculate(left.number(self.dom)?, self.number(right, context)?))
                }
                _ => Value::Boolean(self.compare(*operator, &left, &self.value(right, context)?)?),
            };
        }
        Ok(left)
    }

    /// A comparison with nodes holds if it holds for any of them.
    fn compare(&self, operator: Operator, left: &Value<'e>, right: &Value<'e>) -> Result<bool, Limit> {
        let is_equality = matches!(operator, Operator::Equal | Operator::NotEqual);
        let any = |points: &[Point], holds: &dyn Fn(&Value<'e>) -> Result<bool, Limit>| {
            crate::select::any(points, |point| {
                self.dom.spend(STEPS_PER_EXPRESSION)?;
                holds(&Value::Text(point.text(self.dom)?))
            })
        };
        let as_booleans = || operator.relates(left.boolean(), right.boolean());
        Ok(match (left, right) {
            (Value::Nodes(_), Value::Boolean(_)) | (Value::Boolean(_), Value::Nodes(_)) => as_booleans(),
            (Value::Nodes(points), _) => any(points, &|left| self.compare(operator, left, right))?,
            (_, Value::Nodes(points)) => any(points, &|right| self.compare(operator, left, right))?,
            (Value::Boolean(_), _) | (_, Value::Boolean(_)) if is_equality => as_booleans(),
            (Value::Text(left), Value::Text(right)) if is_equality => (left == right) == (operator == Operator::Equal),
            _ => operator.relates(left.number(self.dom)?, right.number(self.dom)?),
        })
    }
}

impl Operator {
    fn calculate(self, left: f64, right: f64) -> f64 {
        match self {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => left / right,
            _ => left % right,
        }
    }

    fn relates<T: PartialOrd>(self, left: T, right: T) -> bool {
        match self {
            Operator::Equal => left == right,
            Operator::NotEqual => left != right,
            Operator::Less => left < right,
            Operator::LessOrEqual => left <= right,
            Operator::Greater => left > right,
            _ => left >= right,
        }
    }
}
