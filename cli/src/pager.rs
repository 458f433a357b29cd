//! Reading a run's records, for a command that writes something else from them.

use trawlnet_export::Needs;
use trawlnet_proto::{ReadRecordsRequest, Record, Run};

use crate::{client::Client, error::Result};

/// The records that the run had when it was last read, a page at a time.
pub struct Pager<'c> {
    client: &'c Client,
    request: ReadRecordsRequest,
    end: u64,
}

impl<'c> Pager<'c> {
    pub fn of(client: &'c Client, run: &Run, with_links: bool) -> Self {
        Self::needing(client, run, Needs { links: with_links, ..Needs::default() })
    }

    pub fn needing(client: &'c Client, run: &Run, needs: Needs) -> Self {
        Self { client, request: first_request(run, needs), end: run.tally().stored_bytes }
    }

    pub async fn next(&mut self) -> Result<Option<Vec<Record>>> {
        if self.request.cursor >= self.end {
            return Ok(None);
        }
        let reply = self.client.read_records(self.request).await?;
        self.request.cursor = reply.cursor;
        Ok(Some(reply.records).filter(|records| !records.is_empty()))
    }
}

pub fn first_request(run: &Run, needs: Needs) -> ReadRecordsRequest {
    ReadRecordsRequest { run: run.id, with_links: needs.links, with_bodies: needs.bodies, ..Default::default() }
}
