//! The state that native functions work on, and the way that they are declared.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use rquickjs::{Ctx, Exception, Object};
use url::Url;

use super::budget::{self, Budget, Halt};
use super::failure::one_line;
use crate::{Page, Request, json};

/// A call's page or request is swapped in for as long as it lasts. At other times they are blank.
pub struct State {
    pub page: Page,
    pub request: Request,
    pub budget: Budget,
}

/// Never locked while JavaScript runs.
#[derive(Clone)]
pub struct Host(Arc<Mutex<State>>);

/// Why a native function throws.
pub enum Fault {
    /// A `TypeError`, which the script may catch.
    Mistake(String),
    Halt(Halt),
}

impl From<Halt> for Fault {
    fn from(halt: Halt) -> Fault {
        Fault::Halt(halt)
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Fault {
        Fault::Mistake(message)
    }
}

impl Host {
    pub fn new() -> Host {
        let blank = Url::parse("about:blank").expect("it is a URL");
        let (page, request) = (Page::new(blank.clone(), 0, None, Bytes::new()), Request::new(blank));
        Host(Arc::new(Mutex::new(State { page, request, budget: Budget::start() })))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Looks at the clock first, since QuickJS does so only once in thousands of calls.
    pub fn run<T>(&self, ctx: &Ctx<'_>, body: impl FnOnce(&mut State) -> Result<T, Fault>) -> rquickjs::Result<T> {
        let mut state = self.state();
        if !state.budget.is_spent() {
            match body(&mut state) {
                Ok(value) => return Ok(value),
                Err(Fault::Halt(halt)) => state.budget.stop(halt),
                Err(Fault::Mistake(message)) => {
                    drop(state);
                    let error = Exception::from_message(ctx.clone(), &one_line(&message))?;
                    error.set_prototype(Some(&ctx.globals().get::<_, Object>("TypeError")?.get("prototype")?))?;
                    return Err(error.throw());
                }
            }
        }
        drop(state);
        // No `catch` sees an internal error.
        Err(Exception::throw_internal(ctx, "interrupted"))
    }
}

impl State {
    /// Counts JSON as output, if it can be read back.
    pub fn give_json(&mut self, text: &str) -> Result<(), Fault> {
        self.budget.give(text.len())?;
        if json::depth(text) > budget::JSON_DEPTH {
            return Err(format!("a value is nested more than {} deep; flatten it", budget::JSON_DEPTH).into());
        }
        Ok(())
    }

    pub fn give_data(&mut self, data: Option<&str>) -> Result<(), Fault> {
        at_most(budget::DATA, "a URL's data", data.map_or(0, str::len))?;
        data.map_or(Ok(()), |data| self.give_json(data))
    }
}

pub fn at_most(limit: usize, what: &str, bytes: usize) -> Result<(), String> {
    if bytes > limit { Err(format!("{what} is longer than {} KiB; shorten it", limit >> 10)) } else { Ok(()) }
}

/// Sets functions on an object. Each body has the [`State`], and may use `?` on what converts to a [`Fault`].
macro_rules! natives {
    ($object:expr, $host:expr, $state:pat, { $($name:ident($($argument:ident: $type:ty),*) => $body:expr,)* }) => {$({
        let host = $host.clone();
        let native = move |ctx: rquickjs::Ctx<'_>, $($argument: $type),*| host.run(&ctx, |$state| {
            let value = $body;
            Ok(value)
        });
        $object.set(stringify!($name), rquickjs::function::Func::from(native))?;
    })*};
}
pub(super) use natives;

/// The functions that need no page or request.
pub fn install(object: &Object<'_>, host: &Host, file: &str) -> rquickjs::Result<()> {
    let file = one_line(file);
    natives!(object, host, _, { check_time() => (), });
    natives!(object, host, state, {
        log(line: String) => {
            state.budget.log_lines += 1;
            match state.budget.log_lines.checked_sub(budget::LOG_LINES + 1) {
                None => tracing::warn!("{file}: {}", one_line(&line)),
                Some(0) => tracing::warn!("{file}: only {} lines are shown for one call", budget::LOG_LINES),
                Some(_) => {}
            }
        },
    });
    Ok(())
}
