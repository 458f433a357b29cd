//! A coordinator on PostgreSQL, with workers as processes of their own.

use crate::support::{Cluster, Reply, Site, User, wait_until};

#[test]
fn a_cluster_finds_what_one_process_does_and_every_worker_takes_a_share() {
    let (site, cluster) = (Site::tree(600, 5), Cluster::start(3));
    let command = format!("crawl {} --name x --per-domain 12 --field a=a@href", site.url("/"));
    let on_cluster = cluster.user.ok(&command);
    assert_eq!(site.fetched(), on_cluster.paths());
    assert_eq!(on_cluster.contents(), User::new().ok(&command).contents());
    assert_eq!(cluster.user.ok(&format!("export x --db {}", cluster.db)).stdout, on_cluster.stdout);
    for worker in cluster.workers {
        worker.signal(nix::sys::signal::SIGTERM);
        let log = worker.wait().expect(0, "leaving after ").stderr;
        assert!(!log.contains("after 0 requests"), "{log}");
    }
}

#[test]
fn a_detached_crawl_waits_for_a_worker() {
    let (site, cluster) = (Site::tree(30, 0), Cluster::start(0));
    cluster.user.ok(&format!("crawl {} --name x --detach", site.url("/")));
    assert_eq!(cluster.user.status("x")["queued"], 1);
    let _worker = cluster.user.start_worker("");
    wait_until("it has finished", || cluster.user.status("x")["state"] == "finished");
    assert_eq!(cluster.user.ok("export x").paths().len(), 30);
}

#[test]
fn a_crawl_cannot_open_a_private_address_to_a_worker() {
    let (site, cluster) = (Site::of([("/", Reply::leaf())]), Cluster::start(0));
    let _worker = cluster.user.start("worker");
    let command = format!("crawl {} --allow-private 127.0.0.0/8", site.url("/"));
    cluster.user.run(&command).expect(1, "start the workers with --allow-private");
    assert!(site.hits().is_empty());
}

#[test]
fn text_that_postgresql_would_refuse_is_stored() {
    let long = format!("/{}", String::from_iter((0..6000).map(|_| fastrand::alphanumeric())));
    let page = format!("<title>a\0b</title><p>c\0d</p><a href={long}></a>");
    let site = Site::of([("/", Reply::html(page))]);
    let crawled = Cluster::start(1).user.ok(&format!("crawl {} --field p=p", site.url("/")));
    assert_eq!(crawled.paths(), ["/", &long]);
    assert_eq!(crawled.record(&site.url("/"))["title"], "a\u{fffd}b");
}
