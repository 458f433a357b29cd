//! Acting on a crawl while it runs.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use prost::Message;
use serde_json::Value;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use trawlnet_proto::{Action, Added, Addition, ChangeRequest, Run, SteerRequest};
use trawlnet_shared::urls::{MAX_URL_BYTES, fetchable};
use url::Url;

use super::Page;
use crate::{
    client::Client,
    error::{Error, Result},
    seeds,
};

const MAX_DATA_BYTES: usize = 64 << 10;
const MAX_REQUEST_BYTES: usize = 2 << 20;

/// Adds URLs to a crawl, pauses it and cancels it. Clones act on the same crawl.
///
/// ```
/// use trawlnet::{Crawl, Event, Follow, Match};
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let site = trawlnet_testkit::example_site();
/// let mut crawl = Crawl::new(&site).option("follow", "none").start().await?;
/// let (handle, mut seen) = (crawl.handle(), Vec::new());
/// while let Some(event) = crawl.next().await {
///     let Event::Page(page) = event? else { continue };
///     let document = page.document()?;
///     if let [Match::Text(next)] = &document.css(document.root(), "a.next@href", 1)?[..] {
///         handle.follow(&page, next, Follow { is_next: true, ..Follow::default() })?;
///     }
///     seen.push(page.url().to_owned());
/// }
/// assert_eq!(seen, [site.clone(), format!("{site}page-2.html")]);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Handle {
    pub(super) client: Arc<Client>,
    name: Arc<str>,
    run: u32,
    is_steered: bool,
    has_cancelled: Arc<AtomicBool>,
    orders: UnboundedSender<Order>,
}

/// How [`Handle::follow`] adds a URL.
#[derive(Clone, Debug, Default)]
pub struct Follow {
    /// Becomes that URL's [`Page::data`], unless another page has given it some first. 64 KiB at most.
    pub data: Option<Value>,
    /// It is a listing's next page, which uses up no depth.
    pub is_next: bool,
}

enum Order {
    Add(Addition),
    DoneWith(u64),
}

/// Takes a handle's orders to the coordinator, in order and in batches.
pub(super) struct Steering {
    client: Arc<Client>,
    run: i64,
    orders: UnboundedReceiver<Order>,
}

impl Handle {
    pub(super) fn new(client: Arc<Client>, run: &Run) -> (Self, Steering) {
        let ((sender, orders), is_steered) = (unbounded_channel(), run.tally().is_steered);
        let steering = Steering { client: client.clone(), run: run.id, orders };
        (
            Self {
                client,
                name: run.name.as_str().into(),
                run: run.number,
                is_steered,
                has_cancelled: Arc::default(),
                orders: sender,
            },
            steering,
        )
    }

    /// The crawl's name in its store.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The run's number, from 1.
    pub fn run(&self) -> u32 {
        self.run
    }

    /// Adds a URL as if the page linked to it. On the page's own host it is fetched whatever the folder, even where
    /// no link is followed; elsewhere the scope decides. Returns false if it is no http or https URL.
    pub fn follow(&self, page: &Page, url: &str, how: Follow) -> Result<bool> {
        let url = Url::parse(page.url()).and_then(|base| base.join(url)).ok().and_then(fetchable);
        let Some(url) = url.filter(|url| url.as_str().len() <= MAX_URL_BYTES) else { return Ok(false) };
        let data = how.data.map(|data| data.to_string());
        if data.as_ref().is_some_and(|data| data.len() > MAX_DATA_BYTES) {
            return Err(Error::Usage("`data` may have 64 KiB as JSON; pass a key to it instead".into()));
        }
        let added = Some(Added { url: url.into(), data, is_next: how.is_next });
        self.orders.send(Order::Add(Addition { added, page: page.url().into(), depth: page.depth() })).ok();
        Ok(true)
    }

    /// Adds seeds, which bring their surroundings into scope.
    pub async fn add(&self, urls: impl IntoIterator<Item = impl Into<String>>) -> Result<()> {
        let urls = Vec::from_iter(urls.into_iter().map(Into::into));
        for seeds in seeds::parse_added(&urls)?.chunks(MAX_REQUEST_BYTES / MAX_URL_BYTES) {
            self.change(Action::Add, seeds.into()).await?;
        }
        Ok(())
    }

    /// Requests in flight finish and are recorded. No others start.
    pub async fn pause(&self) -> Result<()> {
        self.change(Action::Pause, Vec::new()).await
    }

    /// Lets a paused crawl go on.
    pub async fn resume(&self) -> Result<()> {
        self.change(Action::Resume, Vec::new()).await
    }

    /// Ends the run for good. Its records stay in the store, and its outputs stay partial.
    pub async fn cancel(&self) -> Result<()> {
        self.has_cancelled.store(true, Relaxed);
        self.change(Action::Cancel, Vec::new()).await.inspect_err(|_| self.has_cancelled.store(false, Relaxed))
    }

    async fn change(&self, action: Action, seeds: Vec<trawlnet_proto::Seed>) -> Result<()> {
        let change = self.client.change(ChangeRequest { name: self.name.to_string(), action: action.into(), seeds });
        tokio::select! {
            biased;
            () = self.orders.closed() => Err(Error::Failed(format!("the crawl {} has ended", self.name))),
            changed = change => changed.map(drop),
        }
    }

    pub(super) fn has_cancelled(&self) -> bool {
        self.has_cancelled.load(Relaxed)
    }

    pub(super) fn is_steered(&self) -> bool {
        self.is_steered
    }

    pub(super) fn is_done_with(&self, count: u64) {
        self.orders.send(Order::DoneWith(count)).ok();
    }
}

impl Steering {
    pub async fn send(mut self) -> Result<()> {
        while let Some(first) = self.orders.recv().await {
            let (mut request, mut next, mut bytes) =
                (SteerRequest { run: self.run, ..Default::default() }, Some(first), 0);
            while let Some(order) = next {
                match order {
                    Order::DoneWith(count) => request.done_with = count,
                    Order::Add(addition) => {
                        bytes += addition.encoded_len();
                        request.additions.push(addition);
                    }
                }
                next = (bytes < MAX_REQUEST_BYTES).then(|| self.orders.try_recv().ok()).flatten();
            }
            self.client.steer(request).await?;
        }
        Ok(())
    }
}
