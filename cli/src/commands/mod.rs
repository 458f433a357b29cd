//! One module for each command.

mod arguments;
mod change;
mod coordinator;
mod crawl;
mod diff;
mod export;
mod extract;
mod get;
mod inspect;
mod manual;
mod prune;
mod status;
mod why;
mod worker;

use std::ffi::OsString;

use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{
    error::{Error, Result},
    logging::LogOptions,
    machine,
    project::{self, Project},
    terminal,
};
use arguments::{Typed, crawl_definition};
pub use arguments::{crawl_flags, options_definition};

/// A fast, polite web crawler that loses nothing, on a laptop or a cluster.
#[derive(Parser)]
#[command(name = "trawlnet", version, after_help = "Example:\n  trawlnet crawl https://docs.example/ -o pages.jsonl")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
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
    Completions(manual::Completions),
    Man(manual::Man),
}

pub fn run(arguments: Vec<OsString>) -> Result<()> {
    let typed = Typed::parse(Arguments::command(), arguments)?;
    let (as_typed, whole) = (typed.given.clone(), typed.with_project());
    // A fault in a project file is told in the log's format, as far as the command line gives it.
    let _traces = match Command::of(whole.as_ref().map_or(&as_typed, |(given, _)| given))? {
        Command::Crawl(command) => command.log.start(None),
        Command::Coordinator(command) => command.log.start(Some("coordinator")),
        Command::Worker(command) => command.log.start(Some("worker")),
        _ => LogOptions::plain().start(None),
    }?;
    let (given, project) = whole?;
    arguments::warn_of_doubtful_times(&given);
    Command::of(&given)?.with(project).run()
}

impl Command {
    fn of(given: &ArgMatches) -> Result<Self> {
        Ok(Arguments::from_arg_matches(given).map_err(Error::of_arguments)?.command)
    }

    /// Takes in the parts of a project file that are no flags.
    fn with(mut self, mut project: Project) -> Self {
        match &mut self {
            Self::Crawl(crawl) => crawl.flags.complete(project),
            Self::Inspect(inspect) => {
                project.complete(&mut inspect.options.keep, &mut inspect.options.bodies);
                inspect.seeds = project.urls;
            }
            Self::Extract(extract) => project.complete(&mut extract.keep, &mut extract.bodies),
            _ => {}
        }
        self
    }

    fn run(self) -> Result<()> {
        // Its reader may have had enough. For a crawl, that leaves the run unfinished.
        let only_prints = match &self {
            Self::Export(command) => command.output.only_prints(),
            Self::Extract(command) => command.output.only_prints(),
            _ => false,
        };
        let runtime = machine::runtime()?;
        let result = runtime.block_on(async {
            match self {
                Self::Crawl(command) => command.run().await,
                Self::Inspect(command) => command.run().await,
                Self::Schema => terminal::print(format_args!("{:#}", project::schema(&crawl_definition()))),
                Self::Types => terminal::write_out(trawlnet_steps::TYPES.as_bytes()),
                Self::Completions(command) => command.run(Arguments::command()),
                Self::Man(command) => command.run(Arguments::command()),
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
        match result {
            Err(Error::OutputClosed) if only_prints => Ok(()),
            result => result,
        }
    }
}
