use std::path::PathBuf;

use clap::Args;
use trawlnet_export::{Table, Target};
use trawlnet_proto::{ReadSkipsRequest, Run, RunState};

use crate::{
    client::Client,
    error::Result,
    follow::{self, Outputs, Records},
    place::PlaceOptions,
    summary::counted,
    terminal::say,
};

/// Write the records of a crawl's latest run, finished or not
#[derive(Args)]
#[command(after_help = "Example:\n  trawlnet export docs -o pages.csv")]
pub struct Export {
    /// The crawl, as `trawlnet status` lists it
    name: String,
    /// Write here, as .jsonl or .csv [default: standard output, as JSONL]
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Write the URLs that were found and not fetched instead, each with its reason
    #[arg(long)]
    skipped: bool,
    #[command(flatten)]
    place: PlaceOptions,
}

impl Export {
    pub async fn run(self) -> Result<()> {
        let targets = follow::claim(&self.output)?;
        let client = self.place.resolve()?.client(&self.name).await?;
        let run = client.existing_run(&self.name).await?;
        let written = match self.skipped {
            true => counted(write_skips(&client, &run, targets).await?, "skipped URL"),
            false => counted(write_records(&client, &run, targets).await?, "record"),
        };
        let remark =
            if matches!(run.state(), RunState::Crawled | RunState::Finished) { "" } else { ", which is unfinished" };
        say(format_args!("Exported {written} of {}, run {}{remark}.", run.name, run.number));
        Ok(())
    }
}

async fn write_records(client: &Client, run: &Run, targets: Vec<Target>) -> Result<u64> {
    let (outputs, mut records) = (Outputs::begin(targets, &Table::of_records(run))?, Records::new(client, run, false));
    records.copy_all(outputs, run).await?.finish(true).await.map(|_| records.read)
}

async fn write_skips(client: &Client, run: &Run, targets: Vec<Target>) -> Result<u64> {
    let (mut outputs, mut cursor, mut written) = (Outputs::begin(targets, &Table::of_skips())?, Default::default(), 0);
    loop {
        let reply = client.read_skips(ReadSkipsRequest { run: run.id, cursor }).await?;
        if reply.skips.is_empty() {
            return outputs.finish(true).await.map(|_| written);
        }
        written += reply.skips.len() as u64;
        (outputs, cursor) = (outputs.write(reply.skips).await?, reply.cursor);
    }
}
