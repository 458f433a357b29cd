//! Where a store is, as `--db` names it.

use std::{fmt, path::PathBuf, str::FromStr};

use super::postgres_url::PostgresUrl;

#[derive(Clone)]
pub enum Location {
    Sqlite(PathBuf),
    /// A SQLite file that goes with its last user, and so need not outlast a crash.
    Temporary,
    Postgres(Box<PostgresUrl>),
}

impl FromStr for Location {
    /// Never quotes the text, which may hold a password.
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORMS: &str = "write a file's path, or postgres://USER:PASSWORD@HOST/DATABASE";
        match text.split_once(':') {
            Some(("postgres" | "postgresql", _)) => Ok(Self::Postgres(PostgresUrl::parse(text)?.into())),
            _ if text.contains("://") || text.contains("password=") || text.contains("dbname=") || text.is_empty() => {
                Err(format!("--db names no kind of store that trawlnet has; {FORMS}"))
            }
            _ => Ok(Self::Sqlite(text.into())),
        }
    }
}

impl Location {
    /// The same for two that name one store, as far as their text tells.
    pub fn identity(&self) -> String {
        match self {
            Self::Sqlite(path) => std::path::absolute(path).unwrap_or_default().display().to_string(),
            Self::Postgres(url) => format!("{self} {}", url.schema),
            Self::Temporary => String::new(),
        }
    }
}

/// Without the password.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(path) => path.display().fmt(f),
            Self::Temporary => write!(f, "in {}", std::env::temp_dir().display()),
            Self::Postgres(url) => {
                let [host, port, database] = url.place();
                write!(f, "postgres://{host}:{port}/{database}")
            }
        }
    }
}
