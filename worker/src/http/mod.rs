//! One task, one HTTP request.

mod body;
mod client;
mod failure;
mod headers;
mod network;
mod on_sent;
mod page;

use std::{
    panic::AssertUnwindSafe,
    sync::Arc,
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use reqwest::Response;
use trawlnet_extract::Media;
use trawlnet_proto::{Answer, Failure, FailureKind, Outcome, Spec, Task, outcome, unix_ms};
use trawlnet_shared::{cookies::Jar, robots};
use url::Url;

use crate::Options;
use client::Client;
use network::Network;
pub use on_sent::OnSent;
use page::{PageReader, RawPage};

/// Says what a worker would find wrong with a spec, beyond what `trawlnet_shared::spec` checks.
pub fn check_spec(spec: &Spec) -> Result<(), String> {
    PageReader::new(spec)?;
    client::tls_config(spec.access()).map(drop)
}

/// What all of a worker's requests share.
pub struct Machine {
    pub options: Options,
    network: Network,
}

impl Machine {
    pub fn new(options: Options) -> Self {
        Self { options, network: Network::default() }
    }
}

/// Fetches for one run. With a spec that cannot be followed, every task fails and says why.
pub struct Fetcher(Result<Tools, Failure>);

struct Tools {
    machine: Arc<Machine>,
    client: Client,
    reader: Arc<PageReader>,
    timeout: Duration,
    max_body: usize,
}

pub struct Fetched {
    /// Its `set_cookies` are still all those of the response.
    pub outcome: Outcome,
    /// Present if there are any.
    pub cookies_from: Option<Url>,
    pub is_robots: bool,
}

/// A response that has arrived whole.
enum Download {
    Done(Answer),
    Page(Answer, RawPage),
}

impl Fetcher {
    pub fn new(spec: &Spec, machine: &Arc<Machine>) -> Self {
        let tools = Client::new(spec, &machine.options).and_then(|client| {
            let (timeout, max_body) =
                (Duration::from_millis(spec.pace().timeout_ms), spec.access().max_body_bytes as usize);
            Ok(Tools { machine: machine.clone(), client, reader: Arc::new(PageReader::new(spec)?), timeout, max_body })
        });
        Self(tools.map_err(|problem| Failure::new(FailureKind::Internal, problem)))
    }

    /// The cookies are read now; all else happens when the future is polled.
    pub fn fetch(
        self: Arc<Self>,
        task: Task,
        jar: Option<&Jar>,
        on_sent: Option<OnSent>,
    ) -> impl Future<Output = Fetched> + use<> {
        let url = Url::parse(&task.url).map_err(|error| Failure::new(FailureKind::InvalidUrl, error.to_string()));
        let cookies = jar.filter(|_| !task.robots).and_then(|jar| jar.header(url.as_ref().ok()?));
        async move {
            let started = Instant::now();
            let mut fetched = Fetched {
                outcome: Outcome { task: task.id, fetched_at: unix_ms(), ..Outcome::default() },
                cookies_from: None,
                is_robots: task.robots,
            };
            let attempt = async {
                let tools = self.0.as_ref().map_err(Clone::clone)?;
                let request = tools.client.request(url?, task.trust(), cookies, on_sent)?;
                let download =
                    tokio::time::timeout(tools.timeout, tools.download(request, task.robots, &mut fetched)).await;
                match download.map_err(|_| failure::timed_out(tools.timeout))?? {
                    Download::Done(answer) => Ok(answer),
                    Download::Page(answer, page) => tools.reader.read(answer, page).await,
                }
            };
            // A fault in a parser must cost one URL, not the worker.
            let result = AssertUnwindSafe(attempt).catch_unwind().await.unwrap_or_else(|_| Err(failure::crashed()));
            if let (Err(failure), Ok(Tools { machine, .. })) = (&result, &self.0) {
                let is_standalone = machine.options.allow_private.is_some();
                fetched.outcome.worker_is_offline = Box::pin(machine.network.is_to_blame(failure, is_standalone)).await;
            }
            fetched.outcome.result = Some(result.map_or_else(outcome::Result::Failure, outcome::Result::Answer));
            fetched.outcome.took_us = started.elapsed().as_micros() as u64;
            fetched
        }
    }
}

impl Tools {
    /// A pause and cookies hold from the moment that the headers arrive, whatever becomes of the body.
    async fn download(
        &self,
        request: reqwest::Request,
        is_robots: bool,
        fetched: &mut Fetched,
    ) -> Result<Download, Failure> {
        let mut response = self.client.send(request).await?;
        self.machine.network.answered(response.remote_addr());
        fetched.outcome.pause_ms = headers::pause(response.status(), response.headers()).as_millis() as u64;
        if !is_robots {
            fetched.outcome.set_cookies =
                headers::all(response.headers(), &http::header::SET_COOKIE).map(Into::into).collect();
            fetched.cookies_from = (!fetched.outcome.set_cookies.is_empty()).then(|| response.url().clone());
        }
        let mut answer = answer_of(&response);
        let media = Media::declared(answer.content_type.as_deref());
        let is_wanted = if is_robots {
            response.status().is_success()
        } else {
            answer.redirect.is_none() && media != Some(Media::Other)
        };
        if !is_wanted {
            answer.size = body::discard(&mut response).await;
        } else if is_robots {
            let (raw, is_whole) = body::read_up_to(&mut response, robots::MAX_BYTES).await?;
            answer.body = body::decode(raw, response.headers(), robots::MAX_BYTES, is_whole)?;
        } else if let Some(raw) = body::read_page(&mut response, self.max_body, media.is_none()).await? {
            let (headers, url) = (std::mem::take(response.headers_mut()), response.url().clone());
            return Ok(Download::Page(answer, RawPage { url, headers, media, raw }));
        } else {
            answer.size = headers::declared_length(response.headers());
        }
        Ok(Download::Done(answer))
    }
}

fn answer_of(response: &Response) -> Answer {
    Answer {
        status: response.status().as_u16().into(),
        redirect: headers::redirect(response.status(), response.headers(), response.url()),
        content_type: headers::all(response.headers(), &http::header::CONTENT_TYPE).last().map(Into::into),
        ..Answer::default()
    }
}
