//! Bodies in a real MinIO.

use std::{fs, process::Command};

use trawlnet_testkit::{Postgres, free_port};

use crate::support::{Living, Process, Reply, Site, User, http_get, wait_until};

fn start_minio(user: &User, address: &str) -> Process {
    let path = std::env::var_os("PATH").unwrap();
    let program = std::env::split_paths(&path).map(|folder| folder.join("minio")).find(|program| program.exists());
    let minio = user.spawn(
        Command::new(program.expect("minio is on PATH, where scripts/test puts it")),
        &format!("server --quiet --address {address} disk"),
    );
    wait_until("MinIO is up", || {
        http_get(address, "/minio/health/cluster").is_ok_and(|answer| answer.contains(" 200 "))
    });
    minio
}

#[test]
fn bodies_go_to_the_bucket_outlast_its_outage_and_come_back() {
    let (site, mut user, address) = (Site::tree(200, 20), User::new(), format!("127.0.0.1:{}", free_port().unwrap()));
    let db = Postgres::shared().create_database().unwrap();
    user.run(&format!("coordinator --db {db} --bodies s3://pages --listen 127.0.0.1:0")).expect(2, "AWS_ACCESS_KEY_ID");
    let settings = [
        ("MINIO_ROOT_USER", "ann"),
        ("AWS_ACCESS_KEY_ID", "ann"),
        ("MINIO_ROOT_PASSWORD", "hunter-22"),
        ("AWS_SECRET_ACCESS_KEY", "hunter-22"),
    ];
    let quiet = [("MINIO_BROWSER", "off"), ("MINIO_UPDATE", "off"), ("AWS_ALLOW_HTTP", "true"), ("HOME", ".")];
    user.environment.extend(settings.into_iter().chain(quiet).map(|(name, value)| (name, value.to_owned())));
    user.environment.push(("AWS_ENDPOINT", format!("http://{address}")));
    fs::create_dir_all(user.path("disk/pages")).unwrap();
    let minio = start_minio(&user, &address);
    let (_coordinator, url) = user.start_coordinator(&format!("--db {db} --bodies s3://pages/kept"));
    user.environment.push(("TRAWLNET_COORDINATOR", url));
    let worker = user.start_worker("");

    let crawl = user.start(&format!("crawl {} --name x --with html --per-domain 2", site.url("/")));
    wait_until("it is under way", || site.fetched().len() > 20);
    drop(minio);
    worker.wait_for_log("until bodies can be stored again");
    let minio = start_minio(&user, &address);
    let crawled = crawl.wait().expect(0, "200 records");
    assert!(crawled.records().iter().all(|record| record["size"] == record["html"].as_str().unwrap().len()));
    assert_eq!(
        crawled.record(&site.url("/49"))["html"],
        ["/197", "/198", "/199", "/"].map(|link| format!("<a href=\"{link}\">x</a>")).concat()
    );
    assert_eq!(user.ok(&format!("export x --db {db}")).stdout, crawled.stdout);
    assert_eq!(Postgres::shared().sql(&db, "SELECT count(body) FROM trawlnet.pages_1").unwrap(), "0");

    // A later run reads the first one's bodies, which outlast a prune.
    let again = user.ok(&format!("crawl {} --name x --with html,text --max-age 1d", site.url("/")));
    assert_eq!(again.record(&site.url("/49"))["text"], "xxxx");
    user.ok("prune x --keep 1");
    assert_eq!(user.ok("export x").stdout, again.stdout);
    assert_eq!(fs::read_dir(user.path("disk/pages/kept/x")).unwrap().count(), 1);
    user.ok("delete x");
    assert!(!user.path("disk/pages/kept/x").exists() && !worker.log().contains("hunter"));

    // The next prune finishes one that met an outage. The last run's predecessor stays, to be compared with.
    let site = Living::of([]);
    for text in ["One", "Two", "Three"] {
        site.put("/", Reply::html(text));
        user.ok(&format!("crawl {} --name y", site.url("/")));
    }
    let folders = || fs::read_dir(user.path("disk/pages/kept/y")).unwrap().count();
    drop(minio);
    user.run("prune y --keep 1").expect(1, "their bodies stay until the next prune");
    assert_eq!(folders(), 3);
    let _minio = start_minio(&user, &address);
    user.ok("prune y --keep 1");
    assert_eq!((folders(), &*user.ok(&format!("get y {}", site.url("/"))).stdout), (2, "Three"));
}
