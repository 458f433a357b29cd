//! `trawlnet crawl`: the library's crawl, with its events on the terminal.

use std::{net::SocketAddr, pin::pin};

use clap::Args;
use tokio::net::TcpListener;
use trawlnet_coordinator::Tokens;
use trawlnet_export::Placed;

use crate::{
    Crawler, Event, Running, Summary,
    api::Reader,
    error::{Error, Result},
    logging::LogOptions,
    machine,
    options::CrawlFlags,
    summary::{counted, if_none_excluded},
    terminal::{Progress, say},
    values, watch,
};

const DASHBOARD: &str = "127.0.0.1:7700";

/// Crawl from some URLs. The same command again resumes, or starts the next run
#[derive(Args)]
#[command(after_help = "Examples:
  trawlnet crawl https://docs.example/ -o pages.jsonl
  trawlnet crawl shop.example --field price=.price -o items.csv
  trawlnet crawl --project books.toml -o books.csv -o covers.zip
  trawlnet crawl --seeds urls.txt --follow none -o out.jsonl
  trawlnet crawl docs.example --coordinator http://127.0.0.1:7700 --detach")]
pub struct Crawl {
    #[command(flatten)]
    pub flags: CrawlFlags,
    /// Serve a dashboard and /metrics while it runs. Any address but loopback needs --token
    #[arg(
        long,
        value_name = "[ADDRESS:]PORT",
        num_args = 0..=1,
        require_equals = true,
        default_missing_value = DASHBOARD,
        value_parser = values::listening_address,
        help_heading = "Watching"
    )]
    dashboard: Option<String>,
    #[command(flatten)]
    pub log: LogOptions,
}

impl Crawl {
    pub async fn run(self) -> Result<()> {
        let Some(address) = self.dashboard else { return crawl(self.flags, None).await };
        if let Some(url) = self.flags.place.coordinator() {
            say(format_args!("A cluster needs no --dashboard; open {url} in a browser."));
            return crawl(self.flags, None).await;
        }
        let is_address = |url: &String| url.parse::<SocketAddr>().is_ok() || url.parse::<u16>().is_ok();
        if self.flags.urls.iter().any(is_address) && address == DASHBOARD {
            return Err(Error::Usage(
                "write --dashboard=ADDRESS:PORT, with an equals sign, and a seed with its http://".into(),
            ));
        }
        let tokens = Tokens::new(self.flags.place.token(), None);
        crawl(self.flags, Some((watch::listen("--dashboard=PORT", &address, Some(&tokens)).await?, tokens))).await
    }
}

async fn crawl(flags: CrawlFlags, dashboard: Option<(TcpListener, Tokens)>) -> Result<()> {
    let (mut stop, crawler) = (pin!(machine::stop_signal()), Crawler::new());
    let nothing_lost = "nothing is lost, and the same command resumes the crawl";
    let mut running = tokio::select! {
        started = crawler.begin(flags, Reader::Terminal) => started?,
        () = &mut stop => return Err(Error::Interrupted(nothing_lost.into())),
    };
    if let Some(((listener, tokens), service)) = dashboard.zip(running.service()) {
        listener.local_addr().inspect(|address| say(format_args!("The dashboard is at http://{address}/"))).ok();
        tokio::spawn(axum::serve(listener, watch::pages(service.clone(), &tokens)).into_future());
    }
    let way_on = match running.is_on_cluster() {
        true => format!("{} goes on in the cluster, and the same command follows it again", running.handle().name()),
        false => nothing_lost.into(),
    };
    let result = tokio::select! {
        result = report(&mut running) => result.map_err(|error| match error {
            Error::OutputClosed => Error::Output(format!("{error}; {way_on}")),
            error => error,
        }),
        () = stop => Err(Error::Interrupted(way_on)),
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
            let remarks = [end.filtered.clone(), if_none_excluded(&end.run), hint.map(String::from)];
            remarks.into_iter().flatten().for_each(say);
            Ok(())
        }
    }
}
