//! The steps that a crawl takes on each request and page, native or in JavaScript.
//!
//! The built-in extraction ([`Extract`]), a project's scripts ([`Script`]) and a team's own Rust all implement
//! [`Step`]. A worker calls them in order, and each sees what those before it did.
//!
//! ```
//! use trawlnet_steps::{Page, Script, Step, StepError};
//!
//! struct Size;
//!
//! impl Step for Size {
//!     fn page(&self, page: &mut Page) -> Result<(), StepError> {
//!         page.set_field("bytes", page.body().len().into());
//!         Ok(())
//!     }
//! }
//!
//! let source = "export function page(page, args) { page.fields.name = page.first(args.name).text }";
//! let script = Script::compile("name.js", source, &serde_json::json!({ "name": "h1" }))?;
//!
//! let mut page = Page::new("https://shop.example/".parse()?, 200, None, "<h1>Tea</h1>".into());
//! for step in [&Size as &dyn Step, &script] {
//!     step.page(&mut page)?;
//! }
//! assert_eq!(page.found.fields.as_deref(), Some(r#"{"bytes":12,"name":"Tea"}"#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod extract;
mod json;
mod page;
mod request;
mod script;

use trawlnet_extract::{QueryError, TooComplex};

pub use crate::extract::Extract;
pub use crate::page::{Added, Page};
pub use crate::request::Request;
pub use crate::script::Script;

/// The TypeScript declarations of all that a script sees, to be saved as `trawlnet.d.ts`.
pub const TYPES: &str = include_str!("../trawlnet.d.ts");

/// One stage of a crawl. Both hooks may block: a worker calls them on blocking threads, several at once.
pub trait Step: Send + Sync {
    /// Must be true for [`Step::request`] to be called. Where no step says so, a worker saves a change of threads.
    fn has_request_hook(&self) -> bool {
        false
    }

    /// Changes or drops a request before it is sent. An error fails its URL.
    fn request(&self, _request: &mut Request) -> Result<(), StepError> {
        Ok(())
    }

    /// Reads and changes a response that has a body, whatever its type and status. An error fails its URL, and may
    /// leave the page half changed.
    fn page(&self, _page: &mut Page) -> Result<(), StepError> {
        Ok(())
    }
}

/// Why a step failed one URL.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StepError {
    /// The page is beyond a bound on what is spent on one page.
    #[error(transparent)]
    TooComplex(#[from] TooComplex),
    /// One line for the user, such as `prices.js:12: TypeError: not a function`.
    #[error("{0}")]
    Failed(String),
}

impl From<QueryError> for StepError {
    fn from(error: QueryError) -> Self {
        match error {
            QueryError::Selector(message) => StepError::Failed(message),
            QueryError::TooComplex(limit) => StepError::TooComplex(limit),
        }
    }
}
