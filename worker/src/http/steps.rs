//! A crawl's steps, in order: its scripts, the built-in extraction, and the steps that this program has registered.

use std::sync::{Arc, LazyLock, RwLock};

use foldhash::HashMap;
use serde_json::Value;
use trawlnet_proto::{Extraction, Failure, FailureKind, Task, Withheld};
use trawlnet_shared::{glob::UrlPatterns, identity::Fingerprint, urls::fetchable};
use trawlnet_steps::{Page, Request, Script, Step, StepError};
use url::Url;

use super::failure;

const BUILT_IN: &str = "extract";

type Maker = dyn Fn(&Value) -> Result<Box<dyn Step>, String> + Send + Sync;

static NATIVE: LazyLock<RwLock<HashMap<String, Arc<Maker>>>> = LazyLock::new(RwLock::default);

/// Lets projects name a native step, as `use = "NAME"`. It is made once for each run, from the project's `args`.
pub fn register_step<S: Step + 'static>(
    name: &str,
    make: impl Fn(&Value) -> Result<S, String> + Send + Sync + 'static,
) {
    let make = move |args: &Value| Ok(Box::new(make(args)?) as Box<dyn Step>);
    NATIVE.write().expect("no panic holds it").insert(name.into(), Arc::new(make));
}

pub struct Steps(Vec<Listed>);

struct Listed {
    name: String,
    urls: UrlPatterns,
    step: Arc<dyn Step>,
}

impl Steps {
    pub fn new(extraction: &Extraction, built_in: Arc<dyn Step>) -> Result<Self, String> {
        let mut all = Vec::new();
        for trawlnet_proto::Step { name, source, args, patterns } in &extraction.steps {
            let args = serde_json::from_str(args).map_err(|_| format!("the arguments of {name} are not JSON"))?;
            let native = NATIVE.read().expect("no panic holds it").get(name).cloned();
            let step: Arc<dyn Step> = match (source, native) {
                (Some(source), _) => Arc::new(Script::compile(name, source, &args)?),
                (None, _) if name == BUILT_IN => built_in.clone(),
                (None, Some(make)) => make(&args).map_err(|problem| format!("the step {name}: {problem}"))?.into(),
                (None, None) => return Err(format!("this build has no step named {name}; for a file, write `script`")),
            };
            all.push(Listed { name: name.clone(), urls: UrlPatterns::new(patterns), step });
        }
        if !all.iter().any(|listed| Arc::ptr_eq(&listed.step, &built_in)) {
            all.insert(0, Listed { name: BUILT_IN.into(), urls: UrlPatterns::new(&[]), step: built_in });
        }
        Ok(Self(all))
    }

    /// Whether there is any but the built-in one, which is known not to block for long.
    pub fn has_others(&self) -> bool {
        self.0.len() > 1
    }

    pub fn have_request_hooks(&self) -> bool {
        self.0.iter().any(|listed| listed.step.has_request_hook())
    }

    /// The request as the steps want it, unless one of them stops it. It blocks.
    pub fn on_request(&self, url: Url, task: &Task) -> Result<Result<Request, Withheld>, Failure> {
        let mut request = Request { data: task.data.clone(), ..Request::new(url.clone()) };
        let mut mover = None;
        for Listed { name, step, .. } in self.0.iter().filter(|listed| listed.urls.admit(&task.url)) {
            step.request(&mut request).map_err(failure_of)?;
            if request.is_dropped {
                return Ok(Err(Withheld { step: name.clone(), instead: None }));
            } else if task.is_rewritten {
                request.url = url.clone();
            } else if request.url != url {
                mover = mover.or(Some(name));
            }
        }
        let Some(step) = mover.cloned() else { return Ok(Ok(request)) };
        match fetchable(request.url.clone()) {
            None => Err(Failure::new(FailureKind::Step, format!("{step}: the request's URL must be http or https"))),
            Some(instead) if Fingerprint::of(instead.as_str()) == Fingerprint::of(&task.url) => Ok(Ok(request)),
            Some(instead) => Ok(Err(Withheld { step, instead: Some(instead.into()) })),
        }
    }

    /// It blocks. A dropped page meets no later step but the built-in one, since its links still count.
    pub fn on_page(&self, page: &mut Page) -> Result<(), Failure> {
        for Listed { name, urls, step } in &self.0 {
            if urls.admit(page.url.as_str()) && (!page.is_dropped || name == BUILT_IN) {
                step.page(page).map_err(failure_of)?;
            }
        }
        Ok(())
    }
}

fn failure_of(error: StepError) -> Failure {
    match error {
        StepError::TooComplex(error) => failure::too_complex(error),
        StepError::Failed(message) => Failure::new(FailureKind::Step, message),
    }
}
