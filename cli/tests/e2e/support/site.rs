//! A web site on loopback that logs its requests.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use rustls::{ServerConfig, ServerConnection, StreamOwned};
use trawlnet_tls::Identity;

#[derive(Clone, Debug)]
pub struct Hit {
    pub method: String,
    pub path: String,
    pub body: String,
    pub at: Instant,
    headers: Vec<(String, String)>,
}

impl Hit {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn host(&self) -> &str {
        self.header("host").and_then(|host| host.split(':').next()).unwrap()
    }
}

#[derive(Clone)]
pub struct Reply {
    pub status: u16,
    headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    latency: Duration,
}

impl Reply {
    pub fn status(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: Vec::new(), latency: Duration::ZERO }
    }

    pub fn of(content_type: &str, body: impl AsRef<[u8]>) -> Self {
        Self { body: body.as_ref().into(), ..Self::status(200) }.header("Content-Type", content_type)
    }

    pub fn html(body: impl AsRef<[u8]>) -> Self {
        Self::of("text/html", body)
    }

    pub fn text(body: impl AsRef<[u8]>) -> Self {
        Self::of("text/plain", body)
    }

    pub fn links(targets: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::html(String::from_iter(
            targets.into_iter().map(|target| format!("<a href=\"{}\">x</a>", target.as_ref())),
        ))
    }

    pub fn leaf() -> Self {
        Self::html("<title>Leaf</title>")
    }

    pub fn redirect(status: u16, target: &str) -> Self {
        Self::status(status).header("Location", target)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn after_ms(self, millis: u64) -> Self {
        Self { latency: Duration::from_millis(millis), ..self }
    }
}

type Handler = dyn Fn(&Hit) -> Reply + Send + Sync;

pub struct Site {
    pub port: u16,
    log: Arc<Mutex<Vec<Hit>>>,
}

impl Site {
    /// Any other path is a 404.
    pub fn of<const N: usize>(pages: [(&'static str, Reply); N]) -> Self {
        Self::serve(move |hit| {
            pages.iter().find(|(path, _)| *path == hit.path).map_or(Reply::status(404), |page| page.1.clone())
        })
    }

    /// `/` and then `/1` to `/{pages - 1}`, each linking to four more and back to `/`.
    pub fn tree(pages: usize, latency_ms: u64) -> Self {
        Self::serve(move |hit| match hit.path[1..].parse().ok().or((hit.path == "/").then_some(0)) {
            Some(page) => {
                let children = (4 * page + 1..=4 * page + 4).filter(|&child| child < pages);
                Reply::links(children.map(|child| format!("/{child}")).chain(["/".into()])).after_ms(latency_ms)
            }
            None => Reply::status(404),
        })
    }

    pub fn serve(handler: impl Fn(&Hit) -> Reply + Send + Sync + 'static) -> Self {
        Self::serve_on("127.0.0.1", handler)
    }

    pub fn serve_on(address: &str, handler: impl Fn(&Hit) -> Reply + Send + Sync + 'static) -> Self {
        Self::listen(address, Arc::new(handler), None)
    }

    /// Also returns its self-signed certificate.
    pub fn serve_tls(host: &str, handler: impl Fn(&Hit) -> Reply + Send + Sync + 'static) -> (Self, String) {
        let [certificate, key] = super::self_signed(host);
        let config = Identity::from_pem(certificate.as_bytes(), key.as_bytes()).and_then(trawlnet_tls::server);
        (Self::listen("127.0.0.1", Arc::new(handler), Some(Arc::new(config.unwrap()))), certificate)
    }

    fn listen(address: &str, handler: Arc<Handler>, tls: Option<Arc<ServerConfig>>) -> Self {
        let listener = TcpListener::bind((address, 0)).unwrap();
        let site = Self { port: listener.local_addr().unwrap().port(), log: Arc::default() };
        let log = site.log.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (handler, log, tls) = (handler.clone(), log.clone(), tls.clone());
                socket.set_nodelay(true).unwrap();
                thread::spawn(move || match tls {
                    Some(tls) => {
                        converse(StreamOwned::new(ServerConnection::new(tls).unwrap(), socket), &*handler, &log)
                    }
                    None => converse(socket, &*handler, &log),
                });
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        self.url_at("127.0.0.1", path)
    }

    pub fn url_at(&self, host: &str, path: &str) -> String {
        format!("http://{host}:{}{path}", self.port)
    }

    pub fn hits(&self) -> Vec<Hit> {
        self.log.lock().unwrap().clone()
    }

    /// Sorted, with repeats, and without the files that a crawler asks any site for.
    pub fn fetched(&self) -> Vec<String> {
        let paths = self.hits().into_iter().map(|hit| hit.path);
        super::sorted(paths.filter(|path| !["/robots.txt", "/sitemap.xml"].contains(&path.as_str())))
    }

    /// Between one request and the next.
    pub fn gaps(&self) -> Vec<Duration> {
        self.hits().windows(2).map(|pair| pair[1].at - pair[0].at).collect()
    }
}

fn converse(stream: impl Read + Write, handler: &Handler, log: &Mutex<Vec<Hit>>) -> io::Result<()> {
    const TLS_HANDSHAKE: u8 = 0x16;
    let mut stream = BufReader::new(stream);
    if stream.fill_buf()?.first() == Some(&TLS_HANDSHAKE) {
        return stream.get_mut().write_all(b"HTTP/1.1 400 Bad Request\r\n\r\n");
    }
    loop {
        let head: Vec<_> = stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(()) };
        let headers =
            head.iter().filter_map(|line| line.split_once(": ")).map(|(key, value)| (key.into(), value.into()));
        let (method, path) = (head[0].split(' ').next().unwrap().into(), path.into());
        let mut hit = Hit { method, path, body: String::new(), at: Instant::now(), headers: headers.collect() };
        let length = hit.header("content-length").map_or(0, |length| length.parse().unwrap());
        stream.by_ref().take(length).read_to_string(&mut hit.body)?;
        log.lock().unwrap().push(hit.clone());
        let Reply { status, headers, body, latency } = handler(&hit);
        thread::sleep(latency);
        let headers = String::from_iter(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        let head = format!("HTTP/1.1 {status} X\r\nContent-Length: {}\r\n{headers}\r\n", body.len());
        stream.get_mut().write_all(&[head.as_bytes(), &body].concat())?;
        stream.get_mut().flush()?;
    }
}
