//! The core function library, with parsel's `has-class()` and XPath 2's `ends-with()` and `lower-case()`.

use std::borrow::Cow;
use std::iter::once;
use std::ops::RangeInclusive;

use foldhash::{HashMap, HashSet};

use self::Function::*;
use super::evaluate::{Context, Evaluator};
use super::path::Wanted;
use super::value::parse_number;
use super::{Expression, Point, Type, Value};
use crate::limits::Limit;
use crate::select::{attribute, has_word};
use crate::text::collapse_whitespace;

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Function {
    Boolean, Ceiling, Concat, Contains, Count, EndsWith, False, Floor, HasClass, Id, Lang, Last, LowerCase, Name,
    NamespaceUri, NormalizeSpace, Not, Number, Position, Round, StartsWith, StringLength, Substring, SubstringAfter,
    SubstringBefore, Sum, Text, Translate, True,
}

impl Function {
    /// With how many arguments it takes. Where one is optional, it defaults to the context node.
    pub fn named(name: &str) -> Option<(Function, RangeInclusive<usize>)> {
        Some(match name {
            "boolean" => (Boolean, 1..=1),
            "ceiling" => (Ceiling, 1..=1),
            "concat" => (Concat, 2..=usize::MAX),
            "contains" => (Contains, 2..=2),
            "count" => (Count, 1..=1),
            "ends-with" => (EndsWith, 2..=2),
            "false" => (False, 0..=0),
            "floor" => (Floor, 1..=1),
            "has-class" => (HasClass, 1..=usize::MAX),
            "id" => (Id, 1..=1),
            "lang" => (Lang, 1..=1),
            "last" => (Last, 0..=0),
            "local-name" | "name" => (Name, 0..=1),
            "lower-case" => (LowerCase, 1..=1),
            "namespace-uri" => (NamespaceUri, 0..=1),
            "normalize-space" => (NormalizeSpace, 0..=1),
            "not" => (Not, 1..=1),
            "number" => (Number, 0..=1),
            "position" => (Position, 0..=0),
            "round" => (Round, 1..=1),
            "starts-with" => (StartsWith, 2..=2),
            "string" => (Text, 0..=1),
            "string-length" => (StringLength, 0..=1),
            "substring" => (Substring, 2..=3),
            "substring-after" => (SubstringAfter, 2..=2),
            "substring-before" => (SubstringBefore, 2..=2),
            "sum" => (Sum, 1..=1),
            "translate" => (Translate, 3..=3),
            "true" => (True, 0..=0),
            _ => return None,
        })
    }

    pub fn takes_nodes(self) -> bool {
        matches!(self, Count | Name | NamespaceUri | Sum)
    }

    pub fn result(self) -> Type {
        match self {
            Id => Type::Nodes,
            Ceiling | Count | Floor | Last | Number | Position | Round | StringLength | Sum => Type::Number,
            _ => Type::Other,
        }
    }
}

impl<'e> Evaluator<'e> {
    pub(super) fn call(
        &self,
        function: Function,
        arguments: &'e [Expression],
        at: Context,
    ) -> Result<Value<'e>, Limit> {
        let text = |index: usize| self.text(&arguments[index], at);
        let number = |index: usize| self.number(&arguments[index], at);
        let nodes = || self.nodes(&arguments[0], at, Wanted::All);
        // Every pass over a string is charged, so that nesting calls cannot multiply the work.
        let made = |text: String| self.dom.spend(text.len()).map(|()| Value::Text(text.into()));
        Ok(match function {
            True | False => Value::Boolean(function == True),
            Boolean | Not => Value::Boolean(self.boolean(&arguments[0], at)? == (function == Boolean)),
            Contains => Value::Boolean(text(0)?.contains(&*text(1)?)),
            StartsWith => Value::Boolean(text(0)?.starts_with(&*text(1)?)),
            EndsWith => Value::Boolean(text(0)?.ends_with(&*text(1)?)),
            Lang => Value::Boolean(self.is_in_language(at.point, &text(0)?)?),
            HasClass => {
                let classes = attribute(at.point.node(self.dom), "class")?.filter(|_| at.point.attribute.is_none());
                let lacks = |index| Ok(!has_word(classes.as_deref().unwrap_or_default(), &text(index)?));
                Value::Boolean(!crate::select::any(0..arguments.len(), lacks)?)
            }

            Last => Value::Number(at.size as f64),
            Position => Value::Number(at.position as f64),
            Count => Value::Number(nodes()?.len() as f64),
            StringLength => Value::Number(text(0)?.chars().count() as f64),
            Number => Value::Number(number(0)?),
            Floor => Value::Number(number(0)?.floor()),
            Ceiling => Value::Number(number(0)?.ceil()),
            Round => Value::Number(round(number(0)?)),
            Sum => Value::Number(
                nodes()?.iter().try_fold(0.0, |sum, point| point.text(self.dom).map(|it| sum + parse_number(&it)))?,
            ),

            Text => Value::Text(text(0)?),
            Name => Value::Text(nodes()?.first().map_or(Ok("".into()), |point| point.name(self.dom))?),
            NamespaceUri => Value::Text("".into()),
            Concat => made((0..arguments.len()).map(text).collect::<Result<_, _>>()?)?,
            LowerCase => made(text(0)?.to_lowercase())?,
            NormalizeSpace => made(collapse_whitespace(&text(0)?))?,
            SubstringBefore => made(text(0)?.split_once(&*text(1)?).unwrap_or_default().0.to_owned())?,
            SubstringAfter => made(text(0)?.split_once(&*text(1)?).unwrap_or_default().1.to_owned())?,
            Substring => {
                let start = round(number(1)?);
                let end = if arguments.len() > 2 { start + round(number(2)?) } else { f64::INFINITY };
                let is_inside = |(position, c): (u32, char)| (start..end).contains(&position.into()).then_some(c);
                made((1..).zip(text(0)?.chars()).filter_map(is_inside).collect())?
            }
            Translate => made(translate(&text(0)?, &text(1)?, &text(2)?))?,

            Id => Value::Nodes(self.with_ids(self.value(&arguments[0], at)?)?),
        })
    }

    fn is_in_language(&self, point: Point, language: &str) -> Result<bool, Limit> {
        let node = point.node(self.dom);
        for node in once(node).chain(node.ancestors()) {
            if let Some(actual) = attribute(node, "xml:lang")?.or(attribute(node, "lang")?) {
                let is_whole = actual.as_bytes().get(language.len()).is_none_or(|&next| next == b'-');
                return Ok(is_whole && actual.get(..language.len()).is_some_and(|it| it.eq_ignore_ascii_case(language)));
            }
        }
        Ok(false)
    }

    /// The first element with each of the IDs that the value lists.
    fn with_ids(&self, value: Value<'e>) -> Result<Vec<Point>, Limit> {
        let lists: Vec<Cow<'_, str>> = match value {
            Value::Nodes(points) => points.iter().map(|point| point.text(self.dom)).collect::<Result<_, _>>()?,
            _ => vec![value.text(self.dom)?],
        };
        let mut ids: HashSet<&str> = lists.iter().flat_map(|list| list.split_ascii_whitespace()).collect();
        let mut found = Vec::new();
        for node in self.dom.root().descendants() {
            if attribute(node, "id")?.is_some_and(|id| ids.remove(&*id)) {
                found.push(node.into());
            }
        }
        Ok(found)
    }
}

/// Halves go up, for negative numbers too.
fn round(number: f64) -> f64 {
    if number - number.floor() == 0.5 { number.ceil() } else { number.round() }
}

fn translate(text: &str, from: &str, to: &str) -> String {
    let (mut replacements, mut to) = (HashMap::default(), to.chars());
    for original in from.chars() {
        replacements.entry(original).or_insert(to.next());
    }
    text.chars().filter_map(|c| replacements.get(&c).copied().unwrap_or(Some(c))).collect()
}
