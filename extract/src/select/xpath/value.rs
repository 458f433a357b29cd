//! XPath's four types, and the conversions between them.

use std::borrow::Cow;

use crate::dom::{Dom, Node};
use crate::limits::Limit;
use crate::select::{has_word, number_text, string_value};

/// A node or an attribute. They sort in document order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Point {
    index: u32,
    /// The place in its element, which is the node.
    pub attribute: Option<u32>,
}

impl From<Node<'_>> for Point {
    fn from(node: Node<'_>) -> Point {
        Point { index: node.index() as u32, attribute: None }
    }
}

impl Point {
    pub fn node<'d>(self, dom: &'d Dom<'d>) -> Node<'d> {
        dom.node(self.index as usize)
    }

    pub fn with_attribute(self, place: u32) -> Point {
        Point { attribute: Some(place), ..self }
    }

    pub fn name<'d>(self, dom: &'d Dom<'d>) -> Result<Cow<'d, str>, Limit> {
        let node = self.node(dom);
        let (name, value) = self.attribute.map_or((node.name().into(), "".into()), |place| node.attribute_at(place));
        dom.spend(name.len() + value.len()).map(|()| name)
    }

    pub fn text<'d>(self, dom: &'d Dom<'d>) -> Result<Cow<'d, str>, Limit> {
        let Some(place) = self.attribute else { return string_value(self.node(dom)) };
        let (name, value) = attribute_at(self.node(dom), place);
        dom.spend(name.len() + value.len()).map(|()| value)
    }
}

/// lxml gives HTML 4's boolean attributes their own name for a value, so `[@selected="selected"]` finds a bare one.
pub(super) fn attribute_at(element: Node<'_>, place: u32) -> (Cow<'_, str>, Cow<'_, str>) {
    const BOOLEAN: &str =
        "checked compact declare defer disabled ismap multiple nohref noresize noshade nowrap readonly selected";
    match element.attribute_at(place) {
        (name, value) if value.is_empty() && has_word(BOOLEAN, &name) => (name.clone(), name),
        attribute => attribute,
    }
}

pub(super) enum Value<'e> {
    /// Distinct, and in document order.
    Nodes(Vec<Point>),
    Text(Cow<'e, str>),
    Number(f64),
    Boolean(bool),
}

impl<'e> Value<'e> {
    pub fn boolean(&self) -> bool {
        match self {
            Value::Nodes(points) => !points.is_empty(),
            Value::Text(text) => !text.is_empty(),
            Value::Number(number) => *number != 0.0 && !number.is_nan(),
            Value::Boolean(boolean) => *boolean,
        }
    }

    pub fn number(&self, dom: &Dom<'_>) -> Result<f64, Limit> {
        Ok(match self {
            Value::Nodes(points) => {
                points.first().map_or(Ok(f64::NAN), |it| it.text(dom).map(|it| parse_number(&it)))?
            }
            Value::Text(text) => dom.spend(text.len()).map(|()| parse_number(text))?,
            Value::Number(number) => *number,
            Value::Boolean(boolean) => f64::from(*boolean),
        })
    }

    pub fn text(self, dom: &'e Dom<'e>) -> Result<Cow<'e, str>, Limit> {
        Ok(match self {
            Value::Nodes(points) => points.first().map_or(Ok("".into()), |point| point.text(dom))?,
            Value::Text(text) => text,
            Value::Number(number) => format_number(number).into(),
            Value::Boolean(boolean) => boolean.to_string().into(),
        })
    }
}

/// Like lxml, and unlike the standard, this allows an exponent.
pub(super) fn parse_number(text: &str) -> f64 {
    let text = text.trim_ascii();
    let is_numeral = text.strip_prefix('-').unwrap_or(text).starts_with(|c: char| c.is_ascii_digit() || c == '.');
    text.parse().ok().filter(|_| is_numeral).unwrap_or(f64::NAN)
}

/// A fraction is rounded to 15 or 16 digits as in lxml, so that `0.1 + 0.2` is written `0.3`.
fn format_number(number: f64) -> String {
    if !number.is_finite() || number.fract() == 0.0 {
        return number_text(number);
    }
    let magnitude = number.abs().log10() as isize;
    let decimals = (15 - magnitude - isize::from(magnitude > 0)).max(1) as usize;
    format!("{number:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
}
