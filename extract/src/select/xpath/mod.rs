//! XPath 1.0, as lxml runs it on HTML for Scrapy: without namespaces or variables, and with a few more functions.

mod axis;
mod evaluate;
mod functions;
mod parse;
mod path;
#[cfg(test)]
mod tests;
mod value;

use regex::Regex;

use self::axis::Axis;
use self::evaluate::{Context, Evaluator};
use self::functions::Function;
use self::value::{Point, Value};
use super::{Found, Item, NameTest, scope_element};
use crate::dom::Node;
use crate::limits::Limit;

#[derive(Clone, Debug)]
pub(crate) struct XPath(Expression);

#[derive(Clone, Debug)]
enum Expression {
    Text(String),
    Number(f64),
    /// Operators of one precedence, from left to right. As a list, a long sum is no deeper than a short one.
    Operations(Box<Expression>, Vec<(Operator, Expression)>),
    Union(Vec<Expression>),
    Path(Start, Vec<Step>),
    Call(Function, Vec<Expression>),
    /// `re:test()`
    Matches(Box<Expression>, Regex),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Debug)]
enum Start {
    Root,
    Context,
    Filtered(Box<Expression>, Vec<Predicate>),
}

#[derive(Clone, Debug)]
struct Step {
    axis: Axis,
    test: NodeTest,
    predicates: Vec<Predicate>,
}

#[derive(Clone, Debug)]
enum NodeTest {
    Name(NameTest),
    /// `*`
    AnyName,
    Node,
    Text,
    Comment,
    /// HTML has none.
    ProcessingInstruction,
}

#[derive(Clone, Debug)]
struct Predicate {
    condition: Expression,
    needs: Needs,
}

/// How much a predicate has to know of the other nodes in its list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Needs {
    Nothing,
    Position,
    Size,
}

/// Without variables, every expression's type is known before it runs.
#[derive(Clone, Copy, PartialEq)]
enum Type {
    Nodes,
    Number,
    Other,
}

impl Expression {
    /// Predicates have a context of their own.
    fn reads_context(&self) -> bool {
        match self {
            Expression::Text(_) | Expression::Number(_) | Expression::Path(Start::Root, _) => false,
            Expression::Path(Start::Context, _) | Expression::Call(Function::HasClass | Function::Lang, _) => true,
            Expression::Path(Start::Filtered(inner, _), _) | Expression::Matches(inner, _) => inner.reads_context(),
            Expression::Operations(first, rest) => {
                first.reads_context() || rest.iter().any(|(_, it)| it.reads_context())
            }
            Expression::Union(parts) | Expression::Call(_, parts) => {
                parts.is_empty() || parts.iter().any(Self::reads_context)
            }
        }
    }

    fn result(&self) -> Type {
        match self {
            Expression::Union(_) | Expression::Path(..) => Type::Nodes,
            Expression::Number(_) => Type::Number,
            Expression::Operations(_, rest) if rest.iter().all(|(operator, _)| operator.is_arithmetic()) => {
                Type::Number
            }
            Expression::Call(function, _) => function.result(),
            _ => Type::Other,
        }
    }
}

impl Operator {
    fn is_arithmetic(self) -> bool {
        matches!(self, Self::Add | Self::Subtract | Self::Multiply | Self::Divide | Self::Remainder)
    }
}

impl Step {
    fn counts_positions(&self) -> bool {
        self.predicates.iter().any(|predicate| predicate.needs > Needs::Nothing)
    }
}

impl XPath {
    pub(super) fn is_absolute(&self) -> bool {
        !self.0.reads_context()
    }

    pub(super) fn select<'d>(&self, scope: Node<'d>, found: &mut Found<'d>) -> Result<(), Limit> {
        let context = Context { point: scope_element(scope).into(), position: 1, size: 1 };
        let item = match Evaluator::new(scope.dom).value(&self.0, context)? {
            Value::Text(text) => Item::Text(text.into_owned()),
            Value::Number(number) => Item::Number(number),
            Value::Boolean(boolean) => Item::Boolean(boolean),
            Value::Nodes(points) => {
                for point in points {
                    let node = point.node(scope.dom);
                    match point.attribute {
                        _ if found.is_full() => break,
                        Some(place) => {
                            let (name, value) = value::attribute_at(node, place);
                            found.add_attribute(node, name, value)?;
                        }
                        None => found.add_node(node)?,
                    }
                }
                return Ok(());
            }
        };
        found.items.push(item);
        Ok(())
    }
}
