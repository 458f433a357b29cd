use clap::Args;
use indicatif::HumanCount;
use serde_json::Value;
use trawlnet_export::rfc3339;
use trawlnet_proto::StatusRequest;

use crate::{
    error::Result,
    place::PlaceOptions,
    standing::{Standing, crawls_of},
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

impl Status {
    pub async fn run(self) -> Result<()> {
        let place = self.place.resolve()?;
        let mut crawls = Vec::new();
        if let Some(name) = self.name.filter(|name| !name.is_empty()) {
            let client = place.client(&name).await?;
            crawls = crawls_of(&client, StatusRequest { name: name.clone(), every_run: self.runs }).await?;
            let Some(crawl) = crawls.last() else { return Err(client.lacks(&name).await) };
            if !self.runs {
                return if self.json { print(crawl.to_json()) } else { print(crawl.in_words()) };
            }
        } else {
            for client in place.clients().await? {
                crawls.extend(crawls_of(&client, StatusRequest::default()).await?);
            }
            crawls.sort_by(|one, other| one.run.name.cmp(&other.run.name));
        }
        if self.json { print(Value::from_iter(crawls.iter().map(Standing::to_json))) } else { print(table(&crawls)) }
    }
}

fn table(crawls: &[Standing]) -> String {
    let Some(width) = crawls.iter().map(|crawl| crawl.run.name.chars().count().max(4)).max() else {
        return "There are no crawls here.".into();
    };
    let line = |[name, run, state, records, failed, queued, started]: [String; 7]| {
        format!("{name:<width$}  {run:>3}  {state:<11}  {records:>11}  {failed:>9}  {queued:>11}  {started}")
    };
    let cells = crawls.iter().map(|Standing { run, state, .. }| {
        let [records, failed, queued] =
            [run.tally().records, run.tally().failed(), run.tally().queued].map(|n| HumanCount(n).to_string());
        let state = if summary::waits_for_browser(run) { "no browser" } else { state };
        [run.name.clone(), run.number.to_string(), state.to_string(), records, failed, queued, rfc3339(run.started_at)]
    });
    let header = ["NAME", "RUN", "STATE", "RECORDS", "FAILED", "QUEUED", "STARTED"].map(String::from);
    let limits = crawls
        .iter()
        .filter_map(|crawl| Some(format!("{} is limited by {}.", crawl.run.name, crawl.limit_in_words()?)));
    std::iter::once(header).chain(cells).map(line).chain(limits).collect::<Vec<_>>().join("\n")
}
