//! Which pages are loaded in a browser, and the browser of a process that fetches.

use std::{path::PathBuf, sync::Arc};

use clap::{Args, ValueEnum};
use trawlnet_browser::{Browser, find_chromium};
use trawlnet_extract::{Render, Rule};
use trawlnet_proto::{RenderMode, Rendering};

use crate::{lines, machine};

const DEFAULT_CLICKS: u32 = 50;

#[derive(Args)]
#[command(next_help_heading = "Browser")]
pub struct RenderOptions {
    /// Load pages in headless Chromium. With =auto, only those that turn out to be empty shells
    #[arg(long, value_name = "WHEN", num_args = 0..=1, require_equals = true, default_missing_value = "always")]
    pub render: Option<When>,
    /// Wait until a page has such an element, and then for it to settle, before it is read
    #[arg(long, value_name = "CSS")]
    wait_for: Option<String>,
    /// Scroll to the end at most this often, for as long as more loads
    #[arg(long, value_name = "N")]
    scroll: Option<u32>,
    /// Click this "load more" control for as long as more loads
    #[arg(long, value_name = "CSS")]
    click: Option<String>,
    /// Click it at most this often
    #[arg(long, value_name = "N", default_value_t = DEFAULT_CLICKS)]
    max_clicks: u32,
    /// Run this JavaScript in each page before it is read. An object that it returns gives fields
    #[arg(long, value_name = "FILE")]
    page_script: Option<PathBuf>,
    /// Keep a picture of each page, for a ZIP, a folder or `get --screenshot`
    #[arg(long)]
    screenshot: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum When {
    Always,
    Auto,
    Off,
}

impl RenderOptions {
    /// `None` if no page will be rendered. Where nothing says which are, a flag for the browser means all.
    pub fn rendering(&self, rules: &[Rule]) -> Result<Option<Rendering>, String> {
        let renders = |rule: &Rule| rule.render.map_or(rule.directs_browser(), |render| render != Render::Off);
        let is_by_rule = rules.iter().any(renders);
        let is_directed = self.wait_for.is_some()
            || self.scroll.is_some()
            || self.click.is_some()
            || self.page_script.is_some()
            || self.screenshot;
        let mode = match self.render {
            Some(When::Always) => RenderMode::Always,
            Some(When::Auto) => RenderMode::Auto,
            None if is_directed && !is_by_rule => RenderMode::Always,
            None if is_by_rule => RenderMode::Off,
            _ => return Ok(None),
        };
        Ok(Some(Rendering {
            mode: mode.into(),
            wait_for: self.wait_for.clone(),
            scrolls: self.scroll.unwrap_or_default(),
            click: self.click.clone(),
            clicks: self.max_clicks,
            script: self.page_script.as_deref().map(|path| lines::read_script("--page-script", path)).transpose()?,
            screenshot: self.screenshot,
        }))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Browser")]
pub struct BrowserOptions {
    /// Chromium or Chrome, where this process does the fetching [default: found on PATH]
    #[arg(long, env = "TRAWLNET_CHROMIUM", value_name = "PROGRAM")]
    pub chromium: Option<PathBuf>,
    /// Pages in that browser at once; 0 for no browser [default: four for each core]
    #[arg(long, env = "TRAWLNET_TABS", value_name = "N")]
    pub tabs: Option<u16>,
}

impl BrowserOptions {
    /// Chromium starts only with the first page that needs it.
    pub fn browser(&self) -> Result<Arc<Browser>, String> {
        match self.tabs.map_or(4 * machine::cores(), usize::from) {
            0 => Err("--tabs 0 leaves no browser to render with".into()),
            tabs => Ok(Browser::new(find_chromium(self.chromium.as_deref())?, tabs)),
        }
    }
}
