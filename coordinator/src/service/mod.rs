//! The Control service. Changes go through the engine; reads go straight to the store, in short
//! queries, so that they never hold a crawl back.

mod secrets;
mod urls;

use std::time::Duration;

use tokio::sync::oneshot;
use tonic::{Request, Response, Status};
use trawlnet_bodies::{Bucket, BucketError};
use trawlnet_proto::{
    Action, AddSeedsRequest, ChangeRequest, ExplainRequest, Explanation, FinishRequest, LimitKind, PruneReply,
    PruneRequest, ReadKnownReply, ReadKnownRequest, ReadRecordsReply, ReadRecordsRequest, ReadSkipsReply,
    ReadSkipsRequest, Record, Run, RunState, StartRequest, StatusReply, StatusRequest, SteerRequest,
    control_server::Control, unix_ms,
};
use trawlnet_shared::{identity::Fingerprint, spec};

use crate::{
    Activity, Coordinator, Handle,
    engine::{Event, Reply},
    explain::explain,
    memory,
    store::{Database, RecordParts, RunId, Store, StoreError},
};
pub(crate) use secrets::without_secrets;
pub use urls::InProcess;
use urls::{normalize_additions, normalize_seeds};

const URLS_PER_PAGE: usize = 2_000;
const MAX_WAIT_FOR_RECORDS: Duration = Duration::from_millis(500);
/// Standard output cannot be amended, and most sites' sitemaps and feeds are read by then.
const MAX_WAIT_FOR_LISTINGS_MS: u64 = 60_000;
const MAIL_POLL: Duration = Duration::from_millis(20);

type Answer<T> = Result<Response<T>, Status>;

#[derive(Clone)]
pub struct Service {
    database: Database,
    engine: Option<Handle>,
}

impl Service {
    pub(crate) fn new(database: Database, engine: Option<Handle>) -> Self {
        Self { database, engine }
    }

    /// Works beside a running crawl or coordinator, or without one, and starts no crawl.
    pub fn of_database(database: Database) -> Self {
        Self::new(database, None)
    }

    /// `None` unless a coordinator runs in this process. The engine waits while it is looked at.
    pub fn activity<T>(&self, look: impl FnOnce(&Activity) -> T) -> Option<T> {
        self.engine.as_ref().map(|engine| look(&engine.activity.lock().expect("no panic holds it")))
    }

    /// On SQLite, there is room for a large batch of seeds.
    pub(crate) fn max_request_bytes(&self) -> usize {
        if self.database.is_sqlite() { 64 << 20 } else { 4 << 20 }
    }

    pub fn is_temporary(&self) -> bool {
        self.database.is_temporary()
    }

    pub fn is_leading(&self) -> bool {
        self.engine.as_ref().is_some_and(|engine| engine.sessions.is_leading())
    }

    /// Newest first, without their large parts.
    pub async fn latest_records(&self, run: RunId, count: u32) -> Result<Vec<Record>, Status> {
        self.read(move |store| {
            let (run, mut records) = (existing_run(store, run)?, store.latest_records(run, count)?);
            if run.tally().has_notes {
                memory::attach_notes(run.id, &mut records, store)?;
            }
            Ok(records)
        })
        .await
    }

    async fn ask_engine(&self, event: impl FnOnce(Reply) -> Event) -> Answer<Run> {
        let engine =
            self.engine.as_ref().ok_or_else(|| Status::failed_precondition("no coordinator runs in this process"))?;
        let (reply, answer) = oneshot::channel();
        engine.events.send(event(reply)).ok();
        Ok(Response::new(without_secrets(answer.await.map_err(|_| not_leading())??)))
    }

    async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut Store) -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        read(&self.database, query).await
    }

    /// A user's query may hold the views. They then catch up with the next run.
    async fn refresh_views(&self) {
        if let Err(status) = self.read(|store| Ok(store.refresh_views()?)).await {
            tracing::warn!("the SQL views lack the latest run for now, because {}", status.message());
        }
    }

    fn workers(&self) -> u32 {
        self.engine.as_ref().map_or(0, |engine| engine.sessions.count())
    }

    async fn records(&self, request: ReadRecordsRequest) -> Result<ReadRecordsReply, Status> {
        let workers = self.workers();
        let reading = self.read(move |store| {
            let run = existing_run(store, request.run)?;
            let (links, body, extras) = (request.with_links, request.with_bodies, run.spec().extraction().has_extras());
            let (parts, run) = (RecordParts { links, body, extras, version: body }, without_secrets(run));
            let (mut records, mut cursor) = store.records(run.id, request.cursor, parts)?;
            // What came with these records may be newer than the run as it was read.
            if !records.is_empty()
                && let Some(latest) = store.run(run.id)?
            {
                let tally = latest.tally();
                let awaits_listings = tally.listings_queued > 0 && tally.active_ms < MAX_WAIT_FOR_LISTINGS_MS;
                if request.wait && awaits_listings && latest.state() == RunState::Running {
                    (records, cursor) = (Vec::new(), request.cursor);
                } else if tally.has_notes {
                    memory::attach_notes(run.id, &mut records, store)?;
                }
            }
            let sitemaps = request.sitemaps_read.filter(|&read| read < run.tally().sitemaps_kept);
            let sitemaps = sitemaps.map_or(Ok(Vec::new()), |read| store.sitemaps(run.id, read))?;
            Ok(ReadRecordsReply { records, cursor, run: Some(run), workers, sitemaps })
        });
        let mut reply = reading.await?;
        restore_bodies(&mut reply.records).await.map(|()| reply)
    }

    /// Through the database, to whichever process leads. If none does, this one leads for a moment.
    async fn mail(&self, request: ChangeRequest) -> Answer<Run> {
        let database = self.database.clone();
        let reply = self.read(move |store| {
            let (letter, mut own) = (store.post(&request)?, None);
            let reply = loop {
                if let Some(reply) = store.collect(letter).transpose() {
                    break reply;
                }
                if own.is_none() && !database.is_led(store)? {
                    own = Coordinator::for_mail(database.clone())?;
                }
                std::thread::sleep(MAIL_POLL);
            };
            own.into_iter().for_each(Coordinator::stop);
            Ok(reply?)
        });
        let reply = reply.await?;
        reply.run.map(Response::new).ok_or_else(|| Status::new(reply.code.into(), reply.message))
    }
}

#[tonic::async_trait]
impl Control for Service {
    async fn start(&self, request: Request<StartRequest>) -> Answer<Run> {
        let request = request.into_inner();
        let spec = request.spec.as_ref().ok_or_else(|| Status::invalid_argument("a crawl needs a spec"))?;
        spec::check_name(&request.name).and_then(|()| spec::check(spec)).map_err(Status::invalid_argument)?;
        let run = self.ask_engine(|reply| Event::Start(request.into(), reply)).await?;
        let id = run.get_ref().id;
        self.read(move |store| Ok(memory::prepare(id, unix_ms(), store)?)).await?;
        if !self.is_temporary() {
            self.refresh_views().await;
        }
        Ok(run)
    }

    async fn add_seeds(&self, request: Request<AddSeedsRequest>) -> Answer<Run> {
        let (_, extensions, mut request) = request.into_parts();
        if extensions.get::<InProcess>().is_none() {
            normalize_seeds(&mut request.seeds)?;
        }
        self.ask_engine(|reply| Event::AddSeeds(request, reply)).await
    }

    async fn read_records(&self, request: Request<ReadRecordsRequest>) -> Answer<ReadRecordsReply> {
        let request = request.into_inner();
        let Some(mut engine) = self.engine.clone().filter(|_| request.wait) else {
            return self.records(request).await.map(Response::new);
        };
        engine.committed.mark_unchanged();
        let reply = self.records(request).await?;
        let is_callers_turn = request.steers_when_dry && reply.run().tally().queued == 0;
        if !reply.records.is_empty() || !reply.sitemaps.is_empty() || !reply.run().is_open() || is_callers_turn {
            return Ok(Response::new(reply));
        }
        if !engine.sessions.is_leading() {
            return Err(not_leading());
        }
        tokio::time::timeout(MAX_WAIT_FOR_RECORDS, engine.committed.changed()).await.ok();
        self.records(request).await.map(Response::new)
    }

    async fn read_skips(&self, request: Request<ReadSkipsRequest>) -> Answer<ReadSkipsReply> {
        let request = request.into_inner();
        let after = Fingerprint(request.cursor[..].try_into().unwrap_or_default());
        let skips = self.read(move |store| {
            existing_run(store, request.run)?;
            Ok(store.skips_after(request.run, after, URLS_PER_PAGE)?)
        });
        let (keys, skips): (Vec<_>, _) = skips.await?.into_iter().unzip();
        Ok(Response::new(ReadSkipsReply { skips, cursor: keys.last().unwrap_or(&after).0.to_vec().into() }))
    }

    async fn steer(&self, request: Request<SteerRequest>) -> Answer<Run> {
        let mut request = request.into_inner();
        normalize_additions(&mut request.additions)?;
        self.ask_engine(|reply| Event::Steer(request, reply)).await
    }

    async fn finish(&self, request: Request<FinishRequest>) -> Answer<Run> {
        self.ask_engine(|reply| Event::Finish(request.into_inner(), reply)).await
    }

    async fn change(&self, request: Request<ChangeRequest>) -> Answer<Run> {
        let mut request = request.into_inner();
        normalize_seeds(&mut request.seeds)?;
        let (name, is_deletion) = (request.name.clone(), request.action() == Action::Delete);
        let doomed =
            self.read(move |store| Ok(if is_deletion { store.runs_named(&name)? } else { Vec::new() })).await?;
        let buckets = open_buckets(&doomed)?;
        let run = match self.engine {
            Some(_) => self.ask_engine(|reply| Event::Change(request, reply)).await?,
            None => self.mail(request).await?,
        };
        for bucket in buckets {
            bucket
                .clear([])
                .await
                .map_err(|error| Status::internal(format!("the crawl is deleted, but not its bodies: {error}")))?;
        }
        Ok(run)
    }

    async fn status(&self, request: Request<StatusRequest>) -> Answer<StatusReply> {
        let StatusRequest { name, every_run } = request.into_inner();
        let (database, workers) = (self.database.clone(), self.workers());
        let (is_through_leader, is_stalled) = (self.is_leading(), self.activity(Activity::is_stalled) == Some(true));
        let reply = self.read(move |store| {
            let runs = match (name.is_empty(), every_run) {
                (true, _) => store.latest_runs()?,
                (false, true) => store.runs_named(&name)?,
                (false, false) => Vec::from_iter(store.latest_run(&name)?),
            };
            let mut runs =
                Vec::from_iter(runs.into_iter().filter(|run| run.state() != RunState::Pruned).map(without_secrets));
            // An engine that waits for the store cannot write that into it.
            for tally in runs.iter_mut().filter(|_| is_stalled).flat_map(|run| &mut run.tally) {
                (tally.limit, tally.per_second) = (Some(LimitKind::Database.into()), 0.0);
            }
            let (is_led, is_on_sqlite) = (database.is_led(store)?, database.is_sqlite());
            Ok(StatusReply { runs, workers, is_through_leader, is_led, is_on_sqlite })
        });
        reply.await.map(Response::new)
    }

    async fn explain(&self, request: Request<ExplainRequest>) -> Answer<Explanation> {
        let ExplainRequest { run, url, with_bodies } = request.into_inner();
        let mut found =
            self.read(move |store| Ok(explain(&existing_run(store, run)?, &url, with_bodies, store)?)).await?;
        restore_bodies(found.record.as_mut_slice()).await?;
        restore_bodies(found.earlier.as_mut_slice()).await.map(|()| Response::new(found))
    }

    async fn read_known(&self, request: Request<ReadKnownRequest>) -> Answer<ReadKnownReply> {
        let ReadKnownRequest { name, cursor } = request.into_inner();
        let reply = self.read(move |store| {
            let after = Fingerprint(cursor[..].try_into().unwrap_or_default());
            let known =
                store.crawl(&name)?.map_or(Ok(Vec::new()), |crawl| store.known_after(&crawl, after, URLS_PER_PAGE))?;
            let places = known.iter().filter(|(_, known)| known.is_live()).flat_map(|(_, known)| known.page?.place);
            let urls = store.records_at(places, RecordParts::default())?.into_values().map(|page| page.url).collect();
            Ok(ReadKnownReply { urls, cursor: known.last().map(|(key, _)| key.0.to_vec().into()).unwrap_or_default() })
        });
        reply.await.map(Response::new)
    }

    async fn prune(&self, request: Request<PruneRequest>) -> Answer<PruneReply> {
        let PruneRequest { name, keep } = request.into_inner();
        if keep == 0 {
            return Err(Status::invalid_argument("--keep must be at least 1; `trawlnet delete` removes a whole crawl"));
        }
        let pruning = self.read(move |store| {
            let runs = store.runs_named(&name)?;
            open_buckets(&runs)?;
            Ok(store.prune(runs, keep as usize)?)
        });
        let pruned = pruning.await?;
        // Newest first, so that a bucket that has gone for good does not hold up the one in use.
        for (run, needed) in pruned.in_buckets.into_iter().rev() {
            Bucket::open(&run.spec().bucket).map_err(bucket_failed)?.clear(needed).await.map_err(|error| {
                Status::internal(format!("the runs are deleted, but their bodies stay until the next prune: {error}"))
            })?;
            self.read(move |store| Ok(store.note_cleared_bucket(run)?)).await?;
        }
        Ok(Response::new(PruneReply { runs: pruned.runs }))
    }
}

pub(crate) async fn read<T: Send + 'static>(
    database: &Database,
    query: impl FnOnce(&mut Store) -> Result<T, Status> + Send + 'static,
) -> Result<T, Status> {
    let database = database.clone();
    let reading = tokio::task::spawn_blocking(move || query(&mut database.connect()?));
    reading.await.map_err(|error| Status::internal(error.to_string()))?
}

pub(crate) async fn restore_bodies(records: &mut [Record]) -> Result<(), Status> {
    Bucket::restore(records).await.map_err(bucket_failed)
}

fn existing_run(store: &mut Store, id: RunId) -> Result<Run, Status> {
    store.run(id)?.filter(|run| run.state() != RunState::Pruned).ok_or_else(no_such_run)
}

/// Call it before deleting anything, so that a bucket that cannot be opened stops that.
fn open_buckets(runs: &[Run]) -> Result<Vec<Bucket>, Status> {
    let folders = runs.iter().map(|run| &run.spec().bucket).filter(|bucket| !bucket.is_empty());
    folders.map(|url| Bucket::open(url).map_err(bucket_failed)).collect()
}

fn bucket_failed(error: BucketError) -> Status {
    if error.is_final { Status::internal(error.to_string()) } else { Status::unavailable(error.to_string()) }
}

pub(crate) fn no_such_run() -> Status {
    Status::not_found("the run has been deleted")
}

fn not_leading() -> Status {
    Status::unavailable("the coordinator is standing by, or waiting for its database")
}

impl From<StoreError> for Status {
    fn from(error: StoreError) -> Self {
        let message = format!("the database failed: {error}");
        if matches!(error, StoreError::Unavailable(_) | StoreError::Full) {
            Self::unavailable(message)
        } else {
            Self::internal(message)
        }
    }
}
