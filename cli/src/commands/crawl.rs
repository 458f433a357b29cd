use std::{path::PathBuf, pin::pin};

use clap::Args;
use trawlnet_coordinator::Location;
use trawlnet_export::{Placed, Table, Target};
use trawlnet_proto::{FinishRequest, ReadRecordsReply, ReadSkipsRequest, Record, Run, RunState, StartRequest};
use trawlnet_shared::spec::check_name;
use trawlnet_worker::{Options, Proxies};

use crate::{
    client::Client,
    error::{Error, Result},
    follow::{self, Outputs, Records},
    local::LocalCluster,
    machine,
    options::{CrawlOptions, in_flight},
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
  trawlnet crawl --seeds urls.txt --follow none --coordinator http://127.0.0.1:7700 -o out.jsonl")]
pub struct Crawl {
    /// Where to start. A bare host name gets https://
    #[arg(value_name = "URL", required_unless_present = "seeds")]
    urls: Vec<String>,
    /// A file of URLs, a line each or in a CSV or TSV column, gzipped or not; - for standard input
    #[arg(long, value_name = "FILE")]
    seeds: Option<PathBuf>,
    /// That column, by name or from 1; `line` takes each line whole [default: found by itself]
    #[arg(long, value_name = "COLUMN", requires = "seeds")]
    url_column: Option<UrlColumn>,
    /// Write the records here, as .jsonl or .csv [default: standard output, as JSONL]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Names the crawl [default: made from the seeds, or from their file's path]
    #[arg(long)]
    name: Option<String>,
    /// Start a new run even if the last is unfinished. Nothing is deleted
    #[arg(long)]
    fresh: bool,
    /// Return once a cluster has the seeds
    #[arg(long, conflicts_with = "output")]
    detach: bool,
    /// Requests in flight in this process, where it does the fetching [default: sized for the machine]
    #[arg(long, value_name = "N", value_parser = in_flight())]
    concurrency: Option<u32>,
    #[command(flatten)]
    options: CrawlOptions,
    #[command(flatten)]
    place: PlaceOptions,
}

impl Crawl {
    pub async fn run(self) -> Result<()> {
        let (spec, place) = (self.options.spec()?, self.place.resolve()?);
        let cookies = self.options.access.cookies().map_err(Error::Usage)?;
        self.name.as_deref().map_or(Ok(()), check_name).map_err(Error::Usage)?;
        if self.detach && !matches!(place, Place::Cluster(_)) {
            return Err(Error::Usage("--detach leaves a crawl to a cluster, so it needs --coordinator".into()));
        }
        let seeds = Seeds::open(&self.urls, self.seeds.as_deref(), self.url_column).await?;
        let name = self.name.unwrap_or_else(|| seeds.default_name.clone());
        let targets = if self.detach { None } else { Some(follow::claim(&self.output)?) };
        let (has_proxies, proxy_limits) = (!spec.access().proxies.is_empty(), *spec.pace().proxy_limits());
        let request =
            StartRequest { name: name.clone(), spec: Some(spec), fresh: self.fresh, detached: self.detach, cookies };
        let submission = Submission::new(request, seeds);

        let mut stop = pin!(machine::stop_signal());
        let location = match place {
            Place::Database(location) => location,
            Place::Folder => Location::Sqlite(default_path(&name)),
            Place::Cluster(client) => {
                return tokio::select! {
                    result = crawl(&client, submission, targets) => result,
                    () = stop => Err(Error::Interrupted(format!("{name} goes on in the cluster, and the same command follows it again"))),
                };
            }
        };
        let interrupted = || Error::Interrupted("nothing is lost, and the same command resumes the crawl".into());
        let proxies = if has_proxies {
            Proxies::default()
        } else {
            Proxies::new(Vec::new(), proxy_limits).map_err(Error::Usage)?
        };
        let worker = Options { proxies, ..machine::worker(self.concurrency) };
        let cluster = tokio::select! {
            started = LocalCluster::start(location, worker) => started?,
            () = &mut stop => return Err(interrupted()),
        };
        let client = cluster.client();
        let result = tokio::select! {
            result = crawl(&client, submission, targets) => result,
            failure = cluster.failure() => Err(failure),
            () = stop => Err(interrupted()),
        };
        tokio::select! {
            () = cluster.stop() => result,
            () = machine::stop_signal() => result,
        }
    }
}

/// Without targets, the crawl is only submitted.
async fn crawl(client: &Client, mut submission: Submission, targets: Option<Vec<Target>>) -> Result<()> {
    let run = submission.start(client).await?;
    if run.tally().records > 0 {
        say(format_args!("Resuming {}, which has {}.", run.name, summary::counted(run.tally().records, "record")));
    }
    let Some(targets) = targets else {
        submission.send_seeds(client, &run).await?;
        say(format_args!(
            "Submitted run {} of {name}. `trawlnet status {name}` shows how it goes.",
            run.number,
            name = run.name
        ));
        return Ok(());
    };
    let outputs = Outputs::begin(targets, &Table::of_records(&run))?;
    let (run, placed, dead_end) = tokio::select! {
        Err(error) = submission.send_seeds(client, &run) => return Err(error),
        written = write_records(client, &run, outputs) => written?,
    };
    client.finish(FinishRequest { run: run.id }).await?;
    conclude(client, &run, &placed, dead_end).await
}

/// Follows a run to its end. Also returns a record that failed, if one did.
async fn write_records(
    client: &Client,
    run: &Run,
    mut outputs: Outputs<Record>,
) -> Result<(Run, Vec<Placed>, Option<Record>)> {
    let (mut records, mut progress, mut dead_end) = (Records::new(client, run, true), Progress::new(run), None);
    let run = loop {
        let run;
        let watch = |reply: &ReadRecordsReply| {
            progress.show(reply.run(), reply.workers);
            dead_end =
                dead_end.take().or_else(|| reply.records.iter().find(|record| summary::is_dead_end(record)).cloned());
        };
        (outputs, run) = records.copy_to(outputs, watch).await?;
        if records.read >= run.tally().records && (!run.is_open() || run.tally().stopped_by.is_some()) {
            break run;
        }
    };
    if let Some(cause) = summary::why_stopped(&run) {
        return Err(Error::Failed(format!("{} is {cause}; the same command resumes it", run.name)));
    }
    if run.state() == RunState::Cancelled {
        return Err(Error::Failed(format!("run {} of {} was cancelled", run.number, run.name)));
    }
    let placed = records.amend(outputs, &run).await?.finish(run.tally().succeeded > 0).await?;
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
    if run.tally().succeeded == 0 {
        return Err(Error::Failed(summary::why_no_success(run, dead_end.as_ref(), &some_skips().await?)));
    }
    if summary::found_only_seeds(run) {
        say(summary::why_only_seeds(run, &some_skips().await?));
    }
    Ok(())
}
