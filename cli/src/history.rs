//! A crawl's runs, and the versions of a page that they hold.

use clap::Args;
use trawlnet_proto::{ExplainRequest, Explanation, Record, Run};

use crate::{
    client::Client,
    error::{Error, Result},
    place::PlaceOptions,
    seeds::Given,
    why::Answer,
};

/// The run that a command reads.
#[derive(Args)]
pub struct RunOptions {
    /// The crawl, as `trawlnet status` lists it
    name: String,
    /// One of those that `trawlnet status NAME --runs` lists [default: the latest]
    #[arg(long, value_name = "N")]
    pub run: Option<u32>,
}

pub struct History {
    pub client: Client,
    /// Oldest first, and never none.
    runs: Vec<Run>,
    /// The place of the one that was asked for.
    at: usize,
}

/// A record with its body, and the number of its run.
pub struct Copy {
    pub record: Record,
    pub run: u32,
}

impl History {
    pub async fn open(RunOptions { name, run }: RunOptions, place: PlaceOptions) -> Result<Self> {
        Self::of(place.resolve()?.client(&name).await?, &name, run).await
    }

    pub async fn of(client: Client, name: &str, run: Option<u32>) -> Result<Self> {
        let runs = client.runs(name).await?;
        let mut history = Self { client, at: runs.len() - 1, runs };
        history.at = run.map_or(Ok(history.at), |number| history.place_of(number))?;
        Ok(history)
    }

    pub fn run(&self) -> &Run {
        &self.runs[self.at]
    }

    pub fn is_at_latest(&self) -> bool {
        self.at + 1 == self.runs.len()
    }

    /// The runs before that one.
    pub fn earlier(&self) -> &[Run] {
        &self.runs[..self.at]
    }

    pub fn numbered(&self, number: u32) -> Result<&Run> {
        self.place_of(number).map(|at| &self.runs[at])
    }

    fn place_of(&self, number: u32) -> Result<usize> {
        self.runs.iter().position(|run| run.number == number).ok_or_else(|| {
            let (first, last) = (&self.runs[0], self.runs[self.runs.len() - 1].number);
            let kept = if first.number == last {
                format!("is only run {last}")
            } else {
                format!("are runs {} to {last}", first.number)
            };
            let state = if (1..first.number).contains(&number) { "has been pruned" } else { "does not exist" };
            Error::Failed(format!("run {number} of {} {state}; there {kept}", first.name))
        })
    }

    /// What the run has on a URL as the user typed it. A bare host name may have been fetched over either scheme.
    pub async fn explain(&self, run: &Run, typed: &str, with_bodies: bool) -> Result<Explanation> {
        let seed = Given::parse(typed.trim())
            .map_err(|problem| Error::Usage(format!("cannot look up {typed:?}: {problem}; give the whole URL")))?;
        let seed = seed.into_seed();
        let ask = |url| self.client.explain(ExplainRequest { run: run.id, url, with_bodies });
        let found = ask(seed.url.clone()).await?;
        if seed.is_bare && found.record.is_none() && found.waiting.is_none() {
            let plain = ask(seed.url.replacen("https:", "http:", 1)).await?;
            return Ok(if plain.record.is_some() || found.skip.is_none() && plain.skip.is_some() {
                plain
            } else {
                found
            });
        }
        Ok(found)
    }

    pub async fn why<T>(&self, typed: &str, put: impl FnOnce(&Answer) -> T) -> Result<T> {
        let found = self.explain(self.run(), typed, false).await?;
        let store = self.client.status_of(&self.run().name).await?;
        Ok(put(&Answer::of(&found, self.run(), &store)))
    }

    /// The URL's last success in an earlier run that kept its body.
    pub async fn last_with_body(&self, url: &str) -> Result<Option<Copy>> {
        for run in self.earlier().iter().rev() {
            let record = self.explain(run, url, true).await?.record;
            if let Some(record) = record.filter(|record| record.is_page() && !record.lacks_body()) {
                return Ok(Some(Copy { record, run: run.number }));
            }
        }
        Ok(None)
    }

    /// The URL's last success in these runs, or else before them.
    pub async fn last_success(&self, runs: &[Run], url: &str) -> Result<Option<Copy>> {
        for run in runs.iter().rev() {
            let found = self.explain(run, url, true).await?;
            if let Some(record) = found.record.filter(Record::is_page) {
                return Ok(Some(Copy { record, run: run.number }));
            } else if let Some(record) = found.earlier {
                return Ok(Some(Copy { record, run: found.earlier_run }));
            }
        }
        Ok(None)
    }
}
