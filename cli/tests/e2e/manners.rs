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
    let site = Site::of([
        ("/robots.txt", Reply::text("User-agent: *\nCrawl-delay: 0.5")),
        ("/", Reply::links(["1", "2", "3", "4"])),
    ]);
    assert_eq!(
        Cluster::start(3).user.ok(&format!("crawl {} --delay 10ms --per-domain 4", site.url("/"))).paths().len(),
        5
    );
    assert!(mean_gap(&site) > Duration::from_millis(470), "{:?}", site.gaps());
    assert!(site.gaps().iter().all(|&gap| gap > Duration::from_millis(200)), "{:?}", site.gaps());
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

fn many_domains(site: &Site) -> String {
    let seeds = (0..30).map(|n| site.url_at(&format!("d{}.test", n % 10), &format!("/{n} ")));
    String::from_iter(seeds) + "--follow none --resolve *.test=127.0.0.1 --delay 0 --per-domain 3"
}

#[test]
fn a_rate_holds_over_all_domains_and_workers() {
    let site = Site::serve(|_| Reply::leaf());
    assert_eq!(Cluster::start(2).user.ok(&format!("crawl {} --rate 15", many_domains(&site))).paths().len(), 30);
    assert!(mean_gap(&site) > Duration::from_millis(60), "{:?}", site.gaps());
}

#[test]
fn an_in_flight_cap_holds_over_all_domains_and_workers() {
    let site = Site::serve(|_| Reply::leaf().after_ms(150));
    assert_eq!(
        Cluster::start(2).user.ok(&format!("crawl {} --max-in-flight 4", many_domains(&site))).paths().len(),
        30
    );
    assert!(
        site.hits().windows(5).all(|hits| hits[4].at - hits[0].at >= Duration::from_millis(150)),
        "{:?}",
        site.gaps()
    );
}

#[test]
fn two_crawls_of_a_domain_share_its_delay() {
    let (site, cluster) = (Site::tree(6, 0), Cluster::start(2));
    let crawls =
        ["a", "b"].map(|name| cluster.user.start(&format!("crawl {} --name {name} --delay 250ms", site.url("/"))));
    crawls.into_iter().for_each(|crawl| assert_eq!(crawl.wait().paths().len(), 6));
    assert!(mean_gap(&site) > Duration::from_millis(235), "{:?}", site.gaps());
}

#[test]
fn a_large_crawl_does_not_hold_up_a_small_one() {
    let (large, small, cluster) = (Site::serve(|_| Reply::leaf().after_ms(300)), Site::tree(8, 0), Cluster::start(0));
    let _worker = cluster.user.start_worker("--concurrency 4");
    cluster.user.write("list", String::from_iter((0..2000).map(|n| large.url_at(&format!("d{n}.test"), "/\n"))));
    cluster.user.ok("crawl --seeds list --name large --resolve *.test=127.0.0.1 --delay 0 --detach");
    assert_eq!(cluster.user.ok(&format!("crawl {}", small.url("/"))).paths().len(), 8);
    assert!(large.hits().len() < 500);
}
