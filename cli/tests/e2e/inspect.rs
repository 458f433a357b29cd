//! `trawlnet inspect`.

use serde_json::json;

use crate::support::{Reply, Site, User, sorted};

const RULES: &str =
    "exclude = '*.zip'\n[[rule]]\nmatch = '/none'\n[[rule]]\nmatch = '/list/*'\nfollow = 'p a'\nfields.h = 'h1'";

fn site() -> Site {
    let links = "<p><a href=/item></a><a href=/private></a><a href=a.zip></a><a href=http://far.test/></a></p><a href=/about></a>";
    Site::of([
        ("/robots.txt", Reply::text("User-agent: *\nDisallow: /private")),
        ("/old", Reply::redirect(301, "/list/1")),
        ("/list/1", Reply::html(format!("<h1>\u{1b}[2JList</h1>{links}"))),
    ])
}

#[test]
fn it_shows_what_the_crawl_then_does() {
    let (site, user) = (site(), User::new());
    user.write("p.toml", RULES);
    let words = user.ok(&format!("inspect {} --project p.toml", site.url("/old"))).stdout;
    for part in
        ["robots.txt allowed", "rule       2", "List\"", "(robots: line 2 of", "(exclude: *.zip)", "(scope)", "(rule: "]
    {
        assert!(words.contains(part) && !words.contains('\u{1b}'), "{part}: {words}");
    }
    assert_eq!(site.fetched(), ["/list/1", "/old"]);
    assert!(!user.path("trawlnet-data").exists());

    let arguments = format!("{} --project p.toml", site.url("/list/1"));
    let report = user.ok(&format!("inspect {arguments} --json")).json();
    let followed = report["links"].as_array().unwrap().iter().filter(|link| link["followed"] == true);
    let crawled = user.ok(&format!("crawl {arguments}"));
    assert_eq!(Vec::from_iter(followed.map(|link| &link["url"])), [&json!(site.url("/item"))]);
    assert_eq!(crawled.paths(), sorted(["/item", "/list/1"]));
    assert_eq!(report["record"]["fields"], crawled.record(&site.url("/list/1"))["fields"]);
}

#[test]
fn it_obeys_robots_txt_and_the_address_guard() {
    let (site, user) = (site(), User::new());
    assert!(user.ok(&format!("inspect {}", site.url("/private"))).stdout.contains("forbidden by line 2"));
    let leading_in = Site::of([("/", Reply::redirect(302, &site.url("/list/1")))]);
    assert!(user.run(&format!("inspect {}", leading_in.url("/"))).stdout.contains("private_address"));
    assert!(site.fetched().is_empty());
}
