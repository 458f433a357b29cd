use std::sync::Arc;

use futures_util::future::join_all;
use trawlnet_browser::{Browser, Cookie, Visit};

use crate::fixture::*;

fn cookie(name: &str, is_http_only: bool) -> Cookie {
    let (name, value, domain, path) = (name.into(), "1".into(), "www.site.test".into(), "/".into());
    Cookie { name, value, domain, is_host_only: true, path, is_secure: false, is_http_only, expires: None }
}

#[tokio::test]
async fn cookies_go_both_ways() {
    let site =
        Arc::new(Site::default().with("/api", 200, &[("set-cookie", "served=2; HttpOnly; Domain=site.test")], ""));
    let page = "<script>add(document.cookie); document.cookie = 'old=; max-age=0'; document.cookie = 'new=3';\
        fetch('/api').then(() => fetch('http://other.test/api', { credentials: 'include' }))</script>";
    let cookies = vec![cookie("old", false), cookie("secret", true), cookie("in;valid", false)];
    let session = session();
    let mut rendered = session.render(Visit { cookies, ..visit_on(&site, page) }).await.unwrap();
    assert_eq!(paragraphs(&rendered.html), ["old=1"]);
    let sent: Vec<_> = site.requests.lock().unwrap().iter().map(|sent| sent.headers().get("cookie").cloned()).collect();
    assert_eq!(sent, [Some("secret=1; new=3".parse().unwrap()), None]);
    rendered.set_cookies.sort();
    let deletion = "old=; Path=/; Expires=Thu, 01 Jan 1970 00:00:00 GMT";
    assert_eq!(rendered.set_cookies, ["new=3; Path=/", deletion, "served=2; Path=/; Domain=site.test; HttpOnly"]);
    assert_eq!(shown(&session, visit("<script>add(`[${document.cookie}]`)</script>")).await, "[]");
}

#[tokio::test]
async fn sessions_share_tabs_but_no_state() {
    let site = Site::default()
        .with("/app.js", 200, &[], "add(localStorage.seen ?? 'first'); localStorage.seen = 'again'")
        .with("/fresh.js", 200, &[("cache-control", "no-store")], "");
    let site = Arc::new(site);
    let page = || visit_on(&site, "<script src=/app.js></script><script src=/fresh.js></script>");
    let browser = Browser::new(chromium(), 1);
    let (one, two) = (browser.session("one"), browser.session("two"));
    for (session, expected) in [(&one, "first"), (&one, "again"), (&two, "first")] {
        assert_eq!(shown(session, page()).await, expected);
    }
    assert_eq!((site.count("/app.js"), site.count("/fresh.js")), (2, 3));
}

#[tokio::test]
async fn each_visit_gets_only_its_own_requests() {
    let session = Browser::new(chromium(), 2).session("trawlnet-test");
    let visits = (0..8).map(async |number| {
        let site = Arc::default();
        let page = format!(
            "<script>add({number}); const call = () => fetch('/{number}', {{ keepalive: true }});\
             onpagehide = call; call()</script>"
        );
        // Beacons do not keep a page from settling, so these are still coming when it is taken.
        let script =
            Some(format!("(function again() {{ navigator.sendBeacon('/{number}'); requestAnimationFrame(again) }})()"));
        assert_eq!(shown(&session, Visit { script, ..visit_on(&site, &page) }).await, number.to_string());
        let requests = site.requests.lock().unwrap();
        assert!(!requests.is_empty() && requests.iter().all(|request| request.uri().path() == format!("/{number}")));
    });
    join_all(visits).await;
}
