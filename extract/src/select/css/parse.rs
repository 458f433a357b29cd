//! The grammar of selectors, over cssparser's tokens.

use cssparser::{BasicParseErrorKind, ParseError, ParseErrorKind, Parser, Token};

use super::{Among, Chain, Combinator, Compound, Css, Nth, Operator, Output, Subjects, Test};
use crate::select::NameTest;

/// Matching recurses once for each compound.
const COMPOUNDS: usize = 256;

/// The attributes in use among those whose values HTML compares in any case.
const CASELESS: [&str; 13] = [
    "align",
    "charset",
    "dir",
    "enctype",
    "hreflang",
    "http-equiv",
    "lang",
    "media",
    "method",
    "rel",
    "scope",
    "target",
    "type",
];

type Parsed<T> = Result<T, ParseError<String>>;

impl Css {
    /// The error is the cause, in words.
    pub fn parse(selector: &str) -> Result<Css, String> {
        let (css, attribute) = split_attribute(selector)?;
        if css.trim().is_empty() && attribute.is_none() {
            return Err("it names no element".into());
        }
        let mut grammar = Grammar { compounds: 0 };
        let mut alternatives = match css.trim() {
            "" => Vec::new(),
            _ => Parser::new(css).parse_comma_separated(|input| grammar.alternatives(input)).map_err(explain)?.concat(),
        };
        for (name, (_, output)) in attribute.iter().cycle().zip(&mut alternatives) {
            if std::mem::replace(output, Output::Attribute(name.clone())) != Output::Element {
                return Err("it has both `@` and a pseudo-element".into());
            }
        }
        let of_scope = alternatives.iter().filter_map(|(chain, output)| match output {
            Output::Attribute(name) if chain.is_empty() => Some(name.clone()),
            _ => None,
        });
        Ok(Css {
            scope_attributes: of_scope.chain(attribute.filter(|_| alternatives.is_empty())).collect(),
            subjects: Subjects::of(&alternatives).into(),
            alternatives,
            compounds: grammar.compounds,
        })
    }
}

/// Splits `CSS@attr`. An `@` that is escaped, quoted or in brackets is a part of the CSS.
fn split_attribute(selector: &str) -> Result<(&str, Option<String>), String> {
    let mut input = Parser::new(selector);
    while let Ok(token) = input.next_including_whitespace_and_comments() {
        if matches!(token, Token::AtKeyword(_) | Token::Delim('@')) {
            let at = selector[..input.position().byte_index()].rfind('@').unwrap_or_default();
            return Ok((&selector[..at], Some(attribute_name(&selector[at + 1..])?)));
        }
    }
    Ok((selector, None))
}

fn attribute_name(written: &str) -> Result<String, String> {
    let name = written.trim().trim_matches(['"', '\'']);
    if name.is_empty() || name.contains(|c: char| c.is_whitespace() || "/>=,".contains(c)) {
        return Err("`@` or `::attr` must be followed by the name of one attribute".into());
    }
    Ok(name.to_ascii_lowercase())
}

fn explain(error: ParseError<String>) -> String {
    match error.kind {
        ParseErrorKind::Custom(cause) => cause,
        ParseErrorKind::Basic(BasicParseErrorKind::EndOfInput) => "it ends too early".into(),
        ParseErrorKind::Basic(BasicParseErrorKind::TooManyNestedBlocks) => "it is nested too deeply".into(),
        ParseErrorKind::Basic(_) => "it is not valid CSS".into(),
    }
}

struct Grammar {
    compounds: usize,
}

impl Grammar {
    /// What stands between two commas. `a ::attr(href)` makes two alternatives: `a`, and what is inside it.
    fn alternatives(&mut self, input: &mut Parser<'_>) -> Parsed<Vec<(Chain, Output)>> {
        let mut chain = self.chain(input)?;
        if chain[0].combinator != Combinator::Descendant {
            chain.insert(0, self.numbered(Combinator::Descendant, None, vec![Test::Scope])?);
        }
        if input.is_exhausted() {
            return Ok(vec![(chain, Output::Element)]);
        }
        input.expect_colon().and_then(|()| input.expect_colon())?;
        // As in Scrapy, `p *::text` and `p ::text` take from `p` itself too.
        let inside =
            chain.pop_if(|it| it.combinator == Combinator::Descendant && it.name.is_none() && it.tests.is_empty());
        Ok(match input.next()?.clone() {
            Token::Ident(name) if &*name == "text" && inside.is_some() => vec![(chain, Output::AllText)],
            Token::Ident(name) if &*name == "text" => vec![(chain, Output::OwnText)],
            Token::Function(name) if &*name == "attr" => {
                let written = input.parse_nested_block(|input| Parsed::Ok(rest(input)))?;
                let output = Output::Attribute(attribute_name(written).map_err(ParseError::custom)?);
                let deeper = inside.filter(|_| !chain.is_empty()).map(|inside| [&chain[..], &[inside]].concat());
                [chain].into_iter().chain(deeper).map(|chain| (chain, output.clone())).collect()
            }
            _ => return Err(ParseError::custom("the only pseudo-elements are ::text and ::attr(name)")),
        })
    }

    /// It may start with a combinator. It ends with the input, or at a pseudo-element. One that stands apart is
    /// on an implied `*`.
    fn chain(&mut self, input: &mut Parser<'_>) -> Parsed<Chain> {
        let mut chain = Vec::new();
        loop {
            let combinator = input.try_parse(|input| match input.next() {
                Ok(Token::Delim('>')) => Ok(Combinator::Child),
                Ok(Token::Delim('+')) => Ok(Combinator::NextSibling),
                Ok(Token::Delim('~')) => Ok(Combinator::LaterSibling),
                _ => Err(()),
            });
            input.skip_whitespace();
            chain.push(self.compound(input, combinator.unwrap_or(Combinator::Descendant))?);
            if input.is_exhausted() || at_pseudo_element(input) {
                return Ok(chain);
            }
        }
    }

    /// The selectors in a pseudo-class.
    fn chains(&mut self, input: &mut Parser<'_>) -> Parsed<Vec<Chain>> {
        input.parse_comma_separated(|input| match self.chain(input)? {
            chain if chain[0].combinator == Combinator::Descendant => Ok(chain),
            _ => Err(ParseError::unexpected_token()),
        })
    }

    fn compound(&mut self, input: &mut Parser<'_>, combinator: Combinator) -> Parsed<Compound> {
        let (start, mut name, mut tests) = (input.position(), None, Vec::new());
        while !at_pseudo_element(input) {
            let before = input.state();
            let is_first = before.position() == start;
            match input.next_including_whitespace().cloned() {
                Ok(Token::Ident(written)) if is_first => name = Some(NameTest::new(&written)),
                Ok(Token::Delim('*')) if is_first => {}
                Ok(Token::IDHash(id) | Token::Hash(id)) => tests.push(attribute_test("id", Operator::Equals, &id)),
                Ok(Token::Delim('.')) => match input.next_including_whitespace()? {
                    Token::Ident(class) => tests.push(attribute_test("class", Operator::HasWord, class)),
                    _ => return Err(ParseError::unexpected_token()),
                },
                Ok(Token::SquareBracketBlock) => tests.push(input.parse_nested_block(bracketed)?),
                Ok(Token::Colon) => tests.extend(self.pseudo_class(input)?),
                Ok(Token::WhiteSpace(_) | Token::Delim('>' | '+' | '~')) | Err(_) if !is_first => {
                    input.reset(&before);
                    break;
                }
                Ok(_) => return Err(ParseError::unexpected_token()),
                Err(error) => return Err(error.into()),
            }
        }
        self.numbered(combinator, name, tests)
    }

    fn numbered(&mut self, combinator: Combinator, name: Option<NameTest>, tests: Vec<Test>) -> Parsed<Compound> {
        self.compounds += 1;
        if self.compounds > COMPOUNDS {
            return Err(ParseError::custom(format!("it has more than {COMPOUNDS} parts")));
        }
        Ok(Compound { combinator, name, tests, number: self.compounds - 1 })
    }

    fn pseudo_class(&mut self, input: &mut Parser<'_>) -> Parsed<Vec<Test>> {
        let name = match input.next_including_whitespace()?.clone() {
            Token::Function(name) => {
                return input.parse_nested_block(|input| Ok(vec![self.function(&name.to_ascii_lowercase(), input)?]));
            }
            Token::Ident(name) => name.to_ascii_lowercase(),
            _ => return Err(ParseError::unexpected_token()),
        };
        let edge = |from_end| Test::Nth(Nth { step: 0, offset: 1, from_end, among: among(&name) });
        Ok(match &*name {
            "first-child" | "first-of-type" => vec![edge(false)],
            "last-child" | "last-of-type" => vec![edge(true)],
            "only-child" | "only-of-type" => vec![edge(false), edge(true)],
            "empty" => vec![Test::Empty],
            "root" => vec![Test::Root],
            "scope" => vec![Test::Scope],
            _ => return Err(unknown(&name)),
        })
    }

    fn function(&mut self, name: &str, input: &mut Parser<'_>) -> Parsed<Test> {
        Ok(match name {
            "is" | "where" => Test::Is(self.chains(input)?),
            "not" => Test::Not(self.chains(input)?),
            "has" => Test::Has(input.parse_comma_separated(|input| self.chain(input))?),
            "contains" => Test::Contains(input.expect_ident_or_string()?.to_string()),
            "nth-child" | "nth-last-child" | "nth-of-type" | "nth-last-of-type" => {
                let (step, offset) = cssparser::parse_nth(input)?;
                let has_filter =
                    name.ends_with("child") && input.try_parse(|it| it.expect_ident_matching("of")).is_ok();
                let among = if has_filter { Among::Matching(self.chains(input)?) } else { among(name) };
                Test::Nth(Nth { step: step.into(), offset: offset.into(), from_end: name.contains("last"), among })
            }
            _ => return Err(unknown(name)),
        })
    }
}

/// What is between `[` and `]`.
fn bracketed(input: &mut Parser<'_>) -> Parsed<Test> {
    let name = input.expect_ident()?.to_ascii_lowercase();
    let operator = match input.next() {
        Err(_) => return Ok(attribute_test(&name, Operator::Exists, "")),
        Ok(Token::Delim('=')) => Operator::Equals,
        Ok(Token::IncludeMatch) => Operator::HasWord,
        Ok(Token::DashMatch) => Operator::HasLanguage,
        Ok(Token::PrefixMatch) => Operator::StartsWith,
        Ok(Token::SuffixMatch) => Operator::EndsWith,
        Ok(Token::SubstringMatch) => Operator::Contains,
        Ok(_) => return Err(ParseError::unexpected_token()),
    };
    let unquoted = || ParseError::custom("an attribute's value needs quotes unless it is one word");
    let mut value = input.expect_ident_or_string().map_err(|_| unquoted())?.to_string();
    let ignores_case = match input.next() {
        Err(_) => CASELESS.contains(&&*name),
        Ok(Token::Ident(flag)) if flag.eq_ignore_ascii_case("i") => true,
        Ok(Token::Ident(flag)) if flag.eq_ignore_ascii_case("s") => false,
        Ok(_) => return Err(unquoted()),
    };
    if ignores_case {
        value.make_ascii_lowercase();
    }
    Ok(Test::Attribute { name, operator, value, ignores_case })
}

fn attribute_test(name: &str, operator: Operator, value: &str) -> Test {
    Test::Attribute { name: name.to_owned(), operator, value: value.to_owned(), ignores_case: false }
}

fn among(pseudo_class: &str) -> Among {
    if pseudo_class.ends_with("of-type") { Among::SameName } else { Among::All }
}

fn unknown(pseudo_class: &str) -> ParseError<String> {
    ParseError::custom(format!("the pseudo-class :{} is not supported", pseudo_class.escape_debug()))
}

fn at_pseudo_element(input: &mut Parser<'_>) -> bool {
    let before = input.state();
    let found = (0..2).all(|_| input.next_including_whitespace() == Ok(&Token::Colon));
    input.reset(&before);
    found
}

fn rest<'i>(input: &mut Parser<'i>) -> &'i str {
    let start = input.position();
    while input.next().is_ok() {}
    input.slice_from(start)
}
