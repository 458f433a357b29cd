use std::path::PathBuf;

use clap::Args;
use trawlnet_bodies::Bucket;
use trawlnet_coordinator::{Coordinator, Database, Door, Location, Tokens, serve};
use trawlnet_tls::Identity;

use crate::{
    error::{Error, Result},
    logging::LogOptions,
    machine::{self, blocking},
    place::unusable,
    values,
    watch::{self, MAKE_A_TOKEN},
};

/// Keep a cluster's crawls, and hand their URLs to workers. A second on the same database stands by
#[derive(Args)]
#[command(after_help = "Example:\n  trawlnet coordinator --db postgres://trawlnet@localhost/trawlnet")]
pub struct Serve {
    /// A postgres:// URL, or a SQLite file. Tables are made on first use
    #[arg(long, env = "TRAWLNET_DB", hide_env_values = true, value_name = "URL|PATH")]
    db: String,
    /// For gRPC, the dashboard and /metrics. Any address but loopback needs a token
    #[arg(long, env = "TRAWLNET_LISTEN", default_value = "127.0.0.1:7700", value_name = "[ADDRESS:]PORT", value_parser = values::listening_address)]
    listen: String,
    /// Admits operators and workers. In the environment, it stays out of the process list
    #[arg(long, env = "TRAWLNET_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// Admits workers only
    #[arg(long, env = "TRAWLNET_WORKER_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    worker_token: Option<String>,
    /// Serve TLS, with this PEM certificate and its chain
    #[arg(long, env = "TRAWLNET_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM key
    #[arg(long, env = "TRAWLNET_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Keep new runs' bodies in a bucket. Coordinators and workers each need the AWS_ variables for it
    #[arg(long, env = "TRAWLNET_BODIES", value_name = "s3://BUCKET/FOLDER")]
    bodies: Option<String>,
    #[command(flatten)]
    pub log: LogOptions,
}

impl Serve {
    pub async fn run(self) -> Result<()> {
        let (location, door): (Location, _) = (self.db.parse().map_err(Error::Usage)?, self.door()?);
        let listener = watch::listen("--listen", &self.listen, Some(&door.tokens)).await?;
        let bucket = self.bodies.filter(|url| !url.is_empty());
        bucket.as_deref().map(Bucket::open).transpose().map_err(|error| Error::Usage(error.to_string()))?;
        let stop = machine::stop_signal();
        let lead = move || {
            let started =
                Database::create_for_cluster(&location).and_then(|database| Coordinator::for_cluster(database, bucket));
            started.map_err(|error| unusable(&location, error))
        };
        let coordinator = blocking(lead).await?;
        listener.local_addr().inspect(|address| tracing::info!("listening on {address}")).ok();
        let pages = watch::pages(coordinator.service(), &door.tokens);
        let result = tokio::select! {
            served = serve(&coordinator, listener, door, pages) => served.map_err(|error| Error::Failed(error.to_string())),
            () = coordinator.handle().ended() => Err(Error::Failed("the coordinator failed; please report it".into())),
            () = stop => Ok(()),
        };
        tokio::select! {
            () = blocking(|| coordinator.stop()) => result,
            () = machine::stop_signal() => result,
        }
    }

    fn door(&self) -> Result<Door> {
        let [operator_token, worker_token] =
            [&self.token, &self.worker_token].map(|token| values::token(token.clone()));
        if worker_token.is_some() && (operator_token.is_none() || operator_token == worker_token) {
            return Err(Error::Usage(format!("beside the workers' token, operators need another; {MAKE_A_TOKEN}")));
        }
        let tls = self.tls_cert.as_ref().zip(self.tls_key.as_ref()).map(|(chain, key)| {
            let identity =
                Identity::from_pem(&values::read_file("--tls-cert", chain)?, &values::read_file("--tls-key", key)?);
            identity.and_then(trawlnet_tls::server).map_err(|error| Error::Usage(format!("--tls-cert {error}")))
        });
        Ok(Door { tokens: Tokens::new(operator_token, worker_token), tls: tls.transpose()? })
    }
}
