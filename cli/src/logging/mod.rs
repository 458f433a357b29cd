//! Where a process's log and traces go.

mod traces;

use std::{fs::File, path::PathBuf, sync::Mutex};

use clap::{Args, ValueEnum};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::{Layer, filter::Targets, fmt::writer::BoxMakeWriter, prelude::*};

use crate::{
    error::{Error, Result},
    terminal::{self, AboveLine, Echo},
};
pub use traces::Traces;

#[derive(Args, Default)]
#[command(next_help_heading = "Logs and traces")]
pub struct LogOptions {
    /// `debug` has a line for each request [default: info, or warn for a crawl with no other --log flag]
    #[arg(long, env = "TRAWLNET_LOG_LEVEL", value_name = "LEVEL", ignore_case = true)]
    log_level: Option<Level>,
    /// With `json`, each line is an object
    #[arg(long, env = "TRAWLNET_LOG_FORMAT", value_name = "FORMAT", default_value = "text", ignore_case = true)]
    log_format: Format,
    /// Append the log to this file [default: standard error]
    #[arg(long, env = "TRAWLNET_LOG_FILE", value_name = "FILE")]
    log_file: Option<PathBuf>,
    /// Send traces to this collector, as OTLP over HTTP: http://localhost:4318
    /// [default: as the OTEL_EXPORTER_OTLP_ENDPOINT variable and its kin say]
    #[arg(long, value_name = "URL")]
    otlp: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Level {
    Error,
    Warn,
    Info,
    Debug,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

impl LogOptions {
    /// For a command that has none of these flags, and traces nothing whatever the variables say.
    pub fn plain() -> Self {
        Self { otlp: Some(String::new()), ..Self::default() }
    }

    /// A `server` logs what it does, with the time. Other commands only warn, unless they are asked for a log.
    pub fn start(&self, server: Option<&str>) -> Result<Option<Traces>> {
        let (is_json, is_filed) = (self.log_format == Format::Json, self.file().is_some());
        let is_wanted = server.is_some() || is_json || is_filed || self.log_level.is_some();
        let level = match self.log_level.unwrap_or(if is_wanted { Level::Info } else { Level::Warn }) {
            Level::Error => LevelFilter::ERROR,
            Level::Warn => LevelFilter::WARN,
            Level::Info => LevelFilter::INFO,
            Level::Debug => LevelFilter::DEBUG,
        };
        let lines = tracing_subscriber::fmt::layer()
            .with_writer(self.destination()?)
            .with_target(false)
            .log_internal_errors(is_filed);
        let lines = match (is_json, is_wanted) {
            (true, _) => lines.json().flatten_event(true).with_span_list(false).boxed(),
            (false, true) => lines.boxed(),
            (false, false) => lines.without_time().with_level(false).boxed(),
        };
        // A library's details could hold a crawl's secrets.
        let ours = Targets::new().with_target("trawlnet", level).with_default(level.min(LevelFilter::WARN));
        let traces =
            traces::endpoint(self.otlp.as_deref()).map(|url| Traces::to(&url, server.unwrap_or("crawl"))).transpose();
        tracing_subscriber::registry()
            .with(lines.with_filter(ours))
            .with(traces.iter().flatten().next().map(Traces::layer))
            .try_init()
            .ok();
        terminal::echo(match (is_filed, is_json) {
            (true, _) => Echo::Both,
            (false, true) => Echo::Log,
            (false, false) => Echo::Terminal,
        });
        traces
    }

    fn file(&self) -> Option<&PathBuf> {
        self.log_file.as_ref().filter(|path| path.as_os_str() != "-")
    }

    fn destination(&self) -> Result<BoxMakeWriter> {
        let Some(path) = self.file() else { return Ok(BoxMakeWriter::new(|| AboveLine)) };
        let file = File::options().create(true).append(true).open(path);
        let file =
            file.map_err(|error| Error::Usage(format!("cannot write --log-file {}: {error}", path.display())))?;
        Ok(BoxMakeWriter::new(Mutex::new(file)))
    }
}
