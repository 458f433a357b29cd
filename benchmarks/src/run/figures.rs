//! What one timed crawl gave, and the medians of several.

use serde::Serialize;

use super::Usage;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Figures {
    pub name: String,
    pub urls: u32,
    pub domains: u32,
    /// From starting the `crawl` command to the last committed record.
    pub seconds: f64,
    pub pages_per_second: f64,
    pub bare_pages_per_second: Option<f64>,
    pub share_of_bare: Option<f64>,
    /// As the web saw it, without the first and last fifth of the pages.
    pub steady_pages_per_second: Option<f64>,
    /// The steady rate, against the most that the delay allows.
    pub share_of_allowed: Option<f64>,
    pub times_one_worker: Option<f64>,
    pub seconds_to_seed: Option<f64>,
    /// From starting a coordinator on a store that holds the seeds.
    pub seconds_to_first_request: Option<f64>,
    pub smallest_gap_ms: Option<f64>,
    /// On one domain.
    pub peak_in_flight: Option<u32>,
    /// Empty for an existing cluster.
    pub processes: Vec<Usage>,
    pub coordinator_and_postgres_us_per_url: Option<f64>,
    /// Empty if every URL was fetched exactly once, politely, and has a record.
    pub faults: Vec<String>,
}

impl Figures {
    /// Of one or more runs of the same crawl. The audit's findings are the worst of any run.
    pub fn median(runs: &[&Self]) -> Self {
        let optional = |figure: &dyn Fn(&Self) -> Option<f64>| median(runs.iter().filter_map(|run| figure(run)));
        let of = |figure: &dyn Fn(&Self) -> f64| optional(&|run| Some(figure(run))).unwrap_or_default();
        let processes = runs[0].processes.iter().enumerate().map(|(index, usage)| Usage {
            name: usage.name.clone(),
            cpu_seconds: of(&|run| run.processes[index].cpu_seconds),
            peak_mib: of(&|run| run.processes[index].peak_mib),
        });
        Self {
            name: runs[0].name.clone(),
            urls: runs[0].urls,
            domains: runs[0].domains,
            seconds: of(&|run| run.seconds),
            pages_per_second: of(&|run| run.pages_per_second),
            bare_pages_per_second: optional(&|run| run.bare_pages_per_second),
            share_of_bare: optional(&|run| run.share_of_bare),
            steady_pages_per_second: optional(&|run| run.steady_pages_per_second),
            share_of_allowed: optional(&|run| run.share_of_allowed),
            times_one_worker: optional(&|run| run.times_one_worker),
            seconds_to_seed: optional(&|run| run.seconds_to_seed),
            seconds_to_first_request: optional(&|run| run.seconds_to_first_request),
            smallest_gap_ms: runs.iter().filter_map(|run| run.smallest_gap_ms).min_by(f64::total_cmp),
            peak_in_flight: runs.iter().filter_map(|run| run.peak_in_flight).max(),
            processes: processes.collect(),
            coordinator_and_postgres_us_per_url: optional(&|run| run.coordinator_and_postgres_us_per_url),
            faults: runs.iter().flat_map(|run| run.faults.clone()).collect(),
        }
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    let last = values.len().checked_sub(1)?;
    Some(values[last / 2].midpoint(values[last.div_ceil(2)]))
}
