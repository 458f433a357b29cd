//! An HTTP and SOCKS5 proxy that takes every host to be 127.0.0.1, but for `[::1]`.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    net::{Ipv6Addr, Shutdown, TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
    time::Instant,
};

const SOCKS5: u8 = 5;

type Log = Mutex<Vec<(String, Instant)>>;

pub struct Proxy {
    pub port: u16,
    log: Arc<Log>,
}

impl Proxy {
    /// If it wants a login, that is `me:secret`.
    pub fn start(wants_login: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { port: listener.local_addr().unwrap().port(), log: Arc::default() };
        let log = proxy.log.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let log = log.clone();
                thread::spawn(move || serve(BufReader::new(socket), wants_login, &log));
            }
        });
        proxy
    }

    /// The port at which it is an `https://` proxy, and its certificate. It offers HTTP/2, which a client must decline.
    pub fn behind_tls(&self) -> (u16, String) {
        let port = self.port;
        super::tls::listen(&["h2", "http/1.1"], move |mut near| async move {
            assert_ne!(near.get_ref().1.alpn_protocol(), Some(&b"h2"[..]));
            let mut far = tokio::net::TcpStream::connect(("127.0.0.1", port)).await?;
            tokio::io::copy_bidirectional(&mut near, &mut far).await
        })
    }

    /// The URL of each plain request, and the `host:port` of each tunnel.
    pub fn targets(&self) -> Vec<(String, Instant)> {
        self.log.lock().unwrap().clone()
    }
}

fn serve(mut near: BufReader<TcpStream>, wants_login: bool, log: &Log) -> io::Result<()> {
    let is_socks = near.fill_buf()?.first() == Some(&SOCKS5);
    let Some((target, head)) = if is_socks { socks(&mut near, wants_login) } else { http(&mut near, wants_login) }?
    else {
        return Ok(());
    };
    log.lock().unwrap().push((target.clone(), Instant::now()));
    let port: u16 =
        target.trim_start_matches("http://").split('/').next().unwrap().rsplit(':').next().unwrap().parse().unwrap();
    let address = if target.contains("[::1]") { "::1" } else { "127.0.0.1" };
    let (mut far, mut back) = (TcpStream::connect((address, port))?, near.get_ref().try_clone()?);
    if let Some(head) = head {
        far.write_all(head.as_bytes()).and_then(|()| far.shutdown(Shutdown::Write))?;
        let mut response = String::new();
        far.read_to_string(&mut response)?;
        return back.write_all(response.replacen("\r\n", "\r\nConnection: close\r\n", 1).as_bytes());
    }
    back.write_all(if is_socks { &[SOCKS5, 0, 0, 1, 0, 0, 0, 0, 0, 0] } else { b"HTTP/1.1 200 OK\r\n\r\n" })?;
    let mut forth = far.try_clone()?;
    thread::spawn(move || io::copy(&mut near, &mut forth));
    io::copy(&mut far, &mut back).map(drop)
}

/// The target, and the request to send there unless it is a tunnel.
type Wish = io::Result<Option<(String, Option<String>)>>;

fn http(near: &mut BufReader<TcpStream>, wants_login: bool) -> Wish {
    let head: Vec<_> = near.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let Some(target) = head.first().and_then(|line| line.split(' ').nth(1)) else { return Ok(None) };
    if wants_login && !head.iter().any(|line| line.ends_with("Basic bWU6c2VjcmV0")) {
        return near.get_mut().write_all(b"HTTP/1.1 407 X\r\nContent-Length: 0\r\n\r\n").map(|()| None);
    }
    let request =
        target.splitn(4, '/').nth(3).map(|path| format!("GET /{path} HTTP/1.1\r\n{}\r\n\r\n", head[1..].join("\r\n")));
    Ok(Some((target.into(), request)))
}

fn socks(near: &mut BufReader<TcpStream>, wants_login: bool) -> Wish {
    let mut back = near.get_ref().try_clone()?;
    let mut take = |count: usize| {
        let mut bytes = vec![0; count];
        near.read_exact(&mut bytes).map(|()| bytes)
    };
    let methods = take(2)?[1];
    take(methods.into())?;
    back.write_all(&[SOCKS5, if wants_login { 2 } else { 0 }])?;
    if wants_login {
        let user = take(2)?[1];
        let password = take(usize::from(user) + 1)?[usize::from(user)];
        back.write_all(&[1, u8::from(take(password.into())? != b"secret")])?;
    }
    let host = match take(4)?[3] {
        1 => Vec::from_iter(take(4)?.iter().map(u8::to_string)).join("."),
        4 => format!("[{}]", Ipv6Addr::from(<[u8; 16]>::try_from(take(16)?).unwrap())),
        _ => take(1).and_then(|length| take(length[0].into())).map(|name| String::from_utf8(name).unwrap())?,
    };
    let port = take(2)?;
    Ok(Some((format!("{host}:{}", u16::from_be_bytes([port[0], port[1]])), None)))
}
