//! Why a crawl or a command ended early.

use clap::error::{ContextKind, ErrorKind};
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
    /// The reader of standard output has gone.
    #[error("{}", OutputError::Closed)]
    OutputClosed,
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
    pub(crate) fn of_arguments(mut error: clap::Error) -> Self {
        if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
            error.exit();
        }
        let hint = hint_for(&error);
        if hint.is_some() {
            error.remove(ContextKind::SuggestedArg);
            error.remove(ContextKind::SuggestedSubcommand);
        }
        // Its advice to write `--` first fits no command here.
        error.remove(ContextKind::Suggested);
        let text = error.to_string().replace("invalid digit found in string", "write a whole number");
        let is_said = |paragraph: &&str| !paragraph.starts_with("Usage:") && !paragraph.starts_with("For more");
        let paragraphs = text.trim_start_matches("error: ").split("\n\n").take_while(is_said);
        Self::Usage(
            paragraphs
                .map(|words| Vec::from_iter(words.split_whitespace()).join(" "))
                .chain(hint)
                .collect::<Vec<_>>()
                .join("; "),
        )
    }
}

/// For what people type out of habit from other tools.
fn hint_for(error: &clap::Error) -> Option<String> {
    let typed = error.get(ContextKind::InvalidSubcommand).or(error.get(ContextKind::InvalidArg))?.to_string();
    let has_suggestion = error.get(ContextKind::SuggestedSubcommand).or(error.get(ContextKind::SuggestedArg)).is_some();
    let usage = error.get(ContextKind::Usage).map(ToString::to_string).unwrap_or_default();
    let is_of = |command| usage.split_whitespace().nth(2) == Some(command);
    let hint = match (error.kind(), typed.as_str()) {
        (ErrorKind::InvalidSubcommand, word) if word.contains(['.', ':']) => {
            "to crawl it, write `trawlnet crawl` before it"
        }
        (ErrorKind::InvalidSubcommand, "list" | "ls") => "`trawlnet status` lists the crawls",
        (ErrorKind::InvalidSubcommand, "stop") => "`trawlnet pause` stops a crawl for now, and `cancel` for good",
        (ErrorKind::InvalidSubcommand, _) if !has_suggestion => "`trawlnet --help` lists the commands",
        (ErrorKind::UnknownArgument, "--depth" | "--level") => "a crawl takes --max-depth",
        (ErrorKind::UnknownArgument, "--limit") => "a crawl takes --max-pages",
        (ErrorKind::UnknownArgument, "--format") => "an output's name gives its format, as in -o pages.csv",
        (ErrorKind::UnknownArgument, "--field" | "--with" | "--step") => {
            "`trawlnet extract` takes it, and reads a run's stored pages"
        }
        (ErrorKind::UnknownArgument, "-v" | "-q" | "--verbose" | "--quiet") => "a crawl takes --log-level",
        (ErrorKind::UnknownArgument, word) if !word.starts_with('-') && is_of("worker") => {
            "write --coordinator before it"
        }
        (ErrorKind::UnknownArgument, word) if !word.starts_with('-') && is_of("coordinator") => "write --db before it",
        (ErrorKind::UnknownArgument, word) if word.contains('.') && !word.contains(['-', ':']) => {
            "an output needs -o before it"
        }
        (ErrorKind::UnknownArgument, _) if !has_suggestion => "--help lists what it takes",
        _ => return None,
    };
    Some(hint.into())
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
        match error {
            OutputError::Closed => Self::OutputClosed,
            _ if error.is_usage() => Self::Usage(error.to_string()),
            _ => Self::Output(error.to_string()),
        }
    }
}
