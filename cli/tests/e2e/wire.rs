//! HTTP as servers really speak it.

use std::io::Write;

use flate2::{
    Compression,
    write::{DeflateEncoder, ZlibEncoder},
};
use h2::Reason;

use crate::support::{Mishap, Proxy, Reply, Site, User, crawl_over_http2, gzip, try_over_http2};

const PAGE: &[u8] = b"<title>Coded</title>";

#[test]
fn every_coding_is_undone() {
    let (mut zlib, mut raw) =
        (ZlibEncoder::new(Vec::new(), Compression::fast()), DeflateEncoder::new(Vec::new(), Compression::fast()));
    zlib.write_all(PAGE).and_then(|()| raw.write_all(PAGE)).unwrap();
    // One uncompressed meta-block of 20 bytes, and an empty last one.
    let brotli = [&[0x30, 0x01, 0x10], PAGE, &[0x03]].concat();
    let zstd = zstd::bulk::compress(PAGE, 1).unwrap();
    let codings = [
        ("X-GZIP", gzip(PAGE)),
        ("deflate", zlib.finish().unwrap()),
        ("deflate", raw.finish().unwrap()),
        ("br", brotli),
        ("zstd, gzip", gzip(zstd)),
    ];
    for (coding, body) in codings {
        let site = Site::of([("/", Reply::html(body).header("Content-Encoding", coding))]);
        assert_eq!(User::new().ok(&format!("crawl {}", site.url("/"))).records()[0]["title"], "Coded", "{coding}");
    }
}

#[test]
fn odd_headers_are_accepted() {
    let crowded = (0..500).fold(Reply::html(PAGE), |reply, n| reply.header(&format!("X-{n}"), "1"));
    let site = Site::of([("/", crowded.header("Spaced ", "1").header("Folded", "a\r\n b").header("No name", "é"))]);
    assert_eq!(User::new().ok(&format!("crawl {}", site.url("/"))).records()[0]["title"], "Coded");
}

#[test]
fn ipv6_and_international_names() {
    let site = Site::serve_on("::1", |_| Reply::leaf());
    let crawled = User::new()
        .ok(&format!("crawl [::1]:{0} http://Bücher.test:{0} --resolve bücher.test=::1 --delay 0", site.port));
    for host in ["[::1]", "xn--bcher-kva.test"] {
        assert_eq!(crawled.record(&site.url_at(host, "/"))["status"], 200);
    }
}

#[test]
fn large_pages_that_outgrow_the_worker_s_budget_together_all_arrive() {
    let large = Reply::text(vec![b'x'; 12 << 20]);
    let site =
        Site::serve(
            move |hit| if hit.path == "/" { Reply::links((0..12).map(|n| format!("/{n}"))) } else { large.clone() },
        );
    let crawled = User::new().ok(&format!("crawl {} --per-domain 12 --ignore-robots --follow links", site.url("/")));
    assert_eq!(crawled.records().iter().filter(|record| record["size"] == 12 << 20).count(), 12);
}

#[test]
fn a_server_that_speaks_only_http_2_is_crawled_on_one_connection() {
    assert_eq!(crawl_over_http2(None, "--delay 10ms --retries 0"), 1);
}

#[test]
fn an_http_2_stream_that_is_reset_or_a_connection_that_ends_costs_no_page() {
    assert_eq!(crawl_over_http2(Some(Mishap::Reset(Reason::INTERNAL_ERROR)), ""), 1);
    assert_eq!(crawl_over_http2(Some(Mishap::Farewell), ""), 2);
}

#[test]
fn a_request_that_an_http_2_server_turns_away_is_resent_uncharged_unless_it_is_paced() {
    for mishap in [Mishap::TurnedAway, Mishap::Reset(Reason::REFUSED_STREAM)] {
        crawl_over_http2(Some(mishap), "--retries 0");
    }
    crawl_over_http2(Some(Mishap::TurnedAway), "--delay 10ms");
    let (refused, proxy) = (Some(Mishap::Reset(Reason::REFUSED_STREAM)), Proxy::start(false));
    for environment in [vec![], vec![("HTTPS_PROXY", format!("127.0.0.1:{}", proxy.port))]] {
        let mut user = User::new();
        user.environment = environment;
        let (crawled, _) = try_over_http2(&user, refused, "--delay 10ms --retries 0");
        assert_eq!((crawled.records().len(), crawled.successes()), (3, 2));
    }
}

#[test]
fn an_http_2_connection_that_falls_silent_is_not_used_again() {
    assert!(crawl_over_http2(Some(Mishap::Silence), "--timeout 2s") > 1);
}
