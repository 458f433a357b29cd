//! Everything that writes.

use std::ops::Range;

use prost::Message;
use trawlnet_proto::{Record, Run};
use trawlnet_shared::identity::Fingerprint;

use super::{
    Changes, Leadership, Result, RunId, Store, StoreError,
    sql::{Value, row},
};

/// Seen URLs. Indexing this many takes about a second, which the lead outlasts.
const MAX_UNINDEXED: u64 = 1_500_000;

impl Leadership {
    /// Gives a new run its id and its tables. The run that it `replaces` is saved with it, and can take no more URLs.
    pub fn create_run(&mut self, run: &mut Run, replaces: Option<&Run>) -> Result<()> {
        self.write(|store| {
            if let Some(old) = replaces {
                store.save_progress(old)?;
                store.drop_run_tables(old.id, |table| table == "seen")?;
            }
            run.id = store
                .select("UPDATE leader SET last_run = last_run + 1 RETURNING last_run", &[], |row| row.take::<i64>())?
                [0];
            let (tally, spec) = (run.tally().encode_to_vec(), run.spec().encode_to_vec());
            store.insert(
                "runs",
                [row![run.id, &run.name, run.number, run.state, run.started_at, run.ended_at, &*tally, &*spec]],
            )?;
            store.create_run_tables(run.id, run.spec().frontier().max_depth.is_some())
        })
    }

    /// Saves a run's spec as well as its progress.
    pub fn update_run(&mut self, run: &Run) -> Result<()> {
        self.write(|store| {
            store
                .sql
                .execute("UPDATE runs SET spec = $2 WHERE id = $1", &row![run.id, &*run.spec().encode_to_vec()])?;
            store.save_progress(run)
        })
    }

    /// With every run that it has.
    pub fn delete_crawl(&mut self, name: &str) -> Result<()> {
        self.write(|store| {
            store.begin_changing_views()?;
            let runs = store.runs_named(name)?;
            store.delete_each("runs", "id = $1", runs.iter().map(|run| row![run.id]))?;
            store.define_views()?;
            store.forget_crawl(name)?;
            runs.iter().try_for_each(|run| store.drop_run_tables(run.id, |_| true))
        })
    }

    /// All of it or none. With no batches, it only renews the lead.
    pub fn commit<'a>(&mut self, batches: impl IntoIterator<Item = (&'a Run, &'a Changes)>) -> Result<()> {
        let batches = Vec::from_iter(batches);
        for (run, changes) in &batches {
            let offered = run.tally().enqueued + run.tally().skips.values().sum::<u64>();
            if offered > MAX_UNINDEXED || !changes.shortcuts.is_empty() {
                self.store.index_seen(run.id)?;
            }
        }
        self.write(|store| {
            batches.iter().try_for_each(|(run, changes)| {
                store.apply_to_queue(run.id, changes)?;
                store.apply_to_seen(run.id, changes)?;
                store.apply_outcomes(run.id, changes)?;
                store.apply_listings(run.id, changes)?;
                store.apply_to_sites(run.id, changes)?;
                store.save_progress(run)
            })
        })
    }

    pub fn forget_holds_before(&mut self, unix_ms: i64) -> Result<()> {
        self.store.sql.execute("DELETE FROM holds WHERE until < $1", &row![unix_ms]).map(drop)
    }
}

impl Store {
    pub(super) fn save_progress(&mut self, run: &Run) -> Result<()> {
        let sql = "UPDATE runs SET state = $2, ended_at = $3, tally = $4 WHERE id = $1";
        self.sql.execute(sql, &row![run.id, run.state, run.ended_at, &*run.tally().encode_to_vec()]).map(drop)
    }

    fn apply_to_queue(&mut self, run: RunId, changes: &Changes) -> Result<()> {
        let table = format!("queue_{run}");
        // In key order, here and below, each index page is visited once.
        let mut leaving: Vec<_> =
            changes.requeued.iter().map(|queued| (queued.key, None)).chain(changes.dequeued.iter().copied()).collect();
        leaving.sort_unstable();
        let neighbours =
            leaving.chunk_by(|(one, _), (next, follows)| one.domain == next.domain && *follows == Some(one.sequence));
        let ranges =
            neighbours.map(|range| row![range[0].0.domain.0, range[0].0.sequence, range[range.len() - 1].0.sequence]);
        let deleted = self.delete_each(&table, "domain = $1 AND sequence BETWEEN $2 AND $3", ranges)?;
        if deleted != leaving.len() as u64 {
            return Err(StoreError::Damaged(format!(
                "{} URLs were finished, but {deleted} of them were queued",
                leaving.len()
            )));
        }
        let arriving = changes.enqueued.iter().chain(&changes.requeued);
        let mut arriving: Vec<_> =
            arriving.map(|queued| (queued.key, queued, queued.history.as_ref().map(Message::encode_to_vec))).collect();
        arriving.sort_unstable_by_key(|&(key, ..)| key);
        let rows = arriving.iter().map(|(key, queued, history)| {
            let role = Some(queued.role as i32).filter(|&role| role != 0);
            row![
                key.domain.0,
                key.sequence,
                queued.rank.0,
                &queued.url,
                queued.parent.as_deref(),
                history.as_deref(),
                role
            ]
        });
        self.insert(&table, rows)
    }

    fn apply_to_seen(&mut self, run: RunId, changes: &Changes) -> Result<()> {
        let (seen, shortcuts) = (format!("seen_{run}"), format!("shortcuts_{run}"));
        let mut fresh = changes.seen.clone();
        fresh.sort_unstable();
        self.insert(&seen, fresh.iter().map(|(key, rank)| row![key, rank.0]))?;
        self.replace(&seen, "fingerprint", changes.shortcuts.iter().map(|(key, path)| row![key, path.rank.0]))?;
        self.delete_each(&shortcuts, "fingerprint = $1", changes.shortcuts_done.iter().map(|key| row![key]))?;
        self.replace(
            &shortcuts,
            "fingerprint",
            changes.shortcuts.iter().map(|(key, path)| row![key, path.rank.0, path.parent.as_deref()]),
        )
    }

    fn apply_outcomes(&mut self, run: RunId, changes: &Changes) -> Result<()> {
        let mut buffer = Vec::new();
        let spans = Vec::from_iter(changes.records.iter().map(|(.., record)| {
            [
                append(&record.version, &mut buffer),
                append(&record.provenance, &mut buffer),
                append(&record.body_place, &mut buffer),
                append(&record.leads, &mut buffer),
            ]
        }));
        let rows = changes.records.iter().zip(spans).map(|((position, key, record), spans)| {
            page_row(*position, key, record, spans.map(|span| span.map(|span| &buffer[span])))
        });
        let table = format!("pages_{run}");
        self.delete_each(&table, "position = $1", changes.withdrawn.iter().map(|&position| row![position]))?;
        self.insert(&format!("{table} ({PAGE})"), rows)?;
        for (&change, positions) in &changes.rejudged {
            let positions = Vec::from_iter(positions.iter().map(u64::to_string)).join(",");
            self.sql
                .script(&format!("UPDATE {table} SET change = {} WHERE position IN ({positions})", change as i32))?;
        }
        let sections = changes.sections.iter().map(|(positions, tails)| row![positions.start, positions.end, &**tails]);
        self.insert(&format!("directory_{run}"), sections)?;
        let table = format!("skips_{run}");
        self.delete_each(&table, "fingerprint = $1", changes.unskipped.iter().map(|key| row![key]))?;
        let skips = changes.skips.iter();
        self.insert(
            &table,
            skips.map(|(key, skip)| {
                row![key, skip.depth, &skip.reason, skip.detail.as_ref(), &skip.url, skip.parent.as_ref()]
            }),
        )
    }

    fn apply_listings(&mut self, run: RunId, changes: &Changes) -> Result<()> {
        let table = format!("notes_{run}");
        let mut notes: Vec<_> = changes.notes.iter().map(|(key, note)| (key, note.encode_to_vec())).collect();
        notes.sort_unstable_by_key(|&(key, _)| key);
        self.delete_each(&table, "fingerprint = $1", changes.replaced_notes.iter().map(|key| row![key]))?;
        self.insert(&table, notes.iter().map(|(key, note)| row![*key, &**note]))?;
        let sitemaps =
            Vec::from_iter(changes.sitemaps.iter().map(|(number, record)| (*number, record.encode_to_vec())));
        self.insert(&format!("sitemaps_{run}"), sitemaps.iter().map(|(number, record)| row![*number, &**record]))?;
        let table = format!("deferred_{run}");
        let deferred: Vec<_> = changes.deferred.iter().map(|(turn, item)| (*turn, item.encode_to_vec())).collect();
        self.delete_each(&table, "turn = $1", changes.undeferred.iter().map(|&turn| row![turn]))?;
        self.insert(&table, deferred.iter().map(|(turn, item)| row![*turn, &**item]))
    }

    fn apply_to_sites(&mut self, run: RunId, changes: &Changes) -> Result<()> {
        self.insert(&format!("roots_{run}"), changes.roots.iter().map(|&root| row![root]))?;
        let robots = changes.robots.values().map(|robots| row![&robots.origin, robots.fetched_at, &robots.file]);
        self.replace(&format!("robots_{run}"), "origin", robots)?;
        self.replace(
            &format!("jars_{run}"),
            "domain",
            changes.jars.iter().map(|(domain, cookies)| row![domain.0, cookies]),
        )?;
        self.replace(
            &format!("budgets_{run}"),
            "domain",
            changes.budgets.iter().map(|(domain, &spent)| row![domain.0, spent]),
        )?;
        self.replace("holds", "domain", changes.holds.iter().map(|(domain, &until)| row![domain.0, until]))
    }
}

/// Encodes the message, if there is one, and says where in the buffer it lies.
fn append(message: &Option<impl Message>, buffer: &mut Vec<u8>) -> Option<Range<usize>> {
    let start = buffer.len();
    message.as_ref()?.encode(buffer).expect("a vector grows");
    Some(start..buffer.len())
}

/// Named, because a migrated table has them in another order.
const PAGE: &str = "position, fingerprint, fetched_at, depth, status, size, nofollow, url, error, parent, redirect, \
    redirect_skipped, content_type, title, fields, change, dropped, version, provenance, body_place, leads, links, extras, body";

fn page_row<'r>(
    position: u64,
    key: &'r Fingerprint,
    record: &'r Record,
    [version, provenance, body_place, leads]: [Option<&'r [u8]>; 4],
) -> [Value<'r>; 24] {
    let unless_empty = |bytes: &'r [u8]| Some(bytes).filter(|bytes| !bytes.is_empty());
    row![
        position,
        key,
        record.fetched_at,
        record.depth,
        record.status,
        record.size,
        record.nofollow,
        &record.url,
        record.error.as_ref(),
        record.parent.as_ref(),
        record.redirect.as_ref(),
        record.redirect_skipped.as_ref(),
        record.content_type.as_ref(),
        record.title.as_ref(),
        record.fields.as_ref(),
        record.change,
        record.is_dropped.then_some(true),
        version,
        provenance,
        body_place,
        leads,
        unless_empty(&record.links),
        unless_empty(&record.extras),
        unless_empty(&record.body),
    ]
}
