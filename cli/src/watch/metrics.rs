//! `/metrics`. A crawl's counters are read from the store, so they are those of its records, whatever has restarted.

use axum::{extract::State, http::header::CONTENT_TYPE, response::IntoResponse};
use prometheus::{CounterVec, GaugeVec, Opts, Registry, TEXT_FORMAT, TextEncoder};
use trawlnet_coordinator::Service;
use trawlnet_proto::StatusRequest;

use super::promptly;
use crate::{
    client::Client,
    standing::{Standing, crawls_of},
};

/// Beside all that are open.
const ENDED_CRAWLS: usize = 100;

pub async fn of_worker() -> impl IntoResponse {
    Sheet::default().finish()
}

pub async fn of_coordinator(State(service): State<Service>) -> impl IntoResponse {
    let (sheet, crawls) =
        (Sheet::default(), promptly(crawls_of(&Client::local(service.clone()), StatusRequest::default())).await);
    sheet.one("leader", "1 on the coordinator that leads", u8::from(service.is_leading()).into());
    sheet.one("database_up", "1 if the database answers", u8::from(crawls.is_ok()).into());
    service.activity(|activity| {
        let saturated = activity.workers.iter().filter(|worker| worker.usage >= 1.0);
        sheet.one("workers", "Connected workers", activity.workers.len() as f64);
        sheet.one("workers_saturated", "Workers with no slot or no time to spare", saturated.count() as f64);
        sheet.one("commits_total", "Transactions of the engine", activity.commits as f64);
        sheet.one(
            "database_seconds_total",
            "Time that the engine has spent on the store",
            activity.store_time.as_secs_f64(),
        );
    });
    // Or a standby would have them counted twice.
    if let Some(mut crawls) = crawls.ok().filter(|_| service.is_leading()) {
        crawls.sort_by_key(|crawl| std::cmp::Reverse((crawl.run.is_open(), crawl.run.id)));
        crawls.truncate(crawls.partition_point(|crawl| crawl.run.is_open()) + ENDED_CRAWLS);
        sheet.crawls(&crawls);
    }
    sheet.finish()
}

/// The metrics of one moment. A name that ends in `_total` is a counter's.
#[derive(Default)]
struct Sheet(Registry);

impl Sheet {
    fn crawls(&self, crawls: &[Standing]) {
        let each = |name, help, count: fn(&trawlnet_proto::Run) -> u64| {
            self.add(
                name,
                help,
                &["crawl"],
                crawls.iter().map(|crawl| (vec![crawl.run.name.clone()], count(&crawl.run) as f64)),
            );
        };
        each("records_total", "Records of the crawl's latest run", |run| {
            run.tally().records.saturating_sub(run.tally().dropped)
        });
        each("failed_records_total", "Those with an error, or a status from 400", |run| run.tally().failed());
        each("dropped_records_total", "Further ones, which a step has kept out of the output", |run| {
            run.tally().dropped
        });
        each("retries_total", "Attempts that failed, and were not their page's last", |run| run.tally().retried);
        each("record_bytes_total", "The sum of the records' sizes", |run| run.tally().bytes);
        each(
            "queued_urls",
            "URLs that wait or are being fetched",
            |run| if run.is_open() { run.tally().queued } else { 0 },
        );
        let by = |name, help, label, counts: fn(&Standing) -> Vec<(String, u64)>| {
            let series =
                |crawl| counts(crawl).into_iter().map(|(key, count)| (vec![crawl.run.name.clone(), key], count as f64));
            self.add(name, help, &["crawl", label], crawls.iter().flat_map(series));
        };
        by("responses_total", "Records that have a status", "status", |crawl| {
            crawl.run.tally().statuses.iter().map(|(status, &count)| (status.to_string(), count)).collect()
        });
        by("errors_total", "Records that have none", "kind", |crawl| Vec::from_iter(crawl.run.tally().errors.clone()));
        by("skips_total", "URLs that were found and not fetched", "reason", |crawl| {
            Vec::from_iter(crawl.run.tally().skips.clone())
        });
        by("crawl_limit", "1 for what holds a running crawl back", "limit", |crawl| {
            Vec::from_iter(crawl.limit().map(|limit| (limit.name(), 1)))
        });
        by("crawl_state", "1 for the crawl's present state", "state", |crawl| {
            vec![(if crawl.run.tally().stopped_by.is_some() { "stopped".into() } else { crawl.state.clone() }, 1)]
        });
    }

    fn one(&self, name: &str, help: &str, value: f64) {
        self.add(name, help, &[], [(Vec::new(), value)].into_iter());
    }

    fn add(&self, name: &str, help: &str, labels: &[&str], series: impl Iterator<Item = (Vec<String>, f64)>) {
        let options = Opts::new(name, help).namespace("trawlnet");
        let registered = if name.ends_with("_total") {
            CounterVec::new(options, labels).and_then(|counters| {
                series.for_each(|(labels, value)| counters.with_label_values(&labels).inc_by(value));
                self.0.register(Box::new(counters))
            })
        } else {
            GaugeVec::new(options, labels).and_then(|gauges| {
                series.for_each(|(labels, value)| gauges.with_label_values(&labels).set(value));
                self.0.register(Box::new(gauges))
            })
        };
        registered.expect("the names are valid and distinct");
    }

    /// With those of any worker in this process.
    fn finish(self) -> impl IntoResponse {
        let version = [(vec![env!("CARGO_PKG_VERSION").into()], 1.0)];
        self.add("build_info", "The release", &["version"], version.into_iter());
        let text = TextEncoder::new().encode_to_string(&[self.0.gather(), prometheus::gather()].concat());
        ([(CONTENT_TYPE, TEXT_FORMAT)], text.expect("every family has a sample"))
    }
}
