//! A flag's value in a project file, checked by the flag's own parser.

use std::{ffi::OsString, fmt, path::Path};

use clap::{Arg, ArgAction, Command};
use serde::{
    Deserialize,
    de::{
        DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Unexpected, Visitor, value::MapAccessDeserializer,
    },
};
use trawlnet_extract::Download;

use super::Project;
use crate::{
    options::{StepOptions, Wish},
    seeds,
    values::path_from,
};

/// The flags that read a list from `@FILE`.
const TAKE_LISTS: [&str; 3] = ["allow-domain", "block-domain", "proxy"];

pub struct Values<'a> {
    pub flag: &'a Arg,
    pub folder: &'a Path,
    pub project: &'a mut Project,
    pub is_in_list: bool,
}

pub fn is_switch(flag: &Arg) -> bool {
    matches!(flag.get_action(), ArgAction::SetTrue)
}

pub fn takes_several(flag: &Arg) -> bool {
    matches!(flag.get_action(), ArgAction::Append) || flag.get_id() == "seeds"
}

impl Values<'_> {
    fn long(&self) -> &str {
        self.flag.get_long().unwrap_or_default()
    }

    fn add(self, text: &str) -> Result<(), String> {
        match self.long() {
            "download" => self.project.downloads.push(Wish::parse(text)?),
            "step" => self.project.steps.push(StepOptions::of_script(text)?.within(self.folder)?),
            "seeds" if self.is_in_list || text.contains("://") => {
                seeds::parse_typed(&[text.into()]).map_err(|error| error.to_string())?;
                self.project.urls.push(text.into());
            }
            "seeds" if text != "-" && !path_from(self.folder, text).exists() => {
                return Err(format!("there is no file {text}; for a site, write seeds = [\"{text}\"]"));
            }
            long => {
                self.check(text)?;
                self.project.flags.push((long.into(), Some(self.beside_the_file(text))));
            }
        }
        Ok(())
    }

    fn check(&self, text: &str) -> Result<(), String> {
        let alone = Arg::new("value").value_parser(self.flag.get_value_parser().clone());
        let command = Command::new("key").arg(alone.value_delimiter(self.flag.get_value_delimiter()));
        command.try_get_matches_from(["key", "--", text]).map(drop).map_err(|error| {
            let key = format!("`{}`", self.long().replace('-', "_"));
            crate::error::Error::of_arguments(error).to_string().replace("'[value]'", &key)
        })
    }

    fn beside_the_file(&self, text: &str) -> OsString {
        let names = self.flag.get_value_names().unwrap_or_default();
        let is_path = names.iter().any(|name| name == "FILE" || name == "PATH|URL" && !text.contains("://"));
        match text.strip_prefix('@').filter(|_| TAKE_LISTS.contains(&self.long())) {
            Some(list) => ["@".as_ref(), path_from(self.folder, list).as_os_str()].into_iter().collect(),
            None if is_path && text != "-" => path_from(self.folder, text).into(),
            None => text.into(),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Values<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, value: D) -> Result<(), D::Error> {
        value.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Values<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let form = Vec::from_iter(self.flag.get_value_names().unwrap_or_default().iter().map(|name| name.as_str()));
        match self.long() {
            _ if is_switch(self.flag) => f.write_str("true or false"),
            "field" => f.write_str("a list like [\"price=.price\"]; a table of them is named `fields`"),
            _ if takes_several(self.flag) => write!(f, "text, or a list of texts, of the form {}", form.join(" ")),
            _ => write!(f, "one value of the form {}", form.join(" ")),
        }
    }

    fn visit_bool<E: Error>(self, is_on: bool) -> Result<(), E> {
        if self.long() == "render" {
            return self.visit_str(if is_on { "always" } else { "off" });
        } else if !is_switch(self.flag) && self.long() != "dashboard" {
            return Err(E::invalid_type(Unexpected::Bool(is_on), &self));
        }
        self.project.flags.extend(is_on.then(|| (self.flag.get_long().unwrap_or_default().into(), None)));
        Ok(())
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        if is_switch(self.flag) {
            Err(E::invalid_value(Unexpected::Str(text), &self))
        } else {
            self.add(text).map_err(E::custom)
        }
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<(), E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<(), E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<(), E> {
        self.visit_str(&number.to_string())
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        if self.is_in_list || !takes_several(self.flag) {
            return Err(A::Error::invalid_type(Unexpected::Other("a list"), &self));
        }
        let mut count = 0;
        while list.next_element_seed(Values { project: self.project, is_in_list: true, ..self })?.is_some() {
            count += 1;
        }
        // Left out, it would mean every source.
        if count == 0 && self.long() == "follow" { self.visit_str("none") } else { Ok(()) }
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<(), A::Error> {
        let table = MapAccessDeserializer::new(table);
        match self.long() {
            "download" => self.project.downloads.push(Wish::Matches(Download::deserialize(table)?.into())),
            "step" => {
                self.project.steps.push(StepOptions::deserialize(table)?.within(self.folder).map_err(A::Error::custom)?)
            }
            _ => return Err(A::Error::invalid_type(Unexpected::Other("a table"), &self)),
        }
        Ok(())
    }
}
