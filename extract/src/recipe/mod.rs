//! What a project file asks of pages. The comments on its keys are also the help that an editor shows.

mod columns;
mod forms;
mod render;
mod tables;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

pub use self::columns::Column;
use self::forms::{OneOrMany, Written, one_or_many};
pub use self::render::Render;
pub(crate) use self::tables::{DecimalMark, DownloadTable, FieldTable};
pub use self::tables::{Download, Field};
use crate::select::Selector;

/// Fields by name, in the order written.
pub type Fields = IndexMap<String, Field>;

/// What to take from pages.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    /// Values to take from every page, by name.
    #[serde(skip_serializing_if = "Fields::is_empty")]
    pub fields: Fields,
    /// Files to download from every page.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<Download>")]
    pub download: Vec<Download>,
    /// The first rule that matches a page applies.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rule: Vec<Rule>,
}

/// What to do with the pages whose URL matches.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table with keys such as `match`, `follow` and `fields`")]
pub struct Rule {
    /// A glob, or a list of them. From `/`: the path and query; else the whole URL. `*` matches any run of
    /// characters. By default, every page.
    #[serde(rename = "match", skip_serializing_if = "Vec::is_empty", deserialize_with = "globs")]
    #[schemars(with = "OneOrMany<String>")]
    pub patterns: Vec<String>,
    /// Selectors of the only links to follow, or of elements that contain them. `[]` for none. By default, all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) follow: Option<OneOrMany<Written<Selector>>>,
    /// Selectors of the links to a listing's next pages, which do not use up depth.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<String>")]
    pub(crate) next: Vec<Written<Selector>>,
    /// A selector whose every match is a row: a line in CSV, with the rule's fields sought within it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) rows: Option<Written<Selector>>,
    /// Values to take from the page, or from each row, by name.
    #[serde(skip_serializing_if = "Fields::is_empty")]
    pub(crate) fields: Fields,
    /// Files to download from each row, or from the page if no row has any.
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "one_or_many")]
    #[schemars(with = "OneOrMany<Download>")]
    pub(crate) download: Vec<Download>,
    /// Values that travel from a listing to the records of the pages that it links to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) carry: Option<Carry>,
    /// Whether to load these pages in a browser: `true`, `false`, or `"auto"` for those that are empty shells.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub render: Option<Render>,
    /// CSS for an element that the browser must have before the page is read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait_for: Option<String>,
    /// Scroll to the end at most this often, for as long as more loads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scroll: Option<u32>,
    /// CSS for a "load more" control to click.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub click: Option<String>,
    /// Click it at most this often.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_clicks: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a table with `link` and `fields`")]
pub(crate) struct Carry {
    /// A selector of the listing's items. By default, the rule's rows, or else the whole page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub each: Option<Written<Selector>>,
    /// A selector of the item's link, which may be the item itself. The link is followed.
    pub link: Written<Selector>,
    /// Values to take from the item, by name.
    pub fields: Fields,
}

/// A glob or a list of them, as a rule's `match` is written.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct Globs(
    #[serde(deserialize_with = "globs")]
    #[schemars(with = "OneOrMany<String>")]
    pub Vec<String>,
);

/// An empty list would read as "no page" and mean "every page".
fn globs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let globs: Vec<String> = one_or_many(deserializer)?;
    if globs.is_empty() || globs.iter().any(String::is_empty) {
        return Err(serde::de::Error::custom("`match` is empty; write a glob such as \"/book/*\", or leave it out"));
    }
    Ok(globs)
}

impl Recipe {
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty() && self.download.is_empty() && self.rule.is_empty()
    }

    /// In place of the field of that name, wherever there is one, or else for every page.
    pub fn set_field(&mut self, name: &str, field: &Field) {
        let of_rules = self
            .rule
            .iter_mut()
            .flat_map(|rule| rule.carry.iter_mut().map(|carry| &mut carry.fields).chain([&mut rule.fields]));
        let replaced = of_rules.filter_map(|fields| fields.get_mut(name)).map(|old| old.clone_from(field)).count();
        if replaced == 0 || self.fields.contains_key(name) {
            self.fields.insert(name.into(), field.clone());
        }
    }

    pub fn has_downloads(&self) -> bool {
        !self.download.is_empty() || self.rule.iter().any(|rule| !rule.download.is_empty())
    }

    pub fn carries(&self) -> bool {
        self.rule.iter().any(|rule| rule.carry.is_some())
    }

    /// Whether some rule names links to follow.
    pub fn chooses_links(&self) -> bool {
        self.rule.iter().any(Rule::chooses_links)
    }

    /// Whether there is anything to select in a page under this rule.
    pub(crate) fn selects(&self, rule: &Rule) -> bool {
        [&self.fields, &rule.fields].iter().any(|fields| !fields.is_empty())
            || [&self.download, &rule.download].iter().any(|downloads| !downloads.is_empty())
            || rule.chooses_links()
    }
}

impl Rule {
    /// Whether it says what a browser is to do, which makes no sense without one.
    pub fn directs_browser(&self) -> bool {
        self.wait_for.is_some() || self.scroll.is_some() || self.click.is_some()
    }

    fn chooses_links(&self) -> bool {
        self.follow.as_ref().is_some_and(|follow| !follow.0.is_empty()) || !self.next.is_empty() || self.carry.is_some()
    }
}
