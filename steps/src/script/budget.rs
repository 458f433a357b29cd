//! The limits on one call. Once one is passed the call has failed, whatever the script catches.

use std::time::{Duration, Instant};

use rustix::time::{ClockId, clock_gettime};
use trawlnet_extract::TooComplex;

pub const TIME: Duration = Duration::from_secs(2);
/// For all that an engine holds, its globals included.
pub const MEMORY: usize = 128 << 20;
pub const STACK: usize = 1 << 20;
/// Bytes of fields, rows, added URLs with their data, and a request's parts.
pub const OUTPUT: usize = 32 << 20;
/// Bytes of a replaced body, of which only the last is kept.
pub const BODY: usize = 64 << 20;
pub const ADDED: usize = 100_000;
/// Bytes of JSON attached to one URL.
pub const DATA: usize = 64 << 10;
/// Bytes of a URL, or of a request's headers.
pub const HEAD: usize = 64 << 10;
/// Leaves room for a record's own levels below the 128 that readers of JSON accept.
pub const JSON_DEPTH: usize = 100;
pub const LOG_LINES: usize = 20;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Halt {
    #[error("the step ran for more than {} s; look for an endless loop or a slow regular expression", TIME.as_secs())]
    Time,
    #[error("the step needs more than {} MiB of memory; keep less at once", MEMORY >> 20)]
    Memory,
    #[error("the step's calls are nested too deeply for its stack; look for an endless recursion")]
    Stack,
    #[error("the step's output is more than {} MiB; give less of it", OUTPUT >> 20)]
    Output,
    #[error("the step adds more than {ADDED} URLs from one page; add fewer")]
    Added,
    /// The script asked too much of the page's tree.
    #[error(transparent)]
    Queries(TooComplex),
    /// The page has no tree, through no fault of the script.
    #[error(transparent)]
    Page(TooComplex),
}

pub struct Budget {
    started: Instant,
    cpu_at_start: Duration,
    output: usize,
    pub log_lines: usize,
    pub halt: Option<Halt>,
    /// The script's line at the halt, or else at the latest exception.
    pub line: Option<u32>,
}

impl Budget {
    pub fn start() -> Budget {
        Budget { started: Instant::now(), cpu_at_start: cpu_time(), output: 0, log_lines: 0, halt: None, line: None }
    }

    pub fn is_spent(&mut self) -> bool {
        // The thread's clock takes a system call, and cannot be ahead of the wall's.
        if self.halt.is_none() && self.started.elapsed() > TIME && cpu_time() - self.cpu_at_start > TIME {
            self.stop(Halt::Time);
        }
        self.halt.is_some()
    }

    /// The first reason stands.
    pub fn stop(&mut self, halt: Halt) {
        if self.halt.is_none() {
            (self.halt, self.line) = (Some(halt), None);
        }
    }

    pub fn give(&mut self, bytes: usize) -> Result<(), Halt> {
        self.output += bytes;
        if self.output > OUTPUT { Err(Halt::Output) } else { Ok(()) }
    }
}

fn cpu_time() -> Duration {
    clock_gettime(ClockId::ThreadCPUTime).try_into().unwrap_or_default()
}
