//! Guarantees 1 and 3, checked against what is in the store.

use std::collections::{BTreeSet, VecDeque};

use trawlnet_proto::{Record, Run};
use trawlnet_shared::identity::{DomainKey, Fingerprint};

use super::web::Web;
use crate::{
    Database,
    store::{QueueKey, RecordParts, Store},
};

pub struct Judge {
    store: Store,
    /// Each run as it was last checked.
    checked: Vec<Run>,
    seed: String,
}

impl Judge {
    pub fn new(database: &Database, web: &Web) -> Self {
        Self { store: database.connect().unwrap(), checked: Vec::new(), seed: web.seed() }
    }

    /// Returns whether every run has ended.
    pub fn check(&mut self, web: &mut Web) -> bool {
        web.note_holds(self.store.holds().unwrap());
        let runs = self.store.latest_runs().unwrap();
        let checked = std::mem::replace(&mut self.checked, runs.clone());
        for run in runs.iter().filter(|run| !checked.contains(run)) {
            let records = self.store.records(run.id, 0, RecordParts::default()).unwrap().0;
            self.check_nothing_is_lost(run, &records, web);
            self.check_the_set(run, &records, web);
        }
        !runs.iter().any(Run::is_open)
    }

    fn check_nothing_is_lost(&mut self, run: &Run, records: &[Record], web: &Web) {
        let domains = self.store.queued_domains(run.id, DomainKey(i64::MIN), 100).unwrap();
        let wholly = Vec::from_iter(domains.into_iter().map(|domain| (QueueKey { domain, sequence: i64::MIN }, 1000)));
        let queue = self.store.queue_heads(run.id, &wholly).unwrap();
        let skips = self.store.skips_after(run.id, Fingerprint::default(), 1000).unwrap();
        let held =
            queue.iter().flat_map(|queued| &queued.history).flat_map(|history| &history.hops).map(|hop| hop.record());
        let waiting = queue.iter().map(|queued| &queued.url).chain(skips.iter().map(|(_, skip)| &skip.url));
        let mut known = BTreeSet::new();
        for url in records.iter().chain(held).map(|record| &record.url).chain(waiting) {
            assert!(known.insert(url), "guarantee 1: {url} is in two places");
        }
        for record in records {
            assert!(
                matches!(record.status, Some(200 | 302)) && web.fetched.contains(&record.url),
                "guarantee 1: {record:?}"
            );
            let page = &web.pages[&record.url];
            let lost = page.links[..if page.redirects { 1 } else { page.links.len() }]
                .iter()
                .find(|link| !known.contains(link));
            assert_eq!(lost, None, "guarantee 1: a link of {} is lost", record.url);
        }
        assert_eq!((run.tally().records, run.tally().queued), (records.len() as u64, queue.len() as u64));
    }

    fn check_the_set(&self, run: &Run, records: &[Record], web: &Web) {
        let frontier = run.spec().frontier();
        let (mut reachable, mut queue) = (BTreeSet::new(), VecDeque::from([(&self.seed, 0)]));
        while let Some((url, depth)) =
            queue.pop_front().filter(|&(_, depth)| depth <= frontier.max_depth.unwrap_or(u32::MAX))
        {
            match &web.pages[url] {
                _ if !reachable.insert(url) => {}
                page if page.redirects => queue.push_front((&page.links[0], depth)),
                page => queue.extend(page.links.iter().map(|link| (link, depth + 1))),
            }
        }
        let expected = reachable.len().min(frontier.max_pages.map_or(usize::MAX, |limit| limit as usize));
        assert!(records.iter().all(|record| reachable.contains(&record.url)), "guarantee 3: a page is too deep");
        assert!(
            records.len() == expected || records.len() < expected && run.is_open(),
            "guarantee 3: {} of {expected} pages",
            records.len()
        );
    }
}
