//! A tab in a browser context of its own, so that its cookies and sockets are those of one visit at a time.

use std::{net::Ipv4Addr, sync::Arc, time::Duration};

use serde_json::{Value, json};
use tokio::{
    net::TcpListener,
    sync::{OwnedSemaphorePermit, mpsc},
    time::timeout,
};

use crate::{
    RenderError, Rendered, Result, Visit,
    cache::Cache,
    cdp::{Connection, Event, text},
    page::{self, WORLD},
    script::Checked,
    socks,
    traffic::{Traffic, refuse},
};

pub const WIDTH: u32 = 1280;
const HEIGHT: u32 = 720;
/// Closing a tab returns whatever its pages have leaked or stored. Chromium itself keeps some 2 MiB for each.
const VISITS_PER_TAB: u32 = 30;
const CLEAN_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Tab {
    target: Target,
    events: mpsc::Receiver<Event>,
    sockets: TcpListener,
    visits: u32,
    _place: OwnedSemaphorePermit,
}

/// What commands are sent to. Dropping it closes the tab, even a hung one.
pub struct Target {
    connection: Arc<Connection>,
    context: String,
    session: String,
    pub main_frame: String,
}

impl Tab {
    pub async fn open(connection: Arc<Connection>, user_agent: &str, place: OwnedSemaphorePermit) -> Result<Self> {
        let no_listener = |error| RenderError::CannotStart(format!("cannot listen on loopback: {error}"));
        let sockets = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(no_listener)?;
        let port = sockets.local_addr().map_err(no_listener)?.port();
        // Of these, only WebSockets choose `socks`.
        let proxy = format!("http=nowhere.invalid:1;https=nowhere.invalid:1;socks=socks5://sockets.invalid:{port}");
        let settings = json!({ "proxyServer": proxy, "proxyBypassList": "<-loopback>" });
        let context = connection.call(None, "Target.createBrowserContext", settings).await?;
        let context = text(&context["browserContextId"]).into();
        let mut target = Target { connection, context, session: String::new(), main_frame: String::new() };
        target.call_context("Browser.setDownloadBehavior", json!({ "behavior": "deny" })).await?;
        let created = target.call_context("Target.createTarget", json!({ "url": "about:blank" })).await?;
        target.main_frame = text(&created["targetId"]).into();
        let attachment = json!({ "targetId": target.main_frame, "flatten": true });
        let attached = target.connection.call(None, "Target.attachToTarget", attachment).await?;
        target.session = text(&attached["sessionId"]).into();
        let events = target.connection.events(&target.session);
        let screen = json!({
            "width": WIDTH, "height": HEIGHT, "screenWidth": WIDTH, "screenHeight": HEIGHT,
            "deviceScaleFactor": 1, "mobile": false,
        });
        let on_new_document = "Page.addScriptToEvaluateOnNewDocument";
        tokio::try_join!(
            target.call("Inspector.enable", json!({})),
            target.call("Page.enable", json!({})),
            target.call("Fetch.enable", json!({})),
            target.call("Emulation.setUserAgentOverride", json!({ "userAgent": user_agent })),
            target.call("Emulation.setDeviceMetricsOverride", screen),
            target.call(on_new_document, json!({ "source": include_str!("hooks.js") })),
            target.call(on_new_document, json!({ "source": include_str!("page.js"), "worldName": WORLD })),
        )?;
        Ok(Self { target, events, sockets, visits: 0, _place: place })
    }

    pub fn is_alive(&self) -> bool {
        !self.events.is_closed()
    }

    /// The page's requests and sockets are served only while this runs.
    pub async fn visit(&mut self, visit: &Visit, cache: &Cache, checked: &Checked) -> Result<Rendered> {
        self.visits += 1;
        let traffic = Traffic::new(&self.target, visit, cache);
        tokio::select! {
            biased;
            () = traffic.serve(&mut self.events) => {
                Err(RenderError::Crashed("the page crashed its tab, or Chromium ended".into()))
            }
            never = socks::serve(&self.sockets, &*visit.network) => match never {},
            rendered = page::render(&self.target, visit, &traffic, checked) => rendered,
        }
    }

    /// Unloads the page, refusing its last requests. `None` if the tab is not fit for another.
    pub async fn cleaned(mut self) -> Option<Self> {
        if self.visits >= VISITS_PER_TAB {
            return None;
        }
        let unload = async {
            self.target.call("Page.navigate", json!({ "url": "about:blank" })).await?;
            // Answered only by a renderer that has come through the page's unload handlers.
            self.target.call("Runtime.evaluate", json!({ "expression": "window.name = ''" })).await?;
            self.target.call_context("Storage.clearCookies", json!({})).await
        };
        let refuse_all = async {
            loop {
                tokio::select! {
                    event = self.events.recv() => match event {
                        Some(event) => refuse(&self.target, &event),
                        None => return,
                    },
                    Ok(_) = self.sockets.accept() => {}
                }
            }
        };
        let is_clean = tokio::select! {
            biased;
            () = refuse_all => false,
            outcome = timeout(CLEAN_TIMEOUT, unload) => matches!(outcome, Ok(Ok(_))),
        };
        is_clean.then_some(self)
    }
}

impl Target {
    pub async fn call(&self, method: &str, params: Value) -> Result<Value> {
        self.connection.call(Some(&self.session), method, params).await
    }

    pub fn send(&self, method: &str, params: Value) {
        self.connection.send(Some(&self.session), method, params);
    }

    /// Calls a method of the browser's on this tab's context.
    pub async fn call_context(&self, method: &str, mut params: Value) -> Result<Value> {
        params["browserContextId"] = self.context.as_str().into();
        self.connection.call(None, method, params).await
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        self.connection.send(None, "Target.disposeBrowserContext", json!({ "browserContextId": self.context }));
    }
}
