//! One task, one HTTP request.

mod body;
mod budget;
mod client;
mod compare;
mod connect;
mod content;
mod dns;
mod download;
mod failure;
mod fields;
mod findings;
mod headers;
mod listing;
mod network;
mod page;
mod pool;
mod proxied;
mod proxy;
mod render;
mod request;
mod step_times;
mod steps;
mod stored;
mod transport;
mod turns;
mod version;

use std::{
    panic::AssertUnwindSafe,
    sync::{Arc, atomic::AtomicU64},
};

use futures_util::FutureExt;
use prost::Message;
use tokio::time::{Instant, timeout_at};
use trawlnet_proto::{Answer, Extras, Failure, FailureKind, Outcome, Purpose, Source, Spec, Task, outcome, unix_ms};
use trawlnet_shared::{cookies::Jar, robots, scope::Boundary};
use url::Url;

use crate::{Link, Options};
use budget::Budget;
pub use budget::Loan;
use client::{Client, Via};
pub use content::Callback;
use content::Content;
use dns::Dns;
use download::Download;
use network::Network;
use page::{PageReader, Read};
use pool::Pool;
pub use proxy::Proxies;
use request::Requests;
pub use steps::register_step;
use stored::Archive;
pub use stored::Rereader;
use transport::Response;
use turns::Turns;

/// Says what a worker would find wrong with a spec, beyond what `trawlnet_shared::spec` checks.
pub fn check_spec(spec: &Spec) -> Result<(), String> {
    PageReader::new(spec, Arc::default())?;
    client::tls_config(spec.access()).map(drop)
}

/// What all of a worker's requests share.
pub struct Machine {
    pub options: Options,
    network: Network,
    dns: Arc<Dns>,
    pool: Pool,
    budget: Budget,
    archive: Archive,
    turns: Arc<Turns>,
}

impl Machine {
    pub fn new(options: Options) -> Self {
        let (dns, pool) = (Dns::new(options.name_servers.clone()).into(), Pool::new(options.connections));
        Self {
            options,
            network: Network::default(),
            dns,
            pool,
            budget: Budget::default(),
            archive: Archive::default(),
            turns: Arc::default(),
        }
    }

    pub(crate) fn recalling_through(self, link: Arc<impl Link>) -> Self {
        Self { archive: Archive::behind(link), ..self }
    }
}

/// Fetches for one run. With a spec that cannot be followed, every task fails and says why.
pub struct Fetcher(Result<Arc<Tools>, Failure>);

struct Tools {
    machine: Arc<Machine>,
    client: Client,
    requests: Requests,
    reader: Arc<PageReader>,
    /// Present if the run renders, and the worker can.
    browser: Option<trawlnet_browser::Session>,
    render_warnings: AtomicU64,
    /// Without roots: it knows only what is blocked.
    boundary: Boundary,
}

#[derive(Default)]
pub struct Fetched {
    /// Its `set_cookies` are still all those of the response.
    pub outcome: Outcome,
    /// Present if there are any.
    pub cookies_from: Option<Url>,
    pub is_robots: bool,
    /// To be kept until the outcome is committed.
    pub loan: Loan,
}

/// A task on its way.
struct Job {
    task: Task,
    cookies: Option<String>,
    /// All of the site's cookies, if the browser may want them.
    jar: Option<Jar>,
    /// The request as steps have left it.
    wanted: Option<Box<trawlnet_steps::Request>>,
    is_paced: bool,
    on_sent: Option<Callback>,
    fetched: Fetched,
}

impl Fetcher {
    pub fn new(spec: &Spec, machine: &Arc<Machine>) -> Self {
        let tools = || {
            let client = Client::new(spec, machine).map_err(|problem| Failure::new(FailureKind::Internal, problem))?;
            let reader = PageReader::new(spec, machine.turns.clone())
                .map_err(|problem| Failure::new(FailureKind::Worker, problem))?;
            let browser = machine.options.browser.as_ref().filter(|_| !reader.plans.is_empty());
            Ok(Arc::new(Tools {
                machine: machine.clone(),
                client,
                requests: Requests::new(spec.access()),
                reader: reader.into(),
                browser: browser.map(|browser| browser.session(&spec.access().user_agent)),
                render_warnings: 0.into(),
                boundary: Boundary::new(spec, []),
            }))
        };
        Self(tools())
    }

    /// The place, among the crawl's rules, of the one that applies to the URL.
    pub fn rule_for(&self, url: &str) -> Option<usize> {
        self.0.as_ref().ok()?.reader.findings.rule_for(url)
    }

    /// The cookies are read now; all else happens when the future is polled.
    pub fn fetch(
        self: Arc<Self>,
        task: Task,
        jar: Option<&Jar>,
        on_sent: Option<Callback>,
    ) -> impl Future<Output = Fetched> + use<> {
        let url = Url::parse(&task.url).map_err(|error| Failure::new(FailureKind::InvalidUrl, error.to_string()));
        let is_robots = task.purpose() == Purpose::Robots;
        let cookies = jar.filter(|_| !is_robots).and_then(|jar| jar.header(url.as_ref().ok()?));
        let jar = jar.filter(|_| self.0.as_ref().is_ok_and(|tools| tools.browser.is_some())).cloned();
        // Boxed where it is made, because each move would copy its kilobytes.
        Box::pin(async move {
            let (started, outcome) = (Instant::now(), Outcome { task: task.id, ..Outcome::default() });
            let mut job = Job {
                task,
                cookies,
                jar,
                wanted: None,
                is_paced: on_sent.is_some(),
                on_sent,
                fetched: Fetched { outcome, is_robots, ..Fetched::default() },
            };
            job.fetched.outcome.fetched_at = unix_ms();
            let attempt = async { self.0.as_ref().map_err(Clone::clone)?.route(url?, &mut job).await };
            // A fault in a parser must cost one URL, not the worker.
            let result = AssertUnwindSafe(attempt).catch_unwind().await.unwrap_or_else(|_| Err(failure::crashed()));
            let mut fetched = job.fetched;
            if let (Err(failure), Ok(Tools { machine, client, .. })) = (&result, self.0.as_deref()) {
                let is_standalone = machine.options.allow_private.is_some();
                fetched.outcome.worker_is_offline = match failure.kind() {
                    FailureKind::Proxy => is_standalone && client.proxies.is_empty(),
                    _ => Box::pin(machine.network.is_to_blame(failure, is_standalone)).await,
                };
            }
            fetched.outcome.result = Some(result.unwrap_or_else(outcome::Result::Failure));
            fetched.outcome.took_us = started.elapsed().as_micros() as u64;
            if !fetched.loan.is_empty() && fetched.outcome.encoded_len() <= budget::FREE_BYTES {
                fetched.loan = Loan::default();
            }
            fetched
        })
    }
}

impl Tools {
    /// The rarer ways are boxed, so that a plain request does not pay for their size.
    async fn route(self: &Arc<Self>, url: Url, job: &mut Job) -> Result<outcome::Result, Failure> {
        if self.reader.findings.steps.have_request_hooks()
            && !matches!(job.task.purpose(), Purpose::Robots | Purpose::Sitemap)
        {
            let (url, task) = (url.clone(), job.task.clone());
            match self.reader.on_a_core(move |reader| reader.findings.steps.on_request(url, &task)).await? {
                Ok(wanted) => job.wanted = Some(wanted.into()),
                Err(withheld) => return Ok(outcome::Result::Withheld(withheld)),
            }
        }
        if let Some(cached) = &job.task.cached {
            return Box::pin(self.reuse(cached, Source::Cache, &job.task)).await.map(outcome::Result::Answer);
        }
        self.client.check_spelled_address(&url, job.task.trust())?;
        let answer = if !self.client.proxies.is_empty() {
            // The list may have changed since the task was granted.
            let at = job.task.proxy() as usize % self.client.proxies.len();
            Box::pin(self.client.check_proxy(&self.client.proxies[at])).await?;
            Box::pin(self.through((at, &self.client.proxies[at]), url, job)).await
        } else if let Some(pool) = self.machine.options.proxies.pool_for(&url) {
            Box::pin(self.through_own(pool, url, job)).await
        } else if job.task.locate
            && let Some(address) = Box::pin(self.client.public_address(&url)).await?
        {
            return Ok(outcome::Result::Located(address.to_string()));
        } else {
            self.exchange(url, None, job).await
        };
        answer.map(outcome::Result::Answer)
    }

    /// A pause and cookies hold from the moment that the headers arrive, whatever becomes of the body.
    async fn exchange(self: &Arc<Self>, url: Url, via: Option<Via<'_>>, job: &mut Job) -> Result<Answer, Failure> {
        let (client, began) = (self.client.for_origin(&url, via, &self.machine)?, Instant::now());
        let mut request = self.requests.build(&url, &job.task, job.cookies.as_deref(), job.wanted.as_deref());
        let is_personal =
            request.headers().keys().any(|name| name != http::header::REFERER) || request.method() != http::Method::GET;
        let last = job.task.last.as_deref().filter(|last| {
            !last.is_spent && request.method() == http::Method::GET && self.reader.could_use(last, &job.task)
        });
        let asked_about = last.filter(|last| version::ask_if_changed(last.version(), request.headers_mut()));
        *request.body_mut() = match job.wanted.as_ref().and_then(|wanted| wanted.body.clone()) {
            // The pacer then counts from the task's end.
            Some(content) => Content::of(content),
            None => Content::empty(job.on_sent.take()),
        }
        .paced_if(job.is_paced);
        let response = timeout_at(began + self.client.timeout, client.send(url, request)).await;
        let response = response.map_err(|_| failure::timed_out(self.client.timeout))??;
        self.machine.network.answered(response.remote_address());
        let Fetched { outcome, cookies_from, is_robots, loan } = &mut job.fetched;
        outcome.pause_ms = headers::pause(response.head.status, &response.head.headers).as_millis() as u64;
        if !*is_robots {
            outcome.set_cookies =
                headers::all(&response.head.headers, &http::header::SET_COOKIE).map(Into::into).collect();
            *cookies_from = (!outcome.set_cookies.is_empty()).then(|| response.url.clone());
        }
        if let Some(last) = asked_about.filter(|_| response.head.status == http::StatusCode::NOT_MODIFIED) {
            drop(response);
            return Box::pin(self.reuse(last, Source::Revalidated, &job.task)).await;
        }
        let mut answer = answer_of(&response);
        let version = version::of_headers(&response.head.headers, is_personal);
        answer.version = Some(self.reader.stamp(version, &job.task).into());
        answer.extras = self.reader.findings.pack(Extras::default(), &response.head.headers);
        let mut download = Download::new(response, began, self.client.timeout, &self.machine.budget, loan);
        if *is_robots && answer.is_success() {
            download.read_up_to(robots::MAX_BYTES).await?;
            answer.body =
                body::decode(&download.take(), &download.response.head.headers, robots::MAX_BYTES, download.is_whole)?;
            return Ok(answer);
        }
        let answer = if !*is_robots && answer.redirect.is_none() && job.task.purpose() != Purpose::Check {
            match self.reader.read(&mut download, answer, &job.task).await? {
                Read::Done(answer) => answer,
                Read::ToRender(page, plan) => {
                    drop(download);
                    Box::pin(self.render(*page, plan, via, job)).await?
                }
            }
        } else {
            Answer { size: Box::pin(download.discard()).await, ..answer }
        };
        match &job.task.last {
            Some(last) if answer.is_success() => Ok(Box::pin(self.compare(answer, last, &job.task)).await),
            _ => Ok(answer),
        }
    }
}

fn answer_of(response: &Response) -> Answer {
    Answer {
        status: response.head.status.as_u16().into(),
        redirect: headers::redirect(response.head.status, &response.head.headers, &response.url),
        content_type: headers::all(&response.head.headers, &http::header::CONTENT_TYPE).last().map(Into::into),
        ..Answer::default()
    }
}
