//! Follows a run to its end: into its outputs, and into events.

use std::sync::Arc;

use tokio::task::JoinSet;
use trawlnet_coordinator::Service;
use trawlnet_export::Objects;
use trawlnet_proto::{FinishRequest, ReadRecordsReply, ReadSkipsRequest, Record, Run, RunState};

use super::{Event, Handle, Page, Reader, Summary, handle::Steering, running::Events};
use crate::{
    broken_links,
    client::Client,
    error::{Error, Result},
    outputs::Claim,
    records::Records,
    submission::Submission,
    summary,
};

/// Without a claim, the crawl is only submitted.
pub async fn follow(
    handle: Handle,
    run: Run,
    submission: Submission,
    claim: Option<Claim>,
    reader: Reader,
    steering: Steering,
    events: Events,
) -> Result<()> {
    let started = Event::Started(Summary::of(run.clone(), 0));
    let Some(claim) = claim else {
        return submission.send_seeds(&handle.client, &run).await.map(|()| events.end_with(started));
    };
    // These go on while the reader is busy.
    let (mut errands, client, seeded) = (JoinSet::new(), handle.client.clone(), run.clone());
    errands.spawn(async move { submission.send_seeds(&client, &seeded).await });
    errands.spawn(steering.send());
    events.give([started]).await;
    let first_failure = async {
        while let Some(ended) = errands.join_next().await {
            ended.map_err(|error| Error::Failed(error.to_string()))??;
        }
        std::future::pending().await
    };
    let end = tokio::select! {
        failure = first_failure => failure,
        end = read(&handle, &run, claim, reader, &events) => end,
    };
    end.map(|summary| events.end_with(Event::Finished(summary)))
}

async fn read(handle: &Handle, run: &Run, mut claim: Claim, reader: Reader, events: &Events) -> Result<Summary> {
    let (client, report, table) = (&*handle.client, claim.broken_links.take(), claim.table(&run.spec_as_found())?);
    let ((mut outputs, filter), objects) = (claim.begin(&table)?, Arc::new(Objects::new(&table)));
    let mut records = Records::new(client, run, outputs.needs(), filter, true);
    if let Reader::Program { wants_sitemaps, .. } = reader {
        records = records.passing_on(wants_sitemaps);
    }
    // What has been given cannot be amended once a listing has more fields for a page.
    let mut holds_back = run.spec().extraction().carries && (outputs.have_stdout() || reader != Reader::Terminal);
    while holds_back {
        let ReadRecordsReply { run, workers, .. } = records.glance().await?;
        let run = run.unwrap_or_default();
        holds_back = !run.has_stopped() && !run.tally().awaits_client;
        events.give([Event::Progress(Summary::of(run, workers))]).await;
    }
    let (mut dead_end, mut workers, mut told) = (None, 0, 0);
    let run = loop {
        let run;
        let watch = |reply: &ReadRecordsReply| {
            workers = reply.workers;
            dead_end =
                dead_end.take().or_else(|| reply.records.iter().find(|record| summary::is_dead_end(record)).cloned());
        };
        (outputs, run) = records.copy_to(outputs, watch).await?;
        let pages = records.take().into_iter().map(|record| Page::new(record, objects.clone()).into_event());
        events.give(pages.chain([Event::Progress(Summary::of(run.clone(), workers))])).await;
        handle.until_nearly_sent().await;
        if run.has_stopped() && records.has_all_of(&run) || handle.has_cancelled() && run.has_stopped() {
            break run;
        } else if run.tally().is_steered && run.tally().queued == 0 && run.tally().done_with < records.done_with() {
            told = records.done_with();
            handle.is_done_with(told);
        }
        records.steer_when_dry(run.tally().is_steered && told.max(run.tally().done_with) < records.done_with());
    };
    if let Some(cause) = summary::why_stopped(&run) {
        let is_kept = !client.service().is_some_and(Service::is_temporary);
        let way_on = if is_kept { "the same command resumes it" } else { "with `db`, it could be resumed" };
        return Err(Error::Paused(format!("{} is {cause}; {way_on}", run.name)));
    } else if run.state() == RunState::Cancelled {
        let by_another = Error::Cancelled(format!("run {} of {} was cancelled", run.number, run.name));
        return if handle.has_cancelled() { Ok(Summary::of(run, workers)) } else { Err(by_another) };
    }
    let mut placed = records.amend(outputs, &run).await?.finish(run.tally().has_success()).await?;
    if let Some(target) = report {
        placed.extend(broken_links::write(client, &run, target).await?.1);
    }
    client.finish(FinishRequest { run: run.id }).await?;
    let warning = warning_of(client, &run, dead_end, reader).await?;
    Ok(Summary { placed, filtered: records.filtered(), warning, ..Summary::of(run, workers) })
}

async fn warning_of(client: &Client, run: &Run, dead_end: Option<Record>, reader: Reader) -> Result<Option<String>> {
    let has_success = run.tally().has_success();
    if has_success && !(reader == Reader::Terminal && summary::found_only_seeds(run)) {
        return Ok(None);
    }
    let skips = client.read_skips(ReadSkipsRequest { run: run.id, ..Default::default() }).await?.skips;
    Ok(if has_success {
        summary::why_only_seeds(run, &skips)
    } else {
        Some(summary::why_no_success(run, dead_end.as_ref(), &skips))
    })
}
