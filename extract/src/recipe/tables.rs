//! Fields and downloads: each is a selector, or a table that says more.

use std::ops::Not;
use std::str::FromStr;

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::forms::{Syntax, Table, Written, selector_or_table, selector_or_table_schema};
use crate::select::{Selector, regex_fault};

/// A value to take from a page: a selector such as "h1", "a.buy@href" or "xpath://title/text()", or a table.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Field(
    #[serde(deserialize_with = "selector_or_table")]
    #[schemars(schema_with = "selector_or_table_schema::<FieldTable>")]
    pub(crate) FieldTable,
);

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct FieldTable {
    /// A CSS selector.
    #[serde(skip_serializing_if = "Option::is_none")]
    css: Option<Written<Selector>>,
    /// An XPath 1.0 expression. Within a row, start it with `.//`: `//` searches the whole page.
    #[serde(skip_serializing_if = "Option::is_none")]
    xpath: Option<Written<XPath>>,
    /// Take this attribute instead of the text. URLs come out absolute.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attr: Option<String>,
    /// Take the outer HTML instead of the text.
    #[serde(skip_serializing_if = "Not::not")]
    pub html: bool,
    /// Take a list of every match instead of the first.
    #[serde(skip_serializing_if = "Not::not")]
    pub all: bool,
    /// Keep what this regular expression matches: its first group, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub regex: Option<Written<Regex>>,
    /// "text", the default, or "number".
    #[serde(skip_serializing_if = "Option::is_none")]
    r#type: Option<Type>,
    /// The decimal mark, which settles a number such as 1.299. By default it follows from the page's language.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<DecimalMark>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Type {
    /// A string, trimmed.
    Text,
    /// The first number in the text, as shops write it: "$1,299.00" or "1.299,00 €".
    Number,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

/// Files to download: a selector of images, links or what contains images, or a table.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Download(
    #[serde(deserialize_with = "selector_or_table")]
    #[schemars(schema_with = "selector_or_table_schema::<DownloadTable>")]
    pub(crate) DownloadTable,
);

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct DownloadTable {
    /// A CSS selector.
    #[serde(skip_serializing_if = "Option::is_none")]
    css: Option<Written<Selector>>,
    /// An XPath 1.0 expression.
    #[serde(skip_serializing_if = "Option::is_none")]
    xpath: Option<Written<XPath>>,
    /// A selector for the file's name, such as "h1" or "@alt"; each file takes the nearest match. By default, a
    /// link's text, or else the URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<Written<Selector>>,
}

impl FieldTable {
    pub fn selector(&self) -> &Selector {
        either(&self.css, &self.xpath).expect("checked when read")
    }

    pub fn is_number(&self) -> bool {
        self.r#type == Some(Type::Number)
    }
}

impl DownloadTable {
    pub fn selector(&self) -> &Selector {
        either(&self.css, &self.xpath).expect("checked when read")
    }
}

fn either<'a>(
    css: &'a Option<Written<Selector>>,
    xpath: &'a Option<Written<XPath>>,
) -> Result<&'a Selector, &'static str> {
    match (css, xpath) {
        (Some(css), None) => Ok(css),
        (None, Some(xpath)) => Ok(&xpath.0),
        (Some(_), Some(_)) => Err("`css` and `xpath` cannot go together; keep one"),
        (None, None) => Err("there is no selector; add `css` or `xpath`"),
    }
}

impl Table for FieldTable {
    fn from_selector(selector: &str) -> Result<Self, String> {
        Ok(FieldTable { css: Some(selector.parse()?), ..Self::default() })
    }

    fn check(&self) -> Result<(), &'static str> {
        either(&self.css, &self.xpath)?;
        match &self.attr {
            Some(name) if name.is_empty() || name.starts_with('@') || name.contains([' ', '/', '>', '=', ',']) => {
                Err("`attr` must be the name of one attribute, such as \"href\"")
            }
            Some(_) if self.html => Err("`attr` and `html` cannot go together; keep one"),
            _ if self.decimal.is_some() && !self.is_number() => Err("`decimal` is for numbers; add type = \"number\""),
            _ => Ok(()),
        }
    }
}

impl Table for DownloadTable {
    fn from_selector(selector: &str) -> Result<Self, String> {
        if let kind @ ("images" | "pdfs" | "files" | "assets") = selector.trim() {
            return Err(format!(
                "`{kind}` holds for every page, so it goes above the first table; in a rule, write a selector such as \"img\""
            ));
        }
        Ok(DownloadTable { css: Some(selector.parse()?), ..Self::default() })
    }

    fn check(&self) -> Result<(), &'static str> {
        either(&self.css, &self.xpath).map(drop)
    }
}

impl FromStr for Field {
    type Err = String;

    fn from_str(selector: &str) -> Result<Self, String> {
        FieldTable::from_selector(selector).map(Field)
    }
}

impl FromStr for Download {
    type Err = String;

    fn from_str(selector: &str) -> Result<Self, String> {
        DownloadTable::from_selector(selector).map(Download)
    }
}

impl Syntax for Selector {
    const EXPECTED: &str = "a selector";

    fn compile(text: &str) -> Result<Self, String> {
        Selector::parse(text).map_err(|error| error.to_string())
    }
}

/// One that needs no `xpath:` before it.
#[derive(Clone, Debug)]
struct XPath(Selector);

impl Syntax for XPath {
    const EXPECTED: &str = "an XPath expression";

    fn compile(text: &str) -> Result<Self, String> {
        Selector::xpath(text).map(XPath).map_err(|error| error.to_string())
    }
}

impl Syntax for Regex {
    const EXPECTED: &str = "a regular expression";

    fn compile(text: &str) -> Result<Self, String> {
        Regex::new(text).map_err(|error| format!("cannot use the regular expression {text:?}: {}", regex_fault(&error)))
    }
}
