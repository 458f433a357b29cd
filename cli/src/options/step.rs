//! One of a crawl's steps, as a flag or a project file gives it.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use trawlnet_extract::Globs;
use trawlnet_proto::Step;

use crate::{lines, values};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a table with `script` or `use`")]
pub struct StepOptions {
    /// A JavaScript module that exports `request`, `page` or both.
    script: Option<PathBuf>,
    /// Instead of a script: `extract` for the built-in extraction, or a native step of this build.
    #[serde(rename = "use")]
    built_in: Option<String>,
    /// What the step gets as `args`. `${NAME}` in a text is replaced by that variable.
    args: Map<String, Value>,
    /// A glob, or a list of them, for the URLs that it is run on. By default, all.
    #[serde(rename = "match")]
    patterns: Globs,
}

impl StepOptions {
    pub fn of_script(path: &str) -> Result<Self, String> {
        Ok(Self { script: Some(path.into()), ..Self::default() })
    }

    /// Checks it, and finds its file from the project's folder.
    pub fn within(self, folder: &Path) -> Result<Self, String> {
        if self.script.is_some() == self.built_in.is_some() {
            return Err("a step has either `script` or `use`".into());
        }
        self.patterns.0.iter().try_for_each(|pattern| values::glob(pattern).map(drop))?;
        Ok(Self { script: self.script.map(|script| values::path_from(folder, &script.to_string_lossy())), ..self })
    }

    pub fn step(&self) -> Result<Step, String> {
        let file_name =
            self.script.as_ref().and_then(|path| path.file_name()).map(|name| name.to_string_lossy().into());
        Ok(Step {
            name: file_name.or(self.built_in.clone()).unwrap_or_default(),
            source: self.script.as_deref().map(|path| lines::read_script("--step", path)).transpose()?,
            args: with_variables(self.args.clone().into())?.to_string(),
            patterns: self.patterns.0.clone(),
        })
    }
}

fn with_variables(value: Value) -> Result<Value, String> {
    Ok(match value {
        Value::String(text) => values::with_variables(&text)?.into(),
        Value::Array(items) => items.into_iter().map(with_variables).collect::<Result<_, _>>()?,
        Value::Object(entries) => {
            entries.into_iter().map(|(key, value)| Ok((key, with_variables(value)?))).collect::<Result<_, String>>()?
        }
        other => other,
    })
}
