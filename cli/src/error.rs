//! Why a crawl or a command ended early.

use clap::error::ErrorKind;
use tonic::{Code, Status};
use trawlnet_export::OutputError;

/// The result of anything here that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Each reads as one line, with the cause and the fix. A page that fails is no error, but an [`Event`](crate::Event).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option, a seed or a selector must be changed.
    #[error("{0}")]
    Usage(String),
    /// The database or the coordinator cannot be used.
    #[error("{0}")]
    Unavailable(String),
    /// An output cannot be written.
    #[error("{0}")]
    Output(String),
    /// The run has paused by itself, as at `max_errors`. The same crawl again resumes it.
    #[error("{0}")]
    Paused(String),
    /// Someone else has cancelled the run.
    #[error("{0}")]
    Cancelled(String),
    /// The command got a signal to stop.
    #[error("interrupted; {0}")]
    Interrupted(String),
    /// Anything else.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub(crate) fn exit_code(&self) -> u8 {
        match self {
            Self::Usage(_) => 2,
            Self::Interrupted(_) => 130,
            _ => 1,
        }
    }

    /// Help and the version are printed here, and end the process.
    pub(crate) fn of_arguments(error: clap::Error) -> Self {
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
        if error.is_usage() { Self::Usage(error.to_string()) } else { Self::Output(error.to_string()) }
    }
}
