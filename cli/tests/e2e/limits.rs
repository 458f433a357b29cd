//! Scope, depth and the other limits, and the reasons that they give.

use std::{
    collections::VecDeque,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
};

use crate::support::{Cluster, Reply, Site, User, sorted};

#[test]
fn depth_goes_by_the_shortest_path_whatever_the_timing() {
    for seed in 0..6 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let graph: Vec<Vec<usize>> = (0..120).map(|_| (0..3).map(|_| rng.usize(..120)).collect()).collect();
        let latencies: Vec<_> = graph.iter().map(|_| if rng.u8(..5) == 0 { 120 } else { 0 }).collect();
        let (mut reached, mut queue) = (vec![0], VecDeque::from([(0, 0)]));
        while let Some((page, depth)) = queue.pop_front().filter(|&(_, depth)| depth < 4) {
            for &link in &graph[page] {
                if !reached.contains(&link) {
                    reached.push(link);
                    queue.push_back((link, depth + 1));
                }
            }
        }
        let site = Site::serve(move |hit| match hit.path[1..].parse::<usize>() {
            Ok(page) => Reply::links(graph[page].iter().map(usize::to_string)).after_ms(latencies[page]),
            Err(_) => Reply::status(404),
        });
        let crawled = User::new().ok(&format!("crawl {} --max-depth 4 --per-domain 16", site.url("/0")));
        assert_eq!(crawled.paths(), sorted(reached.iter().map(|page| format!("/{page}"))), "seed {seed}");
        assert_eq!(site.fetched(), crawled.paths());
    }
}

#[test]
fn the_page_limit_is_exact_with_redirects_in_flight() {
    for limit in [1, 2, 7, 40] {
        let site = Site::serve(|hit| match hit.path.strip_prefix("/hop") {
            Some(page) => Reply::redirect(302, page),
            None => Reply::links((0..5).map(|n| format!("/hop{}{n}", hit.path))),
        });
        let crawled = User::new().ok(&format!("crawl {} --max-pages {limit} --per-domain 8", site.url("/")));
        assert_eq!(crawled.records().len(), limit);
        assert_eq!(site.fetched(), crawled.paths());
    }
}

#[test]
fn a_slow_or_large_page_fails_alone() {
    let site = Site::of([
        ("/", Reply::links(["/slow", "/large"])),
        ("/slow", Reply::leaf().after_ms(20_000)),
        ("/large", Reply::html([b'x'; 2000])),
    ]);
    let crawled = User::new().ok(&format!("crawl {} --timeout 2s --retries 0 --max-body 1KB", site.url("/")));
    for (path, kind) in [("/slow", "timeout: "), ("/large", "too_large: ")] {
        let record = crawled.record(&site.url(path));
        assert!(record["status"].is_null() && record["error"].as_str().unwrap().starts_with(kind), "{record}");
    }
}

#[test]
fn a_crawl_that_found_only_its_seed_says_why() {
    let site = Site::of([
        ("/docs/up", Reply::links(["/blog/", "http://elsewhere.test/"])),
        ("/docs/out", Reply::links(["http://elsewhere.test/"])),
        ("/docs/in", Reply::links(["next"])),
        ("/docs/shy", Reply::links(["next"]).header("X-Robots-Tag", "nofollow")),
        ("/docs/leaf", Reply::leaf()),
    ]);
    for (start, words) in [
        ("up", "--scope host"),
        ("out", "--scope all"),
        ("in --max-depth 0", "--max-depth"),
        ("in --max-pages 1", "--max-pages"),
        ("in --include /api/*", "--include"),
        ("in --exclude */next", "--exclude"),
        ("shy", "nofollow"),
        ("leaf", "no links"),
    ] {
        let ended = User::new().run(&format!("crawl {}{start}", site.url("/docs/"))).expect(0, "Only the seed");
        assert!(ended.stderr.lines().last().unwrap().contains(words), "{}", ended.stderr);
    }
}

#[test]
fn a_seed_that_gave_rows_needs_no_links() {
    let (site, user) = (Site::of([("/", Reply::html("<ul><li><b>One</b></li></ul>"))]), User::new());
    user.write("p.toml", "[[rule]]\nrows = 'li'\nfields.name = 'b'");
    assert!(!user.ok(&format!("crawl {} --project p.toml", site.url("/"))).stderr.contains("Only the seed"));
}

#[test]
fn every_skip_has_its_reason() {
    let links = Reply::links(["/a.pdf", "/private", "http://elsewhere.test/"]);
    let (site, user) =
        (Site::of([("/robots.txt", Reply::text("User-agent: *\nDisallow: /private")), ("/", links)]), User::new());
    user.ok(&format!("crawl {} --name x --exclude *.pdf", site.url("/")));
    let skips = user.ok("export x --skipped").records();
    let reasons = sorted(skips.iter().map(|skip| format!("{} {}", skip["reason"], skip["detail"])));
    assert_eq!(reasons, [r#""exclude" "*.pdf""#, r#""robots" "line 2 of robots.txt""#, r#""scope" null"#]);
}

#[test]
fn each_domain_has_its_budget_which_forbidden_pages_do_not_spend() {
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/robots.txt" => Reply::text("User-agent: *\nDisallow: /0"),
        path => Reply::links((0..4).map(|n| format!("{path}{n}"))),
    });
    let seeds = ["a.test", "b.test"].map(|host| site.url_at(host, "/")).join(" ");
    let flags = "--resolve *.test=127.0.0.1 --delay 0 --per-domain 4 --max-pages-per-domain 7";
    let crawled = Cluster::start(2).user.run(&format!("crawl {seeds} {flags}")).expect(0, "domain_budget");
    assert_eq!(
        ["\"url\":\"http://a.", "\"url\":\"http://b."].map(|start| crawled.stdout.matches(start).count()),
        [7, 7]
    );
    assert_eq!(site.fetched().len(), 14);
}

#[test]
fn a_run_ends_when_its_time_is_up() {
    let (site, user) = (Site::tree(100_000, 20), User::new());
    let crawled =
        user.run(&format!("crawl {} --name x --max-time 2s", site.url("/"))).expect(0, "when the time was up");
    assert!((1..=100).contains(&crawled.records().len()));
    assert_eq!(user.status("x")["state"], "finished");
}

#[test]
fn errors_in_a_row_pause_the_run_and_dead_domains_do_not() {
    static IS_DOWN: AtomicBool = AtomicBool::new(true);
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/" => Reply::links((0..60).map(|n| n.to_string())),
        "/robots.txt" | "/sitemap.xml" => Reply::status(404),
        _ if IS_DOWN.load(SeqCst) => Reply::status(500).after_ms(50),
        _ => Reply::leaf(),
    });
    let (user, closed) = (User::new(), trawlnet_testkit::free_port().unwrap());
    user.write("list", String::from_iter((0..20).map(|n| format!("http://dead{n}.test:{closed}/\n"))));
    let flags = "--seeds list --resolve *.test=127.0.0.1 --delay 0 --retries 0 --max-errors 3";
    user.run(&format!("crawl {flags}")).expect(1, "no page succeeded");

    let command = format!("crawl {} --name x --retries 0 --max-errors 3 -o out.jsonl", site.url("/"));
    user.run(&command).expect(1, "paused after 3 errors in a row");
    assert!(user.status("x")["state"] == "paused" && site.fetched().len() < 30);
    IS_DOWN.store(false, SeqCst);
    user.run("retry x").expect(0, "Queued");
    user.ok(&command);
    assert_eq!(user.status("x")["statuses"], serde_json::json!({"200": 61}));
}
