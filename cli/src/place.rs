//! Where crawls are kept: in a database, or with a coordinator.

use std::path::{Path, PathBuf};

use clap::Args;
use trawlnet_coordinator::{Database, Location, Service, StoreError};
use trawlnet_shared::spec::check_name;

use crate::{
    client::Client,
    error::{Error, Result},
    machine::blocking,
};

const DEFAULT_FOLDER: &str = "trawlnet-data";

#[derive(Args)]
#[command(next_help_heading = "Where")]
pub struct PlaceOptions {
    /// A SQLite file or a postgres:// URL [env: TRAWLNET_DB] [default: trawlnet-data/NAME.db]
    #[arg(long, value_name = "PATH|URL", conflicts_with = "coordinator")]
    db: Option<String>,
    /// A cluster's coordinator, and any standbys after commas [env: TRAWLNET_COORDINATOR]
    #[arg(long, value_name = "URL")]
    coordinator: Option<String>,
    #[command(flatten)]
    credentials: Credentials,
}

#[derive(Args)]
pub struct Credentials {
    /// The cluster's token. In the environment, it stays out of the process list
    #[arg(long, env = "TRAWLNET_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

impl Credentials {
    pub fn token(&self) -> Option<&str> {
        self.token.as_deref().map(str::trim).filter(|token| !token.is_empty())
    }
}

pub enum Place {
    Cluster(Client),
    Database(Location),
    /// A file for each crawl.
    Folder,
}

impl PlaceOptions {
    /// Either flag overrides both variables.
    pub fn resolve(self) -> Result<Place> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let (db, coordinator) = match (self.db, self.coordinator) {
            (None, None) => (variable("TRAWLNET_DB"), variable("TRAWLNET_COORDINATOR")),
            flags => flags,
        };
        Ok(match (coordinator, db) {
            (Some(addresses), _) => Place::Cluster(Client::remote(&addresses, self.credentials.token())?),
            (None, Some(db)) => Place::Database(db.parse().map_err(Error::Usage)?),
            (None, None) => Place::Folder,
        })
    }
}

impl Place {
    /// For a command that changes nothing, and so works beside a running crawl.
    pub async fn reader(self, name: &str) -> Result<Client> {
        check_name(name).map_err(Error::Usage)?;
        match self {
            Self::Cluster(client) => Ok(client),
            Self::Database(location) => read_only(location).await,
            Self::Folder if default_path(name).exists() => read_only(Location::Sqlite(default_path(name))).await,
            Self::Folder => Err(no_such_crawl(name)),
        }
    }

    /// One for each store.
    pub async fn readers(self) -> Result<Vec<Client>> {
        match self {
            Self::Cluster(client) => Ok(vec![client]),
            Self::Database(location) => Ok(vec![read_only(location).await?]),
            Self::Folder => {
                let files = std::fs::read_dir(DEFAULT_FOLDER).into_iter().flatten().flatten().map(|entry| entry.path());
                let mut readers = Vec::new();
                for path in files.filter(|path| path.extension().is_some_and(|extension| extension == "db")) {
                    readers
                        .extend(read_only(Location::Sqlite(path)).await.inspect_err(|error| tracing::warn!("{error}")));
                }
                Ok(readers)
            }
        }
    }
}

pub fn default_path(name: &str) -> PathBuf {
    Path::new(DEFAULT_FOLDER).join(format!("{name}.db"))
}

pub fn no_such_crawl(name: &str) -> Error {
    Error::Failed(format!(
        "there is no crawl named {name} here; `trawlnet status` lists them, and --db or --coordinator looks elsewhere"
    ))
}

pub fn unusable(location: &Location, error: StoreError) -> Error {
    Error::Failed(format!("cannot use the database {location}: {error}"))
}

async fn read_only(location: Location) -> Result<Client> {
    let database = blocking(move || Database::open(&location).map_err(|error| unusable(&location, error))).await?;
    Ok(Client::local(Service::read_only(database)))
}
