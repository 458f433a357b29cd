//! Answers from stored pages, which are read by the same code as fetched ones.

use std::{sync::Arc, time::Duration};

use futures_util::{FutureExt, future::BoxFuture};
use tokio::{sync::Semaphore, time::sleep};
use tonic::{Code, Status};
use trawlnet_proto::{Answer, Claim, Failure, Record, Reuse, Source, Spec, Stored, Task, explain};

use super::{Tools, page::PageReader};
use crate::Link;

/// Each holds a body in memory.
const RECALLS_AT_ONCE: usize = 16;
const RECALL_ATTEMPTS: u32 = 10;
const RETRY_EVERY: Duration = Duration::from_secs(1);

type Recall = dyn Fn(Claim) -> BoxFuture<'static, Result<Record, Status>> + Send + Sync;

/// The way to the coordinator's stored pages.
pub struct Archive {
    recall: Option<Box<Recall>>,
    turns: Semaphore,
}

impl Default for Archive {
    fn default() -> Self {
        Self { recall: None, turns: Semaphore::new(RECALLS_AT_ONCE) }
    }
}

impl Archive {
    pub fn behind(link: Arc<impl Link>) -> Self {
        let recall = move |claim| {
            let link = link.clone();
            async move { link.recall(claim).await }.boxed()
        };
        Self { recall: Some(Box::new(recall)), ..Self::default() }
    }

    async fn record(&self, claim: Claim) -> Result<Record, Failure> {
        let recall = self.recall.as_ref().ok_or_else(|| Failure::needing_fetch("there is no store"))?;
        let mut attempts = 1;
        loop {
            match recall(claim).await {
                Err(status) if status.code() == Code::Unavailable && attempts < RECALL_ATTEMPTS => attempts += 1,
                result => return result.map_err(|status| Failure::needing_fetch(explain(&status))),
            }
            sleep(RETRY_EVERY).await;
        }
    }
}

impl Tools {
    /// The answer for a task whose stored page still holds.
    pub(super) async fn reuse(&self, stored: &Stored, source: Source, task: &Task) -> Result<Answer, Failure> {
        let is_success = (200..300).contains(&stored.status);
        if !stored.is_borrowed && (!is_success || self.reader.has_read(stored, task)) {
            return Ok(Answer { source: source.into(), reuse: Reuse::All.into(), ..Answer::default() });
        }
        if is_success && !self.reader.could_use(stored, task) {
            return Err(Failure::needing_fetch("it lacks its body or its headers"));
        }
        let mut answer = Answer { source: source.into(), ..self.reread(stored, task, false).await? };
        match &task.last {
            Some(last) if stored.is_borrowed && is_success => return Ok(self.compare(answer, last, task).await),
            _ if !stored.is_borrowed => answer.leave_out_body(),
            _ => {}
        }
        Ok(answer)
    }

    pub(super) async fn reread(&self, stored: &Stored, task: &Task, with_gist: bool) -> Result<Answer, Failure> {
        let archive = &self.machine.archive;
        let _turn = archive.turns.acquire().await;
        let (record, task) = (archive.record(*stored.claim()).await?, task.clone());
        let reading = self.reader.on_a_core(move |reader| {
            let mut answer = reader.reread(&record, &task)?;
            if with_gist {
                super::compare::complete_gist(&mut answer);
            }
            Ok(answer)
        });
        reading.await
    }
}

/// Reads stored pages under other settings than those that they were fetched under.
pub struct Rereader(PageReader);

impl Rereader {
    pub fn new(spec: &Spec) -> Result<Self, String> {
        PageReader::new(spec, Arc::default()).map(Self)
    }

    /// What a fetch of the record's body would find now. It blocks.
    pub fn reread(&self, record: &Record) -> Result<Answer, Failure> {
        let data = record.note.clone().and_then(|note| note.into_data());
        self.0.reread(record, &Task { url: record.url.clone(), data, ..Task::default() })
    }
}
