//! The SOCKS 5 server (RFC 1928) that a tab's WebSockets come through.

use std::{convert::Infallible, io, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional},
    net::{TcpListener, TcpStream},
    time::sleep,
};

use crate::Network;

/// For one visit. Later ones are refused.
const MAX_SOCKETS: usize = 16;

const NO_AUTHENTICATION: [u8; 2] = [5, 0];
/// Chromium sends even an IP address as a name.
const CONNECT_BY_NAME: [u8; 4] = [5, 1, 0, 3];
const CONNECTED: [u8; 10] = [5, 0, 0, 1, 0, 0, 0, 0, 0, 0];

/// Dropping the future closes every socket.
pub async fn serve(listener: &TcpListener, network: &dyn Network) -> Infallible {
    let mut tunnels = FuturesUnordered::new();
    let mut opened = 0;
    loop {
        tokio::select! {
            accepted = listener.accept() => match accepted {
                Ok((page, _)) if opened < MAX_SOCKETS => {
                    opened += 1;
                    tunnels.push(tunnel(page, network));
                }
                Ok(_) => {}
                // Out of descriptors, most likely.
                Err(_) => sleep(Duration::from_millis(100)).await,
            },
            Some(_) = tunnels.next() => {}
        }
    }
}

async fn tunnel(mut page: TcpStream, network: &dyn Network) -> io::Result<()> {
    page.set_nodelay(true)?;
    let _version = page.read_u8().await?;
    let _methods = read_counted(&mut page).await?;
    page.write_all(&NO_AUTHENTICATION).await?;
    if page.read_u32().await?.to_be_bytes() != CONNECT_BY_NAME {
        return Err(io::ErrorKind::Unsupported.into());
    }
    let host = String::from_utf8(read_counted(&mut page).await?).map_err(io::Error::other)?;
    let port = page.read_u16().await?;
    let mut server = network.connect(host.trim_matches(['[', ']']), port).await?;
    page.write_all(&CONNECTED).await?;
    copy_bidirectional(&mut page, &mut server).await.map(drop)
}

async fn read_counted(socket: &mut TcpStream) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; socket.read_u8().await?.into()];
    socket.read_exact(&mut bytes).await?;
    Ok(bytes)
}
