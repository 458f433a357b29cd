//! A command's arguments, with the flags of its project file among them.

use std::{ffi::OsString, path::PathBuf, time::Duration};

use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};

use super::crawl::Crawl;
use crate::{
    error::{Error, Result},
    options::CrawlFlags,
    project::Project,
};

/// Each with the bare number from which milliseconds are likelier to be meant than seconds.
const DOUBTFUL_TIMES: [(&str, u64); 4] =
    [("delay", 60), ("proxy_delay", 60), ("proxy_domain_delay", 60), ("timeout", 1000)];

/// What a project file may set.
pub fn crawl_definition() -> Command {
    built(Crawl::augment_args(Command::new("crawl")))
}

/// What a program may set. It keeps its own log, and watches through its events.
pub fn options_definition() -> Command {
    built(CrawlFlags::augment_args(Command::new("crawl")))
}

fn built(mut definition: Command) -> Command {
    definition.build();
    definition
}

/// For the library, which has none of the command's own flags and so does not read their variables.
pub fn crawl_flags(arguments: Vec<OsString>) -> Result<CrawlFlags> {
    let definition = Command::new("trawlnet").subcommand(CrawlFlags::augment_args(Command::new("crawl")));
    let (given, project) = Typed::parse(definition, arguments)?.with_project()?;
    let given = given.subcommand_matches("crawl").expect("there is no other command");
    let mut flags = CrawlFlags::from_arg_matches(given).map_err(Error::of_arguments)?;
    flags.complete(project);
    Ok(flags)
}

pub struct Typed {
    definition: Command,
    arguments: Vec<OsString>,
    pub given: ArgMatches,
}

impl Typed {
    pub fn parse(definition: Command, arguments: Vec<OsString>) -> Result<Self> {
        let mut definition = with_plain_variables(definition);
        let given = definition.try_get_matches_from_mut(&arguments).map_err(Error::of_arguments)?;
        Ok(Self { definition, arguments, given })
    }

    /// With a project file, the arguments are read again with its flags among them.
    pub fn with_project(self) -> Result<(ArgMatches, Project)> {
        let Self { definition, mut arguments, given } = self;
        if let Some((name, flags)) = given.subcommand()
            && let Ok(Some(path)) = flags.try_get_one::<PathBuf>("project")
        {
            let project = Project::read(path, &crawl_definition())?;
            let command = definition.find_subcommand(name).expect("it was just parsed");
            arguments.splice(2..2, project.arguments(command, flags));
            return Ok((definition.try_get_matches_from(arguments).map_err(Error::of_arguments)?, project));
        }
        Ok((given, Project::default()))
    }
}

/// Help shows no variable's value. Compose and systemd files leave one empty to say that it is not set.
fn with_plain_variables(definition: Command) -> Command {
    let plain = |flag: Arg| match flag.get_env().map(std::env::var_os) {
        Some(Some(value)) if value.is_empty() => flag.env(None),
        Some(_) => flag.hide_env_values(true),
        None => flag,
    };
    definition.mut_args(plain).mut_subcommands(with_plain_variables)
}

/// A crawl with `--delay 500` looks as if it hung.
pub fn warn_of_doubtful_times(given: &ArgMatches) {
    for (id, least) in DOUBTFUL_TIMES {
        let number = || given.subcommand()?.1.try_get_raw(id).ok()??.next()?.to_str()?.parse::<u64>().ok();
        if let Some(number) = number().filter(|&number| number >= least) {
            let (flag, time) = (id.replace('_', "-"), humantime::format_duration(Duration::from_secs(number)));
            tracing::warn!("--{flag} {number} is {time}; for milliseconds write {number}ms");
        }
    }
}
