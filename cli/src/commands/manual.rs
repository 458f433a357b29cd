//! Shell completions and man pages, made from the flags.

use std::path::PathBuf;

use clap::{Args, Command};
use clap_complete::Shell;

use crate::{
    error::{Error, Result},
    terminal::write_out,
};

/// Print a script that completes commands and flags in a shell
#[derive(Args)]
#[command(after_help = "Example:\n  trawlnet completions bash > trawlnet.bash")]
pub struct Completions {
    /// The shell that will read it
    shell: Shell,
}

impl Completions {
    pub fn run(self, mut definition: Command) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut definition, "trawlnet", &mut script);
        write_out(&script)
    }
}

/// Print the man page
#[derive(Args)]
#[command(after_help = "Examples:\n  trawlnet man crawl\n  trawlnet man --folder man1")]
pub struct Man {
    /// Print this command's page
    #[arg(conflicts_with = "folder")]
    command: Option<String>,
    /// Write it into this folder instead, with a page for each command
    #[arg(long, value_name = "DIR")]
    folder: Option<PathBuf>,
}

impl Man {
    pub fn run(self, mut definition: Command) -> Result<()> {
        let Some(folder) = self.folder else {
            definition.build();
            let unknown = || Error::Usage("there is no such command; `trawlnet --help` lists them".into());
            let chosen = self.command.map_or(Some(&definition), |name| definition.find_subcommand(name));
            let mut page = Vec::new();
            clap_mangen::Man::new(chosen.ok_or_else(unknown)?.clone())
                .render(&mut page)
                .expect("a Vec takes any write");
            return write_out(&page);
        };
        let written = std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(definition, &folder));
        written.map_err(|error| Error::Output(format!("cannot write into {}: {error}", folder.display())))
    }
}
