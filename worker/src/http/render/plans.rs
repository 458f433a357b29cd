//! Which pages are loaded in a browser, and what it does with each.

use prost::Message;
use trawlnet_extract::{Render, Rule};
use trawlnet_proto::{RenderMode, Rendering};
use xxhash_rust::xxh3::xxh3_64;

/// For the pages that no rule matches, and then for each rule. Empty where no page is rendered.
pub struct Plans(Vec<Rendering>);

impl Plans {
    pub fn new(of_crawl: Option<&Rendering>, rules: &[Rule]) -> Self {
        let Some(of_crawl) = of_crawl else { return Self(Vec::new()) };
        let of_rule = |rule: &Rule| Rendering {
            mode: i32::from(match rule.render {
                Some(Render::Off) => RenderMode::Off,
                Some(Render::Auto) => RenderMode::Auto,
                Some(Render::Always) => RenderMode::Always,
                None if rule.directs_browser() => RenderMode::Always,
                None => of_crawl.mode(),
            }),
            wait_for: rule.wait_for.clone().or(of_crawl.wait_for.clone()),
            scrolls: rule.scroll.unwrap_or(of_crawl.scrolls),
            click: rule.click.clone().or(of_crawl.click.clone()),
            clicks: rule.max_clicks.unwrap_or(of_crawl.clicks),
            ..of_crawl.clone()
        };
        Self([of_crawl.clone()].into_iter().chain(rules.iter().map(of_rule)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn for_rule(&self, rule: Option<usize>) -> Option<&Rendering> {
        self.0.get(rule.map_or(0, |at| at + 1)).filter(|plan| plan.mode() != RenderMode::Off)
    }

    /// 0 for none.
    pub fn digest(&self, rule: Option<usize>) -> u32 {
        self.for_rule(rule).map_or(0, |plan| xxh3_64(&plan.encode_to_vec()) as u32)
    }
}
