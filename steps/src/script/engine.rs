//! One QuickJS runtime with one copy of a script.

use std::mem::swap;
use std::sync::Arc;

use rquickjs::context::EvalOptions;
use rquickjs::promise::MaybePromise;
use rquickjs::{Context, Ctx, Function, Module, Object, Runtime, Value};

use super::budget::{self, Budget, Halt};
use super::failure::{Failure, PRELUDE_FILE, line_of_loop, one_line, tracer};
use super::host::{self, Host, State};
use super::{page_host, request_host, url_host};
use crate::{Page, Request, StepError};

/// One function's body, so that the files see each other and a script sees none of them.
const PRELUDE: &str = concat!(
    "(host => {",
    include_str!("js/values.js"),
    include_str!("js/url.js"),
    include_str!("js/page.js"),
    include_str!("js/request.js"),
    include_str!("js/globals.js"),
    include_str!("js/calls.js"),
    "})"
);

pub struct Source {
    pub name: String,
    pub text: String,
    /// JSON.
    pub args: String,
}

/// The line of each hook that the module has. A failure that has no line of its own is put there.
#[derive(Clone, Copy, Default)]
pub struct Hooks {
    pub request: Option<u32>,
    pub page: Option<u32>,
}

pub struct Engine {
    context: Context,
    host: Host,
    source: Arc<Source>,
    pub hooks: Hooks,
}

impl Engine {
    pub fn start(source: &Arc<Source>) -> Result<Engine, StepError> {
        let (host, file) = (Host::new(), &source.name);
        let context = context(&host, file)
            .map_err(|error| StepError::Failed(format!("{file}: cannot start JavaScript: {error}")))?;
        let engine = Engine { context, host, source: source.clone(), hooks: Hooks::default() };
        let hooks = engine.within_limits(1, |ctx| load(ctx, source).map_err(|error| of_loading(ctx, source, error)))?;
        Ok(Engine { hooks, ..engine })
    }

    pub fn request(&self, request: &mut Request) -> Result<(), StepError> {
        self.call("request", self.hooks.request, |state| swap(&mut state.request, request))
    }

    pub fn page(&self, page: &mut Page) -> Result<(), StepError> {
        self.call("page", self.hooks.page, |state| swap(&mut state.page, page))
    }

    fn call(&self, hook: &str, line: Option<u32>, mut exchange: impl FnMut(&mut State)) -> Result<(), StepError> {
        exchange(&mut self.host.state());
        let outcome = self.within_limits(line.unwrap_or(1), |ctx| {
            let call = || settle(ctx, calls(ctx, hook)?.call(())?).and_then(|()| calls(ctx, "finish")?.call(()));
            call().map_err(|error| Failure::of(ctx, error))
        });
        exchange(&mut self.host.state());
        outcome
    }

    fn within_limits<T>(&self, line: u32, run: impl FnOnce(&Ctx<'_>) -> Result<T, Failure>) -> Result<T, StepError> {
        self.host.state().budget = Budget::start();
        let outcome = self.context.with(|ctx| run(&ctx));
        let budget = &mut self.host.state().budget;
        let failure = match (budget.halt.take(), outcome) {
            (None, Ok(value)) => return Ok(value),
            (None, Err(failure)) => failure,
            (Some(Halt::Page(limit)), _) => return Err(limit.into()),
            (Some(Halt::Time), _) => Failure {
                line: budget.line.map(|line| line_of_loop(&self.source.text, line)),
                ..Failure::new(Halt::Time)
            },
            (Some(halt), _) => Failure::new(halt),
        };
        let line = failure.line.or(budget.line).unwrap_or(line);
        Err(StepError::Failed(one_line(&format!("{}:{line}: {}", self.source.name, failure.message))))
    }
}

fn context(host: &Host, file: &str) -> rquickjs::Result<Context> {
    let (runtime, watched) = (Runtime::new()?, host.clone());
    runtime.set_memory_limit(budget::MEMORY);
    runtime.set_max_stack_size(budget::STACK);
    runtime.set_interrupt_handler(Some(Box::new(move || watched.state().budget.is_spent())));
    runtime.set_host_promise_rejection_tracker(Some(Box::new(|ctx, promise, reason, is_handled| {
        // It fails only past a limit, which fails the call anyway.
        if calls(&ctx, "noteRejection").and_then(|note| note.call::<_, ()>((promise, reason, is_handled))).is_err() {
            ctx.catch();
        }
    })));
    let context = Context::full(&runtime)?;
    context.with(|ctx| {
        let natives = Object::new(ctx.clone())?;
        host::install(&natives, host, file)?;
        page_host::install(&natives, host)?;
        request_host::install(&natives, host)?;
        url_host::install(&natives, host)?;
        natives.set("trace", Function::new(ctx.clone(), tracer(host.clone(), file.into()))?)?;
        let mut options = EvalOptions::default();
        options.filename = Some(PRELUDE_FILE.into());
        let calls: Object = ctx.eval_with_options::<Function, _>(PRELUDE, options)?.call((natives,))?;
        ctx.store_userdata(calls).map(drop).map_err(|_| rquickjs::Error::Unknown)
    })?;
    Ok(context)
}

/// One of the functions that `js/calls.js` returns.
fn calls<'js>(ctx: &Ctx<'js>, name: &str) -> rquickjs::Result<Function<'js>> {
    ctx.userdata::<Object>().ok_or(rquickjs::Error::Unknown)?.get(name)
}

/// Runs every job, so that none is left to run during another page's call.
fn settle<'js>(ctx: &Ctx<'js>, result: MaybePromise<'js>) -> rquickjs::Result<()> {
    result.finish::<Value>()?;
    ctx.drain_jobs().or_else(|error| Err(ctx.throw(error.into_value(ctx)?)))
}

fn load(ctx: &Ctx<'_>, source: &Source) -> rquickjs::Result<Hooks> {
    let (module, loaded) = Module::declare(ctx.clone(), &*source.name, &*source.text)?.eval()?;
    settle(ctx, MaybePromise::from_value(loaded.into_value()))?;
    let lines: Object = calls(ctx, "load")?.call((module.namespace()?, &source.args))?;
    Ok(Hooks { request: lines.get("request")?, page: lines.get("page")? })
}

/// QuickJS gives no line for an import, nor a hint that none can work.
fn of_loading(ctx: &Ctx<'_>, source: &Source, error: rquickjs::Error) -> Failure {
    let failure = Failure::of(ctx, error);
    if ["module", "exports", "require"]
        .iter()
        .any(|name| failure.message == format!("ReferenceError: {name} is not defined"))
    {
        return Failure {
            message: "a step is an ES module; write `export function page(page) { … }`".into(),
            ..failure
        };
    }
    let Some(module) = failure.message.strip_prefix("ReferenceError: could not load module") else { return failure };
    let module = module.split('\'').nth(1).unwrap_or_default();
    let stem = module.rsplit('/').next().unwrap_or_default();
    let is_import = |line: &str| line.contains(stem) && (line.contains("import") || line.contains("from"));
    let line = (1..).zip(source.text.lines()).find_map(|(number, line)| is_import(line).then_some(number));
    Failure { line, message: format!("a step cannot import {module:?} or any other file; bundle it into this one") }
}
