//! The address guard, TLS, cookies and credentials.

use crate::support::{Hit, Reply, Site, User};

#[test]
fn a_seed_opens_only_its_own_port() {
    let inner = Site::of([("/", Reply::leaf())]);
    let spellings = [
        inner.url("/"),
        inner.url_at("localhost", "/"),
        inner.url_at("2130706433", "/n"),
        inner.url_at("[::ffff:127.0.0.1]", "/"),
    ];
    let site = Site::of([
        ("/", Reply::links(spellings.iter().map(String::as_str).chain(["/go"]))),
        ("/go", Reply::redirect(302, &inner.url("/r"))),
    ]);
    let command = format!("crawl {} --scope all --delay 0", site.url("/"));
    let crawled = User::new().ok(&command).expect(0, "private_address: 5");
    assert!(crawled.record(&inner.url("/"))["error"].as_str().unwrap().contains("--allow-private"));
    assert!(inner.hits().is_empty());

    User::new().ok(&format!("{command} --allow-private 127.0.0.1"));
    assert_eq!(inner.fetched(), ["/", "/", "/", "/n", "/r"]);
}

#[test]
fn a_certificate_must_be_trusted_and_for_the_host() {
    let (site, certificate) = Site::serve_tls("a.test", |_| Reply::leaf());
    let user = User::new();
    user.write("ca.pem", certificate);
    let command = |host: &str| format!("crawl {host}:{} --resolve *.test=127.0.0.1 --delay 0", site.port);
    user.run(&command("a.test")).expect(1, "--ca-file");
    user.run(&format!("{} --ca-file ca.pem", command("b.test"))).expect(1, "tls: ");
    assert!(site.hits().is_empty());
    assert_eq!(user.ok(&format!("{} --ca-file ca.pem", command("a.test"))).records()[0]["title"], "Leaf");
}

#[test]
fn a_page_may_be_visited_again_after_a_login() {
    let site = Site::serve(|hit| match (hit.path.as_str(), hit.header("cookie")) {
        ("/", None) => Reply::redirect(302, "/login"),
        ("/login", _) => Reply::redirect(302, "/").header("Set-Cookie", "in=1"),
        _ => Reply::leaf(),
    });
    let crawled = User::new().ok(&format!("crawl {}", site.url("/")));
    assert_eq!(crawled.paths(), ["/", "/login"]);
    assert_eq!(crawled.record(&site.url("/"))["status"], 200);
}

#[test]
fn credentials_stay_with_their_origin_and_out_of_sight() {
    let other = Site::of([("/", Reply::leaf())]);
    let site = Site::of([("/", Reply::redirect(301, &other.url("/")))]);
    let user = User::new();
    let seed = site.url("/").replace("//", "//ann:hunter%32@");
    let crawled = user.ok(&format!("crawl {seed} --name x --header 'X-Key: hunter3' --allow-private 127.0.0.1"));
    let secrets = |hit: &Hit| [hit.header("authorization"), hit.header("x-key")].map(|value| value.map(String::from));
    assert!(
        site.hits().iter().all(|hit| secrets(hit) == [Some("Basic YW5uOmh1bnRlcjI=".into()), Some("hunter3".into())])
    );
    assert_eq!(other.fetched(), ["/"]);
    assert!(other.hits().iter().all(|hit| secrets(hit) == [None, None]));
    assert!(!format!("{crawled:?}{}", user.status("x")).contains("hunter"));
}

#[test]
fn with_several_domains_a_credential_must_name_its_host() {
    let site = Site::serve(|_| Reply::leaf());
    let command = format!(
        "crawl {} {} --resolve *.test=127.0.0.1 --delay 0",
        site.url_at("a.test", "/"),
        site.url_at("b.test", "/")
    );
    let refused = User::new().run(&format!("{command} --header 'Authorization: hunter2'")).expect(2, "name its host");
    assert!(site.hits().is_empty() && !refused.stderr.contains("hunter2"));

    User::new().ok(&format!("{command} --header 'a.test=Authorization: hunter2' --header 'Accept-Language: de'"));
    assert_eq!(site.fetched(), ["/", "/"]);
    for hit in site.hits() {
        assert_eq!(hit.header("authorization").is_some(), hit.host() == "a.test");
        assert_eq!(hit.header("accept-language"), Some("de"));
    }
}
