//! A postgres:// URL as libpq reads it, with the parameters and variables that tokio-postgres lacks.

use std::{collections::BTreeMap, env, fs, path::PathBuf};

use percent_encoding::percent_decode_str;
use tokio_postgres::{
    Config,
    config::{Host, SslMode},
};
use tokio_postgres_rustls::MakeRustlsConnect;
use trawlnet_tls::{Check, Identity, Verifier};

/// Each with the variable that stands in for it. `schema` is our own.
const PARAMETERS: [(&str, &str); 6] = [
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("passfile", "PGPASSFILE"),
    ("schema", "TRAWLNET_DB_SCHEMA"),
];

type Parameters = BTreeMap<&'static str, String>;

#[derive(Clone)]
pub struct PostgresUrl {
    pub(super) config: Config,
    pub(super) tls: MakeRustlsConnect,
    /// Safe between double quotes.
    pub(super) schema: String,
}

impl PostgresUrl {
    /// The error never quotes the text, which may hold a password.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut config, ours) = split_parameters(text)?;
        let schema = ours.get("schema").map_or("trawlnet", String::as_str).to_owned();
        if !(1..=50).contains(&schema.len())
            || !schema.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
        {
            return Err("the database's schema may have up to 50 letters, digits, `_` and `-`".into());
        }
        let tls = set_up_tls(&mut config, &ours)?;
        let mut url = Self { config, tls, schema };
        if url.config.get_password().is_none()
            && let Some(password) =
                env::var("PGPASSWORD").map_or_else(|_| url.password_in_file(&ours), |password| Ok(Some(password)))?
        {
            url.config.password(password);
        }
        Ok(url)
    }

    /// Host, port and database.
    pub fn place(&self) -> [String; 3] {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name,
            _ => "localhost",
        };
        let database = self.config.get_dbname().or(self.config.get_user()).unwrap_or_default();
        [host.into(), self.config.get_ports().first().unwrap_or(&5432).to_string(), database.into()]
    }

    /// From the first line of `host:port:database:user:password` that matches.
    fn password_in_file(&self, ours: &Parameters) -> Result<Option<String>, String> {
        let file = read(ours, "passfile")?.or_else(|| read_in_home(".pgpass")).unwrap_or_default();
        let user = self.config.get_user().map(String::from).or_else(|| env::var("USER").ok()).unwrap_or_default();
        let wanted = Vec::from_iter(self.place().into_iter().chain([user]));
        let is_match = |fields: &Vec<String>| {
            fields.len() > 4 && fields.iter().zip(&wanted).all(|(field, wanted)| field == "*" || field == wanted)
        };
        Ok(String::from_utf8_lossy(&file)
            .lines()
            .map(passfile_fields)
            .find(is_match)
            .map(|mut fields| fields.swap_remove(4)))
    }
}

fn split_parameters(text: &str) -> Result<(Config, Parameters), String> {
    let (base, query) = text.split_once('?').unwrap_or((text, ""));
    let mut ours: Parameters =
        PARAMETERS.iter().filter_map(|&(name, variable)| Some((name, env::var(variable).ok()?))).collect();
    let mut theirs = Vec::new();
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        match PARAMETERS.iter().find(|(name, _)| *name == key) {
            Some((name, _)) => _ = ours.insert(name, percent_decode_str(value).decode_utf8_lossy().into()),
            None => theirs.push(pair),
        }
    }
    let config = format!("{base}?{}", theirs.join("&")).parse().map_err(|_| {
        "--db is not a valid PostgreSQL URL; write it like postgres://USER@HOST/DATABASE?sslmode=verify-full, with %XX for special characters"
    })?;
    Ok((config, ours))
}

fn set_up_tls(config: &mut Config, ours: &Parameters) -> Result<MakeRustlsConnect, String> {
    let wants_system_roots = ours.get("sslrootcert").is_some_and(|roots| roots == "system");
    let roots = if wants_system_roots {
        None
    } else {
        read(ours, "sslrootcert")?.or_else(|| read_in_home(".postgresql/root.crt"))
    };
    let as_far_as_possible = if roots.is_some() { Check::Issuer } else { Check::Nothing };
    let (mode, check) = match ours.get("sslmode").map(String::as_str) {
        Some("disable") => (SslMode::Disable, Check::Nothing),
        Some("verify-full") => (SslMode::Require, Check::Name),
        // Anyone can get a certificate that the system trusts, so only the name makes it mean anything.
        _ if wants_system_roots => (SslMode::Require, Check::Name),
        None | Some("allow" | "prefer") => (SslMode::Prefer, as_far_as_possible),
        Some("require") => (SslMode::Require, as_far_as_possible),
        Some("verify-ca") if roots.is_some() => (SslMode::Require, Check::Issuer),
        Some("verify-ca") => return Err("sslmode=verify-ca needs sslrootcert".into()),
        Some(_) => return Err("sslmode must be disable, prefer, require, verify-ca or verify-full".into()),
    };
    config.ssl_mode(mode);
    let verifier = Verifier::new(roots.as_deref(), check).map_err(|error| format!("sslrootcert {error}"))?;
    let key = read(ours, "sslkey")?.unwrap_or_default();
    let identity = read(ours, "sslcert")?.map(|chain| Identity::from_pem(&chain, &key)).transpose();
    let client = identity.and_then(|identity| trawlnet_tls::client(verifier, identity));
    client.map(MakeRustlsConnect::new).map_err(|error| format!("sslcert {error}"))
}

fn read(ours: &Parameters, name: &str) -> Result<Option<Vec<u8>>, String> {
    ours.get(name)
        .map(|path| fs::read(path).map_err(|error| format!("cannot read the {name} {path}: {error}")))
        .transpose()
}

fn read_in_home(path: &str) -> Option<Vec<u8>> {
    fs::read(PathBuf::from(env::var_os("HOME")?).join(path)).ok()
}

fn passfile_fields(line: &str) -> Vec<String> {
    let (mut fields, mut characters) = (vec![String::new()], line.chars());
    while let Some(character) = characters.next() {
        let field = fields.last_mut().expect("there is one from the start");
        match character {
            ':' => fields.push(String::new()),
            '\\' => field.extend(characters.next()),
            _ => field.push(character),
        }
    }
    fields
}
