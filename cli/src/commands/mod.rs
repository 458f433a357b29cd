//! One module for each command.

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

use std::{ffi::OsString, path::PathBuf};

use clap::{Arg, Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{
    error::{Error, Result},
    logging::LogOptions,
    machine,
    options::CrawlFlags,
    project::{self, Project},
    terminal,
};

/// A fast, polite web crawler that loses nothing, on a laptop or a cluster.
#[derive(Parser)]
#[command(name = "trawlnet", version, after_help = "Example:\n  trawlnet crawl https://docs.example/ -o pages.jsonl")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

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
    Completions(manual::Completions),
    Man(manual::Man),
}

pub fn crawl_definition() -> clap::Command {
    let mut definition = CrawlFlags::augment_args(clap::Command::new("crawl"));
    definition.build();
    definition
}

/// Compose and systemd files leave a variable empty to say that it is not set.
fn without_empty_variables(definition: clap::Command) -> clap::Command {
    let is_empty = |flag: &Arg| flag.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty());
    definition
        .mut_args(|flag| if is_empty(&flag) { flag.env(None) } else { flag })
        .mut_subcommands(without_empty_variables)
}

impl Command {
    /// With a project file, the arguments are read again with its flags among them.
    pub fn parse(mut arguments: Vec<OsString>) -> Result<Self> {
        let mut definition = without_empty_variables(Arguments::command());
        let mut given = definition.try_get_matches_from_mut(&arguments).map_err(Error::of_arguments)?;
        let mut project = Project::default();
        if let Some((name, flags)) = given.subcommand()
            && let Ok(Some(path)) = flags.try_get_one::<PathBuf>("project")
        {
            project = Project::read(path, &crawl_definition())?;
            arguments
                .splice(2..2, project.arguments(definition.find_subcommand(name).expect("it was just parsed"), flags));
            given = definition.try_get_matches_from(arguments).map_err(Error::of_arguments)?;
        }
        Ok(Arguments::from_arg_matches(&given).map_err(Error::of_arguments)?.command.with(project))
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

    pub fn run(self) -> Result<()> {
        let _traces = match &self {
            Self::Crawl(command) => command.log.start(None),
            Self::Coordinator(command) => command.log.start(Some("coordinator")),
            Self::Worker(command) => command.log.start(Some("worker")),
            _ => LogOptions::default().start(None),
        }?;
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
        result
    }
}
