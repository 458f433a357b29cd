//! A crawl's seeds, from the command line and from a list that is read as it is needed.

mod credentials;
mod list;
mod name;

use std::{path::Path, time::Duration};

use tokio::{sync::mpsc, time::timeout};
use trawlnet_proto::{ListPosition, Spec};
use trawlnet_shared::urls::parse_seed;
use url::Url;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};
use credentials::Credentials;

/// A batch stays well within a gRPC message.
const BATCH_SEEDS: usize = 10_000;
const BATCH_BYTES: usize = 2 << 20;
/// A pipe that pauses for this long has its seeds so far sent on.
const LULL: Duration = Duration::from_millis(100);

pub struct Seeds {
    incoming: mpsc::Receiver<Result<Url>>,
    /// Received, and not yet taken.
    next: Option<Url>,
    pub default_name: String,
    /// Of the seeds taken so far.
    pub position: ListPosition,
    pub has_ended: bool,
    credentials: Credentials,
}

pub fn parse_typed(seeds: &[String]) -> Result<Vec<Url>> {
    let parse = |text: &String| {
        parse_seed(text.trim()).map_err(|problem| {
            let hint = if Path::new(text).is_file() { "; for a file of URLs, write --seeds before it" } else { "" };
            Error::Usage(format!("cannot crawl {}: {problem}{hint}", list::quoted(text)))
        })
    };
    seeds.iter().map(parse).collect()
}

impl Seeds {
    /// Returns once there is a first seed.
    pub async fn open(typed: &[String], file: Option<&Path>) -> Result<Self> {
        let typed = parse_typed(typed)?;
        let list = file.map(list::open).transpose()?;
        let (sender, mut incoming) = mpsc::channel(BATCH_SEEDS);
        let mut all = typed.clone().into_iter().map(Ok).chain(list.into_iter().flatten());
        std::thread::spawn(move || all.try_for_each(|seed| sender.blocking_send(seed)));
        let first = incoming
            .recv()
            .await
            .ok_or_else(|| Error::Usage("the list holds no seed; give it one URL on each line".into()))??;
        Ok(Self {
            default_name: name::derive(&typed, file, &first),
            incoming,
            next: Some(first),
            position: ListPosition::default(),
            has_ended: false,
            credentials: Credentials::default(),
        })
    }

    /// The next seeds, at most `limit`. Credentials written in them move into the spec.
    pub async fn batch(&mut self, limit: u64, spec: &mut Spec) -> Result<Vec<String>> {
        let (mut batch, mut bytes) = (Vec::new(), 0);
        while self.receive(batch.is_empty()).await?
            && let Some(seed) =
                self.next.take_if(|_| batch.len() < BATCH_SEEDS && (batch.len() as u64) < limit && bytes < BATCH_BYTES)
        {
            let url = self.credentials.detach(seed, spec)?;
            self.position.seeds += 1;
            self.position.digest = self.position.digest.wrapping_add(xxh3_64(url.as_bytes()));
            bytes += url.len();
            batch.push(url);
        }
        Ok(batch)
    }

    /// Passes over the seeds that a run already has. Returns whether they are the same ones.
    pub async fn skip_to(&mut self, position: ListPosition, is_end: bool, spec: &mut Spec) -> Result<bool> {
        while self.position.seeds < position.seeds && !self.has_ended {
            self.batch(position.seeds - self.position.seeds, spec).await?;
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
