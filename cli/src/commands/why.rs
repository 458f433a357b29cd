use clap::Args;

use crate::{
    error::Result,
    history::{History, RunOptions},
    place::PlaceOptions,
    terminal::print,
};

/// Say what became of a URL: fetched, queued, failed, skipped or never linked
#[derive(Args)]
#[command(after_help = "Example:\n  trawlnet why docs https://docs.example/guide/install")]
pub struct Why {
    #[command(flatten)]
    run: RunOptions,
    /// The page or file to look up
    url: String,
    /// Print one object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    place: PlaceOptions,
}

impl Why {
    pub async fn run(self) -> Result<()> {
        let history = History::open(self.run, self.place).await?;
        history
            .why(&self.url, |answer| if self.json { print(answer.to_json()) } else { print(answer.in_words()) })
            .await?
    }
}
