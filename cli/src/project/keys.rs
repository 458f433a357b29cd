//! The keys at the top of a project file. A fault is raised where it stands, so that the parser can name its line.

use std::{fmt, path::Path};

use clap::{Arg, Command};
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, Visitor};

use super::{Project, value::Values};

/// Beside the flags.
const OWN_KEYS: [&str; 3] = ["fields", "rule", "$schema"];

/// Each with its key.
pub fn flags(crawl: &Command) -> impl Iterator<Item = (String, &Arg)> {
    let named = crawl.get_arguments().filter_map(|flag| Some((flag.get_long()?.replace('-', "_"), flag)));
    named.filter(|(key, _)| !["project", "help"].contains(&key.as_str()))
}

pub struct Keys<'a> {
    pub crawl: &'a Command,
    /// Paths are relative to it.
    pub folder: &'a Path,
    /// What they are added to.
    pub project: &'a mut Project,
}

impl<'de> DeserializeSeed<'de> for Keys<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, file: D) -> Result<(), D::Error> {
        file.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Keys<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object with keys such as `seeds`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (project, mut seen) = (self.project, Vec::new());
        let known = Vec::from_iter(flags(self.crawl).map(|(key, _)| key).chain(OWN_KEYS.map(String::from)));
        while let Some(key) = map.next_key_seed(Key { known: &known, seen: &seen })? {
            match flags(self.crawl).find(|(name, _)| *name == key) {
                Some((_, flag)) => {
                    map.next_value_seed(Values { flag, folder: self.folder, project, is_in_list: false })?;
                }
                None if key == "fields" => project.recipe.fields = map.next_value()?,
                None if key == "rule" => project.recipe.rule = map.next_value()?,
                None => _ = map.next_value::<IgnoredAny>()?,
            }
            seen.push(key);
        }
        Ok(())
    }
}

struct Key<'a> {
    known: &'a [String],
    seen: &'a [String],
}

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, key: D) -> Result<String, D::Error> {
        key.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E: Error>(self, key: &str) -> Result<String, E> {
        if self.seen.iter().any(|seen| seen == key) {
            return Err(E::custom(format!("`{key}` is given twice")));
        }
        if self.known.iter().any(|known| known == key) {
            return Ok(key.into());
        }
        if ["dashboard", "otlp", "log_level", "log_format", "log_file"].contains(&key) {
            return Err(E::custom(format!("`{key}` is for the `trawlnet` command only")));
        }
        let otherwise = "`trawlnet crawl --help` lists the flags, and each is a key";
        Err(E::custom(unknown(key, self.known.iter().map(String::as_str), otherwise)))
    }
}

fn unknown<'k>(key: &str, known: impl Iterator<Item = &'k str>, otherwise: &str) -> String {
    let typed = key.trim_start_matches('-').replace('-', "_").to_lowercase();
    let typed = match &*typed {
        "url" | "urls" | "start_urls" => "seeds",
        "depth" | "level" => "max_depth",
        "limit" | "pages" => "max_pages",
        typed => typed,
    };
    match trawlnet_shared::spelling::nearest(typed, known) {
        Some(meant) => format!("unknown key `{}`; did you mean `{meant}`?", key.escape_debug()),
        None => format!("unknown key `{}`; {otherwise}", key.escape_debug()),
    }
}

/// Rewords what serde says of an unknown key in a rule or a field.
pub fn with_suggestion(problem: &str) -> String {
    let Some((key, expected)) = problem.strip_prefix("unknown field `").and_then(|rest| rest.split_once("`, ")) else {
        return problem.into();
    };
    let otherwise = format!("{expected}. The keys of the whole crawl go above the first table");
    unknown(key, expected.split('`').skip(1).step_by(2), &otherwise)
}
