//! From a run's records in the store to the output files.

use std::{sync::Arc, time::Duration};

use indicatif::HumanCount;
use tokio::time::{Instant, sleep, sleep_until};
use trawlnet_export::Needs;
use trawlnet_proto::{ReadRecordsReply, ReadRecordsRequest, Record, Run};

use crate::{
    client::Client,
    error::{Error, Result},
    machine::blocking,
    options::RecordFilter,
    outputs::{Claim, Outputs},
    pager::{self, Pager},
    reextraction::Reextraction,
    summary::{counted, if_exact},
    terminal::say,
};

/// A reader that has caught up lets records gather, because one large read is cheaper than many small. Early in a
/// run it waits less, so that a short one is not held up.
const POLL_EVERY: Duration = Duration::from_millis(20);

/// Copies a run's records, from the first, and keeps up with one that goes on.
pub struct Records<'c> {
    client: &'c Client,
    request: ReadRecordsRequest,
    filter: RecordFilter,
    reextraction: Option<Arc<Reextraction>>,
    pub read: u64,
    /// Those of them that the filter let through.
    pub written: u64,
    /// Those of these whose body was wanted, and is not in the store.
    pub bodiless: u64,
    withdrawn: u64,
    /// As the first record was read.
    late_notes: u64,
    unwritten: Vec<Record>,
    /// What has been written and not yet taken, for a reader that wants it too.
    passed_on: Option<Vec<Record>>,
    began: Instant,
    next_poll: Option<Instant>,
}

impl<'c> Records<'c> {
    /// With `wait`, `copy_to` waits a moment for a new record where there is none.
    pub fn new(client: &'c Client, run: &Run, needs: Needs, filter: RecordFilter, wait: bool) -> Self {
        let request = ReadRecordsRequest { wait, ..pager::first_request(run, needs) };
        Self {
            client,
            request,
            filter,
            reextraction: None,
            written: 0,
            bodiless: 0,
            read: 0,
            withdrawn: run.tally().withdrawn,
            late_notes: run.tally().late_notes,
            unwritten: Vec::new(),
            passed_on: None,
            began: Instant::now(),
            next_poll: None,
        }
    }

    /// What is written is then made from the bodies, instead of being as it was stored.
    pub fn read_again(mut self, reextraction: Arc<Reextraction>) -> Self {
        (self.request.with_bodies, self.reextraction) = (true, Some(reextraction));
        self
    }

    /// The records are kept for `take` too, with their links and bodies, and so are the run's kept sitemaps if wanted.
    pub fn passing_on(mut self, with_sitemaps: bool) -> Self {
        (self.request.with_links, self.request.with_bodies) = (true, true);
        (self.request.sitemaps_read, self.passed_on) = (with_sitemaps.then_some(0), Some(Vec::new()));
        self
    }

    pub fn take(&mut self) -> Vec<Record> {
        self.passed_on.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Records and sitemaps that have been written or left out.
    pub fn done_with(&self) -> u64 {
        self.read - self.unwritten.len() as u64 + self.request.sitemaps_read()
    }

    /// What the filter has let through, in words, if there is one.
    pub fn filtered(&self) -> Option<String> {
        let hint = if_exact("--only-url", &self.filter.globs).filter(|_| self.written == 0);
        let hint = hint.map(|hint| format!(" {hint}")).unwrap_or_default();
        let (written, read) = (HumanCount(self.written), counted(self.read, "record"));
        self.filter.is_set().then(|| format!("The filter let through {written} of {read}.{hint}"))
    }

    pub fn steer_when_dry(&mut self, will: bool) {
        self.request.steers_when_dry = will;
    }

    pub fn has_all_of(&self, run: &Run) -> bool {
        self.read >= run.tally().records
            && self.request.sitemaps_read.is_none_or(|read| read >= run.tally().sitemaps_kept)
    }

    /// Waits a moment, and reads no record.
    pub async fn glance(&self) -> Result<ReadRecordsReply> {
        const PAST_THE_END: u64 = 1 << 62;
        sleep(POLL_EVERY).await;
        self.client.read_records(ReadRecordsRequest { cursor: PAST_THE_END, sitemaps_read: None, ..self.request }).await
    }

    /// Takes one page to the outputs. If a retry has withdrawn records, they start again instead.
    pub async fn copy_to(
        &mut self,
        outputs: Outputs<Record>,
        inspect: impl FnOnce(&ReadRecordsReply),
    ) -> Result<(Outputs<Record>, Run)> {
        if let Some(next_poll) = self.next_poll.filter(|&due| due > Instant::now()) {
            sleep_until(next_poll).await;
        }
        let (asked, written_before) = (Instant::now(), self.read > 0);
        let reading = self.client.read_records(self.request);
        let (outputs, reply) = tokio::try_join!(self.flush(outputs), reading)?;
        inspect(&reply);
        let run = reply.run.unwrap_or_default();
        self.request.sitemaps_read.iter_mut().for_each(|read| *read += reply.sitemaps.len() as u64);
        self.passed_on.iter_mut().zip([reply.sitemaps]).for_each(|(passed_on, sitemaps)| passed_on.extend(sitemaps));
        if std::mem::replace(&mut self.withdrawn, run.tally().withdrawn) != self.withdrawn && written_before {
            if self.passed_on.is_some() {
                return Err(Error::Failed(
                    "a retry has taken back records that were read; start the crawl again".into(),
                ));
            }
            return Ok((self.restart(outputs)?, run));
        }
        if !written_before {
            self.late_notes = run.tally().late_notes;
        }
        self.request.cursor = reply.cursor;
        self.read += reply.records.len() as u64;
        let rest = if run.tally().queued == 0 { Duration::ZERO } else { POLL_EVERY.min(self.began.elapsed() / 16) };
        self.next_poll = (self.read >= run.tally().records).then(|| asked + rest);
        // A reader that is behind writes one page while it reads the next.
        self.unwritten = reply.records;
        match self.next_poll {
            Some(_) => Ok((self.flush(outputs).await?, run)),
            None => Ok((outputs, run)),
        }
    }

    /// Writes an ended run's files again if a listing may have described a page after it was read, if steps have
    /// made more columns, or if only now it can be told which downloads belong in them.
    pub async fn amend(&mut self, outputs: Outputs<Record>, run: &Run) -> Result<Outputs<Record>> {
        let mut outputs = outputs.without_stdout();
        let has_new_columns = run.spec().extraction().makes_fields() && outputs.follow(&run.spec_as_found())?;
        let is_stale = has_new_columns || self.late_notes != run.tally().late_notes || self.picks_files(&outputs, run);
        if !is_stale || outputs.is_empty() {
            return Ok(outputs);
        }
        (self.request.wait, self.request.sitemaps_read, self.passed_on) = (false, None, None);
        let outputs = self.restart(outputs)?;
        self.copy_all(outputs, run).await
    }

    fn restart(&mut self, outputs: Outputs<Record>) -> Result<Outputs<Record>> {
        (self.request.cursor, self.read, self.written, self.bodiless) = (0, 0, 0, 0);
        outputs.restart()
    }

    /// A running crawl would always have more, so it stops at the count that it began with.
    pub async fn copy_all(&mut self, mut outputs: Outputs<Record>, run: &Run) -> Result<Outputs<Record>> {
        while self.picks_files(&outputs, run) && self.find_more_files(run).await? {}
        let mut wanted = run.tally().records;
        while self.read < wanted {
            let latest;
            (outputs, latest) = self.copy_to(outputs, |_| {}).await?;
            wanted = wanted.min(latest.tally().records);
        }
        self.flush(outputs).await
    }

    fn picks_files(&self, outputs: &Outputs<Record>, run: &Run) -> bool {
        run.spec().extraction().has_downloads && outputs.hold_files() && !self.filter.urls.is_empty()
    }

    /// A file's record may come before that of a page or style sheet that asks for it.
    async fn find_more_files(&mut self, run: &Run) -> Result<bool> {
        let (mut pages, mut has_found) = (Pager::of(self.client, run, true), false);
        while let Some(page) = pages.next().await? {
            for record in &page {
                has_found |= self.filter.note_files(record, &run.spec().frontier().dropped_parameters);
            }
        }
        Ok(has_found)
    }

    async fn flush(&mut self, outputs: Outputs<Record>) -> Result<Outputs<Record>> {
        let mut rows = std::mem::take(&mut self.unwritten);
        if let Some(reextraction) = self.reextraction.clone().filter(|_| !rows.is_empty()) {
            let wanted = Vec::from_iter(rows.iter().map(|record| self.filter.urls.admit(&record.url)));
            rows = blocking(move || (reextraction.apply(&mut rows, &wanted), rows).1).await;
        }
        let left_out = rows.extract_if(.., |record| !self.filter.admits(record));
        let files = left_out.filter(|record| self.filter.admits_as_file(record)).collect();
        self.written += rows.len() as u64;
        self.bodiless +=
            rows.iter().filter(|record| self.request.with_bodies && record.succeeded() && record.lacks_body()).count()
                as u64;
        let (outputs, mut rows) = outputs.write(rows, files).await?;
        self.passed_on.iter_mut().for_each(|passed_on| passed_on.append(&mut rows));
        Ok(outputs)
    }
}

/// All that the run has so far. Returns how many were written.
pub async fn write_records(client: &Client, run: &Run, claim: Claim) -> Result<u64> {
    let table = claim.table_of_stored(&run.name, &run.spec_as_found())?;
    let (outputs, filter) = claim.begin(&table)?;
    let mut records = Records::new(client, run, outputs.needs(), filter, false);
    let hold_files = outputs.hold_files();
    records.copy_all(outputs, run).await?.finish(true).await?;
    records.filtered().into_iter().for_each(say);
    if hold_files && records.bodiless > 0 && run.spec().extraction().keep_bodies {
        let files = counted(records.bodiless, "linked file");
        say(format_args!("The crawl did not download {files}; with --download files it would have."));
    }
    Ok(records.written)
}
