//! One fault at a time. `chaos` throws them all together.

use std::time::{Duration, Instant};

use nix::sys::signal::{SIGCONT, SIGKILL, SIGSTOP, SIGTERM};
use trawlnet_testkit::Postgres;

use crate::support::{Cluster, Relay, Reply, Site, User, http_get, wait_until};

/// For `--nocapture`: how long the site went without a request.
fn report_stall(fault: &str, site: &Site) {
    println!("after {fault}, crawling went on within {:.1?}", site.gaps().into_iter().max().unwrap());
}

#[test]
fn a_draining_worker_finishes_its_requests() {
    let (site, mut cluster) = (Site::tree(40, 300), Cluster::start(1));
    let crawl = cluster.user.start(&format!("crawl {} --per-domain 8", site.url("/")));
    wait_until("it is under way", || site.fetched().len() > 8);
    cluster.workers[0].signal(SIGTERM);
    cluster.workers.remove(0).wait().expect(0, "leaving");
    let _next = cluster.user.start_worker("");
    assert_eq!(crawl.wait().paths(), site.fetched());
}

#[test]
fn a_dead_worker_s_domain_goes_to_another() {
    let (site, cluster) = (Site::tree(5, 0), Cluster::start(1));
    let crawl = cluster.user.start(&format!("crawl {} --delay 1s", site.url("/")));
    wait_until("it is under way", || site.fetched().len() > 1);
    let _heir = cluster.user.start_worker("");
    cluster.workers[0].signal(SIGKILL);
    assert_eq!(crawl.wait().expect(0, "").paths().len(), 5);
    report_stall("a worker's kill -9", &site);
}

#[test]
fn a_standby_takes_over_from_a_dead_or_frozen_leader() {
    for signal in [SIGKILL, SIGSTOP] {
        let (site, mut cluster) = (Site::tree(6, 0), Cluster::start(0));
        let (standby, address) = cluster.user.start_coordinator(&format!("--db {}", cluster.db));
        assert!(
            http_get(&address, "/readyz").unwrap().contains(" 503 ")
                && http_get(&address, "/healthz").unwrap().contains(" 200 ")
        );
        cluster.user.environment.push(("TRAWLNET_COORDINATOR", format!("{address},{}", cluster.address)));
        let _worker = cluster.user.start_worker("");
        let crawl = cluster.user.start(&format!("crawl {} --delay 1s", site.url("/")));
        wait_until("it is under way", || site.fetched().len() > 1);
        cluster.coordinator.signal(signal);
        standby.wait_for_log("now leading");
        if signal == SIGSTOP {
            cluster.coordinator.signal(SIGCONT);
            cluster.coordinator.wait_for_log("standing by");
        }
        assert_eq!(crawl.wait().expect(0, "").paths(), ["/", "/1", "/2", "/3", "/4", "/5"]);
        assert!(http_get(&address, "/readyz").unwrap().contains(" 200 "));
        report_stall(&format!("the leader's {signal}"), &site);
    }
}

/// Most of the stalls end just before the workers' sessions do.
#[test]
fn a_stalled_commit_repeats_no_fetch() {
    let crawl_through = |seconds: f32| {
        let (site, cluster) = (Site::tree(300, 100), Cluster::start(3));
        let crawl = cluster.user.start(&format!("crawl {} --per-domain 9", site.url("/")));
        wait_until("it is under way", || site.fetched().len() > 30);
        let stall = format!("LOCK trawlnet.leader IN EXCLUSIVE MODE; SELECT pg_sleep({seconds})");
        Postgres::shared().sql(&cluster.db, &stall).unwrap();
        assert_eq!(crawl.wait().expect(0, "").paths(), site.fetched(), "after {seconds} s");
        cluster.coordinator.wait_for_log("for the database");
    };
    std::thread::scope(|scope| {
        [5.1, 5.3, 5.5, 5.7, 8.0].map(|seconds| _ = scope.spawn(move || crawl_through(seconds)))
    });
}

#[test]
fn a_full_disk_pauses_the_crawl() {
    let (site, cluster) = (Site::tree(100, 20), Cluster::start(1));
    let crawl = cluster.user.start(&format!("crawl {}", site.url("/")));
    wait_until("it is under way", || site.fetched().len() > 3);
    let sql = |sql| Postgres::shared().sql(&cluster.db, sql).unwrap();
    sql("CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER no_room BEFORE INSERT ON trawlnet.pages_1 EXECUTE FUNCTION no_room()");
    cluster.coordinator.wait_for_log("its disk is full");
    sql("DROP FUNCTION no_room CASCADE");
    assert_eq!(crawl.wait().expect(0, "100 records").paths().len(), 100);
}

#[test]
fn a_url_that_kills_workers_fails_alone() {
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/" => Reply::links(["1", "poison", "2", "3"]),
        "/poison" => Reply::leaf().after_ms(30_000),
        _ => Reply::leaf(),
    });
    let cluster = Cluster::start(0);
    let mut crawl = cluster.user.start(&format!("crawl {}", site.url("/")));
    let bites = || site.fetched().iter().filter(|path| *path == "/poison").count();
    for deaths in 0.. {
        let _worker = cluster.user.start_worker("");
        wait_until("it bites, or the crawl ends", || bites() > deaths || crawl.has_ended());
        assert!(deaths <= 4);
        if crawl.has_ended() {
            break;
        }
    }
    let crawled = crawl.wait().expect(0, "crash: 1");
    assert_eq!(crawled.successes(), 4);
}

#[test]
fn a_list_of_dead_domains_finishes() {
    let (cluster, closed) = (Cluster::start(3), trawlnet_testkit::free_port().unwrap());
    cluster.user.write("list", String::from_iter((0..500).map(|n| format!("http://d{n}.test:{closed}/\n"))));
    cluster.user.run("crawl --seeds list --resolve *.test=127.0.0.1").expect(1, "connect: 500");
}

#[test]
fn a_site_that_restarts_does_not_cost_its_queue() {
    let (site, user) = (Site::tree(300, 5), User::new());
    let relay = Relay::to(site.port);
    let crawl = user.start(&format!("crawl 127.0.0.1:{} --retries 2", relay.port));
    wait_until("it is under way", || site.fetched().len() > 30);
    relay.close_until(Instant::now() + Duration::from_secs(5));
    assert!(crawl.wait().successes() == 300);
}
