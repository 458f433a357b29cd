//! Acting on a crawl while it runs.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use prost::Message;
use serde_json::Value;
use tokio::sync::{
    mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel},
    watch,
};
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
/// No more pages are read while a request's worth is unsent, so only what is added for those in hand can come to this.
const MAX_UNSENT_BYTES: usize = 128 << 20;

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
    /// Of the additions among the orders, which it bounds.
    unsent_bytes: watch::Sender<usize>,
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
    unsent_bytes: watch::Sender<usize>,
}

impl Handle {
    pub(super) fn new(client: Arc<Client>, run: &Run) -> (Self, Steering) {
        let ((sender, orders), is_steered) = (unbounded_channel(), run.tally().is_steered);
        let unsent_bytes = watch::Sender::new(0);
        let steering = Steering { client: client.clone(), run: run.id, orders, unsent_bytes: unsent_bytes.clone() };
        (
            Self {
                client,
                name: run.name.as_str().into(),
                run: run.number,
                is_steered,
                has_cancelled: Arc::default(),
                orders: sender,
                unsent_bytes,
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
    ///
    /// It does not wait. While 128 MiB of URLs and data have yet to reach the coordinator, it fails with
    /// [`Error::Unavailable`].
    pub fn follow(&self, page: &Page, url: &str, how: Follow) -> Result<bool> {
        let url = Url::parse(page.url()).and_then(|base| base.join(url)).ok().and_then(fetchable);
        let Some(url) = url.filter(|url| url.as_str().len() <= MAX_URL_BYTES) else { return Ok(false) };
        let data = how.data.map(|data| data.to_string());
        if data.as_ref().is_some_and(|data| data.len() > MAX_DATA_BYTES) {
            return Err(Error::Usage("`data` may have 64 KiB as JSON; pass a key to it instead".into()));
        }
        let added = Some(Added { url: url.into(), data, is_next: how.is_next });
        let addition = Addition { added, page: page.url().into(), depth: page.depth() };
        if *self.unsent_bytes.borrow() >= MAX_UNSENT_BYTES {
            return Err(Error::Unavailable(
                "128 MiB of followed URLs wait for the coordinator; follow fewer at once, or with less `data`".into(),
            ));
        }
        self.unsent_bytes.send_modify(|bytes| *bytes += addition.encoded_len());
        self.orders.send(Order::Add(addition)).ok();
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

    /// Keeps a reader from adding URLs faster than the coordinator takes them.
    pub(super) async fn until_nearly_sent(&self) {
        self.unsent_bytes.subscribe().wait_for(|&bytes| bytes <= MAX_REQUEST_BYTES).await.ok();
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
            self.unsent_bytes.send_modify(|unsent| *unsent -= bytes);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use trawlnet_export::{Objects, Selection, Table};
    use trawlnet_proto::{Dialer, Record, Spec};

    use super::*;

    #[tokio::test]
    async fn urls_that_no_coordinator_takes_hold_the_reader_back_and_are_then_refused() {
        let away = format!("127.0.0.1:{}", trawlnet_testkit::free_port().unwrap());
        let client = Client::remote(&away, &Dialer::new(None, None).unwrap()).unwrap();
        let (handle, _steering) = Handle::new(client.into(), &Run::default());
        let objects = Objects::new(&Table::of_records(&Spec::default(), &Selection::default()).unwrap());
        let page = Page::new(Record { url: "http://a.test/".into(), ..Record::default() }, objects.into());
        let how = Follow { data: Some("x".repeat(60_000).into()), is_next: false };
        assert!(handle.until_nearly_sent().now_or_never().is_some());
        let refusal = (0..MAX_UNSENT_BYTES / 59_000).find_map(|_| handle.follow(&page, "/a", how.clone()).err());
        assert!(matches!(refusal, Some(Error::Unavailable(_))));
        assert!(handle.until_nearly_sent().now_or_never().is_none());
    }
}
