//! A browser's download carries no token, so an export is made first, and then fetched once by its ticket.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    body::Body,
    extract::{Query, State},
    http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE},
    response::{IntoResponse, Response},
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use tokio::{
    fs::File,
    sync::{OwnedSemaphorePermit, Semaphore},
};
use tokio_util::io::ReaderStream;
use trawlnet_coordinator::Service;

use super::{Refusal, api::as_json, promptly};
use crate::{client::Client, error::Error, options::OutputOptions, outputs::Claim, records::write_records};

const FORMATS: [&str; 3] = ["jsonl", "csv", "parquet"];
/// Being made, or waiting to be fetched.
const AT_ONCE: usize = 4;
const TICKET_LASTS: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Downloads {
    places: Arc<Semaphore>,
    ready: Arc<Mutex<HashMap<String, Ready>>>,
}

struct Ready {
    /// It has no name any more, so it goes when it is closed.
    file: File,
    name: String,
    _place: OwnedSemaphorePermit,
}

impl Default for Downloads {
    fn default() -> Self {
        Self { places: Semaphore::new(AT_ONCE).into(), ready: Arc::default() }
    }
}

impl Downloads {
    fn take(&self, ticket: &str) -> Option<Ready> {
        self.ready.lock().expect("no panic holds it").remove(ticket)
    }
}

#[derive(Deserialize)]
pub struct Order {
    crawl: String,
    format: String,
}

#[derive(Deserialize)]
pub struct Ticket {
    ticket: String,
}

pub async fn prepare(
    State((service, downloads)): State<(Service, Downloads)>,
    Query(order): Query<Order>,
) -> Result<Response, Refusal> {
    let format = FORMATS.into_iter().find(|&format| format == order.format);
    let format = format.ok_or_else(|| Error::Usage(format!("the formats are {}", FORMATS.join(", "))))?;
    let place = downloads.places.clone().try_acquire_owned();
    let _place =
        place.map_err(|_| Error::Unavailable(format!("{AT_ONCE} downloads are being made; try again soon")))?;
    let client = Client::local(service);
    let run = promptly(client.existing_run(&order.crawl)).await?;
    let folder = tempfile::Builder::new().prefix("trawlnet-").tempdir().map_err(unwritable)?;
    let path = folder.path().join(format!("records.{format}"));
    write_records(&client, &run, Claim::of(&OutputOptions::all_to(path.clone()), true)?).await?;
    let ready =
        Ready { file: File::open(path).await.map_err(unwritable)?, name: format!("{}.{format}", run.name), _place };
    let random = || getrandom::u64().map_err(|error| Error::Failed(error.to_string()));
    let ticket = format!("{:016x}{:016x}", random()?, random()?);
    downloads.ready.lock().expect("no panic holds it").insert(ticket.clone(), ready);
    let answer = as_json(&ticket.as_str().into());
    tokio::spawn(async move {
        tokio::time::sleep(TICKET_LASTS).await;
        downloads.take(&ticket);
    });
    Ok(answer)
}

pub async fn hand_over(
    State((_, downloads)): State<(Service, Downloads)>,
    Query(asked): Query<Ticket>,
) -> Result<Response, Refusal> {
    let Ready { file, name, .. } =
        downloads.take(&asked.ticket).ok_or_else(|| Error::Usage("that download has expired".into()))?;
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".into()),
        (CONTENT_LENGTH, file.metadata().await.map_err(unwritable)?.len().to_string()),
        (CONTENT_DISPOSITION, format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(&name, NON_ALPHANUMERIC))),
    ];
    Ok((headers, Body::from_stream(ReaderStream::with_capacity(file, 1 << 18))).into_response())
}

fn unwritable(error: std::io::Error) -> Error {
    Error::Output(format!("cannot keep the download in the temporary folder: {error}; `trawlnet export` needs none"))
}
