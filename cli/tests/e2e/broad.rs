//! Lists of strangers' domains, and what keeps a crawl out of where it should not go.

use trawlnet_bench::web::{Settings, Web};

use crate::support::{Reply, Site, User};

const NAMES: &str = "--resolve *.test=127.0.0.1 --delay 0 --retries 0";

#[test]
fn a_bare_host_falls_back_to_http_with_its_columns_and_without_headers() {
    let (site, user) = (Site::tree(2, 0), User::new());
    user.write("top.csv", format!("1,a.test:{}\n", site.port));
    let crawled = user.ok(&format!("crawl --seeds top.csv {NAMES} --max-pages 2 --header 'X-Mine: 1'"));
    assert_eq!(crawled.paths(), ["/", "/1"]);
    assert_eq!(crawled.record(&site.url_at("a.test", "/"))["seed"]["column_1"], "1");
    assert!(site.hits().iter().all(|hit| hit.header("x-mine").is_none()));
}

#[test]
fn there_is_no_fallback_with_credentials_a_written_scheme_or_a_bad_certificate() {
    let (plain, (untrusted, _), user) = (Site::tree(1, 0), Site::serve_tls("a.test", |_| Reply::leaf()), User::new());
    user.write("cookies.txt", "a.test\tFALSE\t/\tFALSE\t0\tsession\t1");
    for (seed, port, flags) in [
        ("a.test", plain.port, "--bearer t"),
        ("a.test", plain.port, "--user a.test=me:secret"),
        ("a.test", plain.port, "--cookies cookies.txt"),
        ("https://a.test", plain.port, ""),
        ("a.test", untrusted.port, ""),
    ] {
        let crawled = user.run(&format!("crawl {seed}:{port} {NAMES} {flags}")).expect(1, "tls: ");
        assert_eq!(crawled.record(&format!("https://a.test:{port}/"))["status"], serde_json::Value::Null);
    }
    assert!(plain.hits().is_empty());
}

#[test]
fn a_name_that_does_not_exist_is_not_retried_and_a_private_answer_is_refused() {
    let web = Web::start(Settings { pages: 100, domains: 100, broad: true, ..Settings::default() }).unwrap();
    let crawl = |page, flags| {
        User::new().run(&format!(
            "crawl {} --dns {} --retries 99 --follow none --delay 0 {flags}",
            web.pages().url(page),
            web.address()
        ))
    };
    crawl(90, "").expect(1, "dns: d90.test does not exist");
    let odd = User::new().run(&format!("crawl http://-my_site.test:1/ --dns {} --delay 0", web.address()));
    odd.expect(1, "dns: -my_site.test does not exist");
    crawl(0, "").expect(1, "private_address");
    crawl(0, "--allow-private 127.0.0.1").expect(0, "1 record");
}

#[test]
fn more_sites_than_descriptors_all_succeed() {
    let (site, user) = (Site::serve(|_| Reply::leaf()), User::new());
    user.write("list", String::from_iter((0..600).map(|n| site.url_at(&format!("d{n}.test"), "/\n"))));
    let mut limited = std::process::Command::new("/bin/sh");
    limited.args(["-c", r#"ulimit -n 128 && exec "$0" "$@""#]).arg(crate::support::binary());
    let crawled = user.spawn(limited, &format!("crawl --seeds list --follow none {NAMES}")).wait();
    assert_eq!(crawled.successes(), 600);
}

#[test]
fn domain_lists_widen_and_narrow_the_scope() {
    let site = Site::serve(|hit| {
        let at = |host: &str| format!("http://{host}:{}/", hit.header("host").unwrap().rsplit(':').next().unwrap());
        match (hit.host(), hit.path.as_str()) {
            ("a.test", "/") => Reply::links(["www.b.test", "ads.b.test", "notb.test"].map(at)),
            ("a.test", "/away") => Reply::redirect(301, &at("x.ads.b.test")),
            _ => Reply::leaf(),
        }
    });
    let user = User::new();
    user.write("blocked", "# ads\r\n*.ADS.b.test\r\n");
    let seeds = [site.url_at("a.test", "/"), site.url_at("a.test", "/away")].join(" ");
    user.run(&format!("crawl {seeds} {NAMES} --allow-domain b.test --block-domain @blocked")).expect(0, "blocked: 2");
    let mut hosts = crate::support::sorted(site.hits().iter().map(|hit| hit.host().to_owned()));
    hosts.dedup();
    assert_eq!(hosts, ["a.test", "www.b.test"]);
}

#[test]
fn traps_end_and_long_pagination_does_not() {
    let site = Site::serve(|hit| match hit.path.strip_prefix("/list/page/").map(|n| n.parse::<u32>().unwrap()) {
        Some(n) => {
            Reply::links((n < 200).then(|| format!("/list/page/{}?sid={}&utm_source=x", n + 1, fastrand::u32(..))))
        }
        None if hit.path == "/" => Reply::links(["/list/page/1", "loop/"]),
        None => Reply::links(["loop/"]),
    });
    let crawled = User::new().run(&format!("crawl {} --drop-param sid,utm_*", site.url("/"))).expect(0, "trap: 1");
    assert_eq!(crawled.records().len(), 1 + 200 + 4);
}

#[test]
fn robots_txt_can_be_ignored_by_its_flag() {
    let site = Site::of([("/robots.txt", Reply::text("User-agent: *\nDisallow: /")), ("/", Reply::leaf())]);
    assert_eq!(User::new().ok(&format!("crawl {} --ignore-robots", site.url("/"))).paths(), ["/"]);
    assert!(site.hits().iter().all(|hit| hit.path != "/robots.txt"));
}

#[test]
fn a_fallback_gives_its_place_under_the_page_limit_back() {
    let site = Site::of([("/robots.txt", Reply::text("User-agent: *\nDisallow: /x")), ("/y", Reply::leaf())]);
    let crawled = User::new().ok(&format!("crawl a.test:{0}/x a.test:{0}/y {NAMES} --max-pages 1", site.port));
    assert_eq!(crawled.paths(), ["/y"]);
}

#[test]
fn a_host_that_answers_over_https_does_not_fall_back() {
    let dead = format!("http://b.test:{}/", trawlnet_testkit::free_port().unwrap());
    let ((site, certificate), user) = (Site::serve_tls("a.test", move |_| Reply::redirect(302, &dead)), User::new());
    user.write("ca.pem", certificate);
    let crawled = user.run(&format!("crawl a.test:{} {NAMES} --ca-file ca.pem", site.port)).expect(1, "connect");
    assert_eq!(crawled.records()[0]["url"], format!("https://a.test:{}/", site.port));
}
