use clap::Args;
use indicatif::HumanCount;
use serde_json::{Value, json};
use trawlnet_export::rfc3339;
use trawlnet_proto::{Change, Run, RunState, StatusRequest};

use crate::{
    client::Client,
    error::Result,
    place::{PlaceOptions, no_such_crawl},
    summary,
    terminal::print,
};

/// Show how one crawl, or each, is going
#[derive(Args)]
#[command(after_help = "Example:\n  trawlnet status docs --json")]
pub struct Status {
    /// The crawl [default: list them all]
    name: Option<String>,
    /// List each run of the crawl
    #[arg(long, requires = "name")]
    runs: bool,
    /// Print an object for one crawl, or an array for all
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    place: PlaceOptions,
}

struct Crawl {
    run: Run,
    state: String,
    workers: u32,
}

impl Status {
    pub async fn run(self) -> Result<()> {
        let place = self.place.resolve()?;
        let (name, mut crawls) = (self.name.unwrap_or_default(), Vec::new());
        for client in if name.is_empty() { place.clients().await? } else { vec![place.client(&name).await?] } {
            crawls.extend(crawls_of(&client, StatusRequest { name: name.clone(), every_run: self.runs }).await?);
        }
        if !name.is_empty() {
            let crawl = crawls.last().ok_or_else(|| no_such_crawl(&name))?;
            if !self.runs {
                return if self.json { print(crawl.to_json()) } else { print(crawl.in_words()) };
            }
        }
        crawls.sort_by(|one, other| one.run.name.cmp(&other.run.name));
        if self.json { print(Value::from_iter(crawls.iter().map(Crawl::to_json))) } else { print(table(&crawls)) }
    }
}

async fn crawls_of(client: &Client, request: StatusRequest) -> Result<Vec<Crawl>> {
    let reply = client.status(request).await?;
    let state = |run: &Run| match run.state() {
        RunState::Running if !reply.is_led => "interrupted".into(),
        state => state.name(),
    };
    Ok(reply.runs.iter().map(|run| Crawl { state: state(run), run: run.clone(), workers: reply.workers }).collect())
}

impl Crawl {
    fn to_json(&self) -> Value {
        let (run, tally) = (&self.run, self.run.tally());
        json!({
            "name": run.name,
            "run": run.number,
            "state": self.state,
            "stopped_by": tally.stopped_by,
            "started_at": rfc3339(run.started_at),
            "ended_at": run.ended_at.map(rfc3339),
            "seeds": tally.seeds,
            "records": tally.records,
            "succeeded": tally.succeeded,
            "failed": tally.failed(),
            "queued": tally.queued,
            "bytes": tally.bytes,
            "statuses": tally.statuses,
            "errors": tally.errors,
            "skips": tally.skips,
            "changes": Value::from_iter(Change::VERDICTS.map(|change| (change.name().unwrap_or_default(), tally.changed(change)))),
            "unreached": tally.unreached(),
            "revalidated": tally.revalidated,
            "from_cache": tally.from_cache,
            "sitemaps": tally.sitemaps,
            "fields": Value::from_iter(run.fills().map(|(name, fill)| (name, json!({"sought": fill.sought, "found": fill.found})))),
            "rendered": tally.rendered,
            "dropped": tally.dropped,
            "waits_for_browser": summary::waits_for_browser(run),
            "workers": self.workers,
        })
    }

    fn in_words(&self) -> String {
        let (run, state) = (&self.run, summary::why_stopped(&self.run).unwrap_or_else(|| self.state.clone()));
        let state =
            if summary::waits_for_browser(run) { "waiting for a worker that has a browser".into() } else { state };
        let state = if run.state() == RunState::Running && run.tally().awaits_client && self.state == "running" {
            "waiting for the program that reads it".into()
        } else {
            state
        };
        let records = summary::counted(run.tally().records, "record");
        format!(
            "{}, run {}: {state}, with {records} in {}{}",
            run.name,
            run.number,
            summary::age(run),
            summary::breakdown(run)
        )
    }
}

fn table(crawls: &[Crawl]) -> String {
    let Some(width) = crawls.iter().map(|crawl| crawl.run.name.chars().count().max(4)).max() else {
        return "There are no crawls here.".into();
    };
    let line = |[name, run, state, records, failed, queued, started]: [String; 7]| {
        format!("{name:<width$}  {run:>3}  {state:<11}  {records:>11}  {failed:>9}  {queued:>11}  {started}")
    };
    let cells = crawls.iter().map(|Crawl { run, state, .. }| {
        let [records, failed, queued] =
            [run.tally().records, run.tally().failed(), run.tally().queued].map(|n| HumanCount(n).to_string());
        let state = if summary::waits_for_browser(run) { "no browser" } else { state };
        [run.name.clone(), run.number.to_string(), state.to_string(), records, failed, queued, rfc3339(run.started_at)]
    });
    let header = ["NAME", "RUN", "STATE", "RECORDS", "FAILED", "QUEUED", "STARTED"].map(String::from);
    std::iter::once(header).chain(cells).map(line).collect::<Vec<_>>().join("\n")
}
