use axum::{Router, routing::get};
use clap::Args;
use ipnet::IpNet;
use tokio::sync::watch;
use trawlnet_shared::address::parse_network;
use trawlnet_worker::{Mode, Options, Proxies, Remote};

use crate::{
    error::{Error, Result},
    logging::LogOptions,
    machine,
    options::{BrowserOptions, Routes, in_flight},
    place::Credentials,
    values,
    watch::{listen, metrics},
};

/// Fetch for a coordinator. SIGTERM or Ctrl-C finishes the requests in flight first
#[derive(Args)]
#[command(after_help = "Example:\n  trawlnet worker --coordinator http://127.0.0.1:7700")]
pub struct Work {
    /// The coordinator, and any standbys after commas
    #[arg(long, env = "TRAWLNET_COORDINATOR", value_name = "URL", value_delimiter = ',', required = true)]
    coordinator: Vec<String>,
    /// Requests in flight [default: sized for the machine]
    #[arg(long, value_name = "N", value_parser = in_flight())]
    concurrency: Option<u32>,
    /// The only private or loopback addresses that this worker fetches, whatever a crawl says
    #[arg(long, value_name = "CIDR", value_delimiter = ',', value_parser = parse_network)]
    allow_private: Vec<IpNet>,
    /// Answer GET /healthz and /metrics here
    #[arg(long, env = "TRAWLNET_HEALTH", value_name = "[ADDRESS:]PORT", value_parser = values::listening_address)]
    health: Option<String>,
    #[command(flatten)]
    credentials: Credentials,
    #[command(flatten)]
    routes: Routes,
    #[command(flatten)]
    browser: BrowserOptions,
    #[command(flatten)]
    pub log: LogOptions,
}

impl Work {
    pub async fn run(self) -> Result<()> {
        let link = Remote::new(&self.coordinator, &self.credentials.dialer()?).map_err(Error::Usage)?;
        let proxies = self.routes.proxies().and_then(|list| Proxies::new(list, self.routes.proxy_limits()));
        let browser = match self.browser.browser() {
            Err(problem) if self.browser.chromium.is_some() && self.browser.tabs != Some(0) => {
                return Err(Error::Usage(problem));
            }
            found => found.inspect_err(|problem| tracing::info!("this worker renders no pages: {problem}")).ok(),
        };
        let options = Options {
            browser,
            allow_private: Some(self.allow_private),
            proxies: proxies.map_err(Error::Usage)?,
            name_servers: self.routes.dns,
            ..machine::worker(self.concurrency)
        };
        if let Some(address) = self.health {
            let listener = listen("--health", &address, None).await?;
            let routes = Router::new().route("/healthz", get("ok\n")).route("/metrics", get(metrics::of_worker));
            tokio::spawn(axum::serve(listener, routes).into_future());
        }
        let (mode, modes) = watch::channel(Mode::Work);
        let stop = machine::stop_signal();
        tokio::spawn(async move {
            stop.await;
            tracing::info!("finishing the requests in flight; a second signal abandons them");
            mode.send_replace(Mode::Drain);
            machine::stop_signal().await;
            mode.send_replace(Mode::Quit);
            mode.closed().await;
        });
        // On the runtime's own threads, beside the requests that it starts.
        let result = tokio::spawn(trawlnet_worker::run(link, options, modes)).await;
        let refused = |status| Error::Failed(format!("this worker cannot join: {}", trawlnet_proto::explain(&status)));
        result.map_err(|error| Error::Failed(error.to_string()))?.map_err(refused)
    }
}
