//! Politeness, as the site sees it. A busy machine stamps a request late, which shortens the next
//! gap, so gaps are judged by their mean, or with room to spare.

use std::{
    sync::atomic::{AtomicU32, Ordering::SeqCst},
    time::Duration,
};

use crate::support::{Cluster, Reply, Site, User};

fn mean_gap(site: &Site) -> Duration {
    site.gaps().iter().sum::<Duration>() / site.gaps().len() as u32
}

#[test]
fn crawl_delay_holds_across_workers() {
    let site = Site::of([("/robots.txt", Reply::text("User-agent: *\nCrawl-delay: 0.5")), ("/", Reply::links(["1", "2", "3", "4"]))]);
    assert_eq!(Cluster::start(3).user.ok(&format!("crawl {} --delay 10ms --per-domain 4", site.url("/"))).paths().len(), 5);
    assert!(mean_gap(&site) > Duration::from_millis(470), "{:?}", site.gaps());
}

#[test]
fn a_domain_and_its_subdomains_share_the_default_delay() {
    let site = Site::serve(|_| Reply::leaf());
    let seeds = ["a.site.test", "b.site.test"].map(|host| site.url_at(host, "/")).join(" ");
    User::new().ok(&format!("crawl {seeds} --follow none --resolve *.site.test=127.0.0.1"));
    assert!(site.hits().len() == 4 && mean_gap(&site) > Duration::from_millis(950), "{:?}", site.gaps());
}

#[test]
fn retry_after_is_waited_out_unless_it_is_too_long() {
    let attempts = AtomicU32::new(0);
    let site = Site::serve(move |hit| match hit.path.as_str() {
        "/" if attempts.fetch_add(1, SeqCst) == 0 => Reply::status(429).header("Retry-After", "2"),
        "/" => Reply::links(["/closed", "/later"]),
        "/closed" => Reply::status(503).header("Retry-After", "3600"),
        _ => Reply::status(404),
    });
    let crawled = User::new().ok(&format!("crawl {} --follow links", site.url("/")));
    assert_eq!(site.fetched(), ["/", "/", "/closed"]);
    assert!(site.gaps()[1] >= Duration::from_secs(2));
    assert!(crawled.record(&site.url("/later"))["error"].as_str().unwrap().starts_with("retry_after: "));
}

#[test]
fn no_page_is_fetched_while_robots_txt_fails() {
    let site = Site::of([("/robots.txt", Reply::status(500)), ("/", Reply::leaf())]);
    User::new().run(&format!("crawl {} --retries 1", site.url("/"))).expect(1, "robots: ");
    assert_eq!(Vec::from_iter(site.hits().iter().map(|hit| &hit.path)), ["/robots.txt"; 2]);
}
