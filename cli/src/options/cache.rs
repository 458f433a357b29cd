//! When a stored page stands in for a request.

use clap::Args;
use trawlnet_proto::{Cache, MaxAge};

use crate::values;

#[derive(Args)]
#[command(next_help_heading = "Cache")]
pub struct CacheOptions {
    /// Use a stored page with no request if it is younger. The first pattern that matches applies
    #[arg(long, value_name = "[GLOB=]TIME", value_parser = max_age)]
    max_age: Vec<MaxAge>,
    /// Leave out the pages that earlier runs have, or with --max-age those that are younger
    #[arg(long)]
    skip_cached: bool,
    /// Request these whatever their age, such as the index pages that lead to new ones
    #[arg(long, value_name = "GLOB", value_parser = values::glob)]
    always_fetch: Vec<String>,
    /// Request these in full each time, and let no crawl use them from the store
    #[arg(long, value_name = "GLOB", value_parser = values::glob)]
    never_cache: Vec<String>,
}

fn max_age(text: &str) -> Result<MaxAge, String> {
    let (pattern, age) = text.rsplit_once('=').map_or((None, text), |(pattern, age)| (Some(pattern.trim()), age));
    let age =
        values::duration(age.trim()).map_err(|_| "write an age like 12h or 7d, or a pattern's like '/news/*=1h'")?;
    Ok(MaxAge { pattern: pattern.map(values::glob).transpose()?, ms: age.as_millis().try_into().unwrap_or(u64::MAX) })
}

impl CacheOptions {
    pub fn cache(&self) -> Cache {
        Cache {
            max_ages: self.max_age.clone(),
            skips: self.skip_cached,
            always_fetched: self.always_fetch.clone(),
            never_cached: self.never_cache.clone(),
        }
    }
}
