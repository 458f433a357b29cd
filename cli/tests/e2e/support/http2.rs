//! A site that speaks only HTTP/2: a chain of pages, with a mishap at the first request for the middle one.

use std::{
    error::Error,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use h2::Reason;
use tokio::io::AsyncWriteExt;

use super::{User, tls, user::Ended};

const PAGES: usize = 5;
const GOAWAY_HEAD: [u8; 9] = [0, 0, 8, 7, 0, 0, 0, 0, 0];

#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    Reset(Reason),
    /// It answers, and sends GOAWAY.
    Farewell,
    /// It sends a GOAWAY that leaves the request out.
    TurnedAway,
    /// The connection stays open, and nothing more comes of it.
    Silence,
}

struct State {
    mishap: Mutex<Option<Mishap>>,
    connections: AtomicUsize,
}

/// Asserts that every page arrives, and returns the number of connections that it took.
#[track_caller]
pub fn crawl_over_http2(mishap: Option<Mishap>, flags: &str) -> usize {
    let (crawled, connections) = try_over_http2(&User::new(), mishap, flags);
    assert_eq!([crawled.records().len(), crawled.successes()], [PAGES; 2], "{mishap:?}: {crawled:?}");
    connections
}

pub fn try_over_http2(user: &User, mishap: Option<Mishap>, flags: &str) -> (Ended, usize) {
    let state = Arc::new(State { mishap: mishap.into(), connections: 0.into() });
    let shared = state.clone();
    let (port, certificate) = tls::listen(&["h2"], move |socket| converse(socket, shared.clone()));
    user.write("ca.pem", certificate);
    let crawled =
        user.ok(&format!("crawl https://localhost:{port}/0 --ca-file ca.pem --ignore-robots --follow links {flags}"));
    (crawled, state.connections.load(Relaxed))
}

async fn converse(mut socket: tls::Socket, state: Arc<State>) -> Result<(), Box<dyn Error + Send + Sync>> {
    let mut connection = h2::server::handshake(&mut socket).await?;
    state.connections.fetch_add(1, Relaxed);
    while let Some((request, mut respond)) = connection.accept().await.transpose()? {
        let page: usize = request.uri().path()[1..].parse()?;
        let mishap = state.mishap.lock().unwrap().take_if(|_| page == PAGES / 2);
        match mishap {
            Some(Mishap::Reset(reason)) => {
                respond.send_reset(reason);
                continue;
            }
            Some(Mishap::Farewell) => connection.graceful_shutdown(),
            // h2 itself never disowns a stream that it has accepted.
            Some(Mishap::TurnedAway) => {
                let (last_stream, no_error) = (respond.stream_id().as_u32() - 2, [0; 4]);
                drop(connection);
                let frame = [&GOAWAY_HEAD[..], &last_stream.to_be_bytes()[..], &no_error[..]].concat();
                socket.write_all(&frame).await?;
                socket.flush().await?;
                tokio::io::copy(&mut socket, &mut tokio::io::sink()).await?;
                return Ok(());
            }
            Some(Mishap::Silence) => std::future::pending().await,
            None => {}
        }
        let head = http::Response::builder().header("content-type", "text/html").body(())?;
        let link = format!("<a href=/{}>next</a>", (page + 1) % PAGES);
        respond.send_response(head, false)?.send_data(link.into(), true)?;
    }
    Ok(())
}
