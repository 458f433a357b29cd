//! A crawl's seeds, from the command line and from a list that is read as it is needed.

mod credentials;
mod layout;
mod list;
mod name;
mod rows;

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use tokio::{
    sync::{mpsc, oneshot},
    time::timeout,
};
use trawlnet_proto::{ListPosition, Seed, Spec};
use trawlnet_shared::urls::{SeedError, is_bare, parse_seed, with_route, without_route};
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};
use credentials::Credentials;
pub use layout::UrlColumn;
use list::List;

/// A batch of this many stays well within a gRPC message.
pub const BATCH_SEEDS: u64 = 10_000;
/// On average. Longer seeds end a batch early.
const BYTES_PER_SEED: u64 = 200;
/// A pipe that pauses for this long has its seeds so far sent on.
const LULL: Duration = Duration::from_millis(100);
/// So has one that trickles for this long.
const MAX_GATHERING: Duration = Duration::from_secs(2);

/// A seed as the user gave it, credentials and all.
#[derive(Clone)]
pub struct Given {
    pub url: Url,
    is_bare: bool,
    /// A JSON object.
    columns: Option<String>,
}

impl Given {
    pub fn parse(text: &str) -> std::result::Result<Self, SeedError> {
        parse_seed(text).map(|url| Self { is_bare: is_bare(text, &url), url, columns: None })
    }

    pub fn into_seed(self) -> Seed {
        Seed {
            url: with_route(self.url).expect("a seed is http or https").into(),
            is_bare: self.is_bare,
            columns: self.columns,
        }
    }
}

pub struct Seeds {
    incoming: mpsc::Receiver<Result<Given>>,
    /// Received, and not yet taken.
    next: Option<Given>,
    /// The names of the list's other columns.
    pub columns: Vec<String>,
    pub default_name: String,
    /// Of the seeds taken so far.
    pub position: ListPosition,
    pub has_ended: bool,
    credentials: Credentials,
}

pub fn parse_typed(seeds: &[String]) -> Result<Vec<Given>> {
    let parse = |text: &String| {
        let refuse = |problem: String| Error::Usage(format!("cannot crawl {}: {problem}", list::quoted(text)));
        match hint_for_file(text) {
            Some(hint) => Err(refuse(format!("that is a file's name; {hint}"))),
            None => Given::parse(text.trim()).map_err(|problem| refuse(problem.to_string())),
        }
    };
    seeds.iter().map(parse).collect()
}

/// A file's name reads as a host name too. No top-level domain is among these endings.
fn hint_for_file(text: &str) -> Option<&'static str> {
    let is_file = || Path::new(text).is_file();
    let name = text.trim_end_matches(".gz").trim_end_matches(".zst");
    match name.rsplit_once('.').map_or("", |(_, ending)| ending) {
        _ if text.contains(':') || text.contains('/') && !is_file() => None,
        "toml" | "json" => Some("for a project, write --project before it"),
        "txt" | "csv" | "tsv" if is_file() => Some("for a file of URLs, write --seeds before it"),
        "txt" | "csv" | "tsv" | "jsonl" | "parquet" | "warc" => {
            Some("write -o before an output, or --seeds before a file of URLs")
        }
        _ => (is_file() && Given::parse(text).is_err()).then_some("for a file of URLs, write --seeds before it"),
    }
}

/// For a run that has started.
pub fn parse_added(urls: &[String]) -> Result<Vec<Seed>> {
    let seeds = parse_typed(urls)?;
    if seeds.iter().any(|Given { url, .. }| !url.username().is_empty() || url.password().is_some()) {
        return Err(Error::Usage(
            "an added URL cannot bring a login; give that to `trawlnet crawl` with --header".into(),
        ));
    }
    Ok(seeds.into_iter().map(Given::into_seed).collect())
}

impl Seeds {
    /// Returns once there is a first seed.
    pub async fn open(typed: &[String], file: Option<&Path>, url_column: Option<UrlColumn>) -> Result<Self> {
        let typed = parse_typed(typed)?;
        let typed_urls = Vec::from_iter(typed.iter().map(|seed| seed.url.clone()));
        let ((sender, mut incoming), (opened, columns)) = (mpsc::channel(BATCH_SEEDS as usize), oneshot::channel());
        let path = file.map(PathBuf::from);
        std::thread::spawn(move || match path.map(|path| List::open(&path, url_column.as_ref())).transpose() {
            Err(error) => _ = opened.send(Err(error)),
            Ok(list) => {
                opened.send(Ok(list.as_ref().map(List::columns).unwrap_or_default())).ok();
                let mut all = typed.into_iter().map(Ok).chain(list.into_iter().flatten());
                all.try_for_each(|seed| sender.blocking_send(seed).ok());
            }
        });
        let columns =
            columns.await.map_err(|_| Error::Failed("trawlnet failed on the seeds; please report it".into()))??;
        let first = incoming
            .recv()
            .await
            .ok_or_else(|| Error::Usage("the list holds no seed; give it one URL on each line".into()))??;
        Ok(Self {
            default_name: name::derive(&typed_urls, file, &first.url),
            columns,
            incoming,
            next: Some(first),
            position: ListPosition::default(),
            has_ended: false,
            credentials: Credentials::default(),
        })
    }

    /// The next seeds, at most `limit`. Credentials written in them move into the spec.
    pub async fn batch(&mut self, limit: u64, spec: &mut Spec) -> Result<Vec<Seed>> {
        let (mut batch, mut bytes, began) = (Vec::new(), 0, Instant::now());
        while self.receive(batch.is_empty()).await?
            && (batch.len() as u64) < limit
            && bytes < limit.max(BATCH_SEEDS) * BYTES_PER_SEED
            && (batch.is_empty() || began.elapsed() < MAX_GATHERING)
            && let Some(given) = self.next.take()
        {
            self.credentials.take_in(&given.url, spec)?;
            let seed = given.into_seed();
            self.position.seeds += 1;
            self.position.digest = self.position.digest.wrapping_add(xxh3_64(without_route(&seed.url).as_bytes()));
            bytes += (seed.url.len() + seed.columns().len()) as u64;
            batch.push(seed);
        }
        Ok(batch)
    }

    /// Passes over the seeds that a run already has. Returns whether they are the same ones.
    pub async fn skip_to(&mut self, position: ListPosition, is_end: bool, spec: &mut Spec) -> Result<bool> {
        while self.position.seeds < position.seeds && !self.has_ended {
            self.batch(BATCH_SEEDS.min(position.seeds - self.position.seeds), spec).await?;
        }
        Ok(self.position == position && !(is_end && self.receive(true).await?))
    }

    /// Whether there is a next seed.
    async fn receive(&mut self, must_wait: bool) -> Result<bool> {
        if self.next.is_none() {
            let received = match self.incoming.try_recv() {
                Ok(seed) => Ok(Some(seed)),
                Err(_) if must_wait => Ok(self.incoming.recv().await),
                Err(_) => timeout(LULL, self.incoming.recv()).await,
            };
            self.has_ended = matches!(received, Ok(None));
            self.next = received.ok().flatten().transpose()?;
        }
        Ok(self.next.is_some())
    }
}
