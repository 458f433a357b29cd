//! The same command again.

use nix::sys::signal::Signal::{SIGINT, SIGKILL};
use trawlnet_testkit::Postgres;

use crate::support::{Site, User, wait_until};

#[test]
fn a_killed_crawl_resumes_with_every_page_once() {
    for db in ["crawl.db", &Postgres::shared().create_database().unwrap()] {
        let (site, user) = (Site::tree(200, 20), User::new());
        let command = format!("crawl {} --per-domain 2 --db {db}", site.url("/"));
        let running = user.start(&command);
        wait_until("it is half done", || site.fetched().len() >= 100);
        running.signal(SIGKILL);
        running.wait();

        let (crawled, mut fetched) = (user.run(&command).expect(0, "Resuming"), site.fetched());
        assert!(fetched.len() < 250, "it started again: {}", fetched.len());
        fetched.dedup();
        assert_eq!((crawled.paths(), fetched.len()), (fetched, 200));
    }
}

#[test]
fn an_interrupted_run_takes_a_new_pace_but_no_new_scope() {
    let (site, user) = (Site::tree(60, 0), User::new());
    let command = format!("crawl {} --name x -o out.jsonl", site.url("/"));
    let running = user.start(&format!("{command} --delay 200ms"));
    wait_until("it is under way", || site.fetched().len() >= 3);
    running.signal(SIGINT);
    running.wait().expect(130, "same command resumes");
    assert_eq!(user.status("x")["state"], "interrupted");
    assert!(!user.path("out.jsonl").exists());

    for change in ["--scope all", "--field a=a", &site.url("/1")] {
        user.run(&format!("{command} {change}")).expect(2, "--fresh");
    }
    user.run(&command).expect(0, "run 1: 60 records");
    assert_eq!(user.read("out.jsonl").lines().count(), 60);
    user.run(&command).expect(0, "run 2: 60 records");
}

#[test]
fn a_deleted_crawl_is_not_offered_for_resuming() {
    let (site, user) = (Site::tree(10_000, 20), User::new());
    let running = user.start(&format!("crawl {} --name x", site.url("/")));
    wait_until("it is under way", || site.fetched().len() >= 3);
    drop(running);
    assert_eq!(user.ok("delete x").stderr, "Deleted x.\n");
}

#[test]
fn fresh_starts_a_new_run_beside_an_unfinished_one() {
    let (site, user) = (Site::tree(10_000, 20), User::new());
    let running = user.start(&format!("crawl {}", site.url("/")));
    wait_until("it is under way", || site.fetched().len() >= 3);
    drop(running);
    assert_eq!(user.run(&format!("crawl {} --max-depth 1 --fresh", site.url("/"))).expect(0, "run 2").paths().len(), 5);
}
