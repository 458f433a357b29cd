use std::{path::PathBuf, pin::pin};

use clap::Args;
use trawlnet_coordinator::Location;
use trawlnet_export::Placed;
use trawlnet_proto::{FinishRequest, ReadRecordsReply, ReadSkipsRequest, Record, Run, RunState, StartRequest};
use trawlnet_shared::spec::check_name;

use crate::{
    broken_links,
    client::Client,
    error::{Error, Result},
    follow::Records,
    local::LocalCluster,
    machine,
    options::{CrawlOptions, OutputOptions, in_flight},
    outputs::Claim,
    place::{Place, PlaceOptions, default_path},
    seeds::{Seeds, UrlColumn},
    submission::Submission,
    summary,
    terminal::{Progress, say},
};

/// Crawl from some URLs. The same command again resumes, or starts the next run
#[derive(Args)]
#[command(after_help = "Examples:
  trawlnet crawl https://docs.example/ -o pages.jsonl
  trawlnet crawl shop.example --field price=.price --include '/item/*' -o items.csv
  trawlnet crawl --project books.toml -o books.csv -o covers.zip
  trawlnet crawl --seeds urls.txt --follow none --coordinator http://127.0.0.1:7700 -o out.jsonl")]
pub struct Crawl {
    /// Where to start. A bare host name gets https://
    #[arg(value_name = "URL", required_unless_present_any = ["seeds", "project"])]
    urls: Vec<String>,
    /// A file of URLs, a line each or in a CSV or TSV column, gzipped or not; - for standard input
    #[arg(long, value_name = "FILE")]
    seeds: Option<PathBuf>,
    /// That column, by name or from 1; `line` takes each line whole [default: found by itself]
    #[arg(long, value_name = "COLUMN")]
    url_column: Option<UrlColumn>,
    /// A TOML or JSON file with any of these flags, and rules for fields, links and downloads
    #[arg(long, value_name = "FILE")]
    project: Option<PathBuf>,
    /// Names the crawl [default: made from the seeds, or from their file's path]
    #[arg(long)]
    name: Option<String>,
    /// Start a new run even if the last is unfinished. Nothing is deleted
    #[arg(long)]
    fresh: bool,
    /// Return once a cluster has the seeds
    #[arg(long, conflicts_with_all = ["output", "broken_links"])]
    detach: bool,
    /// Requests in flight in this process, where it does the fetching [default: sized for the machine]
    #[arg(long, value_name = "N", value_parser = in_flight())]
    concurrency: Option<u32>,
    #[command(flatten)]
    output: OutputOptions,
    #[command(flatten)]
    pub options: CrawlOptions,
    #[command(flatten)]
    place: PlaceOptions,
}

impl Crawl {
    pub fn add_default_seeds(&mut self, urls: Vec<String>) {
        if self.urls.is_empty() && self.seeds.is_none() {
            self.urls = urls;
        }
    }

    pub async fn run(self) -> Result<()> {
        if self.seeds.is_none() && (self.urls.is_empty() || self.url_column.is_some()) {
            let problem = if self.urls.is_empty() {
                "there is nothing to crawl; give a URL, or `seeds` in the project file"
            } else {
                "--url-column needs --seeds"
            };
            return Err(Error::Usage(problem.into()));
        }
        if self.options.render.render.is_some() && self.urls.iter().any(|url| url == "auto") {
            return Err(Error::Usage("write --render=auto, with an equals sign".into()));
        }
        let (spec, place) = (self.options.spec(self.output.needs()?, self.output.chunks)?, self.place.resolve()?);
        let cookies = self.options.access.cookies().map_err(Error::Usage)?;
        self.name.as_deref().map_or(Ok(()), check_name).map_err(Error::Usage)?;
        if self.detach && !matches!(place, Place::Cluster(_)) {
            return Err(Error::Usage("--detach leaves a crawl to a cluster, so it needs --coordinator".into()));
        }
        let seeds = Seeds::open(&self.urls, self.seeds.as_deref(), self.url_column).await?;
        let name = self.name.unwrap_or_else(|| seeds.default_name.clone());
        let claim = if self.detach { None } else { Some(Claim::of(&self.output, true)?) };
        let request =
            StartRequest { name: name.clone(), spec: Some(spec), fresh: self.fresh, detached: self.detach, cookies };
        let submission = Submission::new(request, seeds);
        claim.as_ref().map(|claim| claim.table(submission.spec())).transpose()?;

        let mut stop = pin!(machine::stop_signal());
        let location = match place {
            Place::Database(location) => location,
            Place::Folder => Location::Sqlite(default_path(&name)),
            Place::Cluster(client) => {
                return tokio::select! {
                    result = crawl(&client, submission, claim) => result,
                    () = stop => Err(Error::Interrupted(format!("{name} goes on in the cluster, and the same command follows it again"))),
                };
            }
        };
        let interrupted = || Error::Interrupted("nothing is lost, and the same command resumes the crawl".into());
        let worker = machine::worker_for(submission.spec(), self.concurrency, &self.options.browser)?;
        let cluster = tokio::select! {
            started = LocalCluster::start(location, worker) => started?,
            () = &mut stop => return Err(interrupted()),
        };
        let client = cluster.client();
        let result = tokio::select! {
            result = crawl(&client, submission, claim) => result,
            failure = cluster.failure() => Err(failure),
            () = stop => Err(interrupted()),
        };
        tokio::select! {
            () = cluster.stop() => result,
            () = machine::stop_signal() => result,
        }
    }
}

/// Without outputs, the crawl is only submitted.
async fn crawl(client: &Client, mut submission: Submission, claim: Option<Claim>) -> Result<()> {
    let run = submission.start(client).await?;
    if run.tally().records > 0 {
        say(format_args!("Resuming {}, which has {}.", run.name, summary::counted(run.tally().records, "record")));
    }
    let Some(mut claim) = claim else {
        submission.send_seeds(client, &run).await?;
        say(format_args!(
            "Submitted run {} of {name}. `trawlnet status {name}` shows how it goes.",
            run.number,
            name = run.name
        ));
        return Ok(());
    };
    let report = claim.broken_links.take();
    let (run, mut placed, dead_end) = tokio::select! {
        Err(error) = submission.send_seeds(client, &run) => return Err(error),
        written = write_records(client, &run, claim) => written?,
    };
    if let Some(target) = report {
        placed.extend(broken_links::write(client, &run, target).await?.1);
    }
    client.finish(FinishRequest { run: run.id }).await?;
    conclude(client, &run, &placed, dead_end).await
}

/// Follows a run to its end. Also returns a record that failed, if one did.
async fn write_records(client: &Client, run: &Run, claim: Claim) -> Result<(Run, Vec<Placed>, Option<Record>)> {
    let table = claim.table(&run.spec_as_found())?;
    let (mut outputs, filter) = claim.begin(&table)?;
    let mut records = Records::new(client, run, outputs.needs(), filter, true);
    let (mut progress, mut dead_end) = (Progress::new(run), None);
    // Standard output cannot be amended once a listing has given a page more fields.
    if run.spec().extraction().carries && outputs.have_stdout() {
        records.hold_back(|reply| progress.show(reply.run(), reply.workers)).await?;
    }
    let run = loop {
        let run;
        let watch = |reply: &ReadRecordsReply| {
            progress.show(reply.run(), reply.workers);
            dead_end =
                dead_end.take().or_else(|| reply.records.iter().find(|record| summary::is_dead_end(record)).cloned());
        };
        (outputs, run) = records.copy_to(outputs, watch).await?;
        if records.read >= run.tally().records && run.has_stopped() {
            break run;
        }
    };
    if let Some(cause) = summary::why_stopped(&run) {
        return Err(Error::Failed(format!("{} is {cause}; the same command resumes it", run.name)));
    }
    if run.state() == RunState::Cancelled {
        return Err(Error::Failed(format!("run {} of {} was cancelled", run.number, run.name)));
    }
    let placed = records.amend(outputs, &run).await?.finish(run.tally().has_success()).await?;
    Ok((run, placed, dead_end))
}

async fn conclude(client: &Client, run: &Run, placed: &[Placed], dead_end: Option<Record>) -> Result<()> {
    let (records, age) = (summary::counted(run.tally().records, "record"), summary::age(run));
    say(format_args!("Finished {}, run {}: {records} in {age}{}", run.name, run.number, summary::breakdown(run)));
    for output in placed {
        match output {
            Placed::Stdout => {}
            Placed::File(path) => say(format_args!("Wrote {}", path.display())),
            Placed::Beside { earlier, partial } => {
                say(format_args!(
                    "Kept the earlier {}; this run's records are in {}",
                    earlier.display(),
                    partial.display()
                ));
            }
        }
    }
    let some_skips = async || {
        client.read_skips(ReadSkipsRequest { run: run.id, ..Default::default() }).await.map(|reply| reply.skips)
    };
    if !run.tally().has_success() {
        return Err(Error::Failed(summary::why_no_success(run, dead_end.as_ref(), &some_skips().await?)));
    }
    if summary::found_only_seeds(run) {
        say(summary::why_only_seeds(run, &some_skips().await?));
    }
    Ok(())
}
