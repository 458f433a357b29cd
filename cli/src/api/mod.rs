//! The library: a crawl is described, started, and read as a stream of events.

mod crawl;
mod crawler;
mod event;
mod following;
mod handle;
mod page;
mod running;

pub use crawl::Crawl;
pub use crawler::Crawler;
pub use event::{Event, Summary};
pub use handle::{Follow, Handle};
pub use page::{Entry, Kind, Page};
pub use running::Running;

/// Who reads a crawl.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reader {
    /// The records go to the outputs alone, which are standard output if none is named.
    Terminal,
    /// It gets each record as an event, and the run waits for it.
    Program { wants_sitemaps: bool, follows_by_hand: bool },
}
