//! What a crawl can be asked to do. Each option and its default is defined here, once.

mod access;
mod browser;
mod cache;
mod cookies;
mod crawl;
mod keep;
mod output;
mod routes;
mod step;

use std::time::Duration;

use clap::{Args, ValueEnum, builder::RangedI64ValueParser};
use trawlnet_export::Needs;
use trawlnet_proto::{Extraction, Frontier, Pace, Spec};
use trawlnet_shared::spec;

use crate::{
    error::{Error, Result},
    values,
};
use access::AccessOptions;
pub use access::basic_login;
pub use browser::BrowserOptions;
use browser::RenderOptions;
use cache::CacheOptions;
pub use crawl::CrawlFlags;
pub use keep::{BodyOptions, KeepOptions, Wish};
pub use output::{OutputOptions, RecordFilter};
pub use routes::Routes;
pub use step::StepOptions;

#[derive(Args)]
pub struct CrawlOptions {
    /// Which links belong to the crawl
    #[arg(long, default_value = "path", help_heading = "Which pages")]
    scope: Scope,
    /// Fetch only URLs that match. From `/`: path and query; else the whole URL. `*` matches anything
    #[arg(long, value_name = "GLOB", value_parser = values::glob, help_heading = "Which pages")]
    include: Vec<String>,
    /// Skip URLs that match
    #[arg(long, value_name = "GLOB", value_parser = values::glob, help_heading = "Which pages")]
    exclude: Vec<String>,
    /// Also follow links to these domains and those below them; @FILE reads a list
    #[arg(long, value_name = "DOMAIN", value_delimiter = ',', help_heading = "Which pages")]
    allow_domain: Vec<String>,
    /// Never request these domains or those below them; @FILE reads a list
    #[arg(long, value_name = "DOMAIN", value_delimiter = ',', help_heading = "Which pages")]
    block_domain: Vec<String>,
    /// Take these query parameters out of seeds and links. `*` matches anything, as in 'utm_*'
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Which pages")]
    drop_param: Vec<String>,
    /// Skip a link as a trap if it repeats a path segment or a parameter more often; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = 4, help_heading = "Which pages")]
    max_repeats: u32,
    /// Do not read robots.txt. Only for sites that you own
    #[arg(long, help_heading = "Which pages")]
    ignore_robots: bool,
    /// Where further URLs come from
    #[arg(
        long,
        value_name = "SOURCES",
        value_delimiter = ',',
        default_value = "links,sitemaps,feeds",
        help_heading = "Which pages"
    )]
    follow: Vec<Source>,
    /// Request each link that leads out of scope once, for its status, and follow none of its links
    #[arg(long, help_heading = "Which pages")]
    check_external: bool,
    /// Do not ask for the pages of earlier runs that nothing leads to any more
    #[arg(long, help_heading = "Which pages")]
    no_recheck: bool,
    /// Links from a seed, by the shortest path. A seed has depth 0
    #[arg(long, value_name = "N", help_heading = "Which pages")]
    max_depth: Option<u32>,
    /// Stop at exactly this many records. Redirects count, and robots.txt does not
    #[arg(long, value_name = "N", help_heading = "Which pages")]
    max_pages: Option<u64>,
    /// Skip a domain's URLs once it has this many records
    #[arg(long, value_name = "N", help_heading = "Which pages")]
    max_pages_per_domain: Option<u64>,
    /// End the run after crawling for this long
    #[arg(long, value_name = "TIME", value_parser = values::duration, help_heading = "Which pages")]
    max_time: Option<Duration>,

    #[command(flatten)]
    pub keep: KeepOptions,
    #[command(flatten)]
    pub bodies: BodyOptions,
    #[command(flatten)]
    cache: CacheOptions,
    #[command(flatten)]
    pub render: RenderOptions,
    #[command(flatten)]
    pub browser: BrowserOptions,

    /// Between request starts on one domain, like 500ms; a bare number is seconds, and 0 is none [default: 1s, and 0 on localhost]
    #[arg(long, value_name = "TIME", value_parser = values::duration, allow_hyphen_values = true, help_heading = "Pace")]
    delay: Option<Duration>,
    /// Requests in flight on one domain, over all workers
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = in_flight(), help_heading = "Pace")]
    per_domain: u32,
    /// Requests a second, over all domains and workers
    #[arg(long, value_name = "N", value_parser = values::rate, help_heading = "Pace")]
    rate: Option<Duration>,
    /// Requests in flight, over all domains and workers
    #[arg(long, value_name = "N", help_heading = "Pace")]
    max_in_flight: Option<u32>,
    /// Pause the run once this many pages in a row have ended in an error, a 5xx, 401, 403, 408 or 429
    #[arg(long, value_name = "N", help_heading = "Pace")]
    max_errors: Option<u32>,
    /// For a whole request, body included. A bare number is seconds
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = values::duration, help_heading = "Pace")]
    timeout: Duration,
    /// Further attempts after a network failure, a 408, a 429 or a 5xx, with backoff
    #[arg(long, value_name = "N", default_value_t = 2, help_heading = "Pace")]
    retries: u32,
    /// A site whose Crawl-delay or Retry-After is longer has its URLs recorded as failed
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = values::duration, help_heading = "Pace")]
    max_wait: Duration,
    /// Domains crawled at once on one public IP address; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = 16, help_heading = "Pace")]
    per_address: u32,

    #[command(flatten)]
    pub access: AccessOptions,
    #[command(flatten)]
    pub routes: Routes,
}

#[derive(Clone, Copy, ValueEnum)]
enum Scope {
    /// Under a seed's folder
    Path,
    /// On a seed's host, with or without www
    Host,
    /// On a seed's registrable domain
    Site,
    /// Anywhere
    All,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Source {
    Links,
    Sitemaps,
    Feeds,
    None,
}

pub fn in_flight() -> RangedI64ValueParser<u32> {
    RangedI64ValueParser::new().range(1..=i64::from(spec::MAX_IN_FLIGHT))
}

impl CrawlOptions {
    /// Checked as far as it can be without a request.
    pub fn spec(&self, needs: Needs, chunk_size: Option<u32>) -> Result<Spec> {
        let spec = Spec {
            frontier: Some(self.frontier()?),
            pace: Some(self.pace()),
            bucket: String::new(),
            cache: Some(self.cache.cache()),
            access: Some(self.access.access(&self.routes, self.bodies.max_body).map_err(Error::Usage)?),
            extraction: Some(Extraction {
                rendering: self.render.rendering(&self.keep.recipe.rule).map_err(Error::Usage)?,
                ..self.keep.extraction(&self.bodies, needs, chunk_size).map_err(Error::Usage)?
            }),
        };
        spec::check(&spec).and_then(|()| trawlnet_worker::check_spec(&spec)).map_err(Error::Usage)?;
        Ok(spec)
    }

    fn frontier(&self) -> Result<Frontier> {
        if self.follow.contains(&Source::None) && self.follow.iter().any(|&source| source != Source::None) {
            return Err(Error::Usage("--follow none cannot go with other sources".into()));
        }
        if self.check_external && !self.follow.contains(&Source::Links) {
            return Err(Error::Usage(
                "--check-external needs links followed; --max-depth 0 checks just the seeds' own".into(),
            ));
        }
        let scope = match self.scope {
            Scope::Path => trawlnet_proto::Scope::Path,
            Scope::Host => trawlnet_proto::Scope::Host,
            Scope::Site => trawlnet_proto::Scope::Site,
            Scope::All => trawlnet_proto::Scope::All,
        };
        Ok(Frontier {
            scope: scope.into(),
            include: self.include.clone(),
            exclude: self.exclude.clone(),
            follow_links: self.follow.contains(&Source::Links),
            follow_sitemaps: self.follow.contains(&Source::Sitemaps),
            follow_feeds: self.follow.contains(&Source::Feeds),
            allowed_domains: values::each("--allow-domain", &self.allow_domain, values::domain)
                .map_err(Error::Usage)?,
            blocked_domains: values::each("--block-domain", &self.block_domain, values::domain)
                .map_err(Error::Usage)?,
            dropped_parameters: self.drop_param.clone(),
            max_repeats: self.max_repeats,
            ignores_robots: self.ignore_robots,
            leaves_folder: self.keep.recipe.chooses_links(),
            checks_external: self.check_external,
            is_manual: false,
            leaves_unlinked: self.no_recheck,
            max_depth: self.max_depth,
            max_pages: self.max_pages,
            max_pages_per_domain: self.max_pages_per_domain,
        })
    }

    fn pace(&self) -> Pace {
        let saturating = |count: u128| u64::try_from(count).unwrap_or(u64::MAX);
        Pace {
            delay_us: self.delay.map(|delay| saturating(delay.as_micros())),
            per_domain: self.per_domain,
            timeout_ms: saturating(self.timeout.as_millis()),
            retries: self.retries,
            per_address: self.per_address,
            proxy_limits: Some(self.routes.proxy_limits()),
            interval_ns: self.rate.map(|interval| saturating(interval.as_nanos())),
            max_in_flight: self.max_in_flight,
            max_time_ms: self.max_time.map(|time| saturating(time.as_millis())),
            max_errors: self.max_errors,
            max_wait_ms: saturating(self.max_wait.as_millis()),
        }
    }
}
