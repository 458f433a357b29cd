//! From a run's records in the store to the output files.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::time::{Instant, sleep_until};
use trawlnet_export::{Output, Placed, Table, Target};
use trawlnet_proto::{ReadRecordsReply, ReadRecordsRequest, Run};

use crate::{
    client::Client,
    error::{Error, Result},
    machine::blocking,
};

/// A reader that has caught up lets records gather, because one large read is cheaper than many small.
const POLL_EVERY: Duration = Duration::from_millis(20);

/// Pages through a run's records, from the first.
pub struct Records<'c> {
    client: &'c Client,
    request: ReadRecordsRequest,
    pub read: u64,
    next_poll: Option<Instant>,
}

impl<'c> Records<'c> {
    /// With `wait`, `next` waits a moment for a new record where there is none.
    pub fn new(client: &'c Client, run: &Run, wait: bool) -> Self {
        let extraction = run.spec().extraction();
        let (with_links, with_bodies) = (extraction.with_links, extraction.with_html);
        let request = ReadRecordsRequest { run: run.id, cursor: 0, with_links, with_bodies, wait };
        Self { client, request, read: 0, next_poll: None }
    }

    pub async fn next(&mut self) -> Result<ReadRecordsReply> {
        if let Some(next_poll) = self.next_poll {
            sleep_until(next_poll).await;
        }
        let asked = Instant::now();
        let reply = self.client.read_records(self.request).await?;
        self.request.cursor = reply.cursor;
        self.read += reply.records.len() as u64;
        self.next_poll = (self.read >= reply.run().tally().records).then(|| asked + POLL_EVERY);
        Ok(reply)
    }
}

/// Standard output if there are no paths.
pub fn claim(paths: &[PathBuf]) -> Result<Vec<Target>> {
    if let Some((_, path)) = paths.iter().enumerate().find(|(at, path)| paths[..*at].contains(path)) {
        return Err(Error::Usage(format!("-o {} is given twice", path.display())));
    }
    let paths = paths.iter().map(PathBuf::as_path).chain(paths.is_empty().then_some(Path::new("-")));
    Ok(paths.map(Target::claim).collect::<std::result::Result<_, _>>()?)
}

/// A slow disk or pipe blocks another thread, so Ctrl-C and heartbeats are still heard.
pub struct Outputs<T>(Vec<Output<T>>);

impl<T: Send + 'static> Outputs<T> {
    pub fn begin(targets: Vec<Target>, table: &Table<T>) -> Result<Self> {
        targets.into_iter().map(|target| Ok(target.begin(table)?)).collect::<Result<_>>().map(Self)
    }

    pub async fn write(mut self, rows: Vec<T>) -> Result<Self> {
        if rows.is_empty() {
            return Ok(self);
        }
        Ok(blocking(move || self.0.iter_mut().try_for_each(|output| output.write(&rows)).map(|()| self)).await?)
    }

    pub async fn finish(self, may_replace: bool) -> Result<Vec<Placed>> {
        blocking(move || self.0.into_iter().map(|output| Ok(output.finish(may_replace)?)).collect()).await
    }
}
