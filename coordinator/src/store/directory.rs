//! Finds a URL's record without an index on the pages, which every crawl would pay for and few would use.
//!
//! A *section* is a range of positions, with four bytes of each fingerprint in it: one small row for each thousand
//! records. A range without a section, at the end or where a leader died, is read through.

use std::ops::Range;

use bytes::Bytes;
use trawlnet_proto::Record;
use trawlnet_shared::identity::Fingerprint;

use super::{RecordParts, Result, RunId, Store, sql::row};

const RECORDS_PER_SECTION: usize = 1024;
const TAIL_BYTES: usize = 4;
/// Some 4 MB. A path goes back through the run, so it mostly stays in one such block, or moves to an earlier one.
const SECTIONS_IN_MEMORY: usize = 1024;

pub type Section = (Range<u64>, Vec<u8>);

/// The records that no section lists yet.
#[derive(Default)]
pub struct Unlisted(Section);

impl Unlisted {
    /// Takes a record's positions. Returns a section once it is full.
    pub fn add(&mut self, record: Range<u64>, key: &Fingerprint) -> Option<Section> {
        let (positions, tails) = &mut self.0;
        *positions = if tails.is_empty() { record.start } else { positions.start }..record.end;
        tails.extend(tail_of(key));
        (tails.len() == RECORDS_PER_SECTION * TAIL_BYTES).then(|| std::mem::take(&mut self.0))
    }
}

fn tail_of(key: &Fingerprint) -> [u8; TAIL_BYTES] {
    *key.0.last_chunk().expect("a fingerprint is longer")
}

pub struct Directory {
    run: RunId,
    /// The first position of each block of sections.
    blocks: Vec<u64>,
    loaded: Option<(usize, Vec<Section>)>,
    gaps: Vec<Range<u64>>,
}

impl Directory {
    pub fn of(run: RunId, store: &mut Store) -> Result<Self> {
        let sql = format!("SELECT first, until FROM directory_{run} ORDER BY first");
        let sections = store.select(&sql, &[], |row| Ok(row.take::<u64>()?..row.take()?))?;
        let ends = [0].into_iter().chain(sections.iter().map(|section| section.end));
        let starts = sections.iter().map(|section| section.start).chain([i64::MAX.cast_unsigned()]);
        let gaps = ends.zip(starts).map(|(end, start)| end..start).filter(|gap| !gap.is_empty()).collect();
        let blocks = sections.iter().step_by(SECTIONS_IN_MEMORY).map(|section| section.start).collect();
        Ok(Self { run, blocks, loaded: None, gaps })
    }

    pub fn find(&mut self, url: &str, parts: RecordParts, store: &mut Store) -> Result<Option<Record>> {
        let (run, key, count) = (self.run, Fingerprint::of(url), self.blocks.len());
        let from = self.loaded.as_ref().map_or(0, |&(block, _)| block);
        for block in (0..count).map(|back| (from + count - back) % count) {
            let sections = self.load(block, store)?.iter();
            let likely = sections.filter(|(_, tails)| tails.as_chunks().0.contains(&tail_of(&key)));
            if let Some(found) = store.find_within(run, &key, likely.map(|(positions, _)| positions), parts)? {
                return Ok(Some(found));
            }
        }
        store.find_within(run, &key, &self.gaps, parts)
    }

    fn load(&mut self, block: usize, store: &mut Store) -> Result<&[Section]> {
        self.loaded.take_if(|(loaded, _)| *loaded != block);
        let sections = match self.loaded.take() {
            Some((_, sections)) => sections,
            None => store.select(
                &format!(
                    "SELECT first, until, tails FROM directory_{} WHERE first >= $1 ORDER BY first LIMIT $2",
                    self.run
                ),
                &row![self.blocks[block], SECTIONS_IN_MEMORY as i64],
                |row| Ok((row.take()?..row.take()?, row.take::<Bytes>()?.into())),
            )?,
        };
        Ok(&self.loaded.insert((block, sections)).1)
    }
}

impl Store {
    fn find_within<'r>(
        &mut self,
        run: RunId,
        key: &Fingerprint,
        ranges: impl IntoIterator<Item = &'r Range<u64>>,
        parts: RecordParts,
    ) -> Result<Option<Record>> {
        for range in ranges {
            let condition = "position >= $1 AND position < $2 AND fingerprint = $3 LIMIT 1";
            if let Some((_, record)) =
                self.records_where(run, parts, condition, &row![range.start, range.end, key])?.pop()
            {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }
}
