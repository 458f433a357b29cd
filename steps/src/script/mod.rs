//! Steps in JavaScript, run by QuickJS.
//!
//! What a script sees is written in JavaScript (`js/`), over a few native functions that pass only text and numbers.
//! No value of a script can therefore hold on to a page.

mod budget;
mod engine;
mod failure;
mod host;
mod page_host;
mod request_host;
mod url_host;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use serde_json::Value;

use self::engine::{Engine, Hooks, Source};
use crate::{Page, Request, Step, StepError};

/// Enough that a few endless loops do not hold up the other pages.
const ENGINES_PER_CORE: usize = 2;
const MAX_ENGINES: usize = 32;

/// A step in JavaScript: an ES module that exports `request`, `page` or both, as [`crate::TYPES`] describes.
///
/// A call may use 2 s of its thread's CPU time, 128 MiB of memory and 1 MiB of stack, so the thread needs Rust's
/// usual 2 MiB. Calls that come at once run in separate copies of the module, at most two for each core.
pub struct Script {
    source: Arc<Source>,
    hooks: Hooks,
    /// Each is started when those before it are busy.
    engines: Box<[Mutex<Option<Engine>>]>,
    waits: AtomicUsize,
}

impl Script {
    /// Loads the module. `name` is its file's, for messages, and `args` is the second argument of its hooks, with
    /// `{}` for null.
    ///
    /// Fails, with file and line, on a syntax error or an import, on a module that throws or passes a limit while it
    /// loads, and on one that exports neither hook.
    pub fn compile(name: &str, source: &str, args: &Value) -> Result<Script, String> {
        let args = if args.is_null() { "{}".into() } else { args.to_string() };
        let source = Arc::new(Source { name: name.into(), text: source.trim_start_matches('\u{FEFF}').into(), args });
        let first = Engine::start(&source).map_err(|error| error.to_string())?;
        let count = (std::thread::available_parallelism().map_or(1, usize::from) * ENGINES_PER_CORE).min(MAX_ENGINES);
        let (hooks, mut first) = (first.hooks, Some(first));
        let engines = (0..count).map(|_| Mutex::new(first.take())).collect();
        Ok(Script { source, hooks, engines, waits: AtomicUsize::new(0) })
    }

    /// Whether the module exports `page`.
    pub fn has_page_hook(&self) -> bool {
        self.hooks.page.is_some()
    }

    fn with_engine(&self, call: impl FnOnce(&Engine) -> Result<(), StepError>) -> Result<(), StepError> {
        let mut slot = self.engines.iter().find_map(|slot| slot.try_lock().ok()).unwrap_or_else(|| {
            let slot = &self.engines[self.waits.fetch_add(1, Ordering::Relaxed) % self.engines.len()];
            slot.clear_poison();
            slot.lock().unwrap_or_else(PoisonError::into_inner)
        });
        let engine = slot.take().map_or_else(|| Engine::start(&self.source), Ok)?;
        // An engine that failed is not put back: it may be full, or have jobs left over.
        call(&engine).map(|()| *slot = Some(engine))
    }
}

impl Step for Script {
    fn has_request_hook(&self) -> bool {
        self.hooks.request.is_some()
    }

    fn request(&self, request: &mut Request) -> Result<(), StepError> {
        if self.has_request_hook() { self.with_engine(|engine| engine.request(request)) } else { Ok(()) }
    }

    fn page(&self, page: &mut Page) -> Result<(), StepError> {
        if self.has_page_hook() { self.with_engine(|engine| engine.page(page)) } else { Ok(()) }
    }
}

impl std::fmt::Debug for Script {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "Script({})", self.source.name)
    }
}
