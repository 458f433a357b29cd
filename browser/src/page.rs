//! The steps of one visit: load, wait, scroll, click, run the script, and take the result.

use std::{pin::pin, sync::Mutex, time::Duration};

use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;

use crate::{
    RenderError, Rendered, Result, Visit,
    cdp::text,
    cookies,
    script::{self, Checked},
    tab::{Target, WIDTH},
    traffic::Traffic,
};

/// The isolated world where `page.js` runs, out of the page's reach.
pub const WORLD: &str = "trawlnet";
/// A page has settled when it has made no request and no change for this long.
const QUIET: Duration = Duration::from_millis(100);
/// Timers are waited for if they are due this soon after the last answer, scroll or click.
const TIMER_PATIENCE: Duration = Duration::from_millis(2500);
/// After this long, changes and timers are taken for a ticker, and only requests are waited for.
const CHANGE_PATIENCE: Duration = Duration::from_secs(3);
/// After this long, requests are taken for polling.
const REQUEST_PATIENCE: Duration = Duration::from_secs(8);
const MAX_SCREENSHOT_HEIGHT: f64 = 16_000.0;

struct Page<'a> {
    target: &'a Target,
    visit: &'a Visit,
    traffic: &'a Traffic<'a>,
    world: Value,
    /// The timeout counts from here: the start, or the last scroll or click.
    since: &'a Mutex<Instant>,
}

pub async fn render(target: &Target, visit: &Visit, traffic: &Traffic<'_>, checked: &Checked) -> Result<Rendered> {
    let stage = Mutex::new(String::from("while the page was loading; its scripts may hang"));
    let enter = |next: &str| *stage.lock().unwrap() = next.into();
    let since = &Mutex::new(Instant::now());
    let steps = async {
        let function = checked.function_for(target, visit).await?;
        let cookies_before = cookies::install(target, &visit.cookies).await?;
        let page = Page { target, visit, traffic, world: navigate(target, &visit.url).await?, since };
        page.ask("parsed", json!([])).await?;
        if let Some(selector) = &visit.wait_for {
            enter(&format!("waiting for {selector}"));
            page.wait_for(selector).await?;
        }
        enter("while the page was settling; its scripts may hang");
        page.settle(true).await?;
        page.load_more().await?;
        let mut returned = None;
        if let Some(function) = &function {
            enter("in the page script");
            returned = page.run(function).await?;
            page.settle(true).await?;
        }
        enter("while the page was being read");
        let mut rendered = page.take().await?;
        rendered.returned = returned;
        rendered.set_cookies = cookies::changes(&cookies_before, &cookies::read(target).await?, &visit.url);
        Ok(rendered)
    };
    let (mut steps, deadline) = (pin!(steps), || *since.lock().unwrap() + visit.timeout);
    while Instant::now() < deadline() {
        if let Ok(result) = timeout_at(deadline(), &mut steps).await {
            return result;
        }
    }
    Err(RenderError::Timeout(stage.lock().unwrap().clone()))
}

/// Returns the id of our world in the new document.
async fn navigate(target: &Target, url: &Url) -> Result<Value> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err(RenderError::Crashed("only http and https pages are rendered".into()));
    }
    let outcome = target.call("Page.navigate", json!({ "url": url.as_str() })).await?;
    if let Some(cause) = outcome["errorText"].as_str() {
        return Err(RenderError::Crashed(format!("Chromium refused the page with {cause}")));
    }
    let world = json!({ "frameId": target.main_frame, "worldName": WORLD });
    Ok(target.call("Page.createIsolatedWorld", world).await?["executionContextId"].take())
}

impl Page<'_> {
    /// Settling stops here, to leave time for taking the page.
    fn hurry_at(&self) -> Instant {
        *self.since.lock().unwrap() + self.visit.timeout.mul_f32(0.75)
    }

    /// Calls a function of `page.js`.
    async fn ask(&self, function: &str, arguments: Value) -> Result<Value> {
        let expression = format!("trawlnet.{function}(...{arguments})");
        self.evaluate(json!({ "expression": expression, "contextId": self.world }), "cannot query the page").await
    }

    async fn evaluate(&self, params: Value, failure: &str) -> Result<Value> {
        let outcome = script::evaluate(self.target, params).await?;
        outcome.map_err(|thrown| RenderError::Script(format!("{failure}: {}", thrown.cause)))
    }

    /// A page that wants to leave will never match, and is taken for the sake of where it leads.
    async fn wait_for(&self, selector: &str) -> Result<()> {
        while self.ask("hasOrLeaves", json!([selector])).await? != true && self.traffic.leaves_for.get().is_none() {
            sleep(QUIET / 2).await;
        }
        Ok(())
    }

    async fn settle(&self, heeds_tickers: bool) -> Result<()> {
        let start = Instant::now();
        let give_up_at = self.hurry_at().min(start + REQUEST_PATIENCE);
        let mut activity = self.traffic.activity.subscribe();
        while Instant::now() < give_up_at {
            let answered = timeout_at(give_up_at, activity.wait_for(|activity| activity.unanswered == 0)).await;
            let Ok(Ok(before)) = answered.map(|seen| seen.map(|seen| *seen)) else { break };
            let patience = TIMER_PATIENCE.saturating_sub(before.last_answer.max(start).elapsed());
            let is_calm =
                self.ask("isCalm", json!([QUIET.as_millis(), patience.as_millis(), heeds_tickers])).await? == true;
            if is_calm || start.elapsed() > CHANGE_PATIENCE {
                // Chromium looks up a request's cookies before it tells us of it, so this flushes any on their way.
                cookies::read(self.target).await?;
                if *activity.borrow() == before {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Scrolls and clicks in turn, because either may bring what the other needs.
    async fn load_more(&self) -> Result<()> {
        let Visit { mut scrolls, mut clicks, .. } = *self.visit;
        loop {
            let mut has_grown = self.grows_by("scroll", json!([]), &mut scrolls).await?;
            if let Some(selector) = &self.visit.click {
                has_grown |= self.grows_by("click", json!([selector]), &mut clicks).await?;
            }
            if !has_grown {
                return Ok(());
            }
        }
    }

    async fn grows_by(&self, action: &str, arguments: Value, left: &mut u32) -> Result<bool> {
        if *left == 0 {
            return Ok(false);
        }
        *self.since.lock().unwrap() = Instant::now();
        let (before, answered) = (self.ask("outline", json!([])).await?, self.traffic.activity.borrow().last_answer);
        if self.ask(action, arguments).await? != true {
            return Ok(false);
        }
        *left -= 1;
        // A page that polls for the scroll position has not grown yet, and gets the full wait.
        let mut has_grown = false;
        for heeds_tickers in [false, true] {
            self.settle(heeds_tickers).await?;
            has_grown = self.ask("outline", json!([])).await? != before;
            if has_grown {
                break;
            }
        }
        Ok(has_grown || action == "click" && self.traffic.activity.borrow().last_answer != answered)
    }

    /// Runs in the page's own world, to see its variables.
    async fn run(&self, function: &str) -> Result<Option<String>> {
        let expression = format!(
            "({function})().then(value => typeof value == 'function' ? value() : value)\
             .then(value => JSON.stringify(value)?.slice(0, {}))\n//# sourceURL=script",
            self.visit.max_bytes.saturating_add(1)
        );
        match self.evaluate(json!({ "expression": expression }), "the page script failed").await? {
            Value::String(json) if json.len() > self.visit.max_bytes => Err(RenderError::TooLarge),
            Value::String(json) => Ok(Some(json)),
            _ => Ok(None),
        }
    }

    async fn take(&self) -> Result<Rendered> {
        let mut taken = self.ask("take", json!([self.visit.max_bytes])).await?;
        let html = match taken["html"].take() {
            Value::String(html) if html.len() <= self.visit.max_bytes => html,
            _ => return Err(RenderError::TooLarge),
        };
        Ok(Rendered {
            html,
            url: text(&taken["url"]).parse().unwrap_or_else(|_| self.visit.url.clone()),
            leaves_for: text(&taken["leavesFor"]).parse().ok().or_else(|| self.traffic.leaves_for.get().cloned()),
            set_cookies: Vec::new(),
            returned: None,
            screenshot: if self.visit.screenshot { Some(self.screenshot().await?) } else { None },
        })
    }

    async fn screenshot(&self) -> Result<Bytes> {
        let height = self.ask("showAll", json!([])).await?.as_f64().unwrap_or_default();
        self.settle(true).await?;
        let clip =
            json!({ "x": 0, "y": 0, "width": WIDTH, "height": height.clamp(1.0, MAX_SCREENSHOT_HEIGHT), "scale": 1 });
        let settings = json!({ "clip": clip, "captureBeyondViewport": true });
        let reply = self.target.call("Page.captureScreenshot", settings).await?;
        let png = BASE64_STANDARD.decode(text(&reply["data"]));
        png.map(Bytes::from).map_err(|error| RenderError::Crashed(format!("the screenshot is damaged: {error}")))
    }
}
