//! One module for each command.

mod change;
mod coordinator;
mod crawl;
mod export;
mod status;
mod worker;

use clap::Subcommand;

use crate::{error::Result, machine, terminal};

#[derive(Subcommand)]
pub enum Command {
    Crawl(Box<crawl::Crawl>),
    Status(status::Status),
    Export(export::Export),
    #[command(flatten)]
    Change(change::Change),
    Coordinator(coordinator::Serve),
    Worker(worker::Work),
}

impl Command {
    pub fn run(self) -> Result<()> {
        terminal::start_logging(matches!(self, Self::Coordinator(_) | Self::Worker(_)));
        let runtime = machine::runtime()?;
        let result = runtime.block_on(async {
            match self {
                Self::Crawl(command) => command.run().await,
                Self::Status(command) => command.run().await,
                Self::Export(command) => command.run().await,
                Self::Change(command) => command.run().await,
                Self::Coordinator(command) => command.run().await,
                Self::Worker(command) => command.run().await,
            }
        });
        // A name lookup or a write to a full pipe may never return.
        runtime.shutdown_background();
        result
    }
}
