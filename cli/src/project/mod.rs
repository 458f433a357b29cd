//! The project file. Its keys are the flags of `crawl`, so it is read as more arguments, and its fields and rules.

mod keys;
mod schema;
mod value;

use std::{ffi::OsString, io::Read, path::Path};

use clap::{Arg, ArgMatches, Command, parser::ValueSource};
use serde::de::DeserializeSeed;
use serde_json::{Map, Value, json};
use trawlnet_extract::Recipe;

use crate::{
    error::{Error, Result},
    lines,
    options::{BodyOptions, CrawlOptions, KeepOptions, StepOptions, Wish},
    values,
};
pub use schema::schema;

const MAX_BYTES: u64 = 16 << 20;

#[derive(Default)]
pub struct Project {
    /// Each by its long name, with its value unless it is a switch.
    flags: Vec<(String, Option<OsString>)>,
    pub urls: Vec<String>,
    downloads: Vec<Wish>,
    steps: Vec<StepOptions>,
    recipe: Recipe,
}

impl Project {
    /// `crawl` is that command's definition.
    pub fn read(path: &Path, crawl: &Command) -> Result<Self> {
        let (name, mut text) = (path.display(), String::new());
        let file = std::fs::File::open(path).map(|file| lines::decoded(file).take(MAX_BYTES + 1));
        let size = file.and_then(|mut file| file.read_to_string(&mut text));
        match size.map_err(|error| Error::Usage(format!("cannot read --project {name}: {error}")))? as u64 {
            ..=MAX_BYTES => {}
            _ => return Err(Error::Usage(format!("{name} is over 16 MiB; keep long lists in files of their own"))),
        }
        let mut project = Self::default();
        let keys = keys::Keys { crawl, folder: path.parent().unwrap_or(Path::new("")), project: &mut project };
        let read = match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")) {
            true => from_json(&text, keys),
            false => from_toml(&text, keys),
        };
        read.map_err(|(line, problem)| {
            let hint = hint(text.lines().nth(line.saturating_sub(1)).unwrap_or_default(), &problem);
            Error::Usage(format!("{name}, line {line}: {}{hint}", keys::with_suggestion(&problem)))
        })?;
        project.recipe.columns().map_err(|problem| Error::Usage(format!("{name}: {problem}")))?;
        for pattern in project.recipe.rule.iter().flat_map(|rule| &rule.patterns) {
            values::glob(pattern).map_err(|problem| {
                let quoted = ['"', '\''].map(|quote| format!("{quote}{pattern}{quote}"));
                let at = text.lines().position(|line| quoted.iter().any(|pattern| line.contains(pattern)));
                let line = at.map(|at| format!(", line {}", at + 1)).unwrap_or_default();
                Error::Usage(format!("{name}{line}: a rule matches {pattern:?}, but {problem}"))
            })?;
        }
        Ok(project)
    }

    /// The library's options, which are a project's keys.
    pub fn of_options(options: &Map<String, Value>, crawl: &Command) -> Result<Self> {
        let mut project = Self::default();
        for (key, value) in options {
            let keys = keys::Keys { crawl, folder: Path::new(""), project: &mut project };
            keys.deserialize(json!({key: value})).map_err(|problem| {
                match keys::with_suggestion(&problem.to_string()) {
                    named if named.contains(&format!("`{key}`")) => {
                        Error::Usage(named.replace("unknown key", "unknown option"))
                    }
                    problem => Error::Usage(format!("`{key}`: {problem}")),
                }
            })?;
        }
        let mut patterns = project.recipe.rule.iter().flat_map(|rule| &rule.patterns);
        patterns.try_for_each(|pattern| {
            values::glob(pattern)
                .map(drop)
                .map_err(|problem| Error::Usage(format!("`rule` matches {pattern:?}, but {problem}")))
        })?;
        Ok(project)
    }

    pub fn flags(&self) -> impl Iterator<Item = OsString> {
        self.flags.iter().map(argument)
    }

    /// Puts what no flag can say in the place of what the options have, where it says anything.
    pub fn overrule(self, options: &mut CrawlOptions) {
        fn replace<T>(old: &mut Vec<T>, new: Vec<T>) {
            if !new.is_empty() {
                *old = new;
            }
        }
        replace(&mut options.keep.recipe.rule, self.recipe.rule);
        replace(&mut options.keep.step, self.steps);
        replace(&mut options.bodies.download, self.downloads);
        options.keep.recipe.fields.extend(self.recipe.fields);
    }

    /// Its flags, less those that the command does not have, or whose place a given one takes.
    pub fn arguments(&self, command: &Command, given: &ArgMatches) -> Vec<OsString> {
        let is_given = |flag: &&Arg| given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
        let given = Vec::from_iter(command.get_arguments().filter(is_given));
        let has_seeds = given.iter().any(|flag| ["urls", "seeds"].contains(&flag.get_id().as_str()));
        let rules_out = |one: &Arg, other: &Arg| one == other || command.get_arg_conflicts_with(one).contains(&other);
        let mut arguments = Vec::new();
        for entry @ (long, _) in self.flags.iter().filter(|(long, _)| !(has_seeds && long == "seeds")) {
            let Some(flag) = command.get_arguments().find(|flag| flag.get_long() == Some(long)) else { continue };
            if !given.iter().any(|other| rules_out(flag, other) || rules_out(other, flag)) {
                arguments.push(argument(entry));
            }
        }
        arguments
    }

    /// Gives the options what no flag can say.
    pub fn complete(&mut self, options: &mut KeepOptions, bodies: &mut BodyOptions) {
        options.recipe = std::mem::take(&mut self.recipe);
        if options.step.is_empty() {
            options.step = std::mem::take(&mut self.steps);
        }
        if bodies.download.is_empty() {
            bodies.download = std::mem::take(&mut self.downloads);
        }
    }
}

fn argument((long, value): &(String, Option<OsString>)) -> OsString {
    let value = value.iter().flat_map(|value| ["=".as_ref(), value.as_os_str()]);
    ["--".as_ref(), long.as_ref()].into_iter().chain(value).collect()
}

/// For the slips that a parser describes in its own terms.
fn hint(line: &str, problem: &str) -> &'static str {
    if line.contains(['“', '”', '‘', '’']) {
        "; note that only straight quotes delimit text"
    } else if line.contains('\u{a0}') {
        "; it has a no-break space, as text from a web page may; type a plain one"
    } else if line.trim_start().starts_with("```") {
        "; take out this Markdown fence, and the one at the end"
    } else if line.trim_start().starts_with("//") || line.contains(" // ") {
        "; JSON has no comments, and TOML's start with #"
    } else if line.trim_start().starts_with("[rule") && problem.contains("sequence") {
        "; open each rule with [[rule]]"
    } else if line.contains('\\') && problem.contains("escape") {
        "; double the backslash, or in TOML use 'single quotes'"
    } else {
        ""
    }
}

/// A line's number, and what is wrong there.
type Fault = (usize, String);

fn from_json(text: &str, keys: keys::Keys) -> std::result::Result<(), Fault> {
    let mut json = serde_json::Deserializer::from_str(text);
    keys.deserialize(&mut json).and_then(|()| json.end()).map_err(|error| {
        let words = error.to_string();
        (error.line(), words.rsplit_once(" at line ").map_or(&*words, |(problem, _)| problem).into())
    })
}

/// The library's own message would quote the line, which may hold a secret.
fn from_toml(text: &str, keys: keys::Keys) -> std::result::Result<(), Fault> {
    toml::Deserializer::parse(text).and_then(|toml| keys.deserialize(toml)).map_err(|error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
        (1 + memchr::memchr_iter(b'\n', before).count(), error.message().replace('\n', "; "))
    })
}
