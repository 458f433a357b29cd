//! Why a command ended early. Each reads as one line, with the cause and the fix.

use std::process::ExitCode;

use clap::error::ErrorKind;
use tonic::{Code, Status};
use trawlnet_export::OutputError;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The command must be changed.
    #[error("{0}")]
    Usage(String),
    #[error("{0}")]
    Failed(String),
    #[error("interrupted; {0}")]
    Interrupted(String),
}

impl Error {
    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self {
            Self::Failed(_) => 1,
            Self::Usage(_) => 2,
            Self::Interrupted(_) => 130,
        })
    }

    /// Help and the version are printed here, and end the process.
    pub fn of_arguments(error: clap::Error) -> Self {
        if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
            error.exit();
        }
        let text = error.to_string();
        let is_said = |paragraph: &&str| !paragraph.starts_with("Usage:") && !paragraph.starts_with("For more");
        let paragraphs = text.trim_start_matches("error: ").split("\n\n").take_while(is_said);
        Self::Usage(
            paragraphs.map(|words| Vec::from_iter(words.split_whitespace()).join(" ")).collect::<Vec<_>>().join("; "),
        )
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        let message = trawlnet_proto::explain(&status);
        match status.code() {
            Code::InvalidArgument | Code::FailedPrecondition => Self::Usage(message),
            _ => Self::Failed(message),
        }
    }
}

impl From<OutputError> for Error {
    fn from(error: OutputError) -> Self {
        if error.is_usage() { Self::Usage(error.to_string()) } else { Self::Failed(error.to_string()) }
    }
}
