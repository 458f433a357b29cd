//! Stored pages that stand in for a request.

use serde_json::json;

use crate::support::{Living, Reply, User, gzip, on_both_stores};

#[test]
fn compressed_and_recoded_pages_come_out_as_a_fresh_fetch_gives_them() {
    on_both_stores(|user, _| {
        let shift_jis = b"<meta charset=shift_jis><title>\x93\xfa\x96\x7b</title><h1>\x93\xfa\x96\x7b</h1>";
        let site = Living::of([
            ("/", Reply::links(["/gzip", "/zstd", "/sjis", "/1251", "/refresh", "/nofollow", "/old", "/missing"])),
            ("/gzip", Reply::html(gzip("<title>Caf\u{e9}</title><h1>Packed</h1>")).header("Content-Encoding", "gzip")),
            ("/zstd", Reply::html(zstd::encode_all(&shift_jis[..], 1).unwrap()).header("Content-Encoding", "zstd")),
            ("/sjis", Reply::html(shift_jis)),
            ("/1251", Reply::of("text/html; charset=windows-1251", b"<title>\xc4\xe0</title><h1>\xc4\xe0</h1>")),
            ("/refresh", Reply::leaf().header("Refresh", "0; url=/target")),
            ("/target", Reply::leaf()),
            ("/nofollow", Reply::links(["/secret"]).header("X-Robots-Tag", "nofollow")),
            ("/old", Reply::redirect(301, "/sjis")),
        ]);
        let crawl = |flags: &str| user.ok(&format!("crawl {} --with links,html {flags}", site.url("/")));
        let richer = "--field h=h1 --with text,markdown,meta";
        let (fresh, fresh_and_richer) = (crawl("--name x"), crawl(&format!("--name y {richer}")));
        assert_eq!(fresh_and_richer.record(&site.url("/zstd"))["fields"]["h"], "日本");
        site.answers();
        // No limit on requests holds a cached page back.
        let cached = "--max-age 1d --rate 0.01 --ignore-robots --follow links";
        assert_eq!(crawl(&format!("--name x {cached}")).expect(0, "from the cache: 10").contents(), fresh.contents());
        assert_eq!(crawl(&format!("--name x {cached} {richer}")).contents(), fresh_and_richer.contents());
        assert_eq!(crawl(&format!("--name z {cached} {richer}")).contents(), fresh_and_richer.contents());
        assert_eq!(
            user.ok(&format!("extract x --run 1 --with links,html {richer}")).contents(),
            fresh_and_richer.contents()
        );
        assert_eq!(site.answers(), [""; 0]);
        user.ok("delete x");
        user.ok("delete y");
        assert_eq!(user.ok("export z").contents(), fresh_and_richer.contents());
    });
}

#[test]
fn ages_go_by_pattern_and_a_hit_does_not_renew_them() {
    let paths = ["/news/1", "/list", "/account", "/a"];
    let site = Living::of([("/", Reply::links(paths))].into_iter().chain(paths.map(|path| (path, Reply::leaf()))));
    let (user, crawl) = (User::new(), format!("crawl {} --name x", site.url("/")));
    let first = user.ok(&crawl);
    site.answers();
    let flags = "--max-age 1d --max-age '/news/*=1ms' --always-fetch /list --never-cache /account --columns url,source,fetched_at";
    let second = user.ok(&format!("{crawl} {flags}"));
    assert_eq!(site.answers(), ["/account 200", "/list 304", "/news/1 304"]);
    assert_eq!(
        ["/a", "/list", "/account"].map(|path| second.record(&site.url(path))["source"].clone()),
        ["cache", "revalidated", "site"]
    );
    assert_eq!(second.record(&site.url("/a"))["fetched_at"], first.record(&site.url("/a"))["fetched_at"]);
    user.ok(&format!("{crawl} --max-age 1d"));
    assert_eq!(site.answers(), ["/account 200"]);
    user.run(&format!("{crawl} --max-age soon")).expect(2, "write an age like");
}

#[test]
fn a_cached_crawl_needs_no_site_and_fetches_what_it_cannot_use() {
    let site = Living::of([("/", Reply::links(["/a"])), ("/a", Reply::html("<h1>A</h1>"))]);
    let (user, crawl) = (User::new(), format!("crawl {} --max-age 1d --retries 0 --no-bodies", site.url("/")));
    let first = user.ok(&crawl);
    site.put("/robots.txt", Reply::status(503));
    site.answers();
    assert_eq!(user.ok(&crawl).contents(), first.contents());
    user.run(&format!("{crawl} --field h=h1")).expect(1, "robots");
    assert_eq!(site.answers(), [""; 0]);
    site.remove("/robots.txt");
    assert_eq!(user.ok(&format!("{crawl} --field h=h1")).record(&site.url("/a"))["fields"], json!({"h": "A"}));
    assert_eq!(site.answers(), ["/ 200", "/a 200"]);
}

#[test]
fn skipping_cached_pages_leaves_the_indexes_and_what_is_new() {
    on_both_stores(|user, _| {
        let feed = |items: &[&str]| {
            let items = String::from_iter(items.iter().map(|link| format!("<item><link>{link}</link></item>")));
            Reply::of("application/rss+xml", format!("<rss version='2.0'><channel>{items}</channel></rss>"))
        };
        let site = Living::of([
            ("/", Reply::links(["/blog", "/feed"])),
            ("/blog", Reply::links(["/1"])),
            ("/feed", feed(&["/1"])),
        ]);
        ["/1", "/2", "/3"].into_iter().for_each(|path| site.put(path, Reply::leaf()));
        let crawl = format!("crawl {} --name x --skip-cached --always-fetch /blog", site.url("/"));
        assert_eq!(user.ok(&crawl).paths(), ["/", "/1", "/blog", "/feed"]);
        site.put("/blog", Reply::links(["/1", "/2"]));
        site.put("/feed", feed(&["/1", "/3"]));
        site.answers();
        assert_eq!(user.ok(&crawl).changes(), ["/2 new", "/3 new", "/blog changed", "/feed changed"]);
        assert_eq!(site.answers(), ["/2 200", "/3 200", "/blog 200", "/feed 200"]);
        assert_eq!(user.ok(&format!("why x {} --json", site.url("/1"))).json()["reason"], "cached");
        user.write("new.jsonl", "yesterday's");
        user.ok(&format!("crawl {} --name x --skip-cached --follow none -o new.jsonl", site.url("/1")));
        assert_eq!(user.read("new.jsonl"), "");
    });
}

#[test]
fn skipping_cached_pages_loses_none_that_failed_was_missing_or_was_left_queued() {
    let site = Living::of([
        ("/", Reply::links(["/soon", "/a"])),
        ("/a", Reply::links(["/b", "/c"])),
        ("/b", Reply::status(500)),
    ]);
    let (user, crawl) = (User::new(), format!("crawl {} --skip-cached --always-fetch / --retries 0", site.url("/")));
    assert_eq!(user.ok(&format!("{crawl} --max-pages 4")).paths(), ["/", "/a", "/b", "/soon"]);
    ["/soon", "/b", "/c"].into_iter().for_each(|path| site.put(path, Reply::leaf()));
    assert_eq!(user.ok(&crawl).changes(), ["/ unchanged", "/b new", "/c new", "/soon new"]);
}

#[test]
fn a_page_fetched_with_credentials_is_served_to_no_other_crawl() {
    on_both_stores(|user, _| {
        let site = Living::of([
            ("/open", Reply::leaf()),
            ("/private", Reply::leaf().header("Cache-Control", "Private, max-age=0")),
            ("/login", Reply::links(["/inside"]).header("Set-Cookie", "session=1")),
            ("/inside", Reply::leaf()),
        ]);
        let asked = |name: &str, path: &str, flags: &str| {
            user.ok(&format!("crawl {} --name {name} --max-age 1d {flags}", site.url(path)));
            site.answers().len()
        };
        let login = "--header 'Authorization: Bearer secret'";
        assert_eq!([asked("a", "/open", login), asked("a", "/open", login), asked("b", "/open", login)], [1, 0, 1]);
        assert_eq!(
            [asked("c", "/open", ""), asked("d", "/open", ""), asked("e", "/open", "--user-agent other")],
            [1, 0, 1]
        );
        assert_eq!([asked("a", "/open", "--header 'Authorization: Bearer other'"), asked("f", "/open", login)], [1, 1]);
        assert_eq!([asked("g", "/private", ""), asked("h", "/private", "")], [1, 1]);
        assert_eq!(
            [asked("i", "/login", ""), asked("j", "/inside", ""), asked("k", "/login", "--max-depth 0")],
            [2, 1, 1]
        );
    });
}
