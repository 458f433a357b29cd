use std::{
    env,
    path::Path,
    process::{Command, Stdio},
    sync::Arc,
    time::Duration,
};

use trawlnet_browser::{Browser, RenderError, Visit, find_chromium};

use crate::fixture::*;

const FINE: &str = "<script>add('fine')</script>";
const HANGS: &str = "<script>navigator.sendBeacon('/started'); for (;;);</script>";

#[tokio::test]
async fn a_bad_page_fails_alone() {
    let chromium = Watched::new();
    let session = Browser::new(chromium.program(), 1).session("trawlnet-test");
    let timeout = Duration::from_secs(3);
    for (bad, message) in [
        (Visit { timeout, ..visit(HANGS) }, "rendering timed out while the page was loading"),
        (Visit { wait_for: Some("[".into()), ..visit("") }, "cannot wait for \"[\"; write a CSS selector"),
        (Visit { click: Some("a:nxt".into()), ..visit("") }, "cannot click \"a:nxt\""),
        (Visit { script: Some("if (1) {\n".into()), ..visit("") }, "the page script is malformed at line 1"),
        (Visit { script: Some("nothing()".into()), ..visit("") }, "the page script failed: ReferenceError"),
        (Visit { max_bytes: 999, ..visit("<script>add('é'.repeat(500))</script>") }, "the rendered page is over"),
    ] {
        let error = session.render(bad).await.unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
    assert_eq!(
        shown(&session, visit("<p>hangs on leaving</p><script>onpagehide = () => { for (;;); }</script>")).await,
        "hangs on leaving"
    );
    assert_eq!(shown(&session, visit(FINE)).await, "fine");
    let error = session.render(Visit { timeout, wait_for: Some("#no".into()), ..visit("") }).await.unwrap_err();
    assert_eq!(error.to_string(), "rendering timed out waiting for #no");

    let site = Arc::default();
    tokio::select! {
        outcome = session.render(visit_on(&site, HANGS)) => panic!("{outcome:?}"),
        () = until("the page runs", || site.count("/started") == 1) => {}
    }
    until("hung renderers have ended", || chromium.processes("--type=renderer").is_empty()).await;
    assert_eq!(shown(&session, visit(FINE)).await, "fine");
}

#[tokio::test]
async fn survives_a_crashed_tab_and_a_crashed_browser() {
    let chromium = Watched::new();
    let session = Browser::new(chromium.program(), 1).session("trawlnet-test");
    let site = Arc::default();
    let (outcome, ()) = tokio::join!(session.render(visit_on(&site, HANGS)), async {
        until("the page runs", || site.count("/started") == 1).await;
        kill(&chromium.processes("--type=renderer"));
    });
    assert!(matches!(outcome, Err(RenderError::Crashed(_))), "{outcome:?}");

    let slow = visit_on(&site, "<script>navigator.sendBeacon('/slow'); setTimeout(add, 700, 'again')</script>");
    let (text, profile) = tokio::join!(shown(&session, slow), async {
        until("the page runs", || site.count("/slow") == 1).await;
        let (id, profile) = chromium.id_and_profile();
        kill(&[id]);
        profile
    });
    assert_eq!((&*text, site.count("/slow")), ("again", 2));
    drop(session);
    let is_gone = || chromium.processes("").is_empty() && !profile.exists() && !chromium.id_and_profile().1.exists();
    until("Chromium has gone", is_gone).await;
}

#[tokio::test]
async fn chromium_ends_with_a_killed_owner() {
    // The test runs itself as the owner.
    if let Some(program) = env::var_os("OWNED_CHROMIUM") {
        let (site, session) = (Arc::default(), Browser::new(program.into(), 1).session("trawlnet-test"));
        let _ = tokio::join!(session.render(visit_on(&site, HANGS)), async {
            until("the page runs", || site.count("/started") == 1).await;
            kill(&[std::process::id().to_string()]);
        });
        return;
    }
    let chromium = Watched::new();
    let mut owner = Command::new(env::current_exe().unwrap());
    owner.arg("chromium_ends_with_a_killed_owner").env("OWNED_CHROMIUM", chromium.program()).stdout(Stdio::null());
    assert_eq!(owner.status().unwrap().code(), None);
    until("Chromium has gone", || chromium.processes("").is_empty() && !chromium.id_and_profile().1.exists()).await;
}

#[tokio::test]
async fn says_why_there_is_no_browser() {
    assert!(find_chromium(Some(Path::new("/no/chromium"))).unwrap_err().contains("TRAWLNET_CHROMIUM"));
    let session = Browser::new(find_chromium(Some(Path::new("false"))).unwrap(), 1).session("trawlnet-test");
    let error = session.render(visit("")).await.unwrap_err().to_string();
    assert!(error.starts_with("cannot start Chromium") && error.contains("it ended at once"), "{error}");
}
