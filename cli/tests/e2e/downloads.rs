//! Files that pages ask for.

use std::collections::BTreeMap;

use crate::support::{Cluster, Reply, Site, User, sorted};

fn pdf() -> Reply {
    Reply::of("application/pdf", "%PDF-1.7")
}

/// By URL: the content of each file that the folder's index lists.
fn files(user: &User, folder: &str) -> BTreeMap<String, String> {
    let index = user.read(&format!("{folder}/index.csv"));
    let lines = index.lines().skip(1).map(|line| Vec::from_iter(line.split(',')));
    lines.map(|cells| (cells[1].into(), user.read(&format!("{folder}/{}", cells[0])))).collect()
}

#[test]
fn images_come_from_a_cdn_past_the_depth_limit_and_lead_nowhere() {
    let cdn = Site::serve(|hit| match hit.path.as_str() {
        "/robots.txt" => Reply::text("User-agent: *\nDisallow: /secret"),
        "/moved" => Reply::redirect(302, "/large.png"),
        "/page" => Reply::html("<img src=further.png><a href=further></a>"),
        path => Reply::of("image/png", path),
    });
    let [small, moved, lazy, page, secret] =
        ["/small.png", "/moved", "/lazy.png", "/page", "/secret"].map(|path| cdn.url_at("cdn.test", path));
    let images = format!(
        "<img src={small} srcset='{small} 1x, {moved} 2x'><img src=data:, data-src={lazy}><img src={page}><img src={secret}>"
    );
    let site = Site::of([("/", Reply::html(images))]);
    let cluster = Cluster::start(2);
    let flags = "--download images --max-depth 0 --no-bodies --resolve cdn.test=127.0.0.1 --delay 0 --name n";
    cluster.user.run(&format!("crawl {} {flags}", site.url("/"))).expect(0, "robots: 1");
    assert_eq!(cdn.fetched(), ["/large.png", "/lazy.png", "/moved", "/page"]);
    assert!(cdn.hits().iter().all(|hit| hit.path != "/sitemap.xml"));
    cluster.user.ok("export n -o files/");
    assert_eq!(files(&cluster.user, "files")[&cdn.url_at("cdn.test", "/large.png")], "/large.png");
}

#[test]
fn a_file_is_downloaded_even_if_a_plain_link_got_there_first_and_no_other_is() {
    let cdn = Site::serve(|hit| if hit.path.ends_with(".pdf") { pdf() } else { Reply::status(404) });
    let [far, behind] = ["/far.pdf", "/behind.pdf"].map(|path| cdn.url_at("cdn.test", path));
    let asked = format!("<p><a href=near.pdf></a><a href={far}></a><a href=hop></a></p>");
    let site = Site::of([
        ("/", Reply::links(["near.pdf", &far, "hop", "unasked.pdf", "report"])),
        ("/report", Reply::html(asked).after_ms(500)),
        ("/hop", Reply::redirect(302, &behind)),
        ("/near.pdf", pdf()),
        ("/unasked.pdf", pdf()),
    ]);
    let user = User::new();
    let flags = "--download 'p a' --per-domain 8 --resolve cdn.test=127.0.0.1 --delay 0 -o - -o files/";
    let crawled = user.ok(&format!("crawl {} {flags}", site.url("/")));
    assert_eq!(crawled.paths(), ["/", "/behind.pdf", "/far.pdf", "/hop", "/near.pdf", "/report", "/unasked.pdf"]);
    let pdfs = files(&user, "files").into_iter().filter(|(_, content)| content == "%PDF-1.7").map(|(url, _)| url);
    assert_eq!(sorted(pdfs), sorted([far, behind, site.url("/near.pdf")]));
}

#[test]
fn a_file_s_waiting_record_counts_against_the_page_limit() {
    let site = Site::serve(|hit| match hit.path.as_str() {
        "/" => Reply::links((0..10).map(|n| format!("{n}.pdf"))),
        _ => pdf(),
    });
    assert_eq!(User::new().ok(&format!("crawl {} --download img --max-pages 4", site.url("/"))).records().len(), 4);
}

#[test]
fn download_name() {
    let target = format!("/sheet?x={}", "a.b%2Fc%20".repeat(40));
    let link = Reply::links([&target]);
    let (site, user) = (Site::serve(move |hit| if hit.path == "/" { link.clone() } else { pdf() }), User::new());
    user.ok(&format!("crawl {} --download pdfs -o files/", site.url("/")));
    let index = user.read("files/index.csv");
    let name = index.lines().find(|line| line.contains(&site.url(&target))).unwrap().split(',').next().unwrap();
    assert!(name.ends_with(".pdf") && name.len() < 130 && user.read(&format!("files/{name}")) == "%PDF-1.7", "{name}");
}

#[test]
fn a_crawl_without_what_an_output_needs_is_refused_before_any_request() {
    let (site, user) = (Site::tree(2, 0), User::new());
    user.run(&format!("crawl {} --no-bodies -o site.warc.gz", site.url("/"))).expect(2, "--no-bodies");
    user.run(&format!("crawl {} --columns url,titel", site.url("/"))).expect(2, "title");
    assert!(site.hits().is_empty());
    user.ok(&format!("crawl {} --name n", site.url("/")));
    user.run("export n -o pages.md/").expect(2, "--with markdown");
}

#[test]
fn a_shared_file_belongs_to_every_row_and_page_that_asks_for_it() {
    let site = Site::of([
        ("/", Reply::links(["a", "b"])),
        ("/a", Reply::html("<p><img src=old></p><p><img src=old></p><p><img src=own.pdf>")),
        ("/b", Reply::html("<p><img src=old>")),
        ("/old", Reply::redirect(301, "/shared")),
        ("/shared", Reply::of("application/octet-stream", b"\x89PNG\r\n\x1a\n")),
        ("/own.pdf", pdf()),
    ]);
    let user = User::new();
    user.write("p.toml", "no_bodies = true\n[[rule]]\nrows = 'p'\ndownload = 'img'\nfields.text = ':scope'");
    user.ok(&format!("crawl {} --name n --project p.toml --only-url /b -o b/", site.url("/")));
    assert_eq!(user.read("b/index.csv").lines().count(), 2);
    assert!(user.path("b/shared.png").exists());
    user.ok("export n --only-url /a --columns text,downloads -o a.csv");
    assert_eq!(user.read("a.csv").matches("/old").count(), 2);
}

#[test]
fn files_are_all_that_is_no_page() {
    let site = Site::of([
        ("/", Reply::links(["notes", "empty.pdf", "a.tar.gz", "page"])),
        ("/notes", Reply::text("text")),
        ("/empty.pdf", Reply::of("application/pdf", "")),
        ("/a.tar.gz", Reply::of("application/gzip", "\0")),
        ("/page", Reply::leaf()),
    ]);
    let user = User::new();
    user.ok(&format!("crawl {} --download files --no-bodies -o f/", site.url("/")));
    let names = sorted(user.read("f/index.csv").lines().skip(1).map(|line| line.split(',').next().unwrap().to_owned()));
    assert_eq!(names, ["notes.txt", "x.pdf", "x.tar.gz"]);
}
