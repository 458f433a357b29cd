use std::{
    io::ErrorKind,
    net::{TcpListener, UdpSocket},
    sync::Arc,
    thread,
};

use trawlnet_browser::Visit;

use crate::fixture::*;

#[tokio::test]
async fn nothing_goes_around_the_network() {
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let (other, other_udp) = (tcp.local_addr().unwrap(), udp.local_addr().unwrap());
    let site = Site::default().with("/hop", 302, &[("location", &format!("http://{other}/redirected"))], "").with(
        "/worker.js",
        200,
        &[("content-type", "text/javascript")],
        &format!("fetch('http://{other}/from-worker')"),
    );
    let site = Arc::new(site);
    let page = format!(
        r#"<link rel=preconnect href=http://{other}><link rel=prefetch href=http://{other}/prefetch>
        <iframe src=http://{other}/frame></iframe><iframe src=/frame></iframe><object data=http://{other}/object></object>
        <iframe sandbox=allow-scripts srcdoc="<script>fetch('http://{other}/from-frame')</script>"></iframe>
        <img src=http://{other}/image><video src=http://{other}/video autoplay></video>
        <script type=speculationrules>{{"prefetch": [{{"urls": ["/next"]}}], "prerender": [{{"urls": ["/next"]}}]}}</script>
        <script>
        fetch('http://{other}/fetch'); fetch('/hop'); navigator.sendBeacon('http://{other}/beacon', 'x');
        new Worker('/worker.js'); new WebSocket('ws://{other}/'); new EventSource('http://{other}/events');
        open('http://{other}/popup'); open('/popup'); add(navigator.serviceWorker); add(typeof SharedWorker);
        new WebTransport('https://{other_udp}/');
        add(typeof RTCPeerConnection);
        onpagehide = () => navigator.sendBeacon('http://{other}/goodbye');
        setTimeout(add, 1500, 'done');
        </script>"#
    );
    let session = session();
    // On loopback, as on HTTPS, a page has every API.
    let url = format!("http://localhost:{}/", other.port()).parse().unwrap();
    assert_eq!(shown(&session, Visit { url, ..visit_on(&site, &page) }).await, ",done,undefined,undefined");
    session.render(visit_on(&site, "")).await.unwrap();

    let mut paths: Vec<_> =
        site.requests.lock().unwrap().iter().map(|request| request.uri().path().to_owned()).collect();
    paths.sort();
    paths.dedup();
    let expected = ["/beacon", "/events", "/fetch", "/from-frame", "/from-worker", "/hop", "/redirected", "/worker.js"];
    assert_eq!(paths, expected);
    assert!(site.connections.lock().unwrap().contains(&other.port()));
    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(udp.recv(&mut [0; 1]).unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn an_allowed_socket_and_other_origins_work() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = listener.local_addr().unwrap();
    let echo = thread::spawn(move || {
        let mut socket = tungstenite::accept(listener.accept().unwrap().0).unwrap();
        while let Ok(message) = socket.read() {
            let _ = socket.send(message);
        }
    });
    let cors = [("access-control-allow-origin", "*"), ("access-control-allow-headers", "*")];
    let mut site = Site::default().with("/api", 200, &cors, "cors");
    site.socket_port = Some(server.port());
    let page = format!(
        "<script>const socket = new WebSocket('ws://{server}/');
        socket.onopen = () => socket.send('socket'); socket.onmessage = message => add(message.data);
        const show = (...request) => fetch(...request).then(response => response.text()).then(add);
        show('http://{server}/api?q=`^|{{}}[]\"', {{ headers: {{ 'x-key': 1 }} }});
        show('/echo', {{ method: 'POST', body: new Blob(['blob']) }})</script>"
    );
    let session = session();
    assert_eq!(shown(&session, visit_on(&Arc::new(site), &page)).await, "blob,cors,socket");
    until("the socket is closed", || echo.is_finished()).await;
}

#[tokio::test]
async fn a_page_cannot_leave() {
    let (session, site) = (session(), Arc::default());
    for (attempt, path) in [
        ("<script>location = '/next'</script>", Some("/next")),
        ("<meta http-equiv=refresh content='0; url=/next'>", Some("/next")),
        ("<a id=a href=/next></a><script>setTimeout(() => a.click(), 200)</script>", Some("/next")),
        ("<form id=f method=post action=/next></form><script>onload = () => f.submit()</script>", None),
        ("<script>location.reload()</script>", Some("/page")),
        ("<script>location = 'about:blank'</script>", None),
        ("<script>location.hash = 'part'</script>", None),
    ] {
        let rendered = session.render(visit_on(&site, &format!("{attempt}<p>stays</p>"))).await.unwrap();
        assert_eq!(rendered.leaves_for.as_ref().map(|url| url.path()), path, "{attempt}");
        assert_eq!(paragraphs(&rendered.html), ["stays"], "{attempt}");
    }
    let submits = visit_on(&site, "<form id=f action=/next></form><script>f.submit()</script>");
    assert_eq!(session.render(submits).await.unwrap().leaves_for.unwrap().path(), "/next");
    assert!(site.requests.lock().unwrap().is_empty());

    let flood = "<script>for (let i = 0; i < 1100; i++) fetch('/flood?' + i).catch(() => {})</script>";
    session.render(visit_on(&site, flood)).await.unwrap();
    assert!((1..=1000).contains(&site.count("/flood")));
}
