//! Where a store is, as `--db` names it.

use std::{fmt, path::PathBuf, str::FromStr};

use tokio_postgres::config::Host;

#[derive(Clone, Debug)]
pub enum Location {
    Sqlite(PathBuf),
    Postgres(Box<tokio_postgres::Config>),
}

impl FromStr for Location {
    /// Never quotes the text, which may hold a password.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORMS: &str = "write a file's path, or postgres://USER:PASSWORD@HOST/DATABASE";
        match text.split_once(':') {
            Some(("postgres" | "postgresql", _)) => match text.parse() {
                Ok(config) => Ok(Self::Postgres(Box::new(config))),
                Err(_) => Err(format!("--db is not a valid PostgreSQL URL; {FORMS}")),
            },
            _ if text.contains("://") || text.is_empty() => {
                Err(format!("--db names no kind of store that trawlnet has; {FORMS}"))
            }
            _ => Ok(Self::Sqlite(text.into())),
        }
    }
}

/// Without the password.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(f),
            Self::Postgres(config) => {
                let host = match config.get_hosts().first() {
                    Some(Host::Tcp(name)) => name,
                    _ => "",
                };
                let port = config.get_ports().first().unwrap_or(&5432);
                write!(f, "postgres://{host}:{port}/{}", config.get_dbname().unwrap_or_default())
            }
        }
    }
}
