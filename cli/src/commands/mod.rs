//! One module for each command.

mod change;
mod coordinator;
mod crawl;
mod diff;
mod export;
mod extract;
mod get;
mod inspect;
mod prune;
mod status;
mod why;
mod worker;

use clap::{Args, Subcommand};

use crate::{
    error::Result,
    machine,
    project::{self, Project},
    terminal,
};

#[derive(Subcommand)]
pub enum Command {
    Crawl(Box<crawl::Crawl>),
    Inspect(Box<inspect::Inspect>),
    Status(status::Status),
    Export(export::Export),
    Extract(Box<extract::Extract>),
    Diff(diff::Diff),
    Why(why::Why),
    Get(get::Get),
    #[command(flatten)]
    Change(change::Change),
    Prune(prune::Prune),
    Coordinator(coordinator::Serve),
    Worker(worker::Work),
    /// Print the JSON Schema of the project file, for editors
    #[command(after_help = "Example:\n  trawlnet schema > project.schema.json")]
    Schema,
    /// Print the TypeScript declarations for steps, for editors
    #[command(after_help = "Example:\n  trawlnet types > trawlnet.d.ts")]
    Types,
}

pub fn crawl_definition() -> clap::Command {
    let mut definition = crawl::Crawl::augment_args(clap::Command::new("crawl"));
    definition.build();
    definition
}

impl Command {
    /// Takes in the parts of a project file that are no flags.
    pub fn with(mut self, mut project: Project) -> Self {
        match &mut self {
            Self::Crawl(crawl) => {
                project.complete(&mut crawl.options.keep, &mut crawl.options.bodies);
                crawl.add_default_seeds(project.urls);
            }
            Self::Inspect(inspect) => {
                project.complete(&mut inspect.options.keep, &mut inspect.options.bodies);
                inspect.seeds = project.urls;
            }
            Self::Extract(extract) => project.complete(&mut extract.keep, &mut extract.bodies),
            _ => {}
        }
        self
    }

    pub fn run(self) -> Result<()> {
        terminal::start_logging(matches!(self, Self::Coordinator(_) | Self::Worker(_)));
        let runtime = machine::runtime()?;
        let result = runtime.block_on(async {
            match self {
                Self::Crawl(command) => command.run().await,
                Self::Inspect(command) => command.run().await,
                Self::Schema => terminal::print(format_args!("{:#}", project::schema(&crawl_definition()))),
                Self::Types => terminal::write_out(trawlnet_steps::TYPES.as_bytes()),
                Self::Status(command) => command.run().await,
                Self::Export(command) => command.run().await,
                Self::Extract(command) => command.run().await,
                Self::Diff(command) => command.run().await,
                Self::Why(command) => command.run().await,
                Self::Get(command) => command.run().await,
                Self::Prune(command) => command.run().await,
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
