//! The Control service. Changes go through the engine; reads go straight to the store, in short
//! queries, so that they never hold a crawl back.

use std::time::Duration;

use tokio::sync::oneshot;
use tonic::{Request, Response, Status};
use trawlnet_bodies::{Bucket, BucketError};
use trawlnet_proto::{
    Action, AddSeedsRequest, ChangeRequest, FinishRequest, ReadRecordsReply, ReadRecordsRequest, ReadSkipsReply,
    ReadSkipsRequest, Run, RunState, Seed, StartRequest, StatusReply, StatusRequest, control_server::Control,
};
use trawlnet_shared::{identity::Fingerprint, spec, urls};
use url::Url;

use crate::{
    Coordinator, Handle,
    engine::{Event, Reply},
    store::{Database, RecordParts, Store, StoreError},
};

const SKIPS_PER_PAGE: usize = 2_000;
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
        let database = self.database.clone();
        let reading = tokio::task::spawn_blocking(move || query(&mut database.connect()?));
        reading.await.map_err(|error| Status::internal(error.to_string()))?
    }

    fn workers(&self) -> u32 {
        self.engine.as_ref().map_or(0, |engine| engine.sessions.count())
    }

    async fn records(&self, request: ReadRecordsRequest) -> Result<ReadRecordsReply, Status> {
        let workers = self.workers();
        let reading = self.read(move |store| {
            let run = without_secrets(store.run(request.run)?.ok_or_else(no_such_run)?);
            let parts = RecordParts { links: request.with_links, body: request.with_bodies };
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
                    store.attach_notes(run.id, &mut records)?;
                }
            }
            Ok(ReadRecordsReply { records, cursor, run: Some(run), workers })
        });
        let mut reply = reading.await?;
        if reply.records.iter().any(|record| record.body_place.is_some()) {
            let bucket = Bucket::open(&reply.run().spec().bucket).map_err(bucket_failed)?;
            bucket.restore(&mut reply.records).await.map_err(bucket_failed)?;
        }
        Ok(reply)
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
        self.ask_engine(|reply| Event::Start(request.into(), reply)).await
    }

    async fn add_seeds(&self, request: Request<AddSeedsRequest>) -> Answer<Run> {
        let mut request = request.into_inner();
        normalize_seeds(&mut request.seeds)?;
        self.ask_engine(|reply| Event::AddSeeds(request, reply)).await
    }

    async fn read_records(&self, request: Request<ReadRecordsRequest>) -> Answer<ReadRecordsReply> {
        let request = request.into_inner();
        let Some(mut engine) = self.engine.clone().filter(|_| request.wait) else {
            return self.records(request).await.map(Response::new);
        };
        engine.committed.mark_unchanged();
        let reply = self.records(request).await?;
        if !reply.records.is_empty() || !reply.run().is_open() {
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
            store.run(request.run)?.ok_or_else(no_such_run)?;
            Ok(store.skips_after(request.run, after, SKIPS_PER_PAGE)?)
        });
        let (keys, skips): (Vec<_>, _) = skips.await?.into_iter().unzip();
        Ok(Response::new(ReadSkipsReply { skips, cursor: keys.last().unwrap_or(&after).0.to_vec().into() }))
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
        let folders = doomed.iter().map(|run| &run.spec().bucket).filter(|bucket| !bucket.is_empty());
        let buckets = folders.map(|url| Bucket::open(url)).collect::<Result<Vec<_>, _>>().map_err(bucket_failed)?;
        let run = match self.engine {
            Some(_) => self.ask_engine(|reply| Event::Change(request, reply)).await?,
            None => self.mail(request).await?,
        };
        for bucket in buckets {
            bucket
                .clear()
                .await
                .map_err(|error| Status::internal(format!("the crawl is deleted, but not its bodies: {error}")))?;
        }
        Ok(run)
    }

    async fn status(&self, request: Request<StatusRequest>) -> Answer<StatusReply> {
        let name = request.into_inner().name;
        let (database, workers) = (self.database.clone(), self.workers());
        let reply = self.read(move |store| {
            let runs = if name.is_empty() { store.latest_runs()? } else { Vec::from_iter(store.latest_run(&name)?) };
            let runs = runs.into_iter().map(without_secrets).collect();
            Ok(StatusReply { runs, workers, is_led: database.is_led(store)? })
        });
        reply.await.map(Response::new)
    }
}

fn normalize_seeds(seeds: &mut [Seed]) -> Result<(), Status> {
    for Seed { url: seed, columns, .. } in seeds {
        // It is written into JSON output as it is.
        if let Some(text) = columns {
            let object = serde_json::from_str::<serde_json::Map<_, _>>(text);
            *text = serde_json::Value::from(
                object.map_err(|_| Status::invalid_argument("a seed's columns are not a JSON object"))?,
            )
            .to_string();
        }
        let url =
            Url::parse(seed).ok().and_then(urls::fetchable).filter(|url| url.as_str().len() <= urls::MAX_URL_BYTES);
        *seed = url.ok_or_else(|| Status::invalid_argument("a seed is not an absolute http or https URL"))?.into();
    }
    Ok(())
}

fn bucket_failed(error: BucketError) -> Status {
    if error.is_final { Status::internal(error.to_string()) } else { Status::unavailable(error.to_string()) }
}

pub(crate) fn without_secrets(mut run: Run) -> Run {
    for access in run.spec.iter_mut().flat_map(|spec| &mut spec.access) {
        access.headers.iter_mut().for_each(|header| header.value.clear());
        access.proxies.iter_mut().for_each(|proxy| proxy.url.clear());
    }
    // Long parts that no client needs, in a message that it asks for many times a second.
    for frontier in run.spec.iter_mut().flat_map(|spec| &mut spec.frontier) {
        (frontier.allowed_domains, frontier.blocked_domains) = Default::default();
    }
    run.spec.iter_mut().flat_map(|spec| &mut spec.extraction).for_each(|extraction| extraction.recipe.clear());
    run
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
