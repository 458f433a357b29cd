//! How a crawl stands, for `status` and the dashboard.

use serde_json::{Value, json};
use trawlnet_export::rfc3339;
use trawlnet_proto::{Change, Limit, Run, RunState, StatusRequest};

use crate::{client::Client, error::Result, limit, summary};

pub struct Standing {
    pub run: Run,
    pub state: String,
    /// `None` if another process leads, since only that one knows.
    workers: Option<u32>,
}

pub async fn crawls_of(client: &Client, request: StatusRequest) -> Result<Vec<Standing>> {
    let reply = client.status(request).await?;
    let state = |run: &Run| match run.state() {
        RunState::Running if !reply.is_led => "interrupted".into(),
        state => state.name(),
    };
    let workers = (reply.is_through_leader || !reply.is_led).then_some(reply.workers);
    Ok(reply.runs.iter().map(|run| Standing { state: state(run), run: run.clone(), workers }).collect())
}

impl Standing {
    fn is_running(&self) -> bool {
        self.state == "running"
    }

    /// `None` unless it is running, and in its first second.
    pub fn limit(&self) -> Option<&Limit> {
        self.run.tally().limit.as_ref().filter(|_| self.is_running())
    }

    pub fn limit_in_words(&self) -> Option<String> {
        self.limit().map(|limit| limit::in_words(limit, &self.run))
    }

    pub fn time_left(&self) -> Option<String> {
        limit::time_left(&self.run)
            .filter(|_| self.is_running())
            .map(|(bound, seconds)| format!("{bound} {}", limit::roughly(seconds)))
    }

    pub fn to_json(&self) -> Value {
        let (run, tally) = (&self.run, self.run.tally());
        json!({
            "name": run.name,
            "run": run.number,
            "state": self.state,
            "stopped_by": tally.stopped_by,
            "started_at": rfc3339(run.started_at),
            "ended_at": run.ended_at.map(rfc3339),
            "seeds": tally.seeds,
            "records": tally.records,
            "succeeded": tally.succeeded,
            "failed": tally.failed(),
            "retried": tally.retried,
            "queued": tally.queued,
            "bytes": tally.bytes,
            "statuses": tally.statuses,
            "errors": tally.errors,
            "skips": tally.skips,
            "changes": Value::from_iter(Change::VERDICTS.map(|change| (change.name().unwrap_or_default(), tally.changed(change)))),
            "unreached": tally.unreached(),
            "revalidated": tally.revalidated,
            "from_cache": tally.from_cache,
            "sitemaps": tally.sitemaps,
            "fields": Value::from_iter(run.fills().map(|(name, fill)| (name, json!({"sought": fill.sought, "found": fill.found})))),
            "rendered": tally.rendered,
            "dropped": tally.dropped,
            "waits_for_browser": summary::waits_for_browser(run),
            "workers": self.workers,
            "limit": self.limit().map(Limit::name),
            "limited_by": self.limit_in_words(),
            "per_second": self.is_running().then_some((f64::from(tally.per_second) * 100.0).round() / 100.0),
            "seconds_left": limit::time_left(run).filter(|_| self.is_running()).map(|(_, seconds)| seconds.ceil() as u64),
        })
    }

    pub fn in_words(&self) -> String {
        let (run, state) = (&self.run, summary::why_stopped(&self.run).unwrap_or_else(|| self.state.clone()));
        let state =
            if summary::waits_for_browser(run) { "waiting for a worker that has a browser".into() } else { state };
        let state = if self.is_running() && run.tally().awaits_client {
            "waiting for the program that reads it".into()
        } else {
            state
        };
        let records = summary::counted(run.tally().records, "record");
        let rate = self
            .time_left()
            .map(|left| format!("\nAt {:.1} pages a second, it needs {left} more.", run.tally().per_second));
        let limit = self.limit_in_words().map(|limit| format!("\nIt is limited by {limit}."));
        let outlook = String::from_iter(rate.into_iter().chain(limit));
        format!(
            "{}, run {}: {state}, with {records} in {}{}{outlook}",
            run.name,
            run.number,
            summary::age(run),
            summary::breakdown(run)
        )
    }
}
