//! What the dashboard's script asks for. It may change with any release.

use axum::{
    extract::{Query, State},
    http::header::CONTENT_TYPE,
    response::{IntoResponse, Response},
};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use trawlnet_coordinator::{Activity, Service, WorkerActivity};
use trawlnet_export::{Objects, Selection, Table};
use trawlnet_proto::{Action, ChangeRequest, DomainPace, Run, StatusRequest};

use super::{Refusal, promptly};
use crate::{
    client::Client,
    error::Result,
    history::History,
    limit,
    standing::{Standing, crawls_of},
};

const CRAWLS_LISTED: usize = 200;
const PAGES_LISTED: u32 = 10;
const FIELDS_SHOWN: usize = 12;
const CHARACTERS_SHOWN: usize = 300;

#[derive(Deserialize)]
pub struct Question {
    #[serde(default)]
    crawl: String,
    #[serde(default)]
    url: String,
}

/// The crawls, those that are open first, and all about the one that is asked for, or else the first.
pub async fn overview(
    State(service): State<Service>,
    Query(asked): Query<Question>,
) -> std::result::Result<Response, Refusal> {
    let mut crawls = promptly(crawls_of(&Client::local(service.clone()), StatusRequest::default())).await?;
    crawls.sort_by_key(|Standing { run, .. }| std::cmp::Reverse((run.is_open(), run.id)));
    let chosen = match crawls.iter().find(|crawl| crawl.run.name == asked.crawl || asked.crawl.is_empty()) {
        Some(crawl) => promptly(details(crawl, &service)).await?,
        None => Value::Null,
    };
    let line = |Standing { run, state, .. }: &Standing| json!({"name": run.name, "state": state, "records": run.tally().records, "remaining": limit::remaining(run)});
    Ok(as_json(&json!({
        "version": env!("CARGO_PKG_VERSION"),
        "is_leading": service.is_leading(),
        "crawls": Value::from_iter(crawls.iter().take(CRAWLS_LISTED).map(line)),
        "workers": service.activity(|activity| Value::from_iter(activity.workers.iter().map(worker))),
        "crawl": chosen,
    })))
}

async fn details(crawl: &Standing, service: &Service) -> Result<Value> {
    let (run, mut details) = (&crawl.run, crawl.to_json());
    let domains = |domains: &[DomainPace]| {
        let row = |domain: &DomainPace| json!({"domain": domain.domain, "per_second": domain.per_second, "pace": limit::pace(domain)});
        Value::from_iter(domains.iter().map(row))
    };
    let activity =
        service.activity(|activity: &Activity| activity.runs.get(&run.id).cloned()).flatten().unwrap_or_default();
    details["history"] = activity.history.iter().map(|point| json!([point.at, point.records, point.failed])).collect();
    (details["busiest"], details["throttled"]) = (domains(&activity.busiest), domains(&activity.throttled));
    (details["remaining"], details["time_left"]) = (limit::remaining(run).into(), crawl.time_left().into());
    details["pages"] = latest_pages(run, service).await?;
    Ok(details)
}

fn worker(worker: &WorkerActivity) -> Value {
    let WorkerActivity { id, host, concurrency, has_browser, per_second, usage } = worker;
    json!({"id": format!("{id:x}"), "host": host, "slots": concurrency, "has_browser": has_browser, "per_second": per_second, "usage": usage})
}

/// A page that has rows shows the fields of its first.
async fn latest_pages(run: &Run, service: &Service) -> Result<Value> {
    let objects = Objects::new(&Table::of_records(&run.spec_as_found(), &Selection::default())?);
    let records = service.latest_records(run.id, PAGES_LISTED).await?;
    let pages = records.iter().filter(|record| !record.is_dropped).filter_map(|record| {
        let mut line = Vec::new();
        objects.write(record, &mut line).ok()?;
        let page: Value = serde_json::from_slice(&line).ok()?;
        let fields = [&page["fields"], &page["rows"][0]].into_iter().filter_map(Value::as_object).flatten();
        let fields = fields.filter(|(_, value)| !value.is_null()).take(FIELDS_SHOWN);
        Some(json!({
            "url": page["url"],
            "status": page["status"],
            "error": clipped(&page["error"]),
            "title": clipped(&page["title"]),
            "fields": Map::from_iter(fields.map(|(name, value)| (name.clone(), clipped(value).into()))),
        }))
    });
    Ok(pages.collect())
}

fn clipped(value: &Value) -> Option<String> {
    let clip = |text: &str| text.chars().take(CHARACTERS_SHOWN).collect();
    (!value.is_null()).then(|| value.as_str().map_or_else(|| clip(&value.to_string()), clip))
}

pub async fn why(
    State(service): State<Service>,
    Query(asked): Query<Question>,
) -> std::result::Result<Response, Refusal> {
    let answer = promptly(async {
        let history = History::of(Client::local(service), &asked.crawl, None).await?;
        history.why(&asked.url, |answer| answer.to_json()).await
    });
    Ok(as_json(&answer.await?))
}

#[derive(Deserialize)]
pub struct Order {
    crawl: String,
    action: Button,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Button {
    Pause = Action::Pause as isize,
    Resume = Action::Resume as isize,
    Cancel = Action::Cancel as isize,
}

pub async fn change(
    State(service): State<Service>,
    Query(order): Query<Order>,
) -> std::result::Result<Response, Refusal> {
    let request = ChangeRequest { name: order.crawl, action: order.action as i32, seeds: Vec::new() };
    Ok(as_json(&promptly(Client::local(service).change(request)).await?.state().name().into()))
}

pub fn as_json(value: &Value) -> Response {
    ([(CONTENT_TYPE, "application/json")], value.to_string()).into_response()
}
