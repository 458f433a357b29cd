//! Headless Chromium, with every request made by the trawlnet crawler.
