//! Rules: which links are followed, rows, and values that travel.

use std::collections::BTreeSet;

use serde_json::json;

use crate::support::{Cluster, Reply, Site, User};

#[test]
fn the_first_rule_that_matches_chooses_links_rows_and_fields() {
    let editions = "<h1>Emma</h1><a href=/about></a><table class=editions>
        <tr class=edition><td class=price>€1.299,50<td><i class=tag>a</i><i class=tag>b</i><a class=buy href=buy/1></a>
        <tr class=edition><td>sold out</table>";
    let site = Site::of([
        ("/list/1", Reply::html("<h3><a href=/book/1></a></h3><a href=/about></a><a class=next href=2></a>")),
        ("/list/2", Reply::leaf()),
        ("/book/1", Reply::html(editions)),
    ]);
    let rules = r#"
        [[rule]]
        match = "/list/*"
        follow = ["a.next", "h3 a"]
        [[rule]]
        match = "/book/*"
        follow = []
        rows = "table.editions tr.edition"
        [rule.fields]
        link = "a.buy@href"
        price = { css = ".price", type = "number" }
        tags = { css = ".tag", all = true }
        book = { xpath = "//h1" }"#;
    let cluster = Cluster::start(2);
    for user in [&User::new(), &cluster.user] {
        user.write("p.toml", format!("seeds = ['{}']\n{rules}", site.url("/list/1")));
        let crawled = user.run("crawl --project p.toml -o - -o out.csv").expect(0, "price   50%  1 of 2");
        assert_eq!(crawled.paths(), ["/book/1", "/list/1", "/list/2"]);
        let first = json!({"link": site.url("/book/buy/1"), "price": 1299.5, "tags": ["a", "b"], "book": "Emma"});
        let second = json!({"link": null, "price": null, "tags": null, "book": "Emma"});
        assert_eq!(crawled.record(&site.url("/book/1"))["rows"], json!([first, second]));
        assert_eq!(user.read("out.csv").matches(",Emma,").count(), 2);
    }
}

#[test]
fn pagination_uses_no_depth_and_stays_in_scope() {
    let site = Site::serve(|hit| match hit.path.strip_prefix("/list/").map(|page| page.parse::<u32>().unwrap()) {
        Some(5) => Reply::html("<a class=next href=http://other.test/list/6></a>"),
        // The plain link to the page after next gets there first.
        Some(n) => Reply::html(format!(
            "<a href=/item/{n}></a><a href={}></a><a class=next href={}></a>",
            (n + 2).min(5),
            n + 1
        )),
        None => Reply::links(["/too-deep"]),
    });
    let user = User::new();
    user.write("p.toml", "max_depth = 1\n[[rule]]\nnext = 'a.next'");
    let crawled = user.ok(&format!("crawl {} --project p.toml --per-domain 4", site.url("/list/1")));
    let wanted = (1..5).map(|n| format!("/item/{n}")).chain((1..=5).map(|n| format!("/list/{n}")));
    assert_eq!(crawled.paths(), Vec::from_iter(wanted));
}

#[test]
fn a_listing_s_values_reach_the_detail_page_by_any_way_and_at_any_time() {
    let listing = "<li><a href=moved></a><b>1</b><li><a href=early></a><b>2</b><li><a href=own></a><b>3</b>";
    let site = Site::of([
        ("/", Reply::links(["early", "moved", "list"])),
        ("/list", Reply::html(listing).after_ms(400)),
        ("/moved", Reply::redirect(301, "/again")),
        ("/again", Reply::redirect(301, "/new")),
        ("/new", Reply::leaf()),
        ("/early", Reply::leaf()),
        ("/own", Reply::html("<b>its own</b>")),
    ]);
    let user = User::new();
    user.write(
        "p.toml",
        "[[rule]]\nmatch = '/list'\ncarry = { each = 'li', link = 'a', fields.n = 'b' }\n[[rule]]\nfields.n = 'b'",
    );
    let records =
        user.ok(&format!("crawl {} --project p.toml --per-domain 4 -o - -o out.jsonl", site.url("/"))).records();
    assert_eq!(records, user.records_in("out.jsonl"));
    let value = |path| &records.iter().find(|record| record["url"] == site.url(path)).unwrap()["fields"]["n"];
    assert_eq!(["/new", "/early", "/own"].map(value), ["1", "2", "its own"]);
}

#[test]
fn meta_and_main_content_are_columns_even_without_bodies() {
    let page = "<html lang=en><meta name=description content=About><meta property=og:title content=T>
        <nav><a href=/>Home</a></nav><main><h1>Title</h1><p>Some <em>words</em> of the page.</main>";
    let site = Site::of([("/", Reply::html(page))]);
    let cluster = Cluster::start(1);
    let crawled = cluster.user.ok(&format!("crawl {} --with meta,text,markdown,simhash --no-bodies", site.url("/")));
    let record = crawled.record(&site.url("/"));
    assert_eq!([&record["meta"]["description"], &record["meta"]["open_graph"]["title"]], ["About", "T"]);
    assert_eq!(record["markdown"].as_str().unwrap().trim(), "# Title\n\nSome *words* of the page.");
    assert!(record["text"].as_str().unwrap().ends_with("Some words of the page.") && record["simhash"].is_string());
}

#[test]
fn no_depth_of_nesting_stops_a_crawl() {
    let deep =
        |levels| Reply::html(["<div><ul><li><blockquote itemscope itemprop=a>".repeat(levels), "deep".into()].concat());
    let site = Site::of([("/", Reply::links(["deep", "deeper"])), ("/deep", deep(600)), ("/deeper", deep(100_000))]);
    let flags = "--with meta,text,markdown --field a=li --field b=xpath://li[last()] --download assets";
    let crawled = User::new().ok(&format!("crawl {} {flags}", site.url("/")));
    assert_eq!(crawled.record(&site.url("/deep"))["fields"]["a"], "deep");
    let deeper = crawled.record(&site.url("/deeper"));
    assert!(deeper["status"] == 200 || deeper["error"].as_str().unwrap().starts_with("too_complex"));
}

#[test]
fn xhtml_s_empty_elements_end_where_they_stand() {
    let page = "<html><head><title/><script src='s.js'/></head><body><h1/>x<table><tr><td>cell</td></tr></table><a href='next'/></body></html>";
    let site = Site::of([("/", Reply::of("application/xhtml+xml", page))]);
    let crawled = User::new().ok(&format!("crawl {} --field h=h1 --field 'c=table > tr > td'", site.url("/")));
    assert_eq!(crawled.paths(), ["/", "/next"]);
    assert_eq!(crawled.record(&site.url("/"))["fields"], json!({"h": "", "c": "cell"}));
}

/// Page `n` is at `/n`, on another host if `n` is a multiple of four.
fn random_site(seed: u64) -> Site {
    Site::serve(move |hit| {
        let Ok(page) = hit.path[1..].parse::<u64>() else { return Reply::status(404) };
        let (mut rng, port) =
            (fastrand::Rng::with_seed(seed * 100 + page), hit.header("host").unwrap().rsplit(':').next().unwrap());
        let url = |n: u64| format!("http://{}.test:{port}/{n}", if n.is_multiple_of(4) { "cdn" } else { "site" });
        let reply = match rng.u8(..8) {
            0 | 1 if page > 1 => Reply::of("image/png", "\0"),
            2 if page > 1 => Reply::redirect(302, &url(rng.u64(page + 1..page + 9))),
            _ => Reply::html(String::from_iter((0..5).map(|_| {
                let class = rng.choice(["plain", "plain", "plain", "file", "file", "item", "next"]).unwrap();
                format!("<a class={class} href={}>{page}</a>", url(rng.u64(1..40)))
            }))),
        };
        reply.after_ms(fastrand::u64(..4).pow(3))
    })
}

#[test]
fn pages_files_and_carried_values_do_not_depend_on_timing() {
    let user = User::new();
    let rule =
        "next = '.next'\ndownload = '.file'\ncarry = { each = '.item', link = ':scope', fields.from = ':scope' }";
    user.write(
        "p.toml",
        format!("resolve = '*.test=127.0.0.1'\ndelay = 0\nno_bodies = true\nfollow = 'links'\n[[rule]]\n{rule}"),
    );
    for seed in 0..8 {
        let (site, limit) =
            (random_site(seed), ["", "--max-depth 1", "--max-depth 2", "--check-external"][seed as usize % 4]);
        let [one, other] = [1, 16].map(|in_flight| {
            let flags =
                format!("--project p.toml {limit} --per-domain {in_flight} --columns url,status,from -o - -o files/");
            let crawled = user.ok(&format!("crawl {} {flags}", site.url_at("site.test", "/1")));
            let index = user.read("files/index.csv");
            let files = index
                .lines()
                .filter(|line| line.contains(",image/png,"))
                .map(|line| line.split(',').nth(1).unwrap().into());
            BTreeSet::from_iter(crawled.stdout.lines().map(String::from).chain(files))
        });
        assert_eq!(Vec::from_iter(one.symmetric_difference(&other)), [""; 0], "seed {seed}");
    }
}
