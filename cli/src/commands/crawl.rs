//! `trawlnet crawl`: the library's crawl, with its events on the terminal.

use std::pin::pin;

use trawlnet_export::Placed;

use crate::{
    Crawler, Event, Running, Summary,
    api::Reader,
    error::{Error, Result},
    machine,
    options::CrawlFlags,
    summary::counted,
    terminal::{Progress, say},
};

pub async fn run(flags: CrawlFlags) -> Result<()> {
    let (mut stop, crawler) = (pin!(machine::stop_signal()), Crawler::new());
    let nothing_lost = "nothing is lost, and the same command resumes the crawl";
    let mut running = tokio::select! {
        started = crawler.begin(flags, Reader::Terminal) => started?,
        () = &mut stop => return Err(Error::Interrupted(nothing_lost.into())),
    };
    let result = tokio::select! {
        result = report(&mut running) => result,
        () = stop => Err(Error::Interrupted(match running.is_on_cluster() {
            true => format!("{} goes on in the cluster, and the same command follows it again", running.handle().name()),
            false => nothing_lost.into(),
        })),
    };
    tokio::select! {
        () = running.detach() => result,
        () = machine::stop_signal() => result,
    }
}

async fn report(running: &mut Running) -> Result<()> {
    let mut progress = None;
    while let Some(event) = running.next().await {
        match event? {
            Event::Started(run) if run.records() > 0 => {
                say(format_args!("Resuming {}, which has {}.", run.name(), counted(run.records(), "record")));
            }
            Event::Progress(now) => {
                progress.get_or_insert_with(|| Progress::new(&now.run)).show(&now.run, now.workers())
            }
            Event::Finished(end) => {
                drop(progress);
                return conclude(&end);
            }
            _ => {}
        }
    }
    let (handle, name) = (running.handle(), running.handle().name().to_owned());
    say(format_args!("Submitted run {} of {name}. `trawlnet status {name}` shows how it goes.", handle.run()));
    Ok(())
}

fn conclude(end: &Summary) -> Result<()> {
    say(format_args!("Finished {end}"));
    for output in &end.placed {
        match output {
            Placed::Stdout => {}
            Placed::File(path) => say(format_args!("Wrote {}", path.display())),
            Placed::Beside { earlier, partial } => {
                say(format_args!(
                    "Kept the earlier {}; this run's records are in {}",
                    earlier.display(),
                    partial.display()
                ));
            }
        }
    }
    match end.warning() {
        Some(cause) if !end.run.tally().has_success() => Err(Error::Failed(cause.into())),
        hint => {
            hint.into_iter().for_each(say);
            Ok(())
        }
    }
}
