//! pause, resume, cancel, retry, add and delete: the same through a coordinator, through its
//! database, and beside a local crawl.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use crate::support::{Cluster, Reply, Site, User, sorted, wait_until};

/// The test gets the flags that its commands need, apart from `crawl`.
fn everywhere(test: impl Fn(&User, &str)) {
    test(&User::new(), "");
    test(&Cluster::start(2).user, "");
    let cluster = Cluster::start(2);
    test(&cluster.user, &format!("--db {}", cluster.db));
}

#[test]
fn a_paused_crawl_makes_no_request_and_takes_new_seeds() {
    everywhere(|user, place| {
        let (site, other) = (Site::tree(150, 20), Site::of([("/a/", Reply::links(["b"]))]));
        let crawl = user.start(&format!("crawl {} --name x", site.url("/")));
        wait_until("it is under way", || site.fetched().len() > 3);
        user.run(&format!("pause x {place}")).expect(0, "x is paused");
        wait_until("all that was fetched is recorded", || {
            user.status(&format!("x {place}"))["records"] == site.fetched().len()
        });
        let fetched = site.fetched();
        user.run(&format!("add x {} {} {place}", other.url("/a/"), site.url("/"))).expect(0, "Added 1 new seed");
        std::thread::sleep(Duration::from_millis(500));
        assert!(site.fetched() == fetched && other.hits().is_empty());

        user.run(&format!("resume x {place}")).expect(0, "x is running");
        assert_eq!(crawl.wait().expect(0, "").paths(), sorted([site.fetched(), other.fetched()].concat()));
        assert_eq!((site.fetched().len(), other.fetched().len()), (150, 2));
        user.run(&format!("add x {} {place}", other.url("/"))).expect(1, "finished already");
    });
}

#[test]
fn a_cancelled_run_keeps_its_records_until_it_is_deleted() {
    everywhere(|user, place| {
        let site = Site::tree(100_000, 20);
        let crawl = user.start(&format!("crawl {} --name x -o out.jsonl", site.url("/")));
        wait_until("it is under way", || site.fetched().len() > 10);
        user.ok(&format!("cancel x {place}"));
        crawl.wait().expect(1, "was cancelled");
        assert!(!user.path("out.jsonl").exists() && !user.ok(&format!("export x {place}")).records().is_empty());
        user.run(&format!("export x {place}")).expect(0, "which was cancelled");
        user.run(&format!("resume x {place}")).expect(1, "cancelled already");
        user.ok(&format!("delete x {place}"));
        user.run(&format!("status x {place}")).expect(1, "no crawl named x");
        let left = std::fs::read_dir(user.path("trawlnet-data")).map(Iterator::count).ok();
        assert_eq!(left, user.environment.is_empty().then_some(0), "a cluster's user has no such folder");
    });
}

#[test]
fn a_retry_replaces_the_failed_records() {
    everywhere(|user, place| {
        let is_mended = Arc::new(AtomicBool::new(false));
        let site = Site::serve({
            let is_mended = is_mended.clone();
            move |hit| match hit.path.as_str() {
                "/" => Reply::links(["flaky", "gone"]),
                "/flaky" if is_mended.load(SeqCst) => Reply::links(["behind"]),
                "/flaky" => Reply::status(500),
                _ => Reply::status(404),
            }
        });
        // The pipe keeps the run open, with its follower part of the way through.
        let mut crawl = user.start("crawl --seeds - --name x --retries 0 -o out.jsonl");
        let mut pipe = crawl.input();
        std::io::Write::write_all(&mut pipe, site.url("/\n").as_bytes()).unwrap();
        wait_until("all three are written", || {
            std::fs::read_to_string(user.path("out.jsonl.partial")).is_ok_and(|text| text.lines().count() == 3)
        });
        is_mended.store(true, SeqCst);
        user.run(&format!("retry x {place}")).expect(0, "Queued 2 failed URLs");
        drop(pipe);
        crawl.wait().expect(0, "4 records");
        assert_eq!(user.read("out.jsonl"), user.ok(&format!("export x {place}")).stdout);
        assert_eq!(site.fetched(), ["/", "/behind", "/flaky", "/flaky", "/gone", "/gone"]);

        user.run(&format!("retry x {place}")).expect(0, "Queued 2 failed URLs");
        if user.environment.is_empty() {
            user.run(&format!("crawl {} --name x", site.url("/"))).expect(0, "run 1: 4 records");
        }
        wait_until("it has finished again", || user.status("x")["state"] == "finished");
        assert_eq!(user.ok("export x").paths(), ["/", "/behind", "/flaky", "/gone"]);
    });
}

#[test]
fn an_added_url_does_not_get_another_site_s_credentials() {
    let (site, cluster) = (Site::of([]), Cluster::start(0));
    cluster.user.ok(&format!("crawl {} --name x --header 'Authorization: hunter2' --detach", site.url("/")));
    cluster.user.ok(&format!("add x {}", site.url("/more")));
    cluster.user.run("add x http://other.test/").expect(2, "would get the crawl's Authorization header");
}
