//! `why` and `get`.

use serde_json::json;

use crate::support::{Reply, Site, User, on_both_stores, wait_until};

#[test]
fn every_fate_is_explained() {
    on_both_stores(|user, _| {
        let site = Site::of([
            ("/robots.txt", Reply::text("User-agent: *\n\nDisallow: /private # keep out")),
            ("/sitemap.xml", Reply::of("text/xml", "<urlset><url><loc>/listed</loc></url></urlset>")),
            ("/", Reply::links(["/old", "/down", "/private", "/x.tmp", "http://elsewhere.test/", "/f.pdf"])),
            ("/old", Reply::redirect(302, "/a")),
            ("/a", Reply::links(["/b"])),
            ("/b", Reply::links(["/deep"])),
            ("/listed", Reply::leaf()),
            ("/down", Reply::status(503)),
            ("/f.pdf", Reply::of("application/pdf", "%PDF-1")),
        ]);
        user.ok(&format!(
            "crawl {} --name x --exclude '*.tmp' --max-depth 2 --retries 1 --drop-param utm",
            site.url("/")
        ));
        let why = |path: &str| user.ok(&format!("why x {} --json", site.url(path))).json();
        assert_eq!(why("/b?utm=1#part")["path"], json!([site.url("/"), site.url("/old"), site.url("/a")]));
        assert_eq!(why("/listed")["path"], json!([site.url("/sitemap.xml")]));
        assert_eq!((&why("/down")["state"], why("/down")["attempts"].as_array().unwrap().len()), (&json!("failed"), 2));
        let words = [
            (site.url("/"), "it is a seed"),
            (site.url("/%62"), "fetched, in run 1 of x"),
            (site.url("/private"), "line 3 of robots.txt forbids it: Disallow: /private"),
            (site.url("/x.tmp"), "matches --exclude *.tmp"),
            (site.url("/deep"), "depth 3, past --max-depth 2"),
            ("http://elsewhere.test".into(), "outside --scope path"),
            (site.url("/nowhere"), "never linked"),
            (site.url("/y.tmp"), "if one did, it matches --exclude"),
        ];
        for (url, expected) in words {
            let said = user.ok(&format!("why x {url}")).stdout;
            assert!(said.contains(expected), "{said}");
        }
        assert_eq!(
            user.ok(&format!("get x {}", site.url("/old"))).expect(0, "redirects to").stdout,
            "<a href=\"/b\">x</a>"
        );
        user.run(&format!("get x {}", site.url("/f.pdf"))).expect(1, "--download files");
        user.run(&format!("get x {}", site.url("/nowhere"))).expect(1, "has no record of");
        user.run("why x 'not a url'").expect(2, "cannot look up");
    });
}

#[test]
fn a_queued_url_says_what_it_waits_for() {
    let (site, user) = (Site::tree(9, 0), User::new());
    let because = || user.ok(&format!("why x {} --json", site.url("/4"))).json()["because"].to_string();
    user.ok(&format!("crawl {} --name x --max-pages 2", site.url("/")));
    assert!(because().contains("--max-pages 2"));
    user.ok("delete x");
    let mut crawl = user.start(&format!("crawl {} --name x --delay 1h --ignore-robots --follow links", site.url("/")));
    wait_until("it has begun", || user.run("status x").code == Some(0));
    wait_until("it waits its turn", || because().contains("behind 3 URLs on its domain: about 3h"));
    crawl.kill();
    assert!(because().contains("interrupted"));
    user.ok("pause x");
    assert!(because().contains("paused"));
}

#[test]
fn a_queued_url_that_robots_txt_forbids_is_promised_no_fetch() {
    let robots = Reply::text("User-agent: *\nDisallow: /999");
    let site = Site::of([("/", Reply::links((0..1000).map(|n| n.to_string()))), ("/robots.txt", robots)]);
    let user = User::new();
    user.ok(&format!("crawl {} --name x --max-pages 2", site.url("/")));
    let found = user.ok(&format!("why x {} --json", site.url("/999"))).json();
    assert_eq!(found["because"], "it will be skipped, since robots.txt forbids it: Disallow: /999");
}

#[test]
fn records_are_found_on_both_sides_of_a_crash() {
    let (site, user) = (Site::tree(4000, 1), User::new());
    let crawl = format!("crawl {} --name x --per-domain 4", site.url("/"));
    let mut first = user.start(&crawl);
    wait_until("it is under way", || site.hits().len() > 1500);
    first.kill();
    user.ok(&crawl);
    for page in (1..4000).step_by(111) {
        let found = user.ok(&format!("why x {} --json", site.url(&format!("/{page}")))).json();
        assert_eq!((&found["state"], &found["path"][0]), (&json!("fetched"), &json!(site.url("/"))));
    }
}
