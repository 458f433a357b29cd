//! What a worker shows of its work: metrics in Prometheus's default registry, a span and a log line for each request.

use std::sync::LazyLock;

use prometheus::{
    Histogram, IntCounter, IntGauge, register_histogram, register_int_counter, register_int_counter_vec,
    register_int_gauge,
};
use tracing::{Level, Span, field::Empty};
use trawlnet_proto::{Outcome, Task, outcome, trace};

pub static METRICS: LazyLock<Metrics> =
    LazyLock::new(|| Metrics::register().expect("the names are valid and distinct"));

pub struct Metrics {
    pub connected: IntGauge,
    pub slots: IntGauge,
    pub in_flight: IntGauge,
    /// 2xx to 5xx, and then errors.
    requests: [IntCounter; 5],
    bytes: IntCounter,
    seconds: Histogram,
}

impl Metrics {
    fn register() -> prometheus::Result<Self> {
        let requests = register_int_counter_vec!(
            "trawlnet_worker_requests_total",
            "Requests, with retries, robots.txt and sitemaps",
            &["outcome"]
        )?;
        Ok(Self {
            connected: register_int_gauge!("trawlnet_worker_connected", "1 while it has a session with a coordinator")?,
            slots: register_int_gauge!("trawlnet_worker_slots", "Requests that it may have in flight")?,
            in_flight: register_int_gauge!("trawlnet_worker_requests_in_flight", "Requests in flight")?,
            requests: ["2xx", "3xx", "4xx", "5xx", "error"].map(|outcome| requests.with_label_values(&[outcome])),
            bytes: register_int_counter!("trawlnet_worker_response_bytes_total", "Sizes of responses, decompressed")?,
            seconds: register_histogram!(
                "trawlnet_worker_request_seconds",
                "From a request's start until its page is parsed",
                vec![0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0]
            )?,
        })
    }
}

/// A request that is traced or logged.
pub struct Witness {
    url: String,
    span: Span,
}

impl Witness {
    pub fn of(task: &mut Task) -> Option<Box<Self>> {
        let span = task.traceparent.take().map(|parent| {
            let span = tracing::info_span!(
                target: trace::TARGET,
                "fetch",
                otel.kind = "client",
                url.full = task.url,
                http.response.status_code = Empty,
                otel.status_description = Empty,
            );
            trace::continued(span, parent)
        });
        (span.is_some() || tracing::enabled!(Level::DEBUG))
            .then(|| Self { url: task.url.clone(), span: span.unwrap_or_else(Span::none) }.into())
    }
}

pub fn count(outcome: &Outcome, witness: Option<Box<Witness>>) {
    let (status, error) = match &outcome.result {
        Some(outcome::Result::Answer(answer)) => {
            METRICS.bytes.inc_by(answer.size());
            (Some(answer.status), None)
        }
        Some(outcome::Result::Failure(failure)) => (None, Some(failure.message.as_str())),
        _ => return,
    };
    METRICS.requests[status.map_or(4, |status| (status as usize / 100).clamp(2, 5) - 2)].inc();
    METRICS.seconds.observe(outcome.took_us as f64 / 1e6);
    if let Some(witness) = witness {
        witness
            .span
            .record("http.response.status_code", status.map(i64::from))
            .record("otel.status_description", error);
        tracing::debug!(url = witness.url, status, error, ms = outcome.took_us / 1000, "fetched");
    }
}
