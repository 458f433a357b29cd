//! A run in words: what it found, and why it found no more.

use std::{collections::BTreeMap, fmt::Display, time::Duration};

use bytesize::ByteSize;
use indicatif::HumanCount;
use trawlnet_proto::{Change, Fill, MAX_FIELDS, Record, Run, RunState, Skip, unix_ms};
use trawlnet_shared::urls::{Parts, domain_of};

/// The skip reasons that explain no missing page.
const NOT_OF_LINKS: [&str; 2] = [Skip::NO_HTTPS, Skip::UNREAD_SITEMAP];

pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count), if count == 1 { "" } else { "s" })
}

/// The counts, with failures and skips by reason, on indented lines.
pub fn breakdown(run: &Run) -> String {
    let tally = run.tally();
    let statuses = |range| tally.statuses.range(range).map(|(status, &count)| (format!("HTTP {status}"), count));
    let named = |counts: &BTreeMap<String, u64>| counts.clone().into_iter();
    let changes = Change::VERDICTS.map(|change| (change.name().unwrap_or_default().into(), tally.changed(change)));
    let unreached = if run.is_open() || run.spec().cache().skips { 0 } else { tally.unreached() };
    let lines = [
        ("succeeded", vec![(format!("{} in all", ByteSize(tally.bytes)), tally.succeeded)], false),
        ("redirected", statuses(300..400).filter(|(name, _)| name != "HTTP 304").collect(), true),
        ("failed", statuses(400..u32::MAX).chain(named(&tally.errors)).collect(), true),
        ("skipped", named(&tally.skips).collect(), true),
        ("rendered", vec![("in a browser".into(), tally.rendered)], false),
        ("dropped", vec![("by a step".into(), tally.dropped)], false),
        ("compared", changes.into_iter().filter(|_| tally.known.is_some()).collect(), true),
        ("reused", vec![("after a 304".into(), tally.revalidated), ("from the cache".into(), tally.from_cache)], true),
        ("unlinked", vec![("known pages, which --no-recheck would leave alone".into(), tally.unlinked)], false),
        ("unreached", vec![(format!("known pages; `trawlnet diff {}` lists them", run.name), unreached)], false),
        ("sitemaps", vec![("read".into(), tally.sitemaps)], false),
        ("queued", vec![(if tally.is_out_of_time { "when the time was up" } else { "" }.into(), tally.queued)], false),
    ];
    let line = |(label, mut reasons, is_itemised): (&str, Vec<(String, u64)>, bool)| {
        reasons.retain(|&(_, count)| count > 0);
        reasons.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let total = reasons.iter().map(|(_, count)| count).sum();
        let item = |(reason, count): (String, u64)| {
            if is_itemised { format!("{reason}: {}", HumanCount(count)) } else { reason }
        };
        let items = reasons.into_iter().map(item).collect::<Vec<_>>().join(", ");
        (total > 0)
            .then(|| format!("\n  {label:<10} {:>10}  {items}", HumanCount(total).to_string()).trim_end().to_owned())
    };
    let too_many =
        tally.has_too_many_fields.then(|| format!("\n  Steps made over {MAX_FIELDS} fields; only JSONL has the rest."));
    lines.into_iter().filter_map(line).chain(fill_rates(run)).chain(too_many).collect()
}

/// A field that is seldom found has the wrong selector, or the wrong rule.
pub fn fill_rates(run: &Run) -> impl Iterator<Item = String> {
    let width = run.fills().map(|(name, _)| name.chars().count()).max().unwrap_or_default();
    run.fills().enumerate().map(move |(at, (name, Fill { sought, found }))| {
        let rate = match (100 * u128::from(found)).checked_div(sought.into()) {
            Some(percent) => format!("{percent:>3}%  {} of {}", HumanCount(found), HumanCount(sought)),
            None => "never sought: no page or row matched its rule".into(),
        };
        format!("\n  {:<10} {name:<width$}  {rate}", if at == 0 { "fields" } else { "" })
    })
}

pub fn if_unfinished(run: &Run) -> &'static str {
    match run.state() {
        RunState::Crawled | RunState::Finished => "",
        RunState::Cancelled => ", which was cancelled",
        _ => ", which is unfinished",
    }
}

/// For patterns that have matched nothing, of which one may have been meant as a prefix.
pub fn if_exact(flag: &str, globs: &[String]) -> Option<String> {
    let glob = globs.iter().find(|glob| !glob.contains('*'))?;
    Some(format!("{flag} {glob} matches only that very URL; for all that start so, end it with *."))
}

pub fn if_none_excluded(run: &Run) -> Option<String> {
    let hint = if_exact("--exclude", &run.spec().frontier().exclude)?;
    (run.tally().skipped(Skip::EXCLUDE) == 0).then(|| format!("Nothing was excluded. {hint}"))
}

pub fn waits_for_browser(run: &Run) -> bool {
    run.state() == RunState::Running && run.tally().lacks_browser
}

pub fn why_stopped(run: &Run) -> Option<String> {
    run.tally().stopped_by.as_ref().map(|cause| format!("paused {cause}"))
}

/// From its start to its end or to now, interruptions included.
pub fn age(run: &Run) -> impl Display {
    let millis = (run.ended_at.unwrap_or_else(unix_ms) - run.started_at).max(0).cast_unsigned();
    match millis {
        ..60_000 => format!("{:.2}s", millis as f64 / 1000.0),
        _ => humantime::format_duration(Duration::from_secs(millis / 1000)).to_string(),
    }
}

/// Whether a crawl that looks beyond its seeds ended with little but its seeds and their redirects.
pub fn found_only_seeds(run: &Run) -> bool {
    let tally = run.tally();
    let has_skipped_on_purpose = tally.skipped(Skip::CACHED) > 0 || !run.spec().extraction().steps.is_empty();
    run.spec().frontier().follows_anything()
        && !has_skipped_on_purpose
        && tally.records - tally.redirects() <= tally.seeds
}

/// Whether it has scrolled, clicked or found rows, so that one page may be all that was wanted.
fn has_harvested(run: &Run) -> bool {
    let extraction = run.spec().extraction();
    extraction.rendering.as_ref().is_some_and(|browser| browser.scrolls > 0 || browser.click.is_some())
        || extraction.fields.iter().zip(&run.tally().fills).any(|(field, fill)| field.is_of_rows && fill.found > 0)
}

/// `skips` is a sample of the run's.
pub fn why_only_seeds(run: &Run, skips: &[Skip]) -> Option<String> {
    let tally = run.tally();
    let of_links = tally.skips.iter().filter(|(reason, _)| !NOT_OF_LINKS.contains(&reason.as_str()));
    let commonest = of_links.max_by_key(|&(reason, count)| (reason != Skip::SCOPE, count));
    let (cause, fix) = match commonest.map(|(reason, _)| reason.as_str()) {
        _ if tally.is_out_of_time => ("the time was up", "raise --max-time".into()),
        _ if tally.queued > 0 => ("the page limit was reached", "raise --max-pages".into()),
        Some(Skip::SCOPE) => {
            ("every link leads out of scope", format!("--scope {} would follow some", wider_scope(skips)))
        }
        Some(Skip::INCLUDE) => {
            ("no link matches --include", "a pattern must match the whole path and query, so end it with *".into())
        }
        Some(Skip::EXCLUDE) => ("the links match --exclude", "narrow that pattern".into()),
        Some(Skip::DOMAIN_BUDGET) => ("the budget was spent", "raise --max-pages-per-domain".into()),
        Some(Skip::MAX_DEPTH) => ("the links are too deep", "raise --max-depth".into()),
        Some(Skip::ROBOTS) => {
            ("robots.txt forbids the links", "if the site is your own, --ignore-robots fetches them".into())
        }
        Some(Skip::NOFOLLOW) => {
            ("the page asks that its links not be followed (nofollow)", "give them as seeds".into())
        }
        Some(Skip::BLOCKED) => ("the links match --block-domain", "narrow that list".into()),
        Some(Skip::TRAP) => ("the links repeat themselves, as in a trap", "--max-repeats 0 would follow them".into()),
        _ if !run.spec().frontier().follow_links => {
            ("no sitemap or feed lists a page", "--follow links would look for more".into())
        }
        _ if run.spec().frontier().leaves_folder => {
            ("its rule chose no link", "`trawlnet inspect` shows what the rule makes of the page".into())
        }
        _ if has_harvested(run) => return None,
        _ if run.spec().extraction().rendering.is_some() => {
            ("it has no links to other pages", "--wait-for, --scroll or --click may bring them".into())
        }
        _ => ("it has no links to other pages", "if JavaScript makes them, --render finds them".into()),
    };
    Some(format!("Only the {} fetched: {cause}; {fix}.", if tally.seeds == 1 { "seed was" } else { "seeds were" }))
}

/// The narrowest that takes in one of these links.
fn wider_scope(skips: &[Skip]) -> &'static str {
    let hosts = || {
        skips.iter().map(|skip| [&skip.url, skip.parent()].map(|url| Parts::of(url).host.trim_start_matches("www.")))
    };
    if hosts().any(|[link, page]| link == page) {
        "host"
    } else if hosts().any(|[link, page]| domain_of(link) == domain_of(page)) {
        "site"
    } else {
        "all"
    }
}

/// Whether this record can explain a run in which nothing succeeded.
pub fn is_dead_end(record: &Record) -> bool {
    !record.succeeded() && (record.redirect.is_none() || record.redirect_skipped.is_some())
}

pub fn why_no_success(run: &Run, dead_end: Option<&Record>, skips: &[Skip]) -> String {
    let cause = match (dead_end, skips.iter().find(|skip| !NOT_OF_LINKS.contains(&skip.reason.as_str()))) {
        (Some(Record { url, error: Some(error), .. }), _) => format!("{url}: {error}"),
        (Some(page @ Record { redirect_skipped: Some(reason), .. }), _) => {
            format!("{} redirects to {}, which was not followed ({reason})", page.url, page.redirect())
        }
        (Some(page), _) => format!("{} answered {}", page.url, page.status()),
        (None, _) if run.tally().is_out_of_time => "the time was up first; raise --max-time".into(),
        (None, Some(skip)) if skip.reason == Skip::BLOCKED => format!("{} matches --block-domain", skip.url),
        (None, Some(skip)) if skip.reason == Skip::STEP => format!("{}: {}", skip.url, skip.detail()),
        (None, Some(skip)) => format!("{} is forbidden by {}", skip.url, skip.detail.as_ref().unwrap_or(&skip.reason)),
        (None, None) => "the seeds' redirects lead to no page".into(),
    };
    format!("no page succeeded: {cause}")
}
