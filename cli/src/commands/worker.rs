use clap::Args;
use ipnet::IpNet;
use tokio::sync::watch;
use trawlnet_shared::address::parse_network;
use trawlnet_worker::{Mode, Options, Remote};

use crate::{
    error::{Error, Result},
    machine,
    options::in_flight,
    place::Credentials,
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
    #[command(flatten)]
    credentials: Credentials,
}

impl Work {
    pub async fn run(self) -> Result<()> {
        let link = Remote::new(&self.coordinator, self.credentials.token()).map_err(Error::Usage)?;
        let options =
            Options { concurrency: machine::concurrency(self.concurrency), allow_private: Some(self.allow_private) };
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
        let refused = |status| {
            Error::Failed(format!("the coordinator refuses this worker: {}", trawlnet_proto::explain(&status)))
        };
        result.map_err(|error| Error::Failed(error.to_string()))?.map_err(refused)
    }
}
