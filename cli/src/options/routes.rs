//! Name servers and proxies, which a crawl or a worker may name.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use clap::Args;
use trawlnet_proto::ProxyLimits;
use trawlnet_shared::{proxies, spec::MAX_DURATION};
use url::Url;

use crate::values;

#[derive(Args)]
#[command(next_help_heading = "Name servers and proxies")]
pub struct Routes {
    /// Ask these name servers [default: the system's]
    #[arg(long, value_name = "IP[:PORT]", value_delimiter = ',', value_parser = name_server)]
    pub dns: Vec<SocketAddr>,
    /// An http, https, socks5 or socks5h proxy. Several take turns; @FILE reads a list [default: HTTP_PROXY,
    /// HTTPS_PROXY or ALL_PROXY, less NO_PROXY]
    #[arg(long, value_name = "URL")]
    proxy: Vec<String>,
    /// Between request starts through one proxy. A bare number is seconds
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    proxy_delay: Option<Duration>,
    /// Requests in flight through one proxy
    #[arg(long, value_name = "N", value_parser = super::in_flight())]
    per_proxy: Option<u32>,
    /// Between request starts through one proxy to one domain. A bare number is seconds
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    proxy_domain_delay: Option<Duration>,
    /// Requests in flight through one proxy to one domain
    #[arg(long, value_name = "N", value_parser = super::in_flight())]
    per_proxy_domain: Option<u32>,
}

impl Routes {
    pub fn proxies(&self) -> Result<Vec<Url>, String> {
        let found = values::each("--proxy", &self.proxy, |text| proxies::parse(&values::with_variables(text)?))?;
        match found.len() {
            ..=proxies::MAX_PROXIES => Ok(found),
            _ => Err(format!("--proxy may name {} proxies at most", proxies::MAX_PROXIES)),
        }
    }

    pub fn proxy_limits(&self) -> ProxyLimits {
        let micros = |delay: Option<Duration>| delay.unwrap_or_default().min(MAX_DURATION).as_micros() as u64;
        ProxyLimits {
            delay_us: micros(self.proxy_delay),
            in_flight: self.per_proxy.unwrap_or_default(),
            pair_delay_us: micros(self.proxy_domain_delay),
            pair_in_flight: self.per_proxy_domain.unwrap_or_default(),
        }
    }
}

fn name_server(text: &str) -> Result<SocketAddr, &'static str> {
    let without_port = |_| text.trim_matches(['[', ']']).parse::<IpAddr>().map(|address| (address, 53).into());
    text.parse().or_else(without_port).map_err(|_| "write an IP address, like 10.0.0.53 or 127.0.0.1:5353")
}
