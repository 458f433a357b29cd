//! What became of a URL, in words.

use std::{fmt::Write, time::Duration};

use humantime::format_duration;
use serde_json::{Value, json};
use trawlnet_export::rfc3339;
use trawlnet_proto::{Attempt, Explanation, Record, Run, RunState, Skip, Source, StatusReply, Waiting};

use crate::summary::counted;

pub struct Answer<'a> {
    found: &'a Explanation,
    run: &'a Run,
    state: &'static str,
    because: String,
    attempts: Vec<Attempt>,
}

impl<'a> Answer<'a> {
    pub fn of(found: &'a Explanation, run: &'a Run, store: &StatusReply) -> Self {
        let (state, because, attempts) = match (&found.record, &found.skip, &found.waiting) {
            (Some(record), ..) => {
                let last = Attempt { at: record.fetched_at, outcome: outcome(record) };
                let attempts = [&record.provenance().attempts[..], &[last]].concat();
                (if record.failed() { "failed" } else { "fetched" }, of_record(record), attempts)
            }
            (_, Some(skip), _) => ("skipped", of_skip(skip, found, run), Vec::new()),
            (_, _, Some(waiting)) => {
                let forbidden = found
                    .robots_line
                    .as_ref()
                    .map(|line| format!("it will be skipped, since robots.txt forbids it: {line}"));
                ("queued", forbidden.unwrap_or_else(|| of_waiting(waiting, run, store)), waiting.attempts.clone())
            }
            _ if found.is_held => (
                "fetched",
                "its record waits for the end of its redirects, or for the queue to run dry".into(),
                Vec::new(),
            ),
            _ => ("never linked", of_unlinked(found, run), Vec::new()),
        };
        Self { found, run, state, because, attempts }
    }

    /// From the seed down.
    fn path(&self) -> impl Iterator<Item = &Record> {
        self.found.path.iter().rev()
    }

    pub fn to_json(&self) -> Value {
        let Explanation { url, record, skip, earlier, earlier_run, .. } = self.found;
        let attempt = |attempt: &Attempt| json!({"at": rfc3339(attempt.at), "outcome": attempt.outcome});
        json!({
            "url": url,
            "run": self.run.number,
            "state": self.state.replace(' ', "_"),
            "because": self.because,
            "status": record.as_ref().and_then(|record| record.status),
            "change": record.as_ref().and_then(|record| record.change().name()),
            "reason": skip.as_ref().map(|skip| &skip.reason),
            "attempts": Value::from_iter(self.attempts.iter().map(attempt)),
            "path": Value::from_iter(self.path().map(|step| step.url.as_str())),
            "earlier": earlier.as_ref().map(|page| json!({"run": earlier_run, "fetched_at": rfc3339(page.fetched_at)})),
        })
    }

    pub fn in_words(&self) -> String {
        let mut text = format!("{}: {}, in run {} of {}", self.found.url, self.state, self.run.number, self.run.name);
        let mut line =
            |label: &str, words: String| _ = write!(text, "\n  {label:<10}{}", words.replace(char::is_control, " "));
        line("", self.because.clone());
        if self.attempts.len() > usize::from(self.state == "fetched") {
            self.attempts
                .iter()
                .for_each(|attempt| line("attempt", format!("{}  {}", rfc3339(attempt.at), attempt.outcome)));
        }
        let start = self.found.path.last().or(self.found.record.as_ref());
        match start.map(|start| (start.parent.is_some(), start.depth)) {
            Some((true, depth)) => line("path", format!("… {} from a seed", counted(depth.into(), "link"))),
            Some((false, 1..)) => line("path", "known from an earlier run; nothing leads to it now".into()),
            _ if self.found.path.is_empty() && self.state != "never linked" => line("path", "it is a seed".into()),
            _ => {}
        }
        for step in self.path() {
            let role = match (step.status, &step.redirect, &step.parent) {
                (None, ..) if step.fetched_at == 0 => "listed in",
                (_, Some(_), _) => "redirect",
                (_, _, None) if step.depth == 0 => "seed",
                _ => "link on",
            };
            line(role, step.url.clone());
        }
        if let Some(page) =
            self.found.earlier.as_ref().filter(|_| !self.found.record.as_ref().is_some_and(Record::is_page))
        {
            line("earlier", format!("a page in run {}, at {}", self.found.earlier_run, rfc3339(page.fetched_at)));
        }
        text
    }
}

fn outcome(record: &Record) -> String {
    record.error.clone().unwrap_or_else(|| format!("HTTP {}", record.status()))
}

fn of_record(record: &Record) -> String {
    let how = match record.provenance().source() {
        Source::Site => "",
        Source::Revalidated => ", as the site confirmed with a 304",
        Source::Cache => ", from the cache",
    };
    let target = record.redirect.iter().map(|target| format!("; it redirects to {target}"));
    let unfollowed = record.redirect_skipped.iter().map(|reason| format!(", which was not followed ({reason})"));
    let change = record.change().name().map(|change| format!("; {change}"));
    let dropped = record.is_dropped.then(|| "; a step dropped its record".into());
    let rest = String::from_iter(target.chain(unfollowed).chain(change).chain(dropped));
    format!("{} at {}{how}{rest}", outcome(record), rfc3339(record.fetched_at))
}

fn of_skip(skip: &Skip, found: &Explanation, run: &Run) -> String {
    let (frontier, detail) = (run.spec().frontier(), skip.detail());
    let words = match skip.reason.as_str() {
        Skip::ROBOTS => format!(
            "{detail} forbids it{}",
            String::from_iter(found.robots_line.iter().map(|line| format!(": {line}")))
        ),
        Skip::SCOPE => format!(
            "it is outside --scope {}",
            frontier.scope().as_str_name().trim_start_matches("SCOPE_").to_lowercase()
        ),
        Skip::INCLUDE => format!("it matches no --include pattern: {}", frontier.include.join(" ")),
        Skip::EXCLUDE => format!("it matches --exclude {detail}"),
        Skip::MAX_DEPTH => format!("it has depth {}, past --max-depth {}", skip.depth, frontier.max_depth()),
        Skip::DOMAIN_BUDGET => {
            format!("its domain had reached --max-pages-per-domain {}", frontier.max_pages_per_domain())
        }
        Skip::NOFOLLOW => "only pages that ask that their links not be followed link to it".into(),
        Skip::BLOCKED => "its host matches --block-domain".into(),
        Skip::TRAP => {
            format!("it repeats a segment or a parameter more than --max-repeats {} times", frontier.max_repeats)
        }
        Skip::URL_LENGTH => "its URL is too long".into(),
        Skip::ROBOTS_FILE => "robots.txt is read, and gets no record".into(),
        Skip::NO_HTTPS => format!("http was tried instead, after {detail}"),
        Skip::CACHED => "an earlier run has it, and --skip-cached was given".into(),
        _ => detail.into(),
    };
    format!("{words} ({})", skip.reason)
}

fn of_waiting(waiting: &Waiting, run: &Run, store: &StatusReply) -> String {
    let tally = run.tally();
    match (run.state(), waiting.held_until) {
        (RunState::Cancelled, _) => "the run was cancelled first".into(),
        (RunState::Paused, _) => {
            format!("it waits for the run, which is paused {}", tally.stopped_by()).trim_end().into()
        }
        (RunState::Running, _) if !store.is_led => {
            "it waits for the run, which was interrupted; its `crawl` command resumes it".into()
        }
        (RunState::Running, _) if store.is_through_leader && store.workers == 0 => "it waits for a worker".into(),
        (RunState::Running, _) if tally.lacks_browser => "it waits for a worker that has a browser".into(),
        (RunState::Running, Some(until)) => format!("it waits until {}, as the site asked", rfc3339(until)),
        (RunState::Running, _) if waiting.lacks_robots => "it waits for its site's robots.txt".into(),
        (RunState::Running, _) if !waiting.attempts.is_empty() => "it waits for its next attempt".into(),
        (RunState::Running, _) if waiting.ahead == 0 => "it is next on its domain, or being fetched".into(),
        (RunState::Running, _) => {
            let delay = Duration::from_micros(waiting.delay_us);
            let wait = Duration::from_secs(delay.mul_f64(waiting.ahead as f64).as_secs());
            let pace = format!(": about {} at one request each {}", format_duration(wait), format_duration(delay));
            format!(
                "it waits behind {} on its domain{}",
                counted(waiting.ahead, "URL"),
                if wait.is_zero() { "" } else { &pace }
            )
        }
        _ if tally.is_out_of_time => "the run reached its limit first, --max-time".into(),
        _ => format!("the run reached its limit first, --max-pages {}", run.spec().frontier().max_pages()),
    }
}

fn of_unlinked(found: &Explanation, run: &Run) -> String {
    let frontier = run.spec().frontier();
    let cause = match (frontier.follows_anything(), frontier.leaves_folder) {
        (false, _) => "it is no seed, and the crawl follows nothing",
        (true, true) => "it is no seed, and no link that the rules chose, sitemap or feed leads to it",
        (true, false) => "it is no seed, and no fetched page, sitemap or feed leads to it",
    };
    let so_far = if run.is_open() || run.tally().queued > 0 { " so far" } else { "" };
    let refusal = found.refusal.iter().map(|skip| format!("; if one did, {}", of_skip(skip, found, run)));
    format!("{cause}{so_far}{}", String::from_iter(refusal))
}
