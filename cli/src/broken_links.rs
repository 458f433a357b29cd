//! Each failed URL of a run, with every page that links to it.
//!
//! No table of links is kept, so this reads the records: once to find a batch of failures, again for the
//! redirects that lead to those, and again for the pages' links.

use foldhash::HashMap;
use trawlnet_export::{BrokenLink, Placed, Table, Target};
use trawlnet_proto::{Record, Run};
use trawlnet_shared::{identity::Fingerprint, packed, traps};

use crate::{client::Client, error::Result, outputs::Outputs, pager::Pager};

/// In memory at once.
const FAILURES_PER_BATCH: usize = 100_000;

/// Returns how many URLs failed.
pub async fn write(client: &Client, run: &Run, target: Target) -> Result<(u64, Vec<Placed>)> {
    let (mut output, mut count) = (Outputs::one(target, &Table::of_broken_links())?, 0);
    let mut records = Pager::of(client, run, false);
    while run.tally().failed() > 0 {
        let mut batch = Batch::default();
        while batch.failures.len() < FAILURES_PER_BATCH
            && let Some(page) = records.next().await?
        {
            page.into_iter().filter(Record::failed).for_each(|record| batch.add(record));
        }
        if batch.failures.is_empty() {
            break;
        }
        count += batch.failures.len() as u64;
        while run.tally().redirects() > 0 && batch.add_redirects(Pager::of(client, run, false)).await? {}
        let mut linking = Pager::of(client, run, true);
        while let Some(page) = linking.next().await? {
            let dropped = &run.spec().frontier().dropped_parameters;
            let lines = page.iter().flat_map(|record| batch.lines_for(record, dropped)).collect();
            output = output.write(lines, Vec::new()).await?.0;
        }
        output = output.write(batch.unlinked(), Vec::new()).await?.0;
    }
    Ok((count, output.finish(run.tally().succeeded > 0).await?))
}

#[derive(Default)]
struct Batch {
    /// Each with whether a page is known to link to it.
    failures: Vec<(BrokenLink, bool)>,
    /// Their URLs, and those that redirect to one, with its place.
    leading_to: HashMap<Fingerprint, usize>,
}

impl Batch {
    fn add(&mut self, Record { url, status, error, parent, .. }: Record) {
        self.leading_to.insert(Fingerprint::of(&url), self.failures.len());
        self.failures.push((BrokenLink { url, status, error, page: parent, link: None }, false));
    }

    /// Returns whether it found any, each of which another may redirect to.
    async fn add_redirects(&mut self, mut records: Pager<'_>) -> Result<bool> {
        let known = self.leading_to.len();
        while let Some(page) = records.next().await? {
            // A chain's records are in order, so from its end one pass takes it whole.
            for Record { url, redirect, .. } in page.iter().rev() {
                if let Some(&at) = redirect.as_ref().and_then(|target| self.leading_to.get(&Fingerprint::of(target))) {
                    self.leading_to.insert(Fingerprint::of(url), at);
                }
            }
        }
        Ok(self.leading_to.len() > known)
    }

    fn lines_for(&mut self, page: &Record, dropped_parameters: &[String]) -> Vec<BrokenLink> {
        let leads = page.leads();
        let [links, entries] =
            [&page.links, &leads.entries].map(|lines| packed::unpack_links(lines).unwrap_or_default());
        let others = leads.feeds.iter().chain(leads.downloads.iter().map(|file| &file.url)).map(String::as_str);
        let mut broken = Vec::from_iter(
            (links.lines().chain(packed::entries(&entries).map(|entry| entry.url)).chain(others)).filter_map(|link| {
                let key = Fingerprint::of(&traps::without_parameters(link, dropped_parameters));
                Some((*self.leading_to.get(&key)?, link))
            }),
        );
        broken.sort_unstable();
        broken.dedup();
        let line = |(at, link): (usize, &str)| {
            let (BrokenLink { url, status, error, .. }, is_linked) = &mut self.failures[at];
            *is_linked = true;
            let link = (link != url).then(|| link.into());
            BrokenLink { url: url.clone(), status: *status, error: error.clone(), page: Some(page.url.clone()), link }
        };
        broken.into_iter().map(line).collect()
    }

    /// Seeds, and the entries of sitemaps that have no record.
    fn unlinked(self) -> Vec<BrokenLink> {
        self.failures.into_iter().filter(|(_, is_linked)| !is_linked).map(|(failure, _)| failure).collect()
    }
}
