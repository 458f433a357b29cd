//! The command line of the benchmarks.

use std::{
    env, fs, io,
    net::{SocketAddr, ToSocketAddrs},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::{Context, Result};
use clap::{Args, Parser, value_parser};
use tokio::signal::unix::{SignalKind, signal};
use trawlnet_bench::{
    bare::{self, Tuning},
    run::{Case, Existing, Figures, Options, run_case},
    web::{Remote, Settings, Web},
};

// The crawler's allocator, so that the bare loop is a fair baseline.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const INTERRUPTED: u8 = 130;

/// Benchmarks of trawlnet against a synthetic web
#[derive(Parser)]
enum Command {
    /// Time and audit crawls. Exits 1 unless every URL was fetched exactly once, politely, and has a record
    Run(Run),
    /// Serve the synthetic web, with its audit at /_audit. `run --web` gives it each case's settings
    Web {
        /// Anyone who can reach this address can reset the web
        #[arg(long, default_value = "127.0.0.1:7780")]
        listen: SocketAddr,
        /// Write the certificate to trust here, for the crawler's --ca-file
        #[arg(long, value_name = "FILE")]
        ca_file: Option<PathBuf>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Fetch every page with a bare reqwest loop
    Bare {
        /// Reset and use this synthetic web, instead of starting one
        #[arg(long, value_name = "HOST:PORT", value_parser = resolve)]
        web: Option<SocketAddr>,
        #[command(flatten)]
        tuning: Tuning,
        #[command(flatten)]
        settings: Settings,
    },
}

#[derive(Args)]
struct Run {
    #[arg(value_name = "CASE", default_value = "listed")]
    cases: Vec<Case>,
    /// Instead of each case's own size
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000_000))]
    urls: Option<u32>,
    /// Run each case this many times, and give the medians
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..))]
    repeat: u32,
    /// Print a line of JSON for each crawl: its medians, with every run under "runs"
    #[arg(long)]
    json: bool,
    /// Crawl over HTTPS
    #[arg(long)]
    tls: bool,
    /// Audit gaps and requests in flight in every case, and not only in polite and scaling
    #[arg(long)]
    timed: bool,
    /// The crawler's binary [default: beside this one]
    #[arg(long, value_name = "PATH")]
    trawlnet: Option<PathBuf>,
    /// Use this cluster, with TRAWLNET_TOKEN. Its workers' --allow-private must cover the web
    #[arg(long, value_name = "URL", requires = "web")]
    coordinator: Option<String>,
    /// Where `trawlnet-bench web` runs, as both this host and the workers reach it
    #[arg(long, value_name = "HOST:PORT", requires = "coordinator", value_parser = resolve)]
    web: Option<SocketAddr>,
}

fn main() -> Result<ExitCode> {
    let command = Command::parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let exit = runtime.block_on(execute_until_signalled(command));
    // An interrupted bare loop is not worth waiting for.
    runtime.shutdown_background();
    Ok(exit.unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    }))
}

/// A signal drops the command's future, which ends its child processes.
async fn execute_until_signalled(command: Command) -> Result<ExitCode> {
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = signal(SignalKind::hangup())?;
    tokio::select! {
        biased;
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
        _ = hang_up.recv() => {}
        exit = execute(command) => return exit,
    }
    Ok(INTERRUPTED.into())
}

async fn execute(command: Command) -> Result<ExitCode> {
    match command {
        Command::Run(arguments) => run(arguments).await,
        Command::Web { listen, ca_file, settings } => {
            let web = Web::start_at(listen, settings)?;
            if let Some(path) = ca_file {
                fs::write(&path, web.ca_pem()).with_context(|| format!("cannot write {}", path.display()))?;
            }
            eprintln!("Serving on {}; the first page is {}", web.address(), web.pages().url(0));
            std::future::pending().await
        }
        Command::Bare { web, tuning, settings } => {
            let own_web;
            let address = match web {
                Some(address) => address,
                None => {
                    own_web = Web::start(settings.clone())?;
                    own_web.address()
                }
            };
            let seconds = bare::fetch_all(Remote(address), &settings, tuning).await?.as_secs_f64();
            println!("{} pages in {seconds:.2} s: {:.0} pages/s", settings.pages, f64::from(settings.pages) / seconds);
            Ok(ExitCode::SUCCESS)
        }
    }
}

async fn run(arguments: Run) -> Result<ExitCode> {
    let Run { cases, urls, repeat, json, tls, timed, trawlnet, coordinator, web } = arguments;
    let trawlnet = trawlnet.map_or_else(|| env::current_exe().map(|this| this.with_file_name("trawlnet")), Ok)?;
    let existing = coordinator.zip(web).map(|(coordinator, web)| Existing { coordinator, web });
    let options = Options { trawlnet, urls, tls, timed, existing };
    let mut exit = ExitCode::SUCCESS;
    for case in cases {
        let mut rounds = Vec::new();
        for round in 1..=repeat {
            eprintln!("{case:?}, run {round} of {repeat}");
            rounds.push(run_case(case, &options).await?);
        }
        for index in 0..rounds[0].len() {
            let runs: Vec<_> = rounds.iter().map(|round| &round[index]).collect();
            print(&runs, json)?;
            if runs.iter().any(|run| !run.faults.is_empty()) {
                exit = ExitCode::FAILURE;
            }
        }
    }
    Ok(exit)
}

fn print(runs: &[&Figures], json: bool) -> Result<()> {
    let median = Figures::median(runs);
    if json {
        let mut line = serde_json::to_value(median)?;
        line["runs"] = serde_json::to_value(runs)?;
        println!("{line}");
    } else if runs.len() == 1 {
        println!("{median}");
    } else {
        let times: Vec<_> = runs.iter().map(|run| format!("{:.2} s", run.seconds)).collect();
        println!("{median}  figures are medians of runs that took {}\n", times.join(", "));
    }
    Ok(())
}

fn resolve(host_and_port: &str) -> io::Result<SocketAddr> {
    let found = host_and_port.to_socket_addrs()?.min_by_key(SocketAddr::is_ipv6);
    found.ok_or_else(|| io::Error::other("the host has no address"))
}
