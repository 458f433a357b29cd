use std::{fmt::Write, path::PathBuf};

use clap::{Arg, Args};
use serde_json::{Value, json};
use trawlnet_export::{Needs, Objects, Selection, Table};
use trawlnet_proto::{Seed, Spec};

use crate::{
    error::{Error, Result},
    inspection::{Inspection, Inspector, Link},
    machine,
    options::CrawlOptions,
    seeds::{BATCH_SEEDS, Seeds},
    summary::counted,
    terminal::print,
};

/// In words, a longer value is cut.
const MAX_VALUE_CHARS: usize = 200;

/// The flags of a crawl that mean nothing for one page. They are taken, so that a crawl's can be pasted.
const IDLE_FLAGS: &str = "max-pages max-pages-per-domain max-time no-recheck max-age skip-cached always-fetch \
    never-cache rate max-in-flight max-errors per-domain per-address per-proxy per-proxy-domain";

fn hidden_if_idle(flag: Arg) -> Arg {
    if IDLE_FLAGS.split(' ').any(|idle| flag.get_long() == Some(idle)) { flag.hide(true) } else { flag }
}

/// Show what a crawl would make of one page: robots.txt, its rule, its fields, and each link
#[derive(Args)]
#[command(mut_args = hidden_if_idle, after_help = "Examples:
  trawlnet inspect https://shop.example/item/1 --field price=.price
  trawlnet inspect https://books.example/list/1 --project books.toml")]
pub struct Inspect {
    /// The page. Its links are judged as if it were the seed, unless the project file lists seeds
    url: String,
    /// A TOML or JSON file, as for `crawl`
    #[arg(long, value_name = "FILE")]
    project: Option<PathBuf>,
    /// Print one object, with nothing cut short
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub options: CrawlOptions,
    /// The project file's.
    #[arg(skip)]
    pub seeds: Vec<String>,
}

impl Inspect {
    pub async fn run(self) -> Result<()> {
        let mut spec = self.options.spec(Needs::default(), None)?;
        let table = Table::of_records(&spec, &Selection::default())?;
        spec.extraction.get_or_insert_default().with_links = true;
        let page = seeds_of(&[self.url], &mut spec).await?.remove(0);
        let seeds = if self.seeds.is_empty() { Vec::new() } else { seeds_of(&self.seeds, &mut spec).await? };
        let is_seed = seeds.is_empty() || seeds.iter().any(|seed| seed.url == page.url);
        let worker = machine::worker_for(&spec, None, &self.options.browser)?;
        let mut inspector = Inspector::new(spec, worker, &page, &seeds);
        inspector.import(&self.options.access.cookies().map_err(Error::Usage)?);
        let found = inspector.inspect(page.url, is_seed).await;

        let mut line = Vec::new();
        let written = found.record.iter().try_for_each(|record| Objects::new(&table).write(record, &mut line));
        let record =
            written.map(|()| serde_json::from_slice(&line).ok()).map_err(|error| Error::Failed(error.to_string()))?;
        let rules = &self.options.keep.recipe.rule;
        let rule = found.rule.map(|at| json!({"number": at + 1, "match": rules[at].patterns}));
        let report = to_json(&found, record.unwrap_or_default(), rule.unwrap_or_default());
        if self.json { print(report) } else { print(in_words(&found, &report, !rules.is_empty())) }?;
        match found.record.as_ref().map(|record| &record.error) {
            Some(Some(error)) => Err(Error::Failed(format!("{} cannot be fetched: {error}", found.url))),
            _ => Ok(()),
        }
    }
}

async fn seeds_of(typed: &[String], spec: &mut Spec) -> Result<Vec<Seed>> {
    Seeds::open(typed, None, None).await?.batch(BATCH_SEEDS, spec).await
}

fn to_json(found: &Inspection, record: Value, rule: Value) -> Value {
    let link = |Link { url, kind, skipped }: &Link| {
        let (reason, detail) = skipped.clone().unzip();
        json!({"url": url, "kind": kind, "followed": skipped.is_none(), "reason": reason, "detail": detail})
    };
    let leads = found.record.iter().flat_map(|record| &record.leads);
    let carried = leads.flat_map(|leads| &leads.carried);
    json!({
        "url": found.url,
        "redirects": Value::from_iter(found.redirects.iter().map(|(url, status)| json!({"url": url, "status": status}))),
        "robots": found.robots,
        "skipped": found.skipped.as_ref().map(|reason| reason.name()),
        "rule": rule,
        "record": record,
        "rendered": found.record.as_ref().is_some_and(|page| page.version().is_rendered),
        "dropped": found.record.as_ref().is_some_and(|page| page.is_dropped),
        "carried": Value::from_iter(carried.map(|to| (&to.url, serde_json::from_str(&to.fields).unwrap_or(Value::Null)))),
        "links": Value::from_iter(found.links.iter().map(link)),
    })
}

/// Values are shown as JSON, whose escapes keep a page from writing to the terminal.
fn in_words(found: &Inspection, report: &Value, has_rules: bool) -> String {
    let (mut text, record) = (found.url.clone(), &report["record"]);
    let mut line =
        |label: &str, words: String| _ = write!(text, "\n  {label:<11}{}", words.replace(char::is_control, " "));
    found.redirects.iter().for_each(|(url, status)| line("redirected", format!("from {url} ({status})")));
    line("robots.txt", found.robots.clone());
    if let Some(reason) = &found.skipped {
        line("skipped", format!("a link to it would not be followed: {}", why(reason.name(), &reason.detail())));
    }
    match found.rule {
        Some(at) if report["rule"]["match"] == json!([]) => line("rule", format!("{}, which is for any page", at + 1)),
        Some(at) => line("rule", format!("{}, matching {}", at + 1, report["rule"]["match"])),
        None if has_rules => line("rule", "none matches".into()),
        None => {}
    }
    if let Some(page) = found.record.as_ref().filter(|page| page.error.is_none()) {
        line("response", format!("{} {}, {}", page.status(), page.content_type(), bytesize::ByteSize(page.size())));
    }
    if let Some(page) = &found.record {
        page.version().is_rendered.then(|| line("rendered", "in a browser".into()));
        page.is_dropped.then(|| line("dropped", "a step leaves this record out".into()));
    }
    for key in ["title", "meta", "text", "markdown", "simhash"].into_iter().filter(|key| !record[key].is_null()) {
        line(key, shortened(&record[key]));
    }
    let entries = |object: &Value| object.as_object().cloned().unwrap_or_default();
    entries(&record["fields"]).iter().for_each(|(name, value)| line("field", format!("{name} = {}", shortened(value))));
    if let Some(rows) = record["rows"].as_array() {
        line("rows", rows.len().to_string());
        rows.iter().for_each(|row| line("", shortened(row)));
    }
    entries(&report["carried"])
        .iter()
        .for_each(|(url, fields)| line("carries", format!("{} to {url}", shortened(fields))));
    if found.record.is_some() {
        let skipped = found.links.iter().filter(|link| link.skipped.is_some()).count();
        line("links", format!("{}, {skipped} skipped", counted(found.links.len() as u64, "URL")));
    }
    for Link { url, kind, skipped } in &found.links {
        match skipped {
            None if *kind == "link" => line("  follow", url.clone()),
            None => line("  follow", format!("{url}  ({kind})")),
            Some((reason, detail)) => line("  skip", format!("{url}  ({})", why(reason, detail))),
        }
    }
    text
}

fn why(reason: &str, detail: &Option<String>) -> String {
    detail.as_ref().map_or_else(|| reason.into(), |detail| format!("{reason}: {detail}"))
}

fn shortened(value: &Value) -> String {
    let text = value.to_string();
    text.char_indices().nth(MAX_VALUE_CHARS).map_or_else(|| text.clone(), |(cut, _)| format!("{}…", &text[..cut]))
}
