//! Crawling through proxies.

use std::{net::TcpListener, time::Duration};

use trawlnet_testkit::free_port;

use crate::support::{Cluster, Proxy, Reply, Site, User};

const NAMES: &str = "--resolve *.test=127.0.0.1 --delay 0";

#[test]
fn each_kind_of_proxy_carries_http_and_https_with_its_login() {
    let (plain, (secure, certificate)) = (Site::tree(3, 0), Site::serve_tls("a.test", |_| Reply::leaf()));
    for (scheme, sees) in [("http", "a.test"), ("socks5h", "a.test"), ("socks5", "127.0.0.1")] {
        let (proxy, mut user) = (Proxy::start(true), User::new());
        user.write("ca.pem", &certificate);
        user.environment.push(("PASSWORD", "secret".into()));
        let crawled = user.ok(&format!(
            "crawl {} https://a.test:{}/s {NAMES} --ca-file ca.pem --name n --proxy '{scheme}://me:${{PASSWORD}}@localhost:{}'",
            plain.url_at("a.test", "/"),
            secure.port,
            proxy.port
        ));
        assert!(crawled.records().iter().map(|record| &record["status"]).eq([200; 4].iter()), "{scheme}: {crawled:?}");
        for port in [plain.port, secure.port] {
            assert!(proxy.targets().iter().any(|(target, _)| target.contains(&format!("{sees}:{port}"))), "{scheme}");
        }
        assert!(!user.status("n").to_string().contains("secret"));
    }
}

#[test]
fn a_proxy_behind_tls_carries_http_and_https_with_its_login() {
    let (plain, (secure, of_site)) = (Site::tree(3, 0), Site::serve_tls("a.test", |_| Reply::leaf()));
    let (proxy, user) = (Proxy::start(true), User::new());
    let ((port, of_proxy), tunnel) = (proxy.behind_tls(), format!("a.test:{}", secure.port));
    user.write("ca.pem", of_site + &of_proxy);
    let crawled = user.ok(&format!(
        "crawl {} https://{tunnel}/s {NAMES} --ca-file ca.pem --proxy https://me:secret@localhost:{port}",
        plain.url_at("a.test", "/"),
    ));
    assert!(crawled.records().iter().map(|record| &record["status"]).eq([200; 4].iter()), "{crawled:?}");
    for wanted in [plain.url_at("a.test", "/1"), tunnel] {
        assert!(proxy.targets().iter().any(|(target, _)| *target == wanted), "{wanted}");
    }
    assert!(secure.hits().iter().all(|hit| hit.header("proxy-authorization").is_none()));
}

#[test]
fn a_proxy_s_untrusted_certificate_is_not_held_against_a_site() {
    let (plain, (secure, _)) = (Site::tree(1, 0), Site::serve_tls("a.test", |_| Reply::leaf()));
    let (port, _) = Proxy::start(false).behind_tls();
    let crawled = User::new().run(&format!(
        "crawl {} https://a.test:{}/ {NAMES} --proxy https://localhost:{port}",
        plain.url("/"),
        secure.port
    ));
    let paused = crawled.expect(1, &format!("no proxy works: localhost:{port} fails at TLS: the certificate's issuer"));
    assert!(paused.records().is_empty(), "{paused:?}");
}

#[test]
fn socks_is_given_an_ipv6_literal_as_an_address() {
    let site = Site::serve_on("::1", |_| Reply::leaf());
    for scheme in ["socks5", "socks5h"] {
        let (proxy, seed) = (Proxy::start(false), site.url_at("[::1]", "/"));
        let crawled = User::new().ok(&format!("crawl {seed} --proxy {scheme}://127.0.0.1:{}", proxy.port));
        assert_eq!(crawled.record(&seed)["status"], 200, "{scheme}");
        assert_eq!(proxy.targets()[0].0, format!("[::1]:{}", site.port), "{scheme}");
    }
}

#[test]
fn the_usual_variables_are_obeyed() {
    let (site, proxy, mut user) = (Site::serve(|_| Reply::leaf()), Proxy::start(false), User::new());
    user.environment.extend([("http_proxy", format!("127.0.0.1:{}", proxy.port)), ("NO_PROXY", ".b.test".into())]);
    user.ok(&format!("crawl {} {} {NAMES} --follow none", site.url_at("a.test", "/"), site.url_at("www.b.test", "/")));
    let targets = Vec::from_iter(proxy.targets().into_iter().map(|(target, _)| target));
    assert_eq!(targets, ["/robots.txt", "/"].map(|path| site.url_at("a.test", path)));
    assert_eq!(site.fetched(), ["/", "/"]);
}

#[test]
fn a_dead_proxy_costs_no_url_in_a_crawl_s_pool_or_a_worker_s() {
    for is_the_worker_s in [false, true] {
        let (site, cluster, live) = (Site::tree(30, 0), Cluster::start(0), [Proxy::start(false), Proxy::start(false)]);
        let ports = [free_port().unwrap(), live[0].port, Proxy::start(true).port, live[1].port];
        cluster.user.write("pool", String::from_iter(ports.map(|port| format!("127.0.0.1:{port} # note\r\n"))));
        let [for_worker, for_crawl] = if is_the_worker_s { ["--proxy @pool", ""] } else { ["", "--proxy @pool"] };
        let _worker = cluster.user.start_worker(for_worker);
        let crawled = cluster.user.ok(&format!("crawl {} --retries 0 {for_crawl}", site.url("/")));
        assert_eq!(crawled.successes(), 30);
        assert!(live.iter().all(|proxy| proxy.targets().len() > 5));
        assert_eq!(live.iter().map(|proxy| proxy.targets().len()).sum::<usize>(), site.hits().len());
    }
}

#[test]
fn with_no_proxy_left_the_crawl_pauses_and_never_goes_direct() {
    let (site, proxy, mut user) = (Site::tree(3, 0), Proxy::start(true), User::new());
    let crawl = format!("crawl {}", site.url("/"));
    let refused = user.run(&format!("{crawl} --proxy socks5h://me:hunter2@127.0.0.1:{}", proxy.port));
    assert!(!refused.expect(1, "refuses our login").stderr.contains("hunter2"));
    user.environment.push(("ALL_PROXY", format!("http://127.0.0.1:{}", free_port().unwrap())));
    user.run(&crawl).expect(1, "no proxy works");
    assert!(site.hits().is_empty());
    let resumed = user.ok(&format!("{crawl} --proxy me:secret@127.0.0.1:{}", proxy.port));
    assert_eq!(resumed.paths(), ["/", "/1", "/2"]);
}

#[test]
fn a_crawl_s_proxy_limits_hold_over_all_workers() {
    let (site, cluster) = (Site::serve(|_| Reply::leaf().after_ms(100)), Cluster::start(2));
    let spread = String::from_iter((0..4).map(|n| site.url_at(&format!("d{n}.test"), "/ ")));
    let together = String::from_iter((0..7).map(|n| site.url_at("d.test", &format!("/{n} "))));
    for (seeds, limit, least_ms) in [
        (&spread, "--proxy-delay 400ms", 300),
        (&spread, "--per-proxy 1", 100),
        (&together, "--proxy-domain-delay 400ms", 300),
        (&together, "--per-proxy-domain 1", 100),
    ] {
        let proxies = [Proxy::start(false), Proxy::start(false)];
        let pool = String::from_iter(proxies.iter().map(|proxy| format!(" --proxy 127.0.0.1:{}", proxy.port)));
        cluster.user.ok(&format!("crawl {seeds} {NAMES} --follow none --per-domain 8 {limit}{pool}"));
        for times in proxies.map(|proxy| proxy.targets()) {
            let smallest_gap = times.windows(2).map(|pair| pair[1].1 - pair[0].1).min().unwrap();
            assert!(smallest_gap >= Duration::from_millis(least_ms), "{limit}: {smallest_gap:?}");
        }
    }
}

#[test]
fn the_address_guard_holds_behind_a_proxy() {
    let (inner, proxy, user) = (Site::serve(|_| Reply::leaf()), Proxy::start(false), User::new());
    let links = [inner.url("/literal"), inner.url_at("app.localhost", "/named")];
    let site = Site::of([("/", Reply::links(&links))]);
    let crawled = user.ok(&format!("crawl {} --scope all --proxy 127.0.0.1:{}", site.url("/"), proxy.port));
    assert!(links.iter().all(|link| crawled.record(link)["error"].as_str().unwrap().starts_with("private_address")));
    assert!(inner.hits().is_empty());
}

#[test]
fn a_site_s_own_407_is_its_record() {
    let (site, proxy) = (Site::of([("/", Reply::links(["407"])), ("/407", Reply::status(407))]), Proxy::start(true));
    let crawled = User::new().ok(&format!("crawl {} --proxy me:secret@127.0.0.1:{}", site.url("/"), proxy.port));
    assert_eq!(crawled.record(&site.url("/407"))["status"], 407);
}

#[test]
fn a_silent_proxy_costs_no_url_even_beside_dead_sites() {
    let (site, live, silent) =
        (Site::serve(|_| Reply::leaf()), Proxy::start(false), TcpListener::bind("127.0.0.1:0").unwrap());
    let pool = format!("--proxy 127.0.0.1:{} --proxy {}", live.port, silent.local_addr().unwrap());
    let ports = [free_port().unwrap(); 2].into_iter().chain([site.port; 6]);
    let seeds = String::from_iter(ports.enumerate().map(|(n, port)| format!("http://d{n}.test:{port}/ ")));
    for [for_worker, for_crawl] in [[&pool, ""], ["", &pool]] {
        let cluster = Cluster::start(0);
        let _worker = cluster.user.start_worker(for_worker);
        let crawled =
            cluster.user.ok(&format!("crawl {seeds} {NAMES} --follow none --retries 0 --timeout 1s {for_crawl}"));
        assert_eq!(crawled.successes(), 6);
    }
}

#[test]
fn a_proxy_that_answers_503_to_everything_costs_no_url() {
    let (site, live, broken) = (Site::tree(20, 0), Proxy::start(false), Site::serve(|_| Reply::status(503)));
    let pool = format!("--proxy 127.0.0.1:{} --proxy 127.0.0.1:{}", broken.port, live.port);
    for [for_worker, for_crawl] in [[&pool, ""], ["", &pool]] {
        let cluster = Cluster::start(0);
        let _worker = cluster.user.start_worker(for_worker);
        let crawled = cluster.user.ok(&format!("crawl {} --retries 0 {for_crawl}", site.url("/")));
        assert_eq!(crawled.successes(), 20);
    }
}

#[test]
fn a_sole_proxy_that_hangs_up_pauses_the_crawl() {
    let (site, hanging_up) = (Site::tree(3, 0), TcpListener::bind("127.0.0.1:0").unwrap());
    let crawl = format!("crawl {} --retries 0 --proxy {}", site.url("/"), hanging_up.local_addr().unwrap());
    std::thread::spawn(move || hanging_up.incoming().for_each(drop));
    User::new().run(&crawl).expect(1, "closes every connection");
}
