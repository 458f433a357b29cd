//! Deletes a crawl's earlier runs. A page that a later run points at stays in its row, so no pointer changes.
//!
//! Nothing else writes to such runs, so it needs no leader. Each step can be repeated, and the next prune finishes
//! what an interrupted one began.

use bytes::Bytes;
use foldhash::HashSet;
use trawlnet_proto::{BodyPlace, Place, Run, RunState};
use trawlnet_shared::identity::Fingerprint;

use super::{Crawl, Result, RunId, Store, records::by_run, sql::row};

const ROWS_PER_STEP: usize = 10_000;

#[derive(Default)]
pub struct Pruned {
    /// The numbers of the runs that were whole until now.
    pub runs: Vec<u32>,
    /// Each pruned run that may have objects in a bucket, with the segments that are still needed.
    pub in_buckets: Vec<(Run, HashSet<Bytes>)>,
}

impl Store {
    /// `runs` are all of one crawl's, oldest first.
    pub fn prune(&mut self, mut runs: Vec<Run>, keep: usize) -> Result<Pruned> {
        let first_whole = runs.iter().position(|run| run.state() != RunState::Pruned).unwrap_or_default();
        let kept = runs.split_off(runs.len().saturating_sub(keep).max(first_whole));
        let (Some(latest), false) = (kept.last(), runs.is_empty()) else { return Ok(Pruned::default()) };
        self.catch_up(&latest.name, Some(latest.id))?;
        let Some(crawl) = self.crawl(&latest.name)? else { return Ok(Pruned::default()) };
        let (mut pruned, mut thinned) = (Pruned::default(), Vec::new());
        for run in &mut runs[first_whole..] {
            self.retire(run)?;
            pruned.runs.push(run.number);
        }
        let needed = by_run(self.needed_places(&crawl, &kept)?);
        for mut run in runs {
            let mut positions = &[][..];
            if run.tally().pages_left > 0 {
                positions = needed.get(&run.id).map_or(positions, Vec::as_slice);
                thinned.extend(self.thin(&mut run, positions)?);
            }
            if !run.spec().bucket.is_empty() && !run.tally().is_bucket_empty {
                let segments = self.segments_at(run.id, positions)?;
                pruned.in_buckets.push((run, segments));
            }
        }
        // It locks what a crawl under way would read.
        if !self.running_runs()?.iter().any(|run| run.name == latest.name) {
            self.sql.compact(&thinned)?;
        }
        Ok(pruned)
    }

    /// Until this is called for a run with no page left, each prune clears its bucket again.
    pub fn note_cleared_bucket(&mut self, mut run: Run) -> Result<()> {
        let tally = run.tally.get_or_insert_default();
        tally.is_bucket_empty = tally.pages_left == 0;
        if tally.is_bucket_empty { self.save_progress(&run) } else { Ok(()) }
    }

    fn retire(&mut self, run: &mut Run) -> Result<()> {
        run.set_state(RunState::Pruned);
        let tally = run.tally.get_or_insert_default();
        tally.pages_left = tally.records.max(1);
        self.transaction(|store| {
            store.begin_changing_views()?;
            store.save_progress(run)?;
            store.define_views()?;
            store.drop_run_tables(run.id, |table| table != "pages")
        })
    }

    /// Also forgets the URLs that had left before the kept runs, unless a run under way may be counting on them.
    fn needed_places(&mut self, crawl: &Crawl, kept: &[Run]) -> Result<Vec<Place>> {
        let (mut places, mut after) = (Vec::new(), Fingerprint::default());
        let remembered_from = if kept.iter().any(Run::is_open) { 0 } else { kept[0].id };
        loop {
            let mut known = self.known_after(crawl, after, ROWS_PER_STEP)?;
            let Some(&(last, _)) = known.last() else { break };
            let left =
                known.extract_if(.., |(_, known)| known.parting.is_some_and(|parting| parting.run < remembered_from));
            let left = Vec::from_iter(left.map(|(key, _)| key));
            self.transaction(|store| {
                store.delete_each(&crawl.table(), "fingerprint = $1", left.iter().map(|key| row![key]))
            })?;
            let sightings = known.iter().flat_map(|(_, known)| [known.page, known.parting]).flatten();
            places.extend(sightings.flat_map(|sighting| [sighting.place, sighting.body_from]).flatten());
            after = last;
        }
        places.sort_unstable_by_key(order);
        let of_known = places.len();
        for run in kept {
            let mut from = Place { run: run.id, position: 0 };
            while let ref records @ [.., (last, ..)] = self.outcomes(from, ROWS_PER_STEP)?[..] {
                let provenances = records.iter().map(|(.., record)| record.provenance());
                let mut more = Vec::from_iter(
                    provenances.flat_map(|provenance| [provenance.copy_of, provenance.body_from]).flatten(),
                );
                // Most runs point where the known pages do.
                more.retain(|place| places[..of_known].binary_search_by_key(&order(place), order).is_err());
                places.extend(more);
                from.position = last.position + 1;
            }
        }
        Ok(places)
    }

    fn segments_at(&mut self, run: RunId, positions: &[u64]) -> Result<HashSet<Bytes>> {
        let (sql, mut segments) =
            (format!("SELECT body_place FROM pages_{run} WHERE position = $1"), HashSet::default());
        for positions in positions.chunks(ROWS_PER_STEP) {
            let places =
                self.select_each(&sql, positions.iter().map(|&at| row![at]), |row| row.message::<BodyPlace>())?;
            segments.extend(places.into_iter().flatten().map(|place| place.segment));
        }
        Ok(segments)
    }

    /// Leaves only the pages at these positions. Returns the table's name if it is now worth compacting.
    fn thin(&mut self, run: &mut Run, positions: &[u64]) -> Result<Option<String>> {
        let (table, left) = (format!("pages_{}", run.id), positions.len() as u64);
        let tally = run.tally.get_or_insert_default();
        if left > 0 && left < tally.pages_left {
            let starts = [0].into_iter().chain(positions.iter().map(|position| position + 1));
            let gaps = Vec::from_iter(starts.zip(positions.iter().copied().chain([tally.stored_bytes])));
            for gaps in gaps.chunks(ROWS_PER_STEP) {
                let gaps = gaps.iter().map(|&(from, until)| row![from, until]);
                self.transaction(|store| store.delete_each(&table, "position >= $1 AND position < $2", gaps))?;
            }
        }
        let dead = tally.pages_dead + tally.pages_left.saturating_sub(left);
        let is_worth_compacting = left > 0 && dead * 20 >= left;
        (tally.pages_left, tally.pages_dead) = (left, if is_worth_compacting { 0 } else { dead });
        self.transaction(|store| {
            store.save_progress(run)?;
            store.drop_run_tables(run.id, |_| left == 0)
        })?;
        Ok(is_worth_compacting.then_some(table))
    }
}

fn order(place: &Place) -> (RunId, u64) {
    (place.run, place.position)
}
