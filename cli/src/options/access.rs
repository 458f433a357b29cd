//! Who a crawl says it is, and which addresses and certificates it accepts. No error quotes a secret.

use std::path::PathBuf;

use base64::{Engine, prelude::BASE64_STANDARD};
use clap::Args;
use ipnet::IpNet;
use trawlnet_proto::{Access, Cookie, Header, Proxy, Resolve};
use trawlnet_shared::{address::parse_network, spec::PARENT_AS_REFERER, urls::parse_seed};

use super::{Routes, cookies};
use crate::values;

#[derive(Args)]
#[command(next_help_heading = "Access")]
pub struct AccessOptions {
    /// robots.txt is read as `trawlnet`, whatever this says
    #[arg(long, value_name = "TEXT", default_value = concat!("trawlnet/", env!("CARGO_PKG_VERSION")))]
    user_agent: String,
    /// Send a header to the seeds' own origins, or with 'HOST=Name: value' to that host alone. Here and in
    /// --user, --bearer and --proxy, '${NAME}' reads an environment variable
    #[arg(long, value_name = "'Name: value'")]
    header: Vec<String>,
    /// Log in by basic authentication, where a --header would go
    #[arg(long, value_name = "[HOST=]USER:PASSWORD")]
    user: Vec<String>,
    /// Send a bearer token, where a --header would go
    #[arg(long, value_name = "[HOST=]TOKEN")]
    bearer: Vec<String>,
    /// Start with the cookies of a cookies.txt, as browsers' extensions, curl and wget write it
    #[arg(long, value_name = "FILE")]
    cookies: Option<PathBuf>,
    /// Send a Referer: `parent` for the linking page, or a URL
    #[arg(long, value_name = "parent|URL", value_parser = referer)]
    referer: Option<String>,
    /// Fetch these private or loopback addresses too
    #[arg(long, value_name = "CIDR", value_delimiter = ',', value_parser = parse_network)]
    allow_private: Vec<IpNet>,
    /// Use this address for a host, or for `*.suffix`, and allow it
    #[arg(long, value_name = "HOST=IP", value_parser = values::resolve)]
    resolve: Vec<Resolve>,
    /// Trust these PEM certificates instead of the system's
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
}

impl AccessOptions {
    pub fn access(&self, routes: &Routes, max_body_bytes: u64) -> Result<Access, String> {
        let read = |path: &PathBuf| values::read_file("--ca-file", path).map_err(|error| error.to_string());
        Ok(Access {
            user_agent: self.user_agent.clone(),
            headers: self.headers()?,
            referer: self.referer.clone().unwrap_or_default(),
            allow_private: self.allow_private.iter().map(ToString::to_string).collect(),
            resolve: self.resolve.clone(),
            ca_certificates: self.ca_file.as_ref().map(read).transpose()?.unwrap_or_default().into(),
            name_servers: routes.dns.iter().map(ToString::to_string).collect(),
            proxies: routes.proxies()?.into_iter().map(|url| Proxy { url: url.into() }).collect(),
            max_body_bytes,
        })
    }

    pub fn cookies(&self) -> Result<Vec<Cookie>, String> {
        self.cookies.as_deref().map_or(Ok(Vec::new()), cookies::read)
    }

    fn headers(&self) -> Result<Vec<Header>, String> {
        let given = self.header.iter().map(|text| {
            values::header(text)
                .and_then(|header| Ok(Header { value: values::with_variables(&header.value)?, ..header }))
        });
        let logins = self.user.iter().map(|text| {
            let (host, login) = values::addressed(text, |login| login.contains([':', '$']));
            let login = Some(values::with_variables(login)?).filter(|login| login.contains(':'));
            Ok(authorization(host, basic_login(login.ok_or("write --user like name:password")?.as_bytes())))
        });
        let tokens = self.bearer.iter().map(|text| {
            // A token may hold `=` too.
            let (host, token) =
                values::addressed(text, |token| !token.trim_matches('=').is_empty() && starts_with_a_host(text));
            Ok(authorization(host, format!("Bearer {}", values::with_variables(token)?.trim())))
        });
        let headers = given.chain(logins).chain(tokens).collect::<Result<Vec<_>, String>>()?;
        let mut hosts = Vec::from_iter(
            headers
                .iter()
                .filter(|header| header.name.eq_ignore_ascii_case("authorization"))
                .map(|header| &header.host),
        );
        hosts.sort_unstable();
        if hosts.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err("two logins would go to one site; name each one's host, like --user HOST=name:password".into());
        }
        Ok(headers)
    }
}

fn starts_with_a_host(text: &str) -> bool {
    text.split('=').next().is_some_and(|host| host.contains(['.', ':']) || host == "localhost")
}

fn authorization(host: String, value: String) -> Header {
    Header { host, name: "Authorization".into(), value }
}

pub fn basic_login(user_and_password: &[u8]) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(user_and_password))
}

fn referer(text: &str) -> Result<String, &'static str> {
    if text == PARENT_AS_REFERER {
        Ok(text.into())
    } else {
        parse_seed(text).map(Into::into).map_err(|_| "write `parent` or a URL")
    }
}
