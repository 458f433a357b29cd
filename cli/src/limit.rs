//! A running crawl in words: what holds it back, and when it will end.

use std::time::Duration;

use humantime::format_duration;
use trawlnet_proto::{DomainPace, Limit, LimitKind, Run};

use crate::summary::counted;

/// With what would lift it.
pub fn in_words(limit: &Limit, run: &Run) -> String {
    let domains = || {
        let named = limit.domains.iter().map(|domain| format!("{} ({})", domain.domain, pace(domain)));
        let others = limit.domain_count.saturating_sub(limit.domains.len() as u64);
        let others = (others > 0).then(|| format!(" and {}", counted(others, "other domain")));
        Vec::from_iter(named).join(", ") + &others.unwrap_or_default()
    };
    match limit.kind() {
        LimitKind::Politeness => format!("politeness on {}; more workers would not help", domains()),
        LimitKind::Retries => format!("trouble with {}; a faster pace would not help", domains()),
        LimitKind::Rate => format!("the crawl's own {}", own_limits(run)),
        LimitKind::Workers => "too few workers: those that it has are fully used".into(),
        LimitKind::NoWorkers => "too few workers: none is at work; `trawlnet worker` starts one".into(),
        LimitKind::NoBrowser => "too few workers: none has a browser".into(),
        LimitKind::Database => "the database, which takes results no faster; more workers would not help".into(),
        LimitKind::Sites if limit.domain_count > 0 => format!("slow answers from {}", domains()),
        LimitKind::Sites => "the sites' answers: every URL that is known so far is being fetched".into(),
        LimitKind::Client if run.tally().seeding_closed => "the program that reads it, which may add more URLs".into(),
        LimitKind::Client => "the rest of its seeds, which have not been sent yet".into(),
    }
}

fn own_limits(run: &Run) -> String {
    let (pace, has_proxies) = (run.spec().pace(), !run.spec().access().proxies.is_empty());
    let flags = [
        (pace.interval_ns.is_some(), "--rate"),
        (pace.max_in_flight.is_some(), "--max-in-flight"),
        (has_proxies, "proxies"),
    ];
    Vec::from_iter(flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag))).join(" or ")
}

pub fn pace(domain: &DomainPace) -> String {
    let (held, delay) =
        (roughly(domain.held_for_ms as f64 / 1000.0), format_duration(Duration::from_micros(domain.delay_us)));
    let at_once = format!("{} at a time", counted(domain.slots.into(), "request"));
    match domain {
        DomainPace { held_for_ms: 1.., is_unreachable: true, .. } => format!("unreachable, next try in {held}"),
        DomainPace { held_for_ms: 1.., fails_with: Some(failure), .. } => {
            format!("failing: {failure}, next try in {held}")
        }
        DomainPace { fails_with: Some(failure), .. } => format!("failing: {failure}"),
        DomainPace { held_for_ms: 1.., .. } => format!("paused for {held} at its wish"),
        DomainPace { silent_for_ms: silence @ 1.., .. } => {
            format!("no request has ended for {}", roughly(*silence as f64 / 1000.0))
        }
        DomainPace { is_crawl_delay: true, .. } => format!("Crawl-delay of {delay}"),
        DomainPace { delay_us: 1.., is_another_crawl_s: true, .. } => format!("another crawl's delay of {delay}"),
        DomainPace { delay_us: 1.., .. } => format!("one request each {delay}"),
        DomainPace { is_recovering: true, .. } => format!("{at_once} since a pause"),
        _ => at_once,
    }
}

/// The URLs that it has yet to fetch, as far as they are known.
pub fn remaining(run: &Run) -> u64 {
    let tally = run.tally();
    tally.queued.min(run.spec().frontier().max_pages.map_or(u64::MAX, |most| most.saturating_sub(tally.records)))
}

/// At the present rate, or its slowest domain's, with a word on how sure that is. `None` while nothing moves.
pub fn time_left(run: &Run) -> Option<(&'static str, f64)> {
    let (tally, frontier) = (run.tally(), run.spec().frontier());
    let is_held = tally.limit.as_ref().is_some_and(|limit| {
        limit.kind() == LimitKind::Retries
            || !limit.domains.is_empty() && limit.domains.iter().all(|domain| domain.held_for_ms > 0)
    });
    let may_grow = (frontier.follows_anything() || !tally.seeding_closed) && remaining(run) == tally.queued;
    let bound = match (may_grow, frontier.max_pages_per_domain.is_some()) {
        (true, false) => "at least",
        (false, true) => "at most",
        _ => "about",
    };
    let by_rate = (tally.per_second > 0.0 && !is_held && remaining(run) > 0)
        .then(|| (bound, (remaining(run) as f32 / tally.per_second).max(tally.slowest_domain_seconds).into()));
    let by_clock =
        run.spec().pace().max_time_ms.map(|most| ("at most", most.saturating_sub(tally.active_ms) as f64 / 1000.0));
    by_rate.into_iter().chain(by_clock).min_by(|one, other| one.1.total_cmp(&other.1))
}

/// In two units at most.
pub fn roughly(seconds: f64) -> String {
    let seconds = seconds.ceil() as u64;
    match seconds {
        ..60 => format!("{seconds}s"),
        60..600 => format!("{}m {}s", seconds / 60, seconds % 60),
        600..3600 => format!("{}m", seconds / 60),
        3600..86_400 => format!("{}h {}m", seconds / 3600, seconds / 60 % 60),
        _ => format!("{}d {}h", seconds / 86_400, seconds / 3600 % 24),
    }
}
