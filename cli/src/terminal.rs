//! Standard error: messages, logs, and the progress line that they must not tear.

use std::{
    fmt::Display,
    io::{self, Write},
    sync::{LazyLock, OnceLock},
    time::{Duration, Instant},
};

use indicatif::{HumanCount, ProgressBar, ProgressDrawTarget, ProgressStyle};
use trawlnet_proto::{Run, RunState};

use crate::error::{Error, Result};

/// Where standard error is no terminal, progress is a line this often.
const LOG_EVERY: Duration = Duration::from_secs(10);
const RATE_WINDOW: Duration = Duration::from_secs(2);

static LINE: LazyLock<ProgressBar> = LazyLock::new(|| {
    ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{wide_msg}").expect("a valid template"))
});

/// Crawled text must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// Where a command's own messages go. A JSON log shares standard error with nothing else.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Echo {
    #[default]
    Terminal,
    Log,
    Both,
}

static ECHO: OnceLock<Echo> = OnceLock::new();

pub fn echo(to: Echo) {
    ECHO.get_or_init(|| to);
    if to == Echo::Log {
        LINE.set_draw_target(ProgressDrawTarget::hidden());
    }
}

pub fn say(message: impl Display) {
    tell("", message, |text| tracing::info!("{text}"));
}

pub fn fail(error: &Error) {
    tell("trawlnet: ", error, |text| tracing::error!("{text}"));
}

fn tell(prefix: &str, message: impl Display, log: impl FnOnce(&str)) {
    let (text, to) = (printable(&message.to_string()), ECHO.get().copied().unwrap_or_default());
    if to != Echo::Terminal {
        log(&text);
    }
    if to != Echo::Log {
        writeln!(AboveLine, "{prefix}{text}").ok();
    }
}

/// A line to standard output.
pub fn print(text: impl Display) -> Result<()> {
    write_out(format!("{text}\n").as_bytes())
}

/// A reader that has had enough is no error.
pub fn write_out(bytes: &[u8]) -> Result<()> {
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Failed(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

pub struct AboveLine;

impl Write for AboveLine {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        LINE.suspend(|| io::stderr().write(text))
    }

    fn write_fmt(&mut self, text: std::fmt::Arguments) -> io::Result<()> {
        self.write_all(text.to_string().as_bytes())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Shown until it is dropped.
pub struct Progress {
    /// Two readings of the count of records; the rate is taken from the older.
    readings: [(Instant, u64); 2],
    logged: Instant,
}

impl Progress {
    pub fn new(run: &Run) -> Self {
        Self { readings: [(Instant::now(), run.tally().records); 2], logged: Instant::now() }
    }

    pub fn show(&mut self, run: &Run, workers: u32) {
        let (tally, now) = (run.tally(), Instant::now());
        if now > self.readings[1].0 + RATE_WINDOW {
            self.readings = [self.readings[1], (now, tally.records)];
        }
        let (then, records_then) = self.readings[0];
        let rate = tally.records.saturating_sub(records_then) as f64 / (now - then).as_secs_f64().max(0.001);
        let [done, queued, failed] = [tally.records, tally.queued, tally.failed()].map(HumanCount);
        let remark = match run.state() {
            RunState::Running if workers == 0 => "; waiting for a worker",
            RunState::Running if tally.lacks_browser => "; waiting for a worker that has a browser",
            RunState::Paused => "; paused",
            _ => "",
        };
        let line = format!(
            "{done} done, {queued} queued, {failed} failed, {rate:.*} pages/s{remark}",
            usize::from(rate < 10.0)
        );
        if !LINE.is_hidden() {
            LINE.set_message(line);
        } else if now > self.logged + LOG_EVERY {
            self.logged = now;
            say(line);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        LINE.finish_and_clear();
    }
}
