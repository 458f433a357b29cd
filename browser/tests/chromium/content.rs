use std::{sync::Arc, time::Duration};

use trawlnet_browser::Visit;

use crate::fixture::*;

#[tokio::test]
async fn takes_what_scripts_build() {
    let app = "fetch('/api').then(r => r.json()).then(items => { items.map(add); history.pushState(0, '', '/home') })";
    let site = Arc::new(Site::default().with("/app.js", 200, &[], app).with("/api", 200, &[], r#"["a", "é"]"#));
    let session = session();
    let rendered = session.render(visit_on(&site, "<p>ü</p><script src=/app.js></script>")).await.unwrap();
    assert!(rendered.html.starts_with("<!DOCTYPE html><html>"));
    assert_eq!(paragraphs(&rendered.html), ["ü", "a", "é"]);
    assert_eq!((rendered.url.path(), rendered.leaves_for), ("/home", None));
    assert_eq!(site.requests.lock().unwrap()[0].headers()["user-agent"], "trawlnet-test");

    for (script, expected) in [
        ("setTimeout(() => setTimeout(add, 200, 'late'), 700)", "late"),
        ("let n = 0, id = setInterval(() => ++n == 3 && (add('polled'), clearInterval(id)), 150)", "polled"),
        ("document.body.attachShadow({mode: 'open'}).append(add('shadow'))", "shadow"),
        ("alert('\\ud800'); add(confirm('?')); add('\\ud800'); print(); close(); history.back()", "false,\u{fffd}"),
        (
            "add('kept'); JSON = Promise = setTimeout = MutationObserver = Document.prototype.querySelectorAll = 0",
            "kept",
        ),
        ("onload = () => { document.open(); document.write('<' + 'p>rewritten'); document.close() }", "rewritten"),
    ] {
        assert_eq!(shown(&session, visit(&format!("<script>{script}</script>"))).await, expected);
    }

    let mut odd = visit("<script>add('shown')</script>");
    *odd.response.status_mut() = http::StatusCode::NOT_FOUND;
    for (name, value) in [("content-disposition", "attachment"), ("content-security-policy", "sandbox")] {
        odd.response.headers_mut().insert(name, value.parse().unwrap());
    }
    assert_eq!(shown(&session, odd).await, "shown");
}

#[tokio::test]
async fn waits_for_a_selector_but_not_for_ever() {
    let session = session();
    let late = visit("<script>setTimeout(add, 2100, 'late')</script>");
    assert_eq!(shown(&session, Visit { wait_for: Some("p".into()), ..late }).await, "late");
    let restless =
        visit("<script>add('up'); fetch('/never'); setInterval(() => document.title = Date.now(), 20)</script>");
    assert_eq!(shown(&session, Visit { timeout: Duration::from_secs(7), ..restless }).await, "up");
}

#[tokio::test]
async fn scrolls_and_clicks_up_to_a_cap() {
    let session = session();
    let more = "<style>p { height: 900px }</style><script>let n = 0; const more = async () => { if (n == 3) return;\
        const body = ++n; list.append(add(await (await fetch('/echo', {method: 'POST', body})).text())) }</script>";
    let feed = format!(
        "<div id=list><p>0</p></div><hr id=end><footer style='height: 2000px'></footer>{more}\
         <script>new IntersectionObserver(([seen]) => seen.isIntersecting && more()).observe(end)</script>"
    );
    assert_eq!(shown(&session, visit(&feed)).await, "0");
    assert_eq!(shown(&session, Visit { scrolls: 2, ..visit(&feed) }).await, "0,1,2");
    let boxed = format!(
        "<div id=list style='height: 300px; overflow: auto'><p>0</p></div>{more}\
         <script>list.onscroll = () => list.scrollTop + 310 > list.scrollHeight && more()</script>"
    );
    assert_eq!(shown(&session, Visit { scrolls: u32::MAX, ..visit(&boxed) }).await, "0,1,2,3");

    let button = format!("<div id=list></div><button onclick=more()>More</button>{more}");
    for (clicks, expected) in [(2, "1,2"), (u32::MAX, "1,2,3")] {
        assert_eq!(shown(&session, Visit { click: Some("button".into()), clicks, ..visit(&button) }).await, expected);
    }
}

#[tokio::test]
async fn runs_a_script_and_takes_a_screenshot() {
    let session = session();
    let site = Arc::default();
    let page = "<script>var version = 7</script><img src=/photo.png><div style='height: 99999px'></div>";
    let script = Some("add('added'); return await { version } // why not".into());
    let rendered = session.render(Visit { script, ..visit_on(&site, page) }).await.unwrap();
    assert_eq!(rendered.returned.unwrap(), r#"{"version":7}"#);
    assert_eq!((paragraphs(&rendered.html), site.count("/photo.png")), (vec!["added"], 0));
    for script in ["version; // it; is", "(() => version)();\n/* the\nend; */\n", "';//' && version;"] {
        let rendered = session.render(Visit { script: Some(script.into()), ..visit_on(&site, page) }).await.unwrap();
        assert_eq!(rendered.returned.as_deref(), Some("7"), "{script}");
    }

    let png = session.render(Visit { screenshot: true, ..visit_on(&site, page) }).await.unwrap().screenshot.unwrap();
    assert_eq!(&png[1..4], b"PNG");
    assert_eq!(png[16..24], [1280u32.to_be_bytes(), 16_000u32.to_be_bytes()].concat());
    assert_eq!(site.count("/photo.png"), 1);
}
