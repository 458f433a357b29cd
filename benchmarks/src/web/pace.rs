//! Gaps, requests in flight and the steady rate, worked out from the log of visits.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::{Resource, Visit};

/// Of every request to one domain, robots.txt included.
#[derive(Clone, Copy, Debug)]
pub struct DomainPace {
    pub domain: u32,
    pub smallest_gap: Option<Duration>,
    pub peak_in_flight: u32,
}

impl DomainPace {
    /// For each domain that was visited.
    pub fn of(visits: &[Visit]) -> Vec<Self> {
        let mut times = BTreeMap::<u32, (Vec<SystemTime>, Vec<SystemTime>)>::new();
        for visit in visits {
            let (arrivals, answers) = times.entry(visit.domain).or_default();
            arrivals.push(visit.arrived);
            answers.push(visit.answered);
        }
        let pace = |(domain, (mut arrivals, mut answers)): (u32, (Vec<SystemTime>, Vec<SystemTime>))| {
            // A busy server reads its connections in any order.
            arrivals.sort_unstable();
            answers.sort_unstable();
            let gaps = arrivals.windows(2).filter_map(|pair| pair[1].duration_since(pair[0]).ok());
            let in_flight = (1u32..).zip(&arrivals).map(|(arrived, now)| {
                arrived.saturating_sub(answers.partition_point(|answered| answered < now) as u32)
            });
            Self { domain, smallest_gap: gaps.min(), peak_in_flight: in_flight.max().unwrap_or(0) }
        };
        times.into_iter().map(pace).collect()
    }
}

/// Of the whole web. Each extreme comes with the domain that saw it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pace {
    pub smallest_gap: Option<(Duration, u32)>,
    pub peak_in_flight: Option<(u32, u32)>,
    /// Without the first and last fifth of the pages. None if the rest took under a second.
    pub steady_pages_per_second: Option<f64>,
    /// Visits that have no time from the kernel.
    pub unstamped: usize,
}

impl Pace {
    pub fn of(visits: &[Visit]) -> Self {
        let domains = DomainPace::of(visits);
        Self {
            smallest_gap: domains.iter().filter_map(|pace| Some((pace.smallest_gap?, pace.domain))).min(),
            peak_in_flight: domains.iter().map(|pace| (pace.peak_in_flight, pace.domain)).max(),
            steady_pages_per_second: steady_rate(visits),
            unstamped: visits.iter().filter(|visit| !visit.is_stamped_by_kernel).count(),
        }
    }
}

fn steady_rate(visits: &[Visit]) -> Option<f64> {
    let of_pages = visits.iter().filter(|visit| matches!(visit.resource, Resource::Page(_)));
    let mut arrivals: Vec<_> = of_pages.map(|visit| visit.arrived).collect();
    arrivals.sort_unstable();
    let (first, last) = (arrivals.len() / 5, arrivals.len() * 4 / 5);
    // Whole seconds: domains paced at 1 s come in waves, and part of a wave would inflate the rate.
    let seconds = arrivals.get(last)?.duration_since(arrivals[first]).ok()?.as_secs();
    let end = arrivals[first] + Duration::from_secs(seconds);
    (seconds > 0).then(|| arrivals[first..].partition_point(|&arrived| arrived < end) as f64 / seconds as f64)
}
