//! Decides on each request of one visit, and answers it.

use std::sync::{
    OnceLock,
    atomic::{AtomicUsize, Ordering},
};

use bytes::Bytes;
use futures_util::{StreamExt, stream::FuturesUnordered};
use http::Response;
use serde_json::{Value, json};
use tokio::{
    sync::{Semaphore, mpsc, watch},
    time::Instant,
};
use url::Url;

use crate::{
    Visit,
    cache::Cache,
    cdp::{Event, text},
    messages::{fulfilment, navigation_response, request_in},
    tab::Target,
};

// For one visit. Past the count or the bytes, sent and received, further requests fail.
const MAX_REQUESTS: usize = 1000;
const MAX_BYTES: usize = 128 << 20;
const MAX_IN_FLIGHT: usize = 12;
/// Chromium hangs up on a command of 100 MB.
const MAX_RESPONSE_BYTES: usize = 64 << 20;

pub struct Traffic<'a> {
    target: &'a Target,
    visit: &'a Visit,
    cache: &'a Cache,
    in_flight: Semaphore,
    bytes: AtomicUsize,
    pub activity: watch::Sender<Activity>,
    /// The first navigation that the page could not be kept from starting.
    pub leaves_for: OnceLock<Url>,
}

/// Of the requests that a page may be waiting for.
#[derive(Clone, Copy, PartialEq)]
pub struct Activity {
    pub unanswered: usize,
    pub last_answer: Instant,
}

impl<'a> Traffic<'a> {
    pub fn new(target: &'a Target, visit: &'a Visit, cache: &'a Cache) -> Self {
        Self {
            target,
            visit,
            cache,
            in_flight: Semaphore::new(MAX_IN_FLIGHT),
            bytes: AtomicUsize::new(0),
            activity: watch::Sender::new(Activity { unanswered: 0, last_answer: Instant::now() }),
            leaves_for: OnceLock::new(),
        }
    }

    /// Returns when the tab has gone.
    pub async fn serve(&self, events: &mut mpsc::Receiver<Event>) {
        let mut answers = FuturesUnordered::new();
        let (mut has_page, mut requests) = (false, 0);
        loop {
            let event = tokio::select! {
                event = events.recv() => event,
                Some(()) = answers.next() => continue,
            };
            match event {
                None => return,
                Some(Event::Request(paused)) if !has_page && self.is_navigation(&paused) => {
                    has_page = true;
                    let page = navigation_response(&self.visit.response);
                    self.target.send("Fetch.fulfillRequest", fulfilment(&paused, &page));
                }
                // A request that comes before the page is a straggler from the last one.
                Some(Event::Request(paused)) if has_page && requests < MAX_REQUESTS && self.is_wanted(&paused) => {
                    requests += 1;
                    let is_awaited = !matches!(text(&paused["resourceType"]), "Ping" | "EventSource");
                    self.activity.send_modify(|activity| activity.unanswered += usize::from(is_awaited));
                    answers.push(self.answer(paused, is_awaited));
                }
                Some(event) => {
                    if let Event::Request(paused) = &event
                        && self.is_navigation(paused)
                        && paused["request"]["method"] == "GET"
                        && let Ok(url) = text(&paused["request"]["url"]).parse()
                    {
                        let _ = self.leaves_for.set(url);
                    }
                    refuse(self.target, &event);
                }
            }
        }
    }

    fn is_navigation(&self, paused: &Value) -> bool {
        paused["resourceType"] == "Document" && paused["frameId"] == self.target.main_frame
    }

    fn is_wanted(&self, paused: &Value) -> bool {
        let (request, kind) = (&paused["request"], text(&paused["resourceType"]));
        let is_icon = kind == "Other" && text(&request["headers"]["Accept"]).starts_with("image/");
        let is_prefetch = request["headers"]["Sec-Purpose"].is_string();
        let is_needed = match kind {
            "Document" | "Media" | "TextTrack" | "Manifest" | "Prefetch" | "CSPViolationReport" => false,
            "Image" | "Font" => self.visit.screenshot,
            _ => !is_icon && !is_prefetch,
        };
        is_needed && text(&request["url"]).starts_with("http") && self.spend(text(&request["postData"]).len())
    }

    /// Whether the bytes are within the visit's allowance.
    fn spend(&self, bytes: usize) -> bool {
        self.bytes.fetch_add(bytes, Ordering::Relaxed) + bytes <= MAX_BYTES
    }

    async fn answer(&self, paused: Value, is_awaited: bool) {
        let response = self.response_to(&paused).await;
        let response =
            response.filter(|answer| self.spend(answer.body().len()) && answer.body().len() <= MAX_RESPONSE_BYTES);
        let is_fulfilled = match response {
            Some(response) => self.target.call("Fetch.fulfillRequest", fulfilment(&paused, &response)).await.is_ok(),
            None => false,
        };
        if !is_fulfilled {
            fail(self.target, &paused, "Failed");
        }
        if is_awaited {
            self.activity.send_modify(|activity| {
                *activity = Activity { unanswered: activity.unanswered - 1, last_answer: Instant::now() };
            });
        }
    }

    async fn response_to(&self, paused: &Value) -> Option<Response<Bytes>> {
        let request = request_in(paused)?;
        let fetch = async |request| {
            let _place = self.in_flight.acquire().await.ok().filter(|_| self.spend(0))?;
            self.visit.network.fetch(request).await.ok()
        };
        match text(&paused["resourceType"]) {
            "Script" | "Stylesheet" => self.cache.get_or_fetch(request, fetch).await,
            _ => fetch(request).await,
        }
    }
}

pub fn refuse(target: &Target, event: &Event) {
    match event {
        // An aborted navigation leaves the document in place, where a failed one would show an error page.
        Event::Request(paused) => fail(target, paused, "Aborted"),
        Event::Dialog => target.send("Page.handleJavaScriptDialog", json!({ "accept": false })),
    }
}

fn fail(target: &Target, paused: &Value, reason: &str) {
    target.send("Fetch.failRequest", json!({ "requestId": paused["requestId"], "errorReason": reason }));
}
