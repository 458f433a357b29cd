use clap::Args;
use trawlnet_proto::PruneRequest;

use crate::{error::Result, place::PlaceOptions, summary::counted, terminal::say};

/// Delete all but a crawl's last runs, and free their space. What later runs need of them stays
#[derive(Args)]
#[command(after_help = "Example:\n  trawlnet prune docs --keep 7")]
pub struct Prune {
    /// The crawl, as `trawlnet status` lists it
    name: String,
    /// How many runs to keep
    #[arg(long, value_name = "N")]
    keep: u32,
    #[command(flatten)]
    place: PlaceOptions,
}

impl Prune {
    pub async fn run(self) -> Result<()> {
        let (client, name) = (self.place.resolve()?.client(&self.name).await?, self.name);
        let runs = client.runs(&name).await?.len();
        let pruned = client.prune(PruneRequest { name: name.clone(), keep: self.keep }).await?.runs;
        let left = counted(runs.saturating_sub(pruned.len()) as u64, "run");
        say(match pruned[..] {
            [] => format!("{name} has {left}, so none was deleted."),
            [only] => format!("Deleted run {only} of {name}, which leaves {left}."),
            [first, .., last] => format!("Deleted runs {first} to {last} of {name}, which leaves {left}."),
        });
        Ok(())
    }
}
