//! Sitemaps and feeds.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use serde_json::json;

use crate::support::{Cluster, Reply, Site, User, gzip};

fn sitemap(root: &str, entry: &str, urls: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let entry = |url: &str| format!("<{entry}><loc>{url}</loc><lastmod>2026-01-02</lastmod></{entry}>");
    format!(
        "<?xml version='1.0'?><{root}>{}</{root}>",
        String::from_iter(urls.into_iter().map(|url| entry(url.as_ref())))
    )
}

fn urlset(urls: impl IntoIterator<Item = impl AsRef<str>>) -> Reply {
    Reply::of("application/xml", sitemap("urlset", "url", urls))
}

fn index(urls: impl IntoIterator<Item = impl AsRef<str>>) -> Reply {
    Reply::html(sitemap("sitemapindex", "sitemap", urls))
}

fn rss(link: &str) -> Reply {
    let item = format!("<title>R&D</title><link>{link}</link><pubDate>Fri, 02 Jan 2026 03:04:05 GMT</pubDate>");
    Reply::of("application/rss+xml", format!("<rss version='2.0'><channel><item>{item}</item></channel></rss>"))
}

const FEED_LINK: &str = "<link rel=alternate type=application/rss+xml href=/feed>";

#[test]
fn relative_sitemap() {
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/robots.txt" => {
            Reply::text(format!("Sitemap: /first.xml\nSitemap: http://{}/second.xml", hit.header("host").unwrap()))
        }
        "/first.xml" => urlset(["/a"]),
        "/second.xml" => urlset(["/b"]),
        _ => Reply::leaf(),
    });
    assert_eq!(User::new().ok(&format!("crawl {}", site.url("/"))).paths(), ["/", "/a", "/b"]);
}

#[test]
fn each_source_can_be_switched_on_alone() {
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/blog/" => Reply::html(format!("{FEED_LINK}<a href=linked>x</a>")),
        "/sitemap.xml" => urlset(["/blog/mapped", "/elsewhere"]),
        "/feed" => rss("/blog/fed"),
        _ => Reply::leaf(),
    });
    for (source, found) in
        [("links", &["/blog/linked"][..]), ("sitemaps", &["/blog/mapped"]), ("feeds", &["/blog/fed", "/feed"])]
    {
        let crawled = User::new().ok(&format!("crawl {} --follow {source} --max-depth 1", site.url("/blog/")));
        assert_eq!(crawled.paths(), [&["/blog/"], found].concat());
    }
    let before = site.hits().len();
    User::new().ok(&format!("crawl {} --max-depth 0", site.url("/blog/")));
    assert_eq!(site.hits().len() - before, 2, "robots.txt and the seed");
}

#[test]
fn a_seed_s_entries_are_fetched_wherever_they_are_and_whatever_its_size() {
    let other = Site::of([("/moved", Reply::redirect(302, "/post")), ("/post", Reply::links(["/not-listed"]))]);
    let (far, padding) = (other.url_at("other.test", "/moved"), " ".repeat(200_000));
    let site = Site::of([
        ("/feed", rss(&far)),
        ("/maps/index", index(["/maps/big.gz"])),
        ("/maps/big.gz", Reply::of("application/octet-stream", gzip(format!("{far}\n{padding}")))),
        ("/maps/big", urlset([&far, &padding])),
        ("/sitemap.xml", urlset(["/unasked"])),
    ]);
    for seed in ["/feed", "/maps/index", "/maps/big.gz", "/maps/big"] {
        let crawled = User::new()
            .ok(&format!("crawl {} --max-body 1KB --resolve other.test=127.0.0.1 --delay 0", site.url(seed)));
        assert_eq!(crawled.paths(), [seed, "/moved", "/post"]);
        assert_eq!(crawled.record(&other.url_at("other.test", "/post"))["listed_title"].is_string(), seed == "/feed");
    }
}

#[test]
fn a_record_carries_its_listing_s_title_and_date_even_if_a_link_was_quicker() {
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/" => Reply::html(format!("{FEED_LINK}<a href=post>x</a><a href=mapped>x</a>")),
        "/sitemap.xml" => urlset(["/post", "/mapped"]).after_ms(700),
        "/feed" => rss("/post").after_ms(400),
        _ => Reply::leaf(),
    });
    let cluster = Cluster::start(2);
    for user in [&User::new(), &cluster.user] {
        user.ok(&format!("crawl {} --per-domain 8 -o out.jsonl -o out.csv", site.url("/")));
        let streamed = user.ok(&format!("crawl {} --per-domain 8", site.url("/")));
        assert_eq!(streamed.record(&site.url("/mapped"))["listed_date"], "2026-01-02");
        let records = user.records_in("out.jsonl");
        let listed = |path| {
            let record = records.iter().find(|record| record["url"] == site.url(path)).unwrap();
            json!([record["listed_title"], record["listed_date"]])
        };
        assert_eq!(
            [listed("/post"), listed("/mapped")],
            [json!(["R&D", "2026-01-02T03:04:05Z"]), json!([null, "2026-01-02"])]
        );
        assert!(records.len() == 4 && user.read("out.csv").contains("R&D,2026-01-02T03:04:05Z"));
    }
}

#[test]
fn a_long_index_is_read_to_its_end_but_not_before_the_pages() {
    let site = Site::serve(|hit| match hit.path.strip_prefix("/map/") {
        _ if hit.path == "/sitemap.xml" => Reply::redirect(301, "/index"),
        _ if hit.path == "/index" => index((0..100).map(|n| format!("/map/{n}"))),
        Some(n) => urlset([format!("/page/{n}")]),
        None => Reply::leaf(),
    });
    let user = User::new();
    assert_eq!(user.ok(&format!("crawl {} --max-pages 5", site.url("/"))).records().len(), 5);
    assert!(site.fetched().len() < 30);
    assert_eq!(user.ok(&format!("crawl {}", site.url("/"))).records().len(), 101);
}

#[test]
fn a_sitemap_that_cannot_be_read_says_why_and_takes_no_page_s_place() {
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/robots.txt" => Reply::text("Sitemap: /gone\nSitemap: /about\nSitemap: /bomb\nSitemap: /deep/0"),
        "/" => Reply::links(["/about"]),
        "/about" => Reply::leaf(),
        "/bomb" => Reply::of("application/gzip", [gzip("<urlset>"), gzip([b' '; 1 << 20]).repeat(51)].concat()),
        path if path.starts_with("/deep/") => index([format!("{path}0")]),
        _ => Reply::status(404),
    });
    let user = User::new();
    assert_eq!(
        user.run(&format!("crawl {} --name n", site.url("/"))).expect(0, "unread_sitemap: 4").paths(),
        ["/", "/about"]
    );
    let skipped = user.ok("export n --skipped").stdout;
    assert!(
        ["answered 404", "neither a sitemap", "too_large", "8 indexes"].iter().all(|cause| skipped.contains(cause)),
        "{skipped}"
    );
}

#[test]
fn retry_reads_the_sitemaps_that_failed() {
    let other = Site::of([("/far", Reply::leaf())]);
    // Only a seed's own sitemap leads out of scope.
    for (seed, found) in [("/", &["/", "/near"][..]), ("/index", &["/far", "/index", "/near"])] {
        let (is_mended, far) = (Arc::new(AtomicBool::new(false)), other.url_at("other.test", "/far"));
        let is_up = is_mended.clone();
        let site = Site::serve(move |hit| match hit.path.as_str() {
            "/index" => index(["/sitemap.xml"]),
            "/sitemap.xml" if is_up.load(SeqCst) => urlset(["/near", far.as_str()]),
            "/sitemap.xml" => Reply::status(500),
            _ => Reply::leaf(),
        });
        let user = User::new();
        let crawl = format!("crawl {} --name x --retries 0 --resolve other.test=127.0.0.1 --delay 0", site.url(seed));
        assert_eq!(user.run(&crawl).expect(0, "unread_sitemap: 1").paths(), [seed]);
        is_mended.store(true, SeqCst);
        user.run("retry x").expect(0, "Queued 1 failed URL");
        user.run(&crawl).expect(0, "run 1:");
        assert_eq!(user.ok("export x").paths(), found);
        assert!(!user.ok("export x --skipped").stdout.contains("unread_sitemap"));
    }
}

#[test]
fn a_feed_that_is_found_late_still_reaches_the_file() {
    let site = Site::of([
        ("/", Reply::links(["post", "slow"])),
        ("/post", Reply::leaf()),
        ("/slow", Reply::html(FEED_LINK).after_ms(700)),
        ("/feed", rss("/post")),
    ]);
    let user = User::new();
    user.ok(&format!("crawl {} --per-domain 8 -o out.jsonl", site.url("/")));
    assert!(user.read("out.jsonl").lines().count() == 4 && user.read("out.jsonl").contains("R&D"));
}

#[test]
fn a_sitemap_behind_a_cookie_and_a_warning_is_read() {
    let site = Site::serve(|hit| match (hit.path.as_str(), hit.header("cookie")) {
        ("/sitemap.xml", None) => Reply::redirect(302, "/sitemap.xml").header("Set-Cookie", "a=1"),
        ("/sitemap.xml", _) => {
            Reply::html(format!("<br /><b>Warning</b>: {}{}", "x".repeat(9000), sitemap("urlset", "url", ["/a"])))
        }
        _ => Reply::leaf(),
    });
    assert_eq!(User::new().ok(&format!("crawl {}", site.url("/"))).paths(), ["/", "/a"]);
}

#[test]
fn a_trap_of_indexes_ends() {
    let site = Site::serve(|hit| match hit.path.ends_with(".xml") {
        true => index((0..4).map(|n| format!("{}{n}.xml", hit.path))),
        false => Reply::leaf(),
    });
    User::new().run(&format!("crawl {} --per-domain 8", site.url("/"))).expect(0, "unread_sitemap");
    assert!(site.hits().len() < 5000);
}

#[test]
fn a_sitemap_s_entries_go_by_its_shortest_path() {
    let site = Site::of([
        ("/", Reply::links(["slow", "quick"])),
        ("/slow", index(["/map"]).after_ms(500)),
        ("/quick", Reply::links(["index"])),
        ("/index", index(["/map"])),
        ("/map", urlset(["/entry"])),
        ("/entry", Reply::links(["deep"])),
    ]);
    let crawled = User::new().ok(&format!("crawl {} --per-domain 8 --max-depth 2", site.url("/")));
    assert!(crawled.paths().contains(&"/deep".into()));
}

#[test]
fn a_linked_listing_is_known_by_its_content_whatever_its_type_and_size() {
    let feed = "<rss version='2.0'><channel><item><link>/fed</link></item></channel></rss>";
    let long = sitemap("urlset", "url", ["/first", &" ".repeat(3 << 20), "/last"]);
    let site = Site::of([
        ("/", Reply::links(["feed", "map", "stored"])),
        ("/feed", Reply::of("application/octet-stream", feed)),
        ("/map", Reply::of("text/xml", &long)),
        ("/stored", Reply::of("text/xml", gzip(long.replace("/last", "/zipped"))).header("Content-Encoding", "gzip")),
    ]);
    let crawled = User::new().ok(&format!("crawl {} --max-body 1KB", site.url("/")));
    assert_eq!(crawled.paths(), ["/", "/fed", "/feed", "/first", "/last", "/map", "/stored", "/zipped"]);
    assert_eq!(crawled.record(&site.url("/map"))["size"], long.len());
}
