use clap::Args;
use tokio::net::TcpListener;
use trawlnet_coordinator::{Coordinator, Database, Location, serve};

use crate::{
    error::{Error, Result},
    machine::{self, blocking},
    place::{Credentials, unusable},
};

/// Keep a cluster's crawls, and hand their URLs to workers
#[derive(Args)]
#[command(after_help = "Example:\n  trawlnet coordinator --db postgres://trawlnet@localhost/trawlnet")]
pub struct Serve {
    /// A postgres:// URL, or a SQLite file. Tables are made on first use
    #[arg(long, env = "TRAWLNET_DB", hide_env_values = true, value_name = "URL|PATH")]
    db: String,
    /// Any address but loopback needs a token
    #[arg(long, default_value = "127.0.0.1:7700", value_name = "ADDRESS:PORT")]
    listen: String,
    #[command(flatten)]
    credentials: Credentials,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let (location, token): (Location, _) = (self.db.parse().map_err(Error::Usage)?, self.credentials.token());
        let unreadable =
            |error| Error::Usage(format!("cannot listen on {}: {error}; write it like 127.0.0.1:7700", self.listen));
        let addresses: Vec<_> = tokio::net::lookup_host(&self.listen).await.map_err(unreadable)?.collect();
        if token.is_none() && !addresses.iter().all(|address| address.ip().is_loopback()) {
            return Err(Error::Usage(format!(
                "others could reach {}, so it needs a token; run `export TRAWLNET_TOKEN=$(openssl rand -hex 32)`, and give workers and clients the same",
                self.listen
            )));
        }
        let unavailable = |error| Error::Failed(format!("cannot listen on {}: {error}", self.listen));
        let listener = TcpListener::bind(&*addresses).await.map_err(unavailable)?;
        let address = listener.local_addr().map_err(unavailable)?;
        let stop = machine::stop_signal();
        let lead = move || {
            Database::create(&location).and_then(Coordinator::for_cluster).map_err(|error| unusable(&location, error))
        };
        let coordinator = blocking(lead).await?;
        tracing::info!("listening on {address}");
        let result = tokio::select! {
            served = serve(&coordinator, listener, token) => served.map_err(|error| Error::Failed(error.to_string())),
            () = coordinator.handle().ended() => Err(Error::Failed("the coordinator failed; please report it".into())),
            () = stop => Ok(()),
        };
        blocking(|| coordinator.stop()).await;
        result
    }
}
