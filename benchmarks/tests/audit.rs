//! The audit, as a client on a real socket meets it.

use std::{
    io::{Read, Write},
    net::TcpStream,
    thread::sleep,
    time::{Duration, SystemTime},
};

use trawlnet_bench::{
    bare::{self, Tuning},
    web::{Remote, Resource, Settings, SomePages, Web},
};

const HOUR: Duration = Duration::from_secs(3600);

fn small() -> Settings {
    Settings { domains: 2, pages: 4, timed: true, ..Settings::default() }
}

fn start(settings: Settings) -> Web {
    let web = Web::start(settings).unwrap();
    // The kernel turns its timestamps on in the background.
    sleep(Duration::from_millis(100));
    web
}

fn send(web: &Web, domain: u32, path: &str) -> TcpStream {
    let mut stream = TcpStream::connect(web.address()).unwrap();
    let request = format!("GET {path} HTTP/1.1\r\nHost: d{domain}.test\r\nConnection: close\r\n\r\n");
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

fn status(mut stream: TcpStream) -> u16 {
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    response[9..12].parse().unwrap()
}

fn fetch(web: &Web, pages: &[u32]) {
    for page in pages {
        assert_eq!(status(send(web, page % 2, &format!("/p/{page}"))), 200);
    }
}

#[test]
fn each_page_once_is_no_fault() {
    let web = start(small());
    assert_eq!(status(send(&web, 0, "/robots.txt")), 200);
    assert_eq!(status(send(&web, 0, "/sitemap.xml")), 404);
    assert_eq!(status(send(&web, 0, "/p/1")), 404, "it is on the other domain");
    fetch(&web, &[0, 1, 2, 3]);
    let audit = web.audit();
    assert_eq!((audit.page_requests, audit.robots_requests, audit.unknown_requests), (4, 1, 2));
    assert_eq!(audit.faults(Duration::ZERO, 1), [""; 0]);
}

#[test]
fn a_missed_page_and_a_double_fetch_are_caught() {
    let web = start(Settings { timed: false, ..small() });
    fetch(&web, &[0, 1, 1, 3]);
    let audit = web.audit();
    assert_eq!(web.requests_by_page(), [1, 2, 0, 1]);
    assert_eq!(audit.missed, Some(SomePages { count: 1, first: 2 }));
    assert_eq!(audit.repeated, Some(SomePages { count: 1, first: 1 }));
    assert_eq!(audit.faults(Duration::ZERO, 1).len(), 2);
}

#[test]
fn a_short_gap_after_robots_txt_is_caught() {
    let web = start(Settings { pages: 2, ..small() });
    assert_eq!(status(send(&web, 1, "/robots.txt")), 200);
    sleep(Duration::from_millis(20));
    fetch(&web, &[0, 1]);
    assert_eq!(web.audit().faults(Duration::from_millis(20), 1), [""; 0]);
    let faults = web.audit().faults(HOUR, 1);
    assert!(matches!(&faults[..], [fault] if fault.starts_with("requests to d1.test came")), "{faults:?}");
}

#[test]
fn overlapping_requests_are_caught() {
    let web = start(Settings { domains: 1, pages: 2, latency_ms: 1000, ..small() });
    assert_eq!([send(&web, 0, "/p/0"), send(&web, 0, "/p/1")].map(status), [200, 200]);
    assert_eq!(web.audit().faults(Duration::ZERO, 1), ["d0.test had 2 requests in flight, over 1"]);
}

#[test]
fn a_request_that_is_read_late_keeps_its_time_of_arrival() {
    let web = start(Settings { latency_ms: 500, ..small() });
    let mut stream = TcpStream::connect(web.address()).unwrap();
    stream.set_nodelay(true).unwrap();
    stream.write_all(b"GET /p/0 HTTP/1.1\r\nHost: d0.test\r\n\r\n").unwrap();
    sleep(Duration::from_millis(50));
    // The server reads this one only once it has answered the first.
    let sent = SystemTime::now();
    stream.write_all(b"GET /p/2 HTTP/1.1\r\nHost: d0.test\r\nConnection: close\r\n\r\n").unwrap();
    let port = stream.local_addr().unwrap().port();
    assert_eq!(status(stream), 200);
    let [first, second] = web.visits()[..] else { panic!("{:?}", web.visits()) };
    assert_eq!((second.resource, second.peer_port, second.is_stamped_by_kernel), (Resource::Page(2), port, true));
    assert!((sent..first.answered).contains(&second.arrived));
}

#[tokio::test]
async fn a_web_is_reset_and_audited_over_http() {
    let web = start(small());
    let remote = Remote(web.address());
    fetch(&web, &[0]);
    for (tls, timed) in [(true, true), (false, false), (true, false)] {
        let settings = Settings { domains: 5, pages: 200, error_rate: 0.1, tls, timed, ..small() };
        bare::fetch_all(remote, &settings, Tuning::default()).await.unwrap();
        let audit = remote.audit().await.unwrap();
        assert_eq!(audit.faults(Duration::ZERO, u32::MAX), [""; 0]);
        assert_eq!((audit.settings, audit.pace.map(|pace| pace.unstamped)), (settings, timed.then_some(0)));
    }
    let refusal = remote.reset(&Settings { page_bytes: 10, ..small() }).await.unwrap_err();
    assert!(refusal.to_string().contains("400 Bad Request: a page with 4 links"), "{refusal}");
}
