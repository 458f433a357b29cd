//! From a run's records in the store to the output files.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::time::{Instant, sleep_until};
use trawlnet_export::{Output, Placed, Table, Target};
use trawlnet_proto::{ReadRecordsReply, ReadRecordsRequest, Record, Run};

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
    withdrawn: u64,
    /// As the first record was read.
    late_notes: u64,
    unwritten: Vec<Record>,
    next_poll: Option<Instant>,
}

impl<'c> Records<'c> {
    /// With `wait`, `copy_to` waits a moment for a new record where there is none.
    pub fn new(client: &'c Client, run: &Run, wait: bool) -> Self {
        let extraction = run.spec().extraction();
        let (with_links, with_bodies) = (extraction.with_links, extraction.with_html);
        let request = ReadRecordsRequest { run: run.id, cursor: 0, with_links, with_bodies, wait };
        Self {
            client,
            request,
            read: 0,
            withdrawn: run.tally().withdrawn,
            late_notes: run.tally().late_notes,
            unwritten: Vec::new(),
            next_poll: None,
        }
    }

    /// Takes one page to the outputs. If a retry has withdrawn records, they start again instead.
    pub async fn copy_to(
        &mut self,
        outputs: Outputs<Record>,
        inspect: impl FnOnce(&ReadRecordsReply),
    ) -> Result<(Outputs<Record>, Run)> {
        if let Some(next_poll) = self.next_poll {
            sleep_until(next_poll).await;
        }
        let (asked, written_before) = (Instant::now(), self.read > 0);
        let (outputs, reply) = tokio::try_join!(
            outputs.write(std::mem::take(&mut self.unwritten)),
            self.client.read_records(self.request)
        )?;
        inspect(&reply);
        let run = reply.run.unwrap_or_default();
        if std::mem::replace(&mut self.withdrawn, run.tally().withdrawn) != self.withdrawn && written_before {
            (self.request.cursor, self.read) = (0, 0);
            return Ok((outputs.restart()?, run));
        }
        if !written_before {
            self.late_notes = run.tally().late_notes;
        }
        self.request.cursor = reply.cursor;
        self.read += reply.records.len() as u64;
        self.next_poll = (self.read >= run.tally().records).then(|| asked + POLL_EVERY);
        // A reader that is behind writes one page while it reads the next.
        self.unwritten = reply.records;
        match self.next_poll {
            Some(_) => Ok((self.flush(outputs).await?, run)),
            None => Ok((outputs, run)),
        }
    }

    /// Writes an ended run's files again if a feed or sitemap may have described a page after it was read.
    pub async fn amend(&mut self, mut outputs: Outputs<Record>, run: &Run) -> Result<Outputs<Record>> {
        outputs.0.retain(Output::can_restart);
        if self.late_notes == run.tally().late_notes || outputs.0.is_empty() {
            return Ok(outputs);
        }
        *self = Self::new(self.client, run, false);
        self.copy_all(outputs.restart()?, run).await
    }

    /// A running crawl would always have more, so it stops at the count that it began with.
    pub async fn copy_all(&mut self, mut outputs: Outputs<Record>, run: &Run) -> Result<Outputs<Record>> {
        let mut wanted = run.tally().records;
        while self.read < wanted {
            let latest;
            (outputs, latest) = self.copy_to(outputs, |_| {}).await?;
            wanted = wanted.min(latest.tally().records);
        }
        self.flush(outputs).await
    }

    async fn flush(&mut self, outputs: Outputs<Record>) -> Result<Outputs<Record>> {
        outputs.write(std::mem::take(&mut self.unwritten)).await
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

    fn restart(self) -> Result<Self> {
        self.0.into_iter().map(|output| Ok(output.restart()?)).collect::<Result<_>>().map(Self)
    }

    pub async fn finish(self, may_replace: bool) -> Result<Vec<Placed>> {
        blocking(move || self.0.into_iter().map(|output| Ok(output.finish(may_replace)?)).collect()).await
    }
}
