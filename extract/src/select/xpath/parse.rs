//! The grammar, by recursive descent. Reading straight from the text settles whether `*` or `div` is an operator.

use regex::RegexBuilder;

use super::Operator::{self, *};
use super::{Axis, Expression, Function, Needs, NodeTest, Predicate, Start, Step, Type, XPath};
use crate::select::{NameTest, regex_fault};

/// Levels of parentheses, brackets and calls. Parsing and evaluation recurse for each.
const NESTING: usize = 24;

/// From the loosest to the tightest.
const PRECEDENCE: [&[(&str, Operator)]; 6] = [
    &[("or", Or)],
    &[("and", And)],
    &[("=", Equal), ("!=", NotEqual)],
    &[("<=", LessOrEqual), ("<", Less), (">=", GreaterOrEqual), (">", Greater)],
    &[("+", Add), ("-", Subtract)],
    &[("*", Multiply), ("div", Divide), ("mod", Remainder)],
];

/// The error is the cause, in words.
type Parsed<T> = Result<T, String>;

impl XPath {
    pub fn parse(source: &str) -> Parsed<XPath> {
        let mut parser = Parser { rest: source.trim_start(), depth: 0, needs: Needs::Nothing };
        let expression = parser.expression()?;
        if parser.rest.is_empty() { Ok(XPath(expression)) } else { parser.expected("an operator or the end") }
    }
}

struct Parser<'s> {
    /// Never starts with white space.
    rest: &'s str,
    depth: usize,
    /// Of the predicate being read.
    needs: Needs,
}

impl<'s> Parser<'s> {
    fn expression(&mut self) -> Parsed<Expression> {
        self.depth += 1;
        if self.depth > NESTING {
            return Err(format!("it is nested more than {NESTING} levels deep"));
        }
        self.operations(&PRECEDENCE).inspect(|_| self.depth -= 1)
    }

    fn operations(&mut self, levels: &[&[(&str, Operator)]]) -> Parsed<Expression> {
        let Some((operators, tighter)) = levels.split_first() else { return self.signed() };
        let (first, mut rest) = (self.operations(tighter)?, Vec::new());
        while let Some(&(_, operator)) = operators.iter().find(|(symbol, _)| self.eat(symbol)) {
            rest.push((operator, self.operations(tighter)?));
        }
        Ok(if rest.is_empty() { first } else { Expression::Operations(first.into(), rest) })
    }

    fn signed(&mut self) -> Parsed<Expression> {
        let signs = std::iter::from_fn(|| self.eat("-").then_some((Multiply, Expression::Number(-1.0))));
        let signs: Vec<_> = signs.collect();
        let mut operand = self.path()?;
        if self.rest.starts_with('|') {
            let mut parts = vec![nodes(operand, "`|`")?];
            while self.eat("|") {
                parts.push(nodes(self.path()?, "`|`")?);
            }
            operand = Expression::Union(parts);
        }
        Ok(if signs.is_empty() { operand } else { Expression::Operations(operand.into(), signs) })
    }

    fn path(&mut self) -> Parsed<Expression> {
        let mut steps = Vec::new();
        let start = match self.primary()? {
            Some(primary) if !self.rest.starts_with(['[', '/']) => return Ok(primary),
            Some(primary) => Start::Filtered(nodes(primary, "`[` or `/`")?.into(), self.predicates()?),
            None if self.rest.starts_with('/') => Start::Root,
            None => {
                steps.push(self.step()?);
                Start::Context
            }
        };
        loop {
            if self.eat("//") {
                let step = self.step()?;
                // One walk does for `//a`, but `//a[1]` counts among the children of each node.
                if step.axis == Axis::Child && !step.counts_positions() {
                    steps.push(Step { axis: Axis::Descendant, ..step });
                } else {
                    steps.extend([any_node(Axis::DescendantOrSelf), step]);
                }
            } else if !self.eat("/") || (matches!(start, Start::Root) && steps.is_empty() && !self.at_step()) {
                return Ok(Expression::Path(start, steps));
            } else {
                steps.push(self.step()?);
            }
        }
    }

    fn at_step(&self) -> bool {
        self.rest.starts_with(['.', '@', '*']) || !self.peek_name().is_empty()
    }

    fn step(&mut self) -> Parsed<Step> {
        if self.eat("..") {
            return Ok(Step { predicates: self.predicates()?, ..any_node(Axis::Parent) });
        } else if self.eat(".") {
            return Ok(Step { predicates: self.predicates()?, ..any_node(Axis::Itself) });
        }
        let axis = match self.name_before("::") {
            Some(name) => Axis::named(name).ok_or_else(|| format!("there is no axis {name}::"))?,
            None if self.eat("@") => Axis::Attribute,
            None => Axis::Child,
        };
        let test = match (self.name_before("("), self.peek_name()) {
            (Some(name), _) => {
                let misplaced = || format!("{name}() cannot be a step, so put the path inside it: {name}(//h1)");
                let test = node_type(name).ok_or_else(misplaced)?;
                if name == "processing-instruction" {
                    self.literal()?;
                }
                self.expect(")").map(|()| test)?
            }
            (None, "") if self.eat("*") => NodeTest::AnyName,
            (None, "") => return self.expected("a name"),
            (None, name) => NodeTest::Name(NameTest::new(self.take(name.len()))),
        };
        Ok(Step { axis, test, predicates: self.predicates()? })
    }

    fn predicates(&mut self) -> Parsed<Vec<Predicate>> {
        let (outer, mut predicates) = (self.needs, Vec::new());
        while self.eat("[") {
            self.needs = Needs::Nothing;
            let condition = self.expression()?;
            let least = if condition.result() == Type::Number { Needs::Position } else { Needs::Nothing };
            predicates.push(Predicate { condition, needs: self.needs.max(least) });
            self.expect("]")?;
        }
        self.needs = outer;
        Ok(predicates)
    }

    /// `None` at the start of a location path.
    fn primary(&mut self) -> Parsed<Option<Expression>> {
        let numeral = self.rest.bytes().take_while(|&byte| byte.is_ascii_digit() || byte == b'.').count();
        Ok(Some(if let Ok(number) = self.rest[..numeral].parse() {
            self.take(numeral);
            Expression::Number(number)
        } else if let Some(text) = self.literal()? {
            Expression::Text(text.to_owned())
        } else if self.eat("(") {
            let inner = self.expression()?;
            self.expect(")").map(|()| inner)?
        } else if self.rest.starts_with('$') {
            return Err("it has a variable, and none is set".into());
        } else if node_type(self.peek_name()).is_none()
            && let Some(name) = self.name_before("(")
        {
            self.call(name)?
        } else {
            return Ok(None);
        }))
    }

    fn call(&mut self, name: &str) -> Parsed<Expression> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            if !arguments.is_empty() && !self.eat(",") {
                return self.expected("`,` or `)`");
            }
            arguments.push(self.expression()?);
        }
        if name == "re:test" {
            return regex_test(arguments);
        }
        let (function, counts) = Function::named(name).ok_or_else(|| format!("there is no function {name}()"))?;
        if !counts.contains(&arguments.len()) {
            let wanted = match counts.into_inner() {
                (least, usize::MAX) => format!("{least} or more"),
                (least, most) if least == most => least.to_string(),
                (least, most) => format!("{least} or {most}"),
            };
            return Err(format!("the number of arguments to {name}() is {wanted}, not {}", arguments.len()));
        } else if arguments.is_empty() && counts.contains(&1) {
            arguments.push(Expression::Path(Start::Context, Vec::new()));
        }
        match function {
            Function::Position => self.needs = self.needs.max(Needs::Position),
            Function::Last => self.needs = Needs::Size,
            _ if function.takes_nodes() => arguments = vec![nodes(arguments.remove(0), &format!("{name}()"))?],
            _ => {}
        }
        Ok(Expression::Call(function, arguments))
    }

    fn literal(&mut self) -> Parsed<Option<&'s str>> {
        let Some(quote) = self.rest.chars().next().filter(|c| matches!(c, '"' | '\'')) else { return Ok(None) };
        let length = self.rest[1..].find(quote).ok_or("a string has no closing quote")?;
        Ok(Some(&self.take(length + 2)[1..=length]))
    }

    /// A prefix is a part of the name, as it is in HTML.
    fn peek_name(&self) -> &'s str {
        let starts_name = |c: char| c.is_alphabetic() || c == '_';
        let is_inside = |&(at, c): &(usize, char)| match c {
            _ if at == 0 => starts_name(c),
            ':' => self.rest[at + 1..].starts_with(starts_name),
            _ => c.is_alphanumeric() || matches!(c, '_' | '-' | '.'),
        };
        self.rest.char_indices().find(|it| !is_inside(it)).map_or(self.rest, |(end, _)| &self.rest[..end])
    }

    /// Reads a name and the symbol after it, if both are there.
    fn name_before(&mut self, symbol: &str) -> Option<&'s str> {
        let name = Some(self.peek_name()).filter(|name| !name.is_empty())?;
        self.rest = self.rest[name.len()..].trim_start().strip_prefix(symbol)?.trim_start();
        Some(name)
    }

    fn take(&mut self, length: usize) -> &'s str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    /// A word is not read from the start of a longer one.
    fn eat(&mut self, symbol: &str) -> bool {
        let is_word = |text: &str| text.starts_with(char::is_alphabetic);
        let is_next = self.rest.strip_prefix(symbol).is_some_and(|after| !(is_word(symbol) && is_word(after)));
        if is_next {
            self.take(symbol.len());
        }
        is_next
    }

    fn expect(&mut self, symbol: &str) -> Parsed<()> {
        if self.eat(symbol) { Ok(()) } else { self.expected(&format!("`{symbol}`")) }
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        Err(match self.rest {
            "" => format!("it ends too early, where {what} should come"),
            rest => format!("{what} should come at {:?}", rest.chars().take(20).collect::<String>()),
        })
    }
}

fn any_node(axis: Axis) -> Step {
    Step { axis, test: NodeTest::Node, predicates: Vec::new() }
}

fn node_type(name: &str) -> Option<NodeTest> {
    match name {
        "node" => Some(NodeTest::Node),
        "text" => Some(NodeTest::Text),
        "comment" => Some(NodeTest::Comment),
        "processing-instruction" => Some(NodeTest::ProcessingInstruction),
        _ => None,
    }
}

fn nodes(expression: Expression, user: &str) -> Parsed<Expression> {
    match expression.result() {
        Type::Nodes => Ok(expression),
        _ => Err(format!("{user} works on nodes, not on a string, number or boolean")),
    }
}

/// The pattern is compiled once, so it cannot come from the page.
fn regex_test(arguments: Vec<Expression>) -> Parsed<Expression> {
    let (subject, pattern, flags) = match &arguments[..] {
        [subject, Expression::Text(pattern)] => (subject, pattern, ""),
        [subject, Expression::Text(pattern), Expression::Text(flags)] => (subject, pattern, &**flags),
        _ => return Err("re:test() takes a value, a pattern in quotes and perhaps \"i\"".into()),
    };
    let pattern = RegexBuilder::new(pattern).case_insensitive(flags.contains('i')).build();
    let pattern = pattern.map_err(|error| format!("re:test() has a bad pattern: {}", regex_fault(&error)))?;
    Ok(Expression::Matches(subject.clone().into(), pattern))
}
