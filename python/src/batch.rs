//! Crawls that run side by side, and are read together.

use std::{
    collections::VecDeque,
    future::poll_fn,
    sync::{Arc, Mutex},
    task::{Context, Poll},
};

use futures_util::{
    FutureExt, StreamExt,
    future::{BoxFuture, join_all},
};
use pyo3::{prelude::*, types::PyBytes};
use serde_json::{Map, Value, json};
use trawlnet::{Crawl, Event, Follow, Handle, Kind, Running, Summary};

use crate::{
    CrawlError, UsageError,
    engine::{Engine, lock},
    exception,
    page::Record,
};

/// The others wait their turn.
const RUNNING_AT_ONCE: usize = 64;

/// A crawl whose options have been checked.
#[pyclass(frozen)]
pub struct Plan(Crawl);

#[pymethods]
impl Plan {
    /// `options` is a JSON object.
    #[new]
    fn new(
        python: Python<'_>,
        urls: Vec<String>,
        options: &str,
        with_sitemaps: bool,
        follows_by_hand: bool,
    ) -> PyResult<Self> {
        let options: Map<String, Value> =
            serde_json::from_str(options).map_err(|error| UsageError::new_err(error.to_string()))?;
        let crawl = Crawl::default().seeds(urls).with_sitemaps(with_sitemaps).follow_by_hand(follows_by_hand);
        let crawl = options.into_iter().fold(crawl, |crawl, (key, value)| match (&*key, value) {
            ("project", Value::String(path)) => crawl.project(path),
            (key, value) => crawl.option(key, value),
        });
        python.detach(|| crawl.check()).map_err(exception)?;
        Ok(Self(crawl))
    }
}

#[pyclass(frozen)]
pub struct Batch {
    engine: &'static Engine,
    /// Held for one moment at a time, so `close` soon gets it.
    jobs: Arc<tokio::sync::Mutex<Jobs>>,
    handles: Arc<Mutex<Vec<Option<Handle>>>>,
}

/// Each crawl is known by its place among the plans.
#[derive(Default)]
struct Jobs {
    waiting: VecDeque<(usize, Crawl)>,
    starting: Option<(usize, BoxFuture<'static, trawlnet::Result<Running>>)>,
    running: VecDeque<(usize, Running)>,
}

/// Of the crawl at that place.
type Events = (usize, Vec<Event>);
/// A crawl's place, its pages' records as a JSON array, each page's kind and native half, and any summary as JSON.
type News<'py> = (usize, Bound<'py, PyBytes>, Vec<(&'static str, Record)>, Option<String>);

#[pymethods]
impl Batch {
    /// Nothing starts until it is read.
    #[new]
    fn new(python: Python<'_>, plans: Vec<PyRef<'_, Plan>>) -> PyResult<Self> {
        let waiting = VecDeque::from_iter(plans.iter().map(|plan| plan.0.clone()).enumerate());
        let (engine, handles) = (Engine::of_this_process(python)?, Mutex::new(vec![None; plans.len()]).into());
        Ok(Self { engine, jobs: Arc::new(Jobs { waiting, ..Jobs::default() }.into()), handles })
    }

    /// Waits a moment for news of any crawl. Asking tells the crawls that the last news has been dealt with.
    /// Raises EOFError once all have ended.
    fn read<'py>(&self, python: Python<'py>) -> PyResult<Option<News<'py>>> {
        let reading = async {
            let mut jobs = self.jobs.lock().await;
            let Some((job, events)) = poll_fn(|context| jobs.poll(self, context)).await.transpose()? else {
                return Ok(None);
            };
            let (mut json, mut pages, mut end) = (vec![b'['], Vec::new(), None);
            for event in events {
                match event {
                    Event::Page(page) | Event::Error(page) => {
                        json.extend((!pages.is_empty()).then_some(b','));
                        page.write_json(&mut json)?;
                        pages.push((name_of(page.kind()), Record { page }));
                    }
                    Event::Finished(summary) => end = Some(to_json(&summary)),
                    _ => {}
                }
            }
            json.push(b']');
            Ok(Some((job, json, pages, end)))
        };
        match self.engine()?.wait_a_moment(python, reading).transpose().map_err(exception)? {
            None => Ok(None),
            Some(None) => Err(pyo3::exceptions::PyEOFError::new_err("every crawl has ended")),
            Some(Some((job, json, pages, end))) => Ok(Some((job, PyBytes::new(python, &json), pages, end))),
        }
    }

    /// `data` is JSON. Returns false if it is no http or https URL.
    fn follow(&self, job: usize, page: &Record, url: &str, data: Option<&str>, is_next: bool) -> PyResult<bool> {
        let data = data
            .map(serde_json::from_str)
            .transpose()
            .map_err(|error| UsageError::new_err(format!("`data`: {error}")))?;
        let handle = lock(&self.handles)[job].clone().ok_or_else(has_ended)?;
        handle.follow(&page.page, url, Follow { data, is_next }).map_err(exception)
    }

    /// `add`, `pause`, `resume` or `cancel`, for a batch of one crawl, which is started first if need be.
    fn act(&self, python: Python<'_>, action: &str, urls: Vec<String>) -> PyResult<()> {
        let acting = async {
            let known = || lock(&self.handles)[0].clone();
            if known().is_none() {
                let mut jobs = self.jobs.lock().await;
                poll_fn(|context| jobs.start_more(self, context)).await.map_err(exception)?;
            }
            let handle = known().ok_or_else(has_ended)?;
            let acted = match action {
                "add" => handle.add(urls).await,
                "pause" => handle.pause().await,
                "resume" => handle.resume().await,
                _ => handle.cancel().await,
            };
            acted.map_err(exception)
        };
        self.engine()?.wait_for(python, acting)?
    }

    /// Stops every crawl, and waits for that.
    fn close(&self, python: Python<'_>) -> PyResult<()> {
        if !self.engine.is_ours() {
            return Ok(());
        }
        let (jobs, handles) = (self.jobs.clone(), self.handles.clone());
        let stopping = self.engine.runtime.spawn(async move {
            let Jobs { running, .. } = std::mem::take(&mut *jobs.lock().await);
            lock(&handles).fill(None);
            join_all(running.into_iter().map(|(_, crawl)| crawl.stop())).await;
        });
        self.engine.wait_for(python, stopping).map(drop)
    }
}

impl Batch {
    fn engine(&self) -> PyResult<&Engine> {
        let elsewhere = || CrawlError::new_err("this crawl belongs to the process that this one was forked from");
        self.engine.is_ours().then_some(self.engine).ok_or_else(elsewhere)
    }
}

/// In a fork, the crawls and their files are still the parent's.
impl Drop for Batch {
    fn drop(&mut self) {
        if !self.engine.is_ours() {
            std::mem::forget((self.jobs.clone(), self.handles.clone()));
        }
    }
}

impl Jobs {
    /// Ready when no more can start for now.
    fn start_more(&mut self, batch: &Batch, context: &mut Context) -> Poll<trawlnet::Result<()>> {
        loop {
            if let Some((job, starting)) = &mut self.starting {
                let (job, started) = (*job, std::task::ready!(starting.poll_unpin(context)));
                self.starting = None;
                let crawl = started?;
                lock(&batch.handles)[job] = Some(crawl.handle());
                self.running.push_back((job, crawl));
            }
            let next = self.waiting.pop_front_if(|_| self.running.len() < RUNNING_AT_ONCE);
            let Some((job, crawl)) = next else { return Poll::Ready(Ok(())) };
            self.starting = Some((job, batch.engine.crawler.start(crawl).boxed()));
        }
    }

    /// The crawls take turns.
    fn poll(&mut self, batch: &Batch, context: &mut Context) -> Poll<Option<trawlnet::Result<Events>>> {
        if let Poll::Ready(Err(error)) = self.start_more(batch, context) {
            return Poll::Ready(Some(Err(error)));
        }
        for _ in 0..self.running.len() {
            self.running.rotate_left(1);
            let (job, crawl) = &mut self.running[0];
            match crawl.poll_next_unpin(context) {
                Poll::Pending => {}
                Poll::Ready(Some(first)) => {
                    let with_rest =
                        |first| [first].into_iter().chain(std::iter::from_fn(|| crawl.next_in_hand())).collect();
                    return Poll::Ready(Some(first.map(with_rest).map(|events| (*job, events))));
                }
                Poll::Ready(None) => {
                    let job = *job;
                    lock(&batch.handles)[job] = None;
                    self.running.pop_front();
                    return Poll::Ready(Some(Ok((job, Vec::new()))));
                }
            }
        }
        if self.running.is_empty() && self.starting.is_none() { Poll::Ready(None) } else { Poll::Pending }
    }
}

fn has_ended() -> PyErr {
    CrawlError::new_err("the crawl has ended")
}

fn name_of(kind: Kind) -> &'static str {
    match kind {
        Kind::Feed => "feed",
        Kind::Sitemap => "sitemap",
        Kind::Redirect => "redirect",
        Kind::Error => "error",
        _ => "page",
    }
}

fn to_json(summary: &Summary) -> String {
    let outputs = Vec::from_iter(summary.outputs().map(|path| path.to_string_lossy()));
    let counts = json!({
        "name": summary.name(),
        "run": summary.run(),
        "records": summary.records(),
        "succeeded": summary.succeeded(),
        "failed": summary.failed(),
        "skipped": summary.skipped(),
        "queued": summary.queued(),
        "cancelled": summary.is_cancelled(),
        "outputs": outputs,
        "warning": summary.warning(),
    });
    counts.to_string()
}
