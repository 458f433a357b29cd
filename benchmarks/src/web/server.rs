//! Accepts connections and serves their requests, all on one thread.

use std::{cell::Cell, sync::Arc, time::Duration};

use anyhow::Result;
use nix::sys::socket::{setsockopt, sockopt::ReceiveTimestampns};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::watch,
    task::JoinSet,
};

use super::{
    http::Request,
    site::Site,
    stamped::{Stamped, Transport},
};

const TLS_HANDSHAKE: u8 = 0x16;

thread_local! {
    /// Few writes have to wait, so one buffer serves nearly all connections and stays in cache.
    static OUTPUT: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

pub fn stamp_if_timed(listener: &TcpListener, site: &Site) -> Result<()> {
    Ok(setsockopt(listener, ReceiveTimestampns, &site.pages.settings().timed)?)
}

pub async fn serve(listener: TcpListener, current: watch::Sender<Arc<Site>>) {
    let mut resets = current.subscribe();
    loop {
        let site = resets.borrow_and_update().clone();
        // Dropped at a reset, so that no connection goes on serving the old site.
        let mut connections = JoinSet::new();
        loop {
            let accepted = tokio::select! {
                biased;
                _ = resets.changed() => break,
                Some(_) = connections.join_next() => continue,
                accepted = listener.accept() => accepted,
            };
            if let Ok((stream, peer)) = accepted {
                let connection = Connection { site: site.clone(), current: current.clone(), peer_port: peer.port() };
                connections.spawn(connection.serve(stream));
            } else {
                site.ledger().accept_failures += 1;
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        }
        stamp_if_timed(&listener, &resets.borrow()).expect("the option could be set at the start");
    }
}

struct Connection {
    site: Arc<Site>,
    current: watch::Sender<Arc<Site>>,
    peer_port: u16,
}

impl Connection {
    async fn serve(self, stream: TcpStream) -> Result<()> {
        stream.set_nodelay(true)?;
        let mut first_byte = [0];
        if self.site.tls.is_some() {
            stream.peek(&mut first_byte).await?;
        }
        let tls = self.site.tls.as_ref().filter(|_| first_byte == [TLS_HANDSHAKE]);
        // The TLS futures are boxed so that plain connections do not pay for their size.
        match (tls, self.site.pages.settings().timed) {
            (None, false) => self.answer(stream).await,
            (None, true) => self.answer(Stamped::new(stream)).await,
            (Some(tls), false) => Box::pin(async { self.answer(tls.accept(stream).await?).await }).await,
            (Some(tls), true) => Box::pin(async { self.answer(tls.accept(Stamped::new(stream)).await?).await }).await,
        }
    }

    async fn answer(&self, mut stream: impl Transport) -> Result<()> {
        let mut input = Vec::with_capacity(512);
        while stream.read_buf(&mut input).await? > 0 {
            while !input.is_empty()
                && let Some(request) = Request::parse(&input)?
            {
                self.answer_one(&request, &mut stream).await?;
                if request.is_last {
                    return Ok(stream.shutdown().await?);
                }
                input.drain(..request.length);
            }
        }
        Ok(())
    }

    async fn answer_one(&self, request: &Request<'_>, stream: &mut impl Transport) -> Result<()> {
        let resource = match self.site.pages.find_domain(request.host) {
            Some(domain) => Some(self.site.visit(domain, request.path, stream.arrival(), self.peer_port).await),
            None => None,
        };
        let (mut output, mut successor) = (OUTPUT.take(), None);
        match resource {
            Some(resource) => self.site.write(resource, &mut output),
            None => successor = self.site.control(request, &mut output)?,
        }
        stream.write_all(&output).await?;
        stream.flush().await?;
        output.clear();
        OUTPUT.set(output);
        // Only now, because a reset ends this connection too.
        if let Some(successor) = successor {
            self.current.send_replace(Arc::new(successor));
        }
        Ok(())
    }
}
