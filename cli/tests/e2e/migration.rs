//! Stores that earlier releases wrote. `format-1/` has their dumps, and what those releases exported from them.

use trawlnet_testkit::Postgres;

use crate::support::{Reply, Site, User};

fn opens_whole_and_goes_on(user: &User, exported: &str) {
    // The stored URLs have no port, so the site stands in as a proxy.
    let site = Site::serve(|hit| match hit.path.trim_start_matches("http://site.test") {
        "/a" => Reply::html("<title>A</title><p class=\"price\">9.75</p>"),
        "/b" => Reply::html("<title>B</title><p>Words</p><!-- again -->"),
        "/old" => Reply::redirect(301, "/a"),
        "/" => Reply::links(["/a"]),
        _ => Reply::status(404),
    });
    assert_eq!(user.ok("export old --run 1").stdout, exported);
    assert_eq!(user.ok("why old http://site.test/b --run 1 --json").json()["path"][0], "http://site.test/");
    let flags = "--name old --field price=.price --with links,html --follow links --delay 0";
    let crawl = format!("crawl http://site.test/ {flags} --proxy {}", site.url(""));
    assert_eq!(user.ok(&crawl).expect(0, "Resuming").changes(), ["/ -", "/a -", "/b -", "/missing -", "/old -"]);
    user.run("diff old").expect(1, "compared nothing");
    assert!(user.ok("diff old http://site.test/a").stdout.contains("+price = \"9.75\""));
    assert_eq!(user.ok(&crawl).changes(), ["/ changed", "/a unchanged", "/b unchanged"]);
    user.ok("prune old --keep 1");
    assert!(user.ok("get old http://site.test/b").stdout.contains("again"));
    user.ok("delete old");
}

#[test]
fn format_1_on_sqlite() {
    let mut user = User::new();
    rusqlite::Connection::open(user.path("old.db"))
        .unwrap()
        .execute_batch(include_str!("format-1/sqlite.sql"))
        .unwrap();
    user.environment.push(("TRAWLNET_DB", "old.db".into()));
    let lock = std::fs::File::create(user.path("old.db-lock")).unwrap();
    lock.lock().unwrap();
    user.run("status old").expect(1, "an earlier release of trawlnet is running on it");
    drop(lock);
    opens_whole_and_goes_on(&user, include_str!("format-1/sqlite.jsonl"));
}

#[test]
fn format_1_on_postgres() {
    let (mut user, db) = (User::new(), Postgres::shared().create_database().unwrap());
    Postgres::shared().sql(&db, include_str!("format-1/postgres.sql")).unwrap();
    user.environment.push(("TRAWLNET_DB", db));
    opens_whole_and_goes_on(&user, include_str!("format-1/postgres.jsonl"));
}
