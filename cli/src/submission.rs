//! Starting or resuming a run, and streaming its seeds to it.

use trawlnet_proto::{AddSeedsRequest, Run, Seed, Spec, StartRequest};
use trawlnet_shared::spec::refusal_to_resume;

use crate::{
    client::Client,
    error::{Error, Result},
    seeds::{BATCH_SEEDS, Seeds},
};

/// SQLite writes out every page that a commit touches, and seeds land all over their tables. So its batches grow with
/// the list, which keeps the writing in proportion.
const SEEDS_SO_FAR_PER_BATCH: u64 = 6;
const MAX_BATCH_SEEDS: u64 = 250_000;

pub struct Submission {
    request: StartRequest,
    seeds: Seeds,
    /// Read before the run starts, so that a list that must be refused starts none.
    first_batch: Vec<Seed>,
    is_for_sqlite: bool,
}

impl Submission {
    pub fn new(mut request: StartRequest, seeds: Seeds) -> Self {
        request.spec.get_or_insert_default().extraction.get_or_insert_default().seed_columns = seeds.columns.clone();
        Self { request, seeds, first_batch: Vec::new(), is_for_sqlite: false }
    }

    pub fn spec(&self) -> &Spec {
        self.request.spec()
    }

    pub async fn start(&mut self, client: &Client) -> Result<Run> {
        let mut status = client.status_of(&self.request.name).await?;
        self.is_for_sqlite = status.is_on_sqlite;
        let resumed = status.runs.pop().filter(|run| self.request.resumes(run));
        if let Some(tally) = resumed.as_ref().map(Run::tally)
            && !self
                .seeds
                .skip_to(*tally.listed(), tally.seeding_closed, self.request.spec.get_or_insert_default())
                .await?
        {
            return Err(Error::Usage(refusal_to_resume(&self.request.name, &["its seeds"])));
        }
        self.first_batch = self.next_batch().await?;
        let run = client.start(self.request.clone()).await?;
        if resumed.is_some_and(|resumed| resumed.id != run.id) {
            return Err(Error::Failed(format!(
                "the last run of {} ended just now; repeat the command to crawl again",
                run.name
            )));
        }
        self.request.fresh = false;
        Ok(run)
    }

    pub async fn send_seeds(mut self, client: &Client, run: &Run) -> Result<()> {
        let mut seeds = std::mem::take(&mut self.first_batch);
        loop {
            let request =
                AddSeedsRequest { run: run.id, seeds, last: self.seeds.has_ended, position: Some(self.seeds.position) };
            let headers = self.header_count();
            let run = client.add_seeds(request).await?;
            if run.tally().seeding_closed || !run.is_open() {
                break;
            }
            seeds = self.next_batch().await?;
            // These seeds have brought logins of their own.
            if self.header_count() > headers {
                client.start(self.request.clone()).await?;
            }
        }
        Ok(())
    }

    async fn next_batch(&mut self) -> Result<Vec<Seed>> {
        let most = if self.is_for_sqlite { MAX_BATCH_SEEDS } else { BATCH_SEEDS };
        let limit = (self.seeds.position.seeds / SEEDS_SO_FAR_PER_BATCH).clamp(BATCH_SEEDS, most);
        self.seeds.batch(limit, self.request.spec.get_or_insert_default()).await
    }

    fn header_count(&self) -> usize {
        self.request.spec().access().headers.len()
    }
}
