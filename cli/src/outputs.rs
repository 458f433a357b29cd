//! A command's output files, from being claimed until they are whole.

use std::path::{Path, PathBuf};

use trawlnet_export::{Needs, Output, OutputError, Placed, Row, Selection, Table, Target};
use trawlnet_proto::{Record, Spec};

use crate::{
    error::{Error, Result},
    machine::blocking,
    options::{OutputOptions, RecordFilter},
};

/// Outputs that are known to be writable.
pub struct Claim {
    /// Each with whether it holds files, rather than a table.
    targets: Vec<(Target, bool)>,
    pub broken_links: Option<Target>,
    selection: Selection,
    filter: RecordFilter,
}

impl Claim {
    /// With `needs_records`, they go to standard output if no file is named for them.
    pub fn of(options: &OutputOptions, needs_records: bool) -> Result<Self> {
        let named = Vec::from_iter(options.output.iter().chain(&options.broken_links));
        let whole = |path: &Path| std::path::absolute(path).unwrap_or_default();
        for (at, path) in named.iter().enumerate() {
            let others = named[..at].iter().chain(&named[at + 1..]);
            match others.map(|other| whole(other)).find(|other| whole(path).starts_with(other)) {
                Some(other) if other == whole(path) => {
                    return Err(Error::Usage(format!("the output {} is given twice", path.display())));
                }
                Some(_) => {
                    return Err(Error::Usage(format!(
                        "{} is inside another output, which is replaced whole",
                        path.display()
                    )));
                }
                None => {}
            }
        }
        let claim = |path: &Path| Ok((Target::claim(path)?, trawlnet_export::needs(path).map(holds_files)?));
        let paths = options
            .output
            .iter()
            .map(PathBuf::as_path)
            .chain((needs_records && options.output.is_empty()).then_some(Path::new("-")));
        let is_table = |path: &Path| trawlnet_export::needs(path).is_ok_and(|needs| !holds_files(needs));
        if !options.broken_links.as_deref().is_none_or(is_table) {
            return Err(Error::Usage("--broken-links writes a table; name a .csv, .jsonl or .parquet file".into()));
        }
        let broken_links = options.broken_links.as_deref().map(Target::claim).transpose()?;
        let targets = paths.map(claim).collect::<Result<_>>()?;
        Ok(Self { targets, broken_links, selection: options.selection(), filter: options.filter() })
    }

    /// Whether they can be made from what such a run keeps.
    pub fn table(&self, spec: &Spec) -> std::result::Result<Table<Record>, OutputError> {
        self.targets.iter().try_for_each(|(target, _)| target.check(spec.extraction()))?;
        Table::of_records(spec, &self.selection)
    }

    /// The same for a run that has been crawled, which need not be crawled again for what its pages hold.
    pub fn table_of_stored(&self, name: &str, spec: &Spec) -> Result<Table<Record>> {
        self.table(spec).map_err(|error| match error.flag_to_extract().filter(|_| spec.extraction().keep_bodies) {
            Some(flag) => {
                Error::Usage(format!("{error}, or make it from the stored pages with `trawlnet extract {name} {flag}`"))
            }
            None => error.into(),
        })
    }

    pub fn begin<T: Row>(self, table: &Table<T>) -> Result<(Outputs<T>, RecordFilter)> {
        let begin = |(target, holds_files): (Target, bool)| Ok((target.begin(table)?, holds_files));
        Ok((Outputs(self.targets.into_iter().map(begin).collect::<Result<_>>()?), self.filter))
    }
}

fn holds_files(needs: Needs) -> bool {
    needs != Needs::default()
}

/// A slow disk or pipe blocks another thread, so Ctrl-C and heartbeats are still heard.
pub struct Outputs<T: Row>(Vec<(Output<T>, bool)>);

impl Outputs<Record> {
    /// Takes in the fields that steps have made. Returns whether the outputs must then be restarted.
    pub fn follow(&mut self, spec: &Spec) -> Result<bool> {
        self.0.iter_mut().try_fold(false, |any, (output, _)| Ok(output.follow(spec)? || any))
    }
}

impl<T: Row + Send + 'static> Outputs<T> {
    pub fn one(target: Target, table: &Table<T>) -> Result<Self> {
        Ok(Self(vec![(target.begin(table)?, false)]))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn have_stdout(&self) -> bool {
        self.0.iter().any(|(output, _)| !output.can_restart())
    }

    pub fn hold_files(&self) -> bool {
        self.0.iter().any(|&(_, holds_files)| holds_files)
    }

    pub fn needs(&self) -> Needs {
        self.0.iter().fold(Needs::default(), |all, (output, _)| all | output.needs())
    }

    /// The `files` go only to outputs that hold files. The rows are given back.
    pub async fn write(mut self, rows: Vec<T>, files: Vec<T>) -> Result<(Self, Vec<T>)> {
        if rows.is_empty() && files.is_empty() || self.0.is_empty() {
            return Ok((self, rows));
        }
        blocking(move || {
            for (output, holds_files) in &mut self.0 {
                output.write(&rows)?;
                if *holds_files {
                    output.write(&files)?;
                }
            }
            Ok((self, rows))
        })
        .await
    }

    pub fn without_stdout(mut self) -> Self {
        self.0.retain(|(output, _)| output.can_restart());
        self
    }

    pub fn restart(self) -> Result<Self> {
        self.0
            .into_iter()
            .map(|(output, holds_files)| Ok((output.restart()?, holds_files)))
            .collect::<Result<_>>()
            .map(Self)
    }

    pub async fn finish(self, may_replace: bool) -> Result<Vec<Placed>> {
        blocking(move || self.0.into_iter().map(|(output, _)| Ok(output.finish(may_replace)?)).collect()).await
    }
}
