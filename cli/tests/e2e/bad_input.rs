//! Each mistake gets one line that names it, and no request.

use std::{io::Write, net::TcpListener};

use trawlnet_testkit::{Postgres, free_port};

use crate::support::{Reply, Site, User, wait_until};

#[test]
fn mistakes_in_the_command() {
    let (site, user) = (Site::of([]), User::new());
    user.write("notes.txt", "These are not crawls, nor certificates.");
    let closed = free_port().unwrap();
    for (flags, code, words) in [
        ("http://", 2, "cannot crawl"),
        ("ftp://a.test/", 2, "only http and https"),
        ("--field price=div[", 2, "div["),
        ("--field .price", 2, "NAME=CSS"),
        ("--field a=p --field a=b", 2, "given twice"),
        ("--delay soon", 2, "like 500ms"),
        ("--delay -1s", 2, "like 500ms"),
        ("--timeout 0", 2, "--timeout"),
        ("--max-body lots", 2, "like 500KB"),
        ("--max-pages 0", 2, "at least 1"),
        ("--per-domain 0", 2, "--per-domain"),
        ("--scope world", 2, "path, host, site, all"),
        ("--follow none,links", 2, "--follow none"),
        ("--include docs", 2, "'*docs*'"),
        ("--include ^/docs/.*", 2, "not a regular expression"),
        ("--max-dept 3", 2, "--max-depth"),
        ("--header hunter2", 2, "'Name: value'"),
        ("--resolve a.test=b.test", 2, "needs an IP address"),
        ("--ca-file notes.txt", 2, "holds no certificate"),
        ("--name ../up", 2, "cannot name a crawl"),
        ("--seeds missing.txt", 2, "missing.txt"),
        ("--detach", 2, "needs --coordinator"),
        ("-o out.xlsx", 2, ".jsonl"),
        ("-o /dev/stdout", 2, "- for standard output"),
        ("--broken-links broken.txt", 2, "writes a table"),
        ("-o missing/out.csv", 1, "cannot write missing/out.csv"),
        ("--db notes.txt", 1, "not a trawlnet database"),
        ("--db mysql://a.test/", 2, "postgres://"),
        (&format!("--db postgres://ann:hunter2@127.0.0.1:{closed}/x"), 1, "refused"),
        (&format!("--coordinator 127.0.0.1:{closed}"), 1, "start `trawlnet coordinator`"),
    ] {
        let ended = user.run(&format!("crawl {} {flags}", site.url("/"))).expect(code, words);
        assert!(ended.stderr.lines().count() == 1 && !ended.stderr.contains("hunter2"), "{}", ended.stderr);
    }
    user.run("export nothing").expect(1, "no crawl named nothing");
    assert!(site.hits().is_empty());
    assert_eq!(std::fs::read_dir(user.path("")).unwrap().count(), 1, "nothing is left behind");
}

#[test]
fn a_database_from_a_newer_version_is_left_alone() {
    let (site, user, db) =
        (Site::of([("/", Reply::leaf())]), User::new(), Postgres::shared().create_database().unwrap());
    for db in [&db, "crawl.db"] {
        user.ok(&format!("crawl {} --db {db}", site.url("/")));
    }
    Postgres::shared().sql(&db, "UPDATE trawlnet.schema_version SET version = 99").unwrap();
    let mut file = std::fs::read(user.path("crawl.db")).unwrap();
    const USER_VERSION_LAST_BYTE: usize = 63;
    file[USER_VERSION_LAST_BYTE] = 99;
    user.write("crawl.db", &file);
    for db in [&db, "crawl.db"] {
        user.run(&format!("crawl {} --db {db}", site.url("/"))).expect(1, "upgrade trawlnet");
        user.run(&format!("status --db {db}")).expect(1, "upgrade trawlnet");
    }
    assert!(std::fs::read(user.path("crawl.db")).unwrap() == file);
}

#[test]
fn a_running_crawl_can_be_read_but_not_started_again() {
    for db in [&Postgres::shared().create_database().unwrap(), "crawl.db"] {
        let (site, user) = (Site::tree(10_000, 20), User::new());
        let command = format!("crawl {} --name x --db {db}", site.url("/"));
        let _running = user.start(&format!("{command} -o out.jsonl"));
        wait_until("it is under way", || site.fetched().len() > 20);
        user.run(&command).expect(1, "already running");
        user.run(&format!("{command} -o out.jsonl")).expect(1, "already running");
        assert_eq!(user.status(&format!("x --db {db}"))["state"], "running");
        assert!(user.run(&format!("export x --db {db}")).expect(0, "unfinished").paths().contains(&"/".into()));
        assert!(user.read("out.jsonl.partial").starts_with('{'));
    }
}

#[test]
fn habits_from_other_tools_get_the_way_to_write_it() {
    let user = User::new();
    user.write("urls.txt", "http://127.0.0.1:9/");
    for (line, advice) in [
        ("crawl urls.txt", "--seeds before it"),
        ("crawl shop.toml", "--project before it"),
        ("crawl 127.0.0.1:9 pages.jsonl", "-o before an output"),
        ("crawl --seeds http://127.0.0.1:9/", "a URL goes without it"),
        ("crawl --seeds 127.0.0.1:9", "a URL goes without it"),
        ("crawl 127.0.0.1:9 --limit 3", "--max-pages"),
        ("crawl 127.0.0.1:9 --format csv", "-o pages.csv"),
        ("export docs --field h=h1", "`trawlnet extract`"),
        ("export 127.0.0.1:9", "`trawlnet status` lists"),
        ("worker 127.0.0.1:9", "--coordinator before it"),
        ("coordinator cluster.db", "--db before it"),
        ("list", "`trawlnet status`"),
        ("stop docs", "`trawlnet pause`"),
        ("crawl 127.0.0.1:9 --depth 1", "--max-depth"),
        ("crawl 127.0.0.1:9 --render off", "equals sign"),
        ("crawl 127.0.0.1:9 -v", "--log-level"),
        ("crawl 127.0.0.1:9 --max-pages 1k", "a whole number"),
        ("export docs out.csv", "-o before it"),
        ("http://127.0.0.1:9/", "`trawlnet crawl` before it"),
    ] {
        user.run(line).expect(2, advice);
    }
}

#[test]
fn completions_and_man_pages_have_the_flags() {
    let user = User::new();
    assert!(
        ["bash", "zsh", "fish"]
            .iter()
            .all(|shell| user.ok(&format!("completions {shell}")).stdout.contains("max-depth"))
    );
    user.ok("man --folder man1");
    assert!(user.ok("man crawl").stdout.contains(r"max\-depth"));
    user.run("man crawls").expect(2, "no such command");
    assert!(user.read("man1/trawlnet-crawl.1").contains(r"max\-depth"));
    assert_eq!(user.ok("man").stdout.lines().find(|line| line.starts_with(".SH")), Some(".SH NAME"));
}

#[test]
fn a_mistyped_name_gets_the_crawl_that_was_meant_or_those_that_there_are() {
    let (site, user) = (Site::of([("/", Reply::leaf())]), User::new());
    for place in ["", "--db crawl.db"] {
        for name in ["shop", "docs"] {
            user.ok(&format!("crawl {} --name {name} {place}", site.url("/")));
        }
        for line in ["status doc", "export doc", "delete doc", "prune doc --keep 1"] {
            user.run(&format!("{line} {place}")).expect(1, "no crawl named doc here; did you mean docs?");
        }
        user.run(&format!("status manual {place}")).expect(1, "no crawl named manual here, only docs, shop;");
    }
}

#[test]
fn an_empty_variable_is_not_set() {
    let (site, mut user) = (Site::of([("/", Reply::leaf())]), User::new());
    let names = [
        "TRAWLNET_BODIES",
        "TRAWLNET_CHROMIUM",
        "TRAWLNET_COORDINATOR",
        "TRAWLNET_COORDINATOR_CA",
        "TRAWLNET_DB",
        "TRAWLNET_HEALTH",
        "TRAWLNET_LOG_FILE",
        "TRAWLNET_LOG_FORMAT",
        "TRAWLNET_LOG_LEVEL",
        "TRAWLNET_TABS",
        "TRAWLNET_TLS_CERT",
        "TRAWLNET_TLS_KEY",
        "TRAWLNET_TOKEN",
        "OTEL_EXPORTER_OTLP_ENDPOINT",
    ];
    user.environment.extend(names.map(|name| (name, String::new())));
    let (_coordinator, address) = user.start_coordinator("--db cluster.db");
    let _worker = user.start_worker(&format!("--coordinator {address}"));
    for place in [String::new(), format!("--coordinator {address}")] {
        assert_eq!(user.ok(&format!("crawl {} --follow none {place}", site.url("/"))).paths(), ["/"]);
    }
    user.run("coordinator").expect(2, "not provided: --db");
}

#[test]
fn a_large_time_without_a_unit_gets_a_warning() {
    let (site, user) = (Site::of([("/", Reply::leaf())]), User::new());
    user.write("slow.toml", "delay = 500");
    let crawl = |flags: &str| format!("crawl {} --follow none {flags}", site.url("/"));
    user.start(&crawl("--name slow --project slow.toml"))
        .wait_for_log("--delay 500 is 8m 20s; for milliseconds write 500ms");
    user.run(&crawl("--timeout 5000")).expect(0, "write 5000ms");
    assert!(!user.ok(&crawl("--timeout 5000s")).stderr.contains("milliseconds"));
}

#[test]
fn a_wrong_address_or_folder_gets_its_fix() {
    let (listener, user) = (TcpListener::bind("127.0.0.1:0").unwrap(), User::new());
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let mut kept_open = Vec::new();
        for mut socket in listener.incoming().flatten() {
            socket.write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n").ok();
            kept_open.push(socket);
        }
    });
    let (rude, closed) = (TcpListener::bind("127.0.0.1:0").unwrap(), trawlnet_testkit::free_port().unwrap());
    let hangs_up = rude.local_addr().unwrap();
    std::thread::spawn(move || rude.incoming().for_each(drop));
    user.write("trawlnet-data", "in the way");
    let started = [
        (format!("status --coordinator http://127.0.0.1:{port}"), "not a trawlnet coordinator"),
        (format!("status --coordinator {port}"), "not a trawlnet coordinator"),
        (format!("status --coordinator {hangs_up}"), "check its scheme, host and port"),
        (format!("coordinator --db postgres://127.0.0.1:{closed}/crawls --listen 0"), "start PostgreSQL"),
        (format!("status --coordinator https://127.0.0.1:{port}"), "does not speak TLS"),
        (format!("coordinator --db c.db --listen {port}"), "another with --listen"),
        (format!("crawl http://127.0.0.1:{port}/ --dashboard={port}"), "another with --dashboard"),
        (format!("crawl http://127.0.0.1:{port}/"), "or give --db"),
    ]
    .map(|(line, fix)| (user.start(&line), fix));
    for (process, fix) in started {
        process.wait().expect(1, fix);
    }
}

#[test]
fn a_json_log_has_the_fault_in_a_project_file() {
    let ended = User::new().run("crawl --project missing.toml --log-format json").expect(2, "missing.toml");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&ended.stderr).unwrap()["level"], "ERROR");
}

#[test]
fn help_lists_what_a_command_can_use() {
    let user = User::new();
    let [inspect, add] = ["inspect", "add"].map(|command| user.ok(&format!("{command} --help")).stdout);
    assert!(inspect.contains("--max-depth") && !inspect.contains("--max-pages") && !inspect.contains("TABS="));
    assert!(add.split_once("Options:").unwrap().0.contains("The new seeds"), "{add}");
}
