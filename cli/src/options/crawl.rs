//! Everything that `crawl` is told, whether by flags, a project file or the library.

use std::path::PathBuf;

use clap::Args;
use trawlnet_proto::Spec;

use super::{CrawlOptions, OutputOptions, in_flight};
use crate::{
    error::{Error, Result},
    place::PlaceOptions,
    project::Project,
    seeds::UrlColumn,
    values,
};

#[derive(Args)]
pub struct CrawlFlags {
    /// Where to start. A bare host name gets https://
    #[arg(value_name = "URL", required_unless_present_any = ["seeds", "project"])]
    pub urls: Vec<String>,
    /// A file of URLs, a line each or in a CSV or TSV column, gzipped or not; - for standard input
    #[arg(long, value_name = "FILE")]
    pub seeds: Option<PathBuf>,
    /// That column, by name or from 1; `line` takes each line whole [default: found by itself]
    #[arg(long, value_name = "COLUMN")]
    pub url_column: Option<UrlColumn>,
    /// A TOML or JSON file with any of these flags, and rules for fields, links and downloads
    #[arg(long, value_name = "FILE")]
    project: Option<PathBuf>,
    /// Names the crawl [default: made from the seeds, or from their file's path]
    #[arg(long, value_parser = values::name)]
    pub name: Option<String>,
    /// Start a new run even if the last is unfinished. Nothing is deleted
    #[arg(long)]
    pub fresh: bool,
    /// Return once a cluster has the seeds
    #[arg(long, conflicts_with_all = ["output", "broken_links"])]
    pub detach: bool,
    /// Requests in flight in this process, where it does the fetching [default: sized for the machine]
    #[arg(long, value_name = "N", value_parser = in_flight())]
    pub concurrency: Option<u32>,
    #[command(flatten)]
    pub output: OutputOptions,
    #[command(flatten)]
    pub options: CrawlOptions,
    #[command(flatten)]
    pub place: PlaceOptions,
}

impl CrawlFlags {
    /// Takes in the parts of a project that are no flags.
    pub fn complete(&mut self, mut project: Project) {
        project.complete(&mut self.options.keep, &mut self.options.bodies);
        if self.urls.is_empty() && self.seeds.is_none() {
            self.urls = project.urls;
        }
    }

    /// Checked as far as it can be without a request or a store.
    pub fn spec(&self) -> Result<Spec> {
        let problem = match (&self.seeds, &self.urls[..]) {
            (None, []) => Some("there is nothing to crawl; give a URL, or `seeds` in the project file"),
            (None, _) if self.url_column.is_some() => Some("--url-column needs --seeds"),
            (_, urls)
                if self.options.render.render.is_some()
                    && urls.iter().any(|url| ["auto", "always", "off"].contains(&url.as_str())) =>
            {
                Some("give --render its mode with an equals sign, as in --render=auto")
            }
            _ => None,
        };
        problem.map_or(Ok(()), |problem| Err(Error::Usage(problem.into())))?;
        self.options.spec(self.output.needs()?, self.output.chunks)
    }
}
