use clap::Args;
use trawlnet_export::Table;
use trawlnet_proto::{ReadSkipsRequest, Run};

use crate::{
    broken_links,
    client::Client,
    error::Result,
    history::{History, RunOptions},
    options::OutputOptions,
    outputs::Claim,
    place::PlaceOptions,
    records::write_records,
    summary::{counted, if_unfinished},
    terminal::say,
};

/// Write the records of a crawl's run, finished or not
#[derive(Args)]
#[command(after_help = "Examples:
  trawlnet export docs -o pages.parquet -o site.warc.gz
  trawlnet export docs --only-status 200 --columns url,title -o titles.csv
  trawlnet export docs --run 3 --only new,changed
  trawlnet export docs --broken-links broken.csv")]
pub struct Export {
    #[command(flatten)]
    run: RunOptions,
    /// Write the URLs that were found and not fetched instead, each with its reason
    #[arg(long, conflicts_with_all = ["columns", "only", "only_status", "chunks"])]
    skipped: bool,
    #[command(flatten)]
    pub output: OutputOptions,
    #[command(flatten)]
    place: PlaceOptions,
}

impl Export {
    pub async fn run(self) -> Result<()> {
        let wants_table = self.skipped || self.output.broken_links.is_none() || !self.output.output.is_empty();
        let mut claim = Claim::of(&self.output, wants_table)?;
        let history = History::open(self.run, self.place).await?;
        let (client, run) = (&history.client, history.run());
        let (report, mut written) = (claim.broken_links.take(), Vec::new());
        if self.skipped {
            written.push(counted(write_skips(client, run, claim).await?, "skipped URL"));
        } else if wants_table {
            written.push(counted(write_records(client, run, claim).await?, "record"));
        }
        if let Some(target) = report {
            written.push(counted(broken_links::write(client, run, target).await?.0, "failed URL"));
        }
        say(format_args!(
            "Exported {} of {}, run {}{}.",
            written.join(" and "),
            run.name,
            run.number,
            if_unfinished(run)
        ));
        Ok(())
    }
}

async fn write_skips(client: &Client, run: &Run, claim: Claim) -> Result<u64> {
    let ((mut outputs, filter), mut cursor, mut written) = (claim.begin(&Table::of_skips())?, Default::default(), 0);
    loop {
        let mut reply = client.read_skips(ReadSkipsRequest { run: run.id, cursor }).await?;
        if reply.skips.is_empty() {
            return outputs.finish(true).await.map(|_| written);
        }
        reply.skips.retain(|skip| filter.urls.admit(&skip.url));
        written += reply.skips.len() as u64;
        (outputs, cursor) = (outputs.write(reply.skips, Vec::new()).await?.0, reply.cursor);
    }
}
