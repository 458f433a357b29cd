//! Faults that users of other crawlers have met.

use crate::support::{Reply, Site, User};

fn crawl(site: &Site, path: &str) -> crate::support::Ended {
    User::new().ok(&format!("crawl {}", site.url(path)))
}

#[test]
fn queries_and_trailing_slashes_are_requested_as_written() {
    let targets = ["/i.php?/topic/7/&b=2&a=1", "/i.php?flag", "/item/12/"];
    let site = Site::of([("/", Reply::links(targets))]);
    crawl(&site, "/");
    assert_eq!(site.fetched()[1..], targets);
}

#[test]
fn sibling_link() {
    let site = Site::of([("/docs/note.shtml", Reply::links(["./sheet.xlsx"]))]);
    assert_eq!(crawl(&site, "/docs/note.shtml").paths(), ["/docs/note.shtml", "/docs/sheet.xlsx"]);
}

#[test]
fn relative_base() {
    let site = Site::serve(|_| Reply::html("<base href=/board/><a href=file/9>"));
    let crawled = User::new().ok(&format!("crawl {} --scope host", site.url("/board/t/5/0/")));
    assert_eq!(crawled.paths(), ["/board/file/9", "/board/t/5/0/"]);
}

#[test]
fn empty_path() {
    let site = Site::of([("/", Reply::links(["/"]))]);
    assert_eq!(crawl(&site, "").paths(), ["/"]);
    assert_eq!(site.fetched(), ["/"]);
}

#[test]
fn redirect_target_once() {
    let site = Site::of([
        ("/old", Reply::redirect(301, "/new")),
        ("/new", Reply::links(["/next"])),
        ("/next", Reply::links(["/new"])),
    ]);
    let crawled = crawl(&site, "/old");
    assert_eq!(crawled.paths(), ["/new", "/next", "/old"]);
    assert_eq!(site.fetched(), crawled.paths());
    assert_eq!(crawled.record(&site.url("/old"))["redirect"], site.url("/new"));
}

#[test]
fn redirect_leaves_scope() {
    let other = Site::of([("/", Reply::links(["/more"]))]);
    let site =
        Site::of([("/", Reply::links(["/out"])), ("/out", Reply::redirect(302, &other.url_at("other.test", "/")))]);
    let crawled = User::new().ok(&format!("crawl {} --resolve other.test=127.0.0.1", site.url("/")));
    assert_eq!(crawled.record(&site.url("/out"))["redirect_skipped"], "scope");
    assert!(other.hits().is_empty());
}

#[test]
fn seed_moves_to_www() {
    let site = Site::serve(|hit| match (hit.host(), hit.path.as_str()) {
        ("site.test", path) => Reply::redirect(301, &format!("http://www.{}{path}", hit.header("host").unwrap())),
        (_, "/") => Reply::links(["/a", "/b", "/c"]),
        _ => Reply::leaf(),
    });
    let flags = "--delay 0 --resolve site.test=127.0.0.1 --resolve *.site.test=127.0.0.1";
    assert_eq!(
        User::new().ok(&format!("crawl {} {flags}", site.url_at("site.test", "/"))).paths(),
        ["/", "/", "/a", "/b", "/c"]
    );
}

#[test]
fn robots_byte_order_mark() {
    let site = Site::of([("/robots.txt", Reply::text("\u{feff}User-agent: *\nDisallow: /\n"))]);
    User::new().run(&format!("crawl {}", site.url("/"))).expect(1, "forbidden by line 2 of robots.txt");
    assert_eq!(site.hits().len(), 1);
}

#[test]
fn robots_wildcard() {
    let robots = Reply::text("User-agent: *\nDisallow: /*/print/");
    let site = Site::of([("/robots.txt", robots), ("/", Reply::links(["/a/print/1", "/a/view/1"]))]);
    crawl(&site, "/").expect(0, "robots: 1");
    assert_eq!(site.fetched(), ["/", "/a/view/1"]);
}

#[test]
fn mark_against_header() {
    let site = Site::of([("/", Reply::of("text/html; charset=windows-1251", "\u{feff}<title>Привет</title>"))]);
    let record = User::new().ok(&format!("crawl {} --with html", site.url("/"))).record(&site.url("/"));
    assert_eq!([&record["title"], &record["html"]], ["Привет", "<title>Привет</title>"]);
}

#[test]
fn meta_charset() {
    let site = Site::of([("/", Reply::html(b"<meta charset=Shift_JIS><title>\x93\xfa\x96\x7b</title>"))]);
    assert_eq!(crawl(&site, "/").records()[0]["title"], "日本");
}

#[test]
fn cookie_on_unusual_port() {
    let site = Site::serve(|hit| match (hit.path.as_str(), hit.header("cookie")) {
        ("/", _) => Reply::links(["/inside"]).header("Set-Cookie", "pass=1"),
        (_, Some("pass=1")) => Reply::leaf(),
        _ => Reply::status(403),
    });
    assert_eq!(crawl(&site, "/").record(&site.url("/inside"))["status"], 200);
}
