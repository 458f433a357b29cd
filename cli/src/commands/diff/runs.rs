//! Each URL's verdict between two runs.

use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use indicatif::HumanCount;
use serde_json::{Map, Value, json};
use trawlnet_proto::{Change, ReadKnownRequest, Record, Run};
use trawlnet_shared::identity::Fingerprint;

use crate::{
    client::Client,
    error::{Error, Result},
    history::History,
    pager::Pager,
    summary::if_unfinished,
    terminal::print,
};

/// The last three are of pages that were there before, and of which the later run cannot say.
const VERDICTS: [&str; 7] = ["new", "changed", "unchanged", "gone", "failed", "redirected", "unreached"];

pub struct Comparison<'r> {
    run: &'r Run,
    from: u32,
    urls: HashMap<&'static str, Vec<String>>,
    /// Their URLs are not kept.
    unchanged: usize,
}

pub async fn compare<'r>(history: &'r History, from: Option<&Run>) -> Result<Comparison<'r>> {
    let (client, run) = (&history.client, history.run());
    if run.tally().known.is_none() && run.tally().records > 0 {
        return Err(Error::Failed(format!(
            "run {} of {} was made by a release that compared nothing; give a URL to compare one page",
            run.number, run.name
        )));
    }
    let (mut before, mut recorded) = (HashSet::default(), HashSet::default());
    if let Some(from) = from {
        each_page(client, from, |url| _ = before.insert(Fingerprint::of(&url))).await?;
    }
    let mut found = Comparison {
        run,
        from: from.map_or(run.number - 1, |from| from.number),
        urls: HashMap::default(),
        unchanged: 0,
    };
    let mut pages = Pager::of(client, run, false);
    while let Some(records) = pages.next().await? {
        for record in records {
            let key = Fingerprint::of(&record.url);
            recorded.insert(key);
            let verdict = match from {
                None => verdict(&record, record.change(), record.provenance().was_known),
                Some(from) => {
                    verdict(&record, change_since(from, before.contains(&key), &record, run), before.contains(&key))
                }
            };
            match verdict {
                Some("unchanged") => found.unchanged += 1,
                Some(verdict) => found.urls.entry(verdict).or_default().push(record.url),
                None => {}
            }
        }
    }
    let unreached = found.urls.entry("unreached").or_default();
    let note = |url: String| unreached.extend((!recorded.contains(&Fingerprint::of(&url))).then_some(url));
    match from.or(history.earlier().last().filter(|_| !history.is_at_latest())) {
        // Such a run passes over nearly all that is known, on purpose.
        _ if run.spec().cache().skips => {}
        Some(earlier) => each_page(client, earlier, note).await?,
        None if history.is_at_latest() && (run.tally().known.is_none() || run.tally().unreached() > 0) => {
            each_known(client, run, note).await?
        }
        None => {}
    }
    found.urls.values_mut().for_each(|urls| urls.sort_unstable());
    Ok(found)
}

fn change_since(from: &Run, was_there: bool, record: &Record, run: &Run) -> Change {
    match (was_there, record.is_page()) {
        (_, true) if record.change() == Change::Unchanged && record.last_changed_in(run) <= from.number => {
            Change::Unchanged
        }
        (false, true) if record.change() == Change::Changed && from.number + 1 == run.number => Change::Changed,
        (false, true) => Change::New,
        (true, true) => Change::Changed,
        (true, false) if record.is_missing() => Change::Gone,
        (true, false) if record.has_moved_for_good() => Change::Changed,
        _ => Change::None,
    }
}

fn verdict(record: &Record, change: Change, was_there: bool) -> Option<&'static str> {
    change.name().or(was_there.then_some(if record.redirect.is_some() { "redirected" } else { "failed" }))
}

async fn each_page(client: &Client, run: &Run, mut visit: impl FnMut(String)) -> Result<()> {
    let mut pages = Pager::of(client, run, false);
    while let Some(records) = pages.next().await? {
        records.into_iter().filter(Record::is_page).for_each(|page| visit(page.url));
    }
    Ok(())
}

async fn each_known(client: &Client, run: &Run, mut visit: impl FnMut(String)) -> Result<()> {
    let mut cursor = Default::default();
    loop {
        let reply = client.read_known(ReadKnownRequest { name: run.name.clone(), cursor }).await?;
        reply.urls.into_iter().for_each(&mut visit);
        if reply.cursor.is_empty() {
            return Ok(());
        }
        cursor = reply.cursor;
    }
}

impl Comparison<'_> {
    fn urls(&self, verdict: &str) -> &[String] {
        self.urls.get(verdict).map_or(&[], Vec::as_slice)
    }

    fn count(&self, verdict: &str) -> usize {
        if verdict == "unchanged" { self.unchanged } else { self.urls(verdict).len() }
    }

    /// In words, the counts come last, where a long list leaves them in sight.
    pub fn show(&self, as_json: bool) -> Result<()> {
        let (run, listed) = (self.run, VERDICTS.into_iter().filter(|&verdict| verdict != "unchanged"));
        if as_json {
            let counts = Value::from_iter(VERDICTS.map(|verdict| (verdict, self.count(verdict))));
            let urls = Map::from_iter(listed.map(|verdict| (verdict.into(), self.urls(verdict).into())));
            return print(
                json!({"name": run.name, "from": self.from, "run": run.number, "counts": counts, "urls": urls}),
            );
        }
        let mut text = String::new();
        for verdict in listed {
            self.urls(verdict).iter().for_each(|url| _ = writeln!(text, "{verdict:<11}{url}"));
        }
        let gap = if text.is_empty() { "" } else { "\n" };
        _ = write!(text, "{gap}{}, from run {} to run {}{}:", run.name, self.from, run.number, if_unfinished(run));
        for (at, verdict) in VERDICTS.into_iter().enumerate() {
            if at < 4 || self.count(verdict) > 0 {
                _ = write!(text, "\n  {verdict:<10} {:>10}", HumanCount(self.count(verdict) as u64).to_string());
            }
        }
        print(text)
    }
}
