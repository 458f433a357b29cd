//! A TLS server on loopback, for what must read and write at once.

use std::{net::TcpListener, sync::Arc, thread};

use tokio::{net::TcpStream, runtime::Runtime};
use tokio_rustls::{TlsAcceptor, server::TlsStream};
use trawlnet_tls::Identity;

pub type Socket = TlsStream<TcpStream>;

/// Returns its port, and its certificate for `localhost`.
pub fn listen<F: Future<Output: Send> + Send + 'static>(
    protocols: &[&str],
    converse: impl Fn(Socket) -> F + Clone + Send + Sync + 'static,
) -> (u16, String) {
    let [certificate, key] = super::self_signed("localhost");
    let mut config = Identity::from_pem(certificate.as_bytes(), key.as_bytes()).and_then(trawlnet_tls::server).unwrap();
    config.alpn_protocols = protocols.iter().map(|name| name.as_bytes().into()).collect();
    let (acceptor, listener) = (TlsAcceptor::from(Arc::new(config)), TcpListener::bind("127.0.0.1:0").unwrap());
    let (port, runtime) = (listener.local_addr().unwrap().port(), Runtime::new().unwrap());
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            socket.set_nodelay(true).and_then(|()| socket.set_nonblocking(true)).unwrap();
            let (acceptor, converse) = (acceptor.clone(), converse.clone());
            runtime.spawn(async move {
                if let Ok(socket) = acceptor.accept(TcpStream::from_std(socket).unwrap()).await {
                    converse(socket).await;
                }
            });
        }
    });
    (port, certificate)
}
