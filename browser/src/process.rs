//! Starts Chromium, cut off from the network, and sees that it ends with us.

use std::{
    io,
    os::{fd::OwnedFd, unix::fs::MetadataExt},
    path::Path,
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use serde_json::json;
use tokio::{
    io::{AsyncReadExt, sink},
    net::UnixStream,
    process::{Child, ChildStderr, Command},
    time::timeout,
};

use crate::{RenderError, Result, cdp::Connection};

const START_TIMEOUT: Duration = Duration::from_secs(60);
const KEPT_LOG_BYTES: u64 = 64 << 10;

/// Chromium reads commands from descriptor 3 and answers on 4.
const LAUNCHER: &str = r#"exec "$@" 3<&0 4>&0 </dev/null"#;
/// Its input closes however we end, even by SIGKILL. It then kills Chromium's process group and removes the profile,
/// twice if a dying process was still writing there.
const JANITOR: &str = r#"trap '' HUP INT TERM; read -r _; kill -s KILL -- "-$1"; rm -rf "$2"; sleep 1; rm -rf "$2""#;

/// Nothing resolves, not even an IP address, but the name of the tabs' SOCKS listeners.
const RESOLVER_RULES: &str = "--host-resolver-rules=MAP sockets.invalid 127.0.0.1,MAP * ^NOTFOUND";

const FLAGS: &[&str] = &[
    "--headless",
    "--remote-debugging-pipe",
    "--no-startup-window",
    "--no-first-run",
    // The dead end for whatever is not intercepted.
    RESOLVER_RULES,
    "--proxy-server=nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-shared-workers",
    "--block-new-web-contents",
    "--deny-permission-prompts",
    // No work of its own.
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-client-side-phishing-detection",
    "--disable-component-extensions-with-background-pages",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-extensions",
    "--disable-field-trial-config",
    "--disable-sync",
    "--password-store=basic",
    "--use-mock-keychain",
    // Every tab runs as if it were in front.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-hang-monitor",
    "--disable-ipc-flooding-protection",
    "--disable-back-forward-cache",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--hide-scrollbars",
    "--mute-audio",
    "--js-flags=--max-old-space-size=1024",
    // Less toolbar to draw. Pages are told of a larger screen.
    "--window-size=500,200",
];

const DISABLED_FEATURES: &[&str] = &[
    // A page that we supply has no address, and would count as public. The guard is `Network`'s.
    "LocalNetworkAccessChecks",
    "BlockInsecurePrivateNetworkRequests",
    // Requests that no page made.
    "AutofillServerCommunication",
    "DialMediaRouteProvider",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "Prerender2",
    "Translate",
    "WebRtcHideLocalIpsWithMdns",
    // A frame in a process of its own would not be intercepted.
    "IsolateSandboxedIframes",
    // Each costs CPU time for every page or tab.
    "BackForwardCache",
    "InitialWebUI",
    "PaintHolding",
    "ProactivelySwapBrowsingInstance",
    "RenderDocument",
    "SpareRendererForSitePerProcess",
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
    "WebUIReloadButton",
];

/// Chromium ends when the connection is closed or dropped.
pub async fn launch(program: &Path) -> Result<Arc<Connection>> {
    let cannot_start = |cause: &str| RenderError::CannotStart(format!("{}: {cause}", program.display()));
    let (socket, mut chromium, janitor) = spawn(program).map_err(|error| cannot_start(&error.to_string()))?;
    let log = tokio::spawn(start_of_log(chromium.stderr.take().expect("it is piped")));
    let connection = Connection::new(socket, (janitor, chromium));
    match timeout(START_TIMEOUT, connection.call(None, "Browser.getVersion", json!({}))).await {
        Ok(Ok(_)) => Ok(connection),
        Ok(Err(_)) => {
            let log = timeout(Duration::from_secs(2), log).await.ok().and_then(Result::ok).unwrap_or_default();
            Err(cannot_start(cause_in(&log)))
        }
        Err(_) => Err(cannot_start("it does not answer; check --chromium or TRAWLNET_CHROMIUM")),
    }
}

fn spawn(program: &Path) -> io::Result<(UnixStream, Child, Child)> {
    let profile = tempfile::Builder::new().prefix("trawlnet-").tempdir()?;
    let is_root = profile.path().metadata()?.uid() == 0;
    let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
    ours.set_nonblocking(true)?;
    let shell = |script| {
        let mut command = Command::new("/bin/sh");
        // In a group of its own, so that Ctrl-C leaves us time to finish the pages in hand.
        command.args(["-c", script, "sh"]).process_group(0).stdout(Stdio::null()).stderr(Stdio::null());
        command
    };
    let chromium = shell(LAUNCHER)
        .arg(program)
        .args(FLAGS)
        .arg(format!("--disable-features={}", DISABLED_FEATURES.join(",")))
        .arg(format!("--user-data-dir={}", profile.path().display()))
        // The sandbox refuses to run as root.
        .args(is_root.then_some("--no-sandbox"))
        .envs(["HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"].map(|name| (name, profile.path())))
        .stdin(OwnedFd::from(theirs))
        .stderr(Stdio::piped())
        .spawn()?;
    let group = chromium.id().expect("it has not been waited for").to_string();
    let janitor = shell(JANITOR).arg(group).arg(profile.path()).stdin(Stdio::piped()).spawn()?;
    let _ = profile.keep();
    Ok((UnixStream::from_std(ours)?, chromium, janitor))
}

async fn start_of_log(mut stderr: ChildStderr) -> String {
    let mut log = Vec::new();
    let _ = (&mut stderr).take(KEPT_LOG_BYTES).read_to_end(&mut log).await;
    let _ = tokio::io::copy(&mut stderr, &mut sink()).await;
    String::from_utf8_lossy(&log).into()
}

fn cause_in(log: &str) -> &str {
    if ["No usable sandbox", "SUID sandbox", "Failed to move to new namespace"].iter().any(|sign| log.contains(sign)) {
        return "its sandbox cannot start; allow unprivileged user namespaces, or install chromium-sandbox";
    }
    let last_words = log.lines().find(|line| line.contains("FATAL")).or(log.trim().lines().last());
    last_words.unwrap_or("it ended at once; check --chromium or TRAWLNET_CHROMIUM")
}
