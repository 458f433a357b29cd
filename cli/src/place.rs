//! Where crawls are kept: in a database, or with a coordinator.

use std::path::{Path, PathBuf};

use clap::Args;
use trawlnet_coordinator::{Database, Location, Service, StoreError};
use trawlnet_proto::Dialer;
use trawlnet_shared::{spec::check_name, spelling};

use crate::{
    client::Client,
    error::{Error, Result},
    machine::blocking,
    values,
};

const DEFAULT_FOLDER: &str = "trawlnet-data";
const NAMES_LISTED: usize = 5;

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

/// How a client or a worker gets into a cluster.
#[derive(Args)]
pub struct Credentials {
    /// The cluster's token. In the environment, it stays out of the process list
    #[arg(long, env = "TRAWLNET_TOKEN", hide_env_values = true)]
    token: Option<String>,
    /// The PEM certificates that vouch for an https:// coordinator [default: the system's]
    #[arg(long, env = "TRAWLNET_COORDINATOR_CA", value_name = "FILE")]
    coordinator_ca: Option<PathBuf>,
}

impl Credentials {
    pub fn dialer(self) -> Result<Dialer> {
        let roots = self.coordinator_ca.map(|path| values::read_file("--coordinator-ca", &path)).transpose()?;
        Dialer::new(values::token(self.token).as_deref(), roots.as_deref()).map_err(Error::Usage)
    }
}

pub enum Place {
    Cluster(Client),
    Database(Location),
    /// A file for each crawl.
    Folder,
}

impl PlaceOptions {
    /// Whether a flag names one.
    pub fn is_given(&self) -> bool {
        self.db.is_some() || self.coordinator.is_some()
    }

    pub fn token(&self) -> Option<String> {
        values::token(self.credentials.token.clone())
    }

    /// Either flag overrides both variables.
    fn db_and_coordinator(&self) -> (Option<String>, Option<String>) {
        match self.is_given() {
            true => (self.db.clone(), self.coordinator.clone()),
            false => (values::variable("TRAWLNET_DB"), values::variable("TRAWLNET_COORDINATOR")),
        }
    }

    pub fn coordinator(&self) -> Option<String> {
        self.db_and_coordinator().1
    }

    pub fn resolve(self) -> Result<Place> {
        let (db, coordinator) = self.db_and_coordinator();
        Ok(match (coordinator, db) {
            (Some(addresses), _) => Place::Cluster(Client::remote(&addresses, &self.credentials.dialer()?)?),
            (None, Some(db)) => Place::Database(db.parse().map_err(Error::Usage)?),
            (None, None) => Place::Folder,
        })
    }
}

impl Place {
    /// For a command that crawls nothing itself, and so works beside a running crawl.
    pub async fn client(self, name: &str) -> Result<Client> {
        let no_name = |_| Error::Usage(format!("{name:?} is not a crawl's name; `trawlnet status` lists the names"));
        check_name(name).map_err(no_name)?;
        match self {
            Self::Cluster(client) => Ok(client),
            Self::Database(location) => open(location).await,
            Self::Folder if default_path(name).exists() => open(Location::Sqlite(default_path(name))).await,
            Self::Folder => {
                let names = default_files().filter_map(|path| path.file_stem()?.to_str().map(String::from));
                Err(no_such_crawl(name, names.collect()))
            }
        }
    }

    /// One for each store.
    pub async fn clients(self) -> Result<Vec<Client>> {
        match self {
            Self::Cluster(client) => Ok(vec![client]),
            Self::Database(location) => Ok(vec![open(location).await?]),
            Self::Folder => {
                let mut clients = Vec::new();
                for path in default_files() {
                    clients.extend(open(Location::Sqlite(path)).await.inspect_err(|error| tracing::warn!("{error}")));
                }
                Ok(clients)
            }
        }
    }
}

pub fn default_path(name: &str) -> PathBuf {
    Path::new(DEFAULT_FOLDER).join(format!("{name}.db"))
}

fn default_files() -> impl Iterator<Item = PathBuf> {
    let files = std::fs::read_dir(DEFAULT_FOLDER).into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|path| path.extension().is_some_and(|extension| extension == "db"))
}

/// `others` are the crawls that there are.
pub fn no_such_crawl(name: &str, mut others: Vec<String>) -> Error {
    const ELSEWHERE: &str = "--db or --coordinator looks elsewhere";
    others.sort_unstable();
    let advice = match (spelling::nearest(name, others.iter().map(String::as_str)), others.len()) {
        (Some(meant), _) => format!("; did you mean {meant}?"),
        (None, 0) => format!("; {ELSEWHERE}"),
        (None, 1..=NAMES_LISTED) => format!(", only {}; {ELSEWHERE}", others.join(", ")),
        (None, count) => format!("; `trawlnet status` lists the {count} that there are, and {ELSEWHERE}"),
    };
    Error::Failed(format!("there is no crawl named {name} here{advice}"))
}

pub fn unusable(location: &Location, error: StoreError) -> Error {
    let fix = match (location, &error) {
        (Location::Sqlite(path), StoreError::Unavailable(_)) if path.starts_with(DEFAULT_FOLDER) => {
            "; run it in a folder that you can write, or give --db"
        }
        _ => "",
    };
    Error::Unavailable(format!("cannot use the database {location}: {error}{fix}"))
}

async fn open(location: Location) -> Result<Client> {
    let database = blocking(move || Database::open(&location).map_err(|error| unusable(&location, error))).await?;
    Ok(Client::local(Service::of_database(database)))
}
