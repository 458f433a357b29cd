mod page;
mod runs;

use clap::Args;

use crate::{
    error::{Error, Result},
    history::{History, RunOptions},
    place::PlaceOptions,
};

/// List the pages that differ between two runs, or show how one page's text does
#[derive(Args)]
#[command(after_help = "Examples:
  trawlnet diff docs
  trawlnet diff docs https://docs.example/pricing
  trawlnet diff docs --from 3 --run 10 --json")]
pub struct Diff {
    #[command(flatten)]
    run: RunOptions,
    /// Show this page's fields and visible text, as a unified diff
    url: Option<String>,
    /// The run to compare with [default: each page's last successful fetch before]
    #[arg(long, value_name = "N")]
    from: Option<u32>,
    /// Print one object, with the counts and the URLs
    #[arg(long, conflicts_with = "url")]
    json: bool,
    #[command(flatten)]
    place: PlaceOptions,
}

impl Diff {
    pub async fn run(self) -> Result<()> {
        let history = History::open(self.run, self.place).await?;
        let (run, from) = (history.run(), self.from.map(|number| history.numbered(number)).transpose()?);
        if run.number == 1 {
            return Err(Error::Failed(format!(
                "run 1 of {} has none before it; its `crawl` command starts the next",
                run.name
            )));
        } else if from.is_some_and(|from| from.number >= run.number) {
            return Err(Error::Usage(format!("--from must be a run before run {}", run.number)));
        }
        match self.url {
            Some(url) => page::show(&history, from, &url).await,
            None => runs::compare(&history, from).await?.show(self.json),
        }
    }
}
