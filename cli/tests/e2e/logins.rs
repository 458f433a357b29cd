//! Sites that want to know who is asking.

use crate::support::{Cluster, Reply, Site, User, sorted};

#[test]
fn imported_cookies_reach_every_worker_and_only_their_own_site() {
    let (site, cluster) = (Site::tree(30, 20), Cluster::start(3));
    let lines = [
        "# Netscape HTTP Cookie File",
        "#HttpOnly_.a.test\tTRUE\t/\tFALSE\t0\tsession\ts=1",
        "www.a.test FALSE / FALSE 4102444800.5 empty",
        "a.test\tFALSE\t/\tFALSE\t0\tapex\t1",
        ".a.test\tTRUE\t/\tTRUE\t0\tsecure\t1",
        ".a.test\tTRUE\t/\tFALSE\t1\texpired\t1",
        ".a.test\tTRUE\t/deep\tFALSE\t0\tdeep\t1",
        ".b.test\tTRUE\t/\tFALSE\t0\tother\t1",
    ];
    cluster.user.write("cookies.txt", lines.join("\r\n"));
    let seed = site.url_at("www.a.test", "/");
    cluster.user.ok(&format!("crawl {seed} --cookies cookies.txt --resolve *.test=127.0.0.1 --delay 0 --per-domain 6"));
    let pages = Vec::from_iter(site.hits().into_iter().filter(|hit| hit.path != "/robots.txt"));
    assert!(pages.len() > 30);
    pages
        .iter()
        .for_each(|hit| assert_eq!(sorted(hit.header("cookie").unwrap().split("; ")), ["empty=", "session=s=1"]));

    cluster.user.write("cookies.txt", "\nsession=hunter2");
    assert!(
        !cluster
            .user
            .run(&format!("crawl {seed} --cookies cookies.txt"))
            .expect(2, "line 2")
            .stderr
            .contains("hunter2")
    );
}

#[test]
fn logins_come_from_flags_or_from_the_environment() {
    let (site, mut user) = (Site::serve(|_| Reply::leaf()), User::new());
    user.environment.push(("SECRET", "se=cret".into()));
    for (flag, sent) in [
        ("--user 'me:${SECRET}'", "Basic bWU6c2U9Y3JldA=="),
        ("--user 127.0.0.1=me:se=cret", "Basic bWU6c2U9Y3JldA=="),
        ("--bearer s3cret=part2", "Bearer s3cret=part2"),
        ("--bearer a.b==", "Bearer a.b=="),
        ("--bearer '127.0.0.1=${SECRET}'", "Bearer se=cret"),
        ("--header 'Authorization: Key ${SECRET}'", "Key se=cret"),
    ] {
        user.ok(&format!("crawl {} {flag}", site.url("/")));
        assert_eq!(site.hits().last().unwrap().header("authorization"), Some(sent));
    }
    user.run(&format!("crawl {} --bearer '${{UNSET}}'", site.url("/"))).expect(2, "UNSET is not set");
}

#[test]
fn a_referer_is_sent_on_request_and_shows_other_origins_no_path() {
    let other = Site::serve(|_| Reply::leaf());
    let site = Site::of([("/?key=1", Reply::links(["/near".into(), other.url("/far")]))]);
    let referer = |site: &Site, path| {
        site.hits().into_iter().rfind(|hit| hit.path == path).unwrap().header("referer").map(String::from)
    };
    for (flag, near, far) in [
        ("", None, None),
        ("--referer parent", Some(site.url("/?key=1")), Some(site.url("/"))),
        ("--referer https://a.test/", Some("https://a.test/".into()), Some("https://a.test/".into())),
    ] {
        User::new().ok(&format!("crawl {} --allow-private 127.0.0.1 {flag}", site.url("/?key=1")));
        assert_eq!([referer(&site, "/near"), referer(&other, "/far")], [near, far]);
    }
}
