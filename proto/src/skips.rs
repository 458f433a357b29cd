//! The names of the reasons for a skip. Stores and outputs hold them.

use crate::{Skip, Tally};

impl Skip {
    pub const SCOPE: &str = "scope";
    pub const INCLUDE: &str = "include";
    pub const EXCLUDE: &str = "exclude";
    pub const ROBOTS: &str = "robots";
    pub const NOFOLLOW: &str = "nofollow";
    pub const MAX_DEPTH: &str = "max_depth";
    pub const URL_LENGTH: &str = "url_length";
    pub const ROBOTS_FILE: &str = "robots_file";
    pub const DOMAIN_BUDGET: &str = "domain_budget";
    pub const BLOCKED: &str = "blocked";
    pub const TRAP: &str = "trap";
    pub const NO_HTTPS: &str = "no_https";
    pub const UNREAD_SITEMAP: &str = "unread_sitemap";
    pub const CACHED: &str = "cached";
    pub const STEP: &str = "step";
}

impl Tally {
    pub fn skipped(&self, reason: &str) -> u64 {
        self.skips.get(reason).copied().unwrap_or_default()
    }
}
