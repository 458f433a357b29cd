//! Starting a crawl, on a cluster or on the engine that the crawls of its store share in this process.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::sync::Mutex;
use trawlnet_coordinator::Location;
use trawlnet_proto::{Action, ChangeRequest, StartRequest};
use trawlnet_worker::Options;

use super::{Crawl, Reader, Running, crawl::naming_options};
use crate::{
    client::Client,
    error::{Error, Result},
    local::LocalCluster,
    machine,
    options::CrawlFlags,
    outputs::Claim,
    place::{Place, default_path},
    seeds::Seeds,
    submission::Submission,
};

const PATIENCE_TO_LEAVE: Duration = Duration::from_secs(3);

/// Runs crawls side by side. Those on one store, the temporary one included, share their politeness and the
/// `concurrency` and browser of the first. Clones are the same crawler.
///
/// ```
/// use trawlnet::{Crawl, Crawler};
///
/// # #[tokio::main] async fn main() -> trawlnet::Result<()> {
/// # let site = trawlnet_testkit::example_site();
/// let crawler = Crawler::new();
/// let home = crawler.start(Crawl::new(&site).max_pages(1)).await?;
/// let guide = crawler.start(Crawl::new(format!("{site}guide/"))).await?;
/// let (home, guide) = tokio::try_join!(home.finish(), guide.finish())?;
/// assert_eq!((home.records(), guide.records()), (1, 2));
/// # Ok(()) }
/// ```
#[derive(Clone, Default)]
pub struct Crawler(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// By store, each with the number of crawls that use it.
    engines: Mutex<HashMap<String, (LocalCluster, usize)>>,
    /// Two readers of one run would each get the other's pages.
    taken: std::sync::Mutex<HashSet<RunKey>>,
    temporary_crawls: AtomicU64,
}

/// A store or a cluster, and a crawl's name.
type RunKey = (Option<String>, String);

/// Frees the name when it is dropped.
struct Taken(Crawler, RunKey);

impl Taken {
    fn new(crawler: &Crawler, key: RunKey) -> Result<Self> {
        if !crawler.0.taken.lock().expect("no panic holds it").insert(key.clone()) {
            return Err(Error::Usage(format!(
                "a crawl named {} is running there already; give each a `name` of its own",
                key.1
            )));
        }
        Ok(Self(crawler.clone(), key))
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        self.0.0.taken.lock().expect("no panic holds it").remove(&self.1);
    }
}

/// A crawl's place on an engine or a cluster.
pub(super) struct Seat {
    pub client: Arc<Client>,
    name: String,
    taken: Option<Taken>,
    engine: Option<(Crawler, String)>,
    is_temporary: bool,
    /// Whether it has started, and not finished.
    pub is_crawling: bool,
    runtime: tokio::runtime::Handle,
}

impl Crawler {
    /// It holds nothing while no crawl runs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts the crawl's next run, or resumes its unfinished one, whose records then come from the first.
    pub async fn start(&self, crawl: Crawl) -> Result<Running> {
        let (flags, reader) = crawl.into_flags().map_err(naming_options)?;
        self.begin(flags, reader).await.map_err(naming_options)
    }

    pub(crate) async fn begin(&self, flags: CrawlFlags, reader: Reader) -> Result<Running> {
        let (mut spec, cookies) = (flags.spec()?, flags.options.access.cookies().map_err(Error::Usage)?);
        let CrawlFlags { urls, seeds, url_column, name, fresh, detach, concurrency, output, options, place, .. } =
            flags;
        let is_temporary = reader != Reader::Terminal && !place.is_given();
        let coordinator = place.coordinator();
        let place = if is_temporary { Place::Database(Location::Temporary) } else { place.resolve()? };
        if detach && !matches!(place, Place::Cluster(_)) {
            return Err(Error::Usage("--detach leaves a crawl to a cluster, so it needs --coordinator".into()));
        }
        let seeds = Seeds::open(&urls, seeds.as_deref(), url_column).await?;
        let name = match is_temporary {
            true => format!("crawl-{}", self.0.temporary_crawls.fetch_add(1, Relaxed) + 1),
            false => name.unwrap_or_else(|| seeds.default_name.clone()),
        };
        let store = if let Place::Database(location) = &place { Some(location.identity()) } else { coordinator };
        let taken = Some(Taken::new(self, (store, name.clone()))?);
        let claim = (!detach).then(|| Claim::of(&output, reader == Reader::Terminal)).transpose()?;
        let mut request =
            StartRequest { name: name.clone(), fresh, detached: detach, cookies, ..StartRequest::default() };
        if let Reader::Program { wants_sitemaps, follows_by_hand } = reader {
            (request.is_steered, request.keeps_sitemaps) = (!detach, wants_sitemaps);
            spec.frontier.get_or_insert_default().is_manual = follows_by_hand;
        }
        let mut submission = Submission::new(StartRequest { spec: Some(spec), ..request }, seeds);
        claim.as_ref().map(|claim| claim.table(submission.spec())).transpose()?;

        let worker = || machine::worker_for(submission.spec(), concurrency, &options.browser);
        let (client, engine, failure) = match place {
            Place::Cluster(client) => (client, None, std::future::pending().boxed()),
            Place::Database(location) => self.join(location, worker()?).await?,
            Place::Folder => self.join(Location::Sqlite(default_path(&name)), worker()?).await?,
        };
        let runtime = tokio::runtime::Handle::current();
        let mut seat = Seat { client: client.into(), name, taken, engine, is_temporary, is_crawling: false, runtime };
        match submission.start(&seat.client).await {
            Ok(run) => {
                seat.is_crawling = !detach;
                Ok(Running::new(seat, run, submission, claim, reader, failure))
            }
            Err(error) => {
                seat.leave(false).await;
                Err(error)
            }
        }
    }

    /// Also returns what completes if a fault of ours ends the engine.
    async fn join(
        &self,
        location: Location,
        worker: Options,
    ) -> Result<(Client, Option<(Self, String)>, BoxFuture<'static, Error>)> {
        let (key, mut engines) = (location.identity(), self.0.engines.lock().await);
        let (engine, users) = match engines.remove(&key) {
            Some(running) => running,
            None => (LocalCluster::start(location, worker).await?, 0),
        };
        let joined = (engine.client(), Some((self.clone(), key.clone())), engine.failure().boxed());
        engines.insert(key, (engine, users + 1));
        Ok(joined)
    }
}

impl Seat {
    pub fn is_on_cluster(&self) -> bool {
        self.engine.is_none()
    }

    /// The last to leave an engine stops it. Elsewhere an unfinished crawl would go on, so it is paused if it `must_stop`.
    pub fn leave(&mut self, must_stop: bool) -> impl Future<Output = ()> + Send + use<> {
        let (client, name, engine) = (self.client.clone(), self.name.clone(), self.engine.take());
        let must_pause = std::mem::take(&mut self.is_crawling) && (must_stop || engine.is_some());
        let action = if std::mem::take(&mut self.is_temporary) {
            Some(Action::Delete)
        } else {
            must_pause.then_some(Action::Pause)
        };
        let taken = self.taken.take();
        async move {
            let _until_left = taken;
            let change = async {
                if let Some(action) = action {
                    let change = client.change(ChangeRequest { name, action: action.into(), seeds: Vec::new() });
                    // The run may have ended meanwhile, or the coordinator be gone.
                    tokio::time::timeout(PATIENCE_TO_LEAVE, change).await.ok();
                }
            };
            let Some((crawler, key)) = engine else { return change.await };
            let mut engines = crawler.0.engines.lock().await;
            match engines.remove(&key) {
                Some((engine, ..=1)) => engine.stop().await,
                Some((engine, users)) => {
                    engines.insert(key, (engine, users - 1));
                    change.await;
                }
                None => {}
            }
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        if self.engine.is_some() || self.is_crawling {
            let leaving = self.leave(true);
            self.runtime.spawn(leaving);
        }
    }
}
