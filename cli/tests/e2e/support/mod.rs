mod cluster;
mod http2;
mod living;
mod proxy;
mod relay;
mod site;
mod stores;
mod tls;
mod user;

use std::{
    io::{self, Read, Write},
    net::TcpStream,
    path::PathBuf,
    time::{Duration, Instant},
};

pub use cluster::Cluster;
pub use http2::{Mishap, crawl_over_http2, try_over_http2};
pub use living::Living;
pub use proxy::Proxy;
pub use relay::Relay;
pub use site::{Hit, Reply, Site};
pub use stores::on_both_stores;
pub use user::{Ended, Process, User};

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let give_up = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < give_up, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort();
    items
}

/// A certificate and its key, as PEM. Like `openssl req -x509`, it calls itself an authority.
pub fn self_signed(host: &str) -> [String; 2] {
    let (mut parameters, key) =
        (rcgen::CertificateParams::new([host.to_owned()]).unwrap(), rcgen::KeyPair::generate().unwrap());
    parameters.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    [parameters.self_signed(&key).unwrap().pem(), key.serialize_pem()]
}

/// The one that cargo built for the tests, unless TRAWLNET names another.
pub fn binary() -> PathBuf {
    std::env::var_os("TRAWLNET").map_or(env!("CARGO_BIN_EXE_trawlnet").into(), Into::into)
}

/// The status line and the body of a plain HTTP answer, or an error.
pub fn http_get(address: &str, path: &str) -> io::Result<String> {
    let (mut socket, mut answer) = (TcpStream::connect(address.trim_start_matches("http://"))?, String::new());
    write!(socket, "GET {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")?;
    socket.read_to_string(&mut answer).map(|_| answer)
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes.as_ref()).and_then(|()| encoder.finish()).unwrap()
}
