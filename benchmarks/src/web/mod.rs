//! A web of many domains on one port, told apart by Host, which keeps an audit of its visitors.
//!
//! Asked by any other name, such as its address, it offers:
//! - `GET /_audit`: the [`Audit`] and the settings, as JSON.
//! - `POST /_reset`: closes all connections and starts a new audit. A JSON body gives new [`Settings`].
//! - `GET /_ca.pem`: the certificate to trust.

mod audit;
mod dns;
mod http;
mod pace;
mod pages;
mod remote;
mod server;
mod settings;
mod site;
mod stamped;
mod text;
mod tls;

use std::{
    net::{Ipv4Addr, SocketAddr},
    sync::Arc,
    thread::{self, JoinHandle},
};

use anyhow::{Context, Result};
use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};
use tokio::{
    net::{TcpListener, TcpSocket},
    sync::{oneshot, watch},
};

pub use self::{
    audit::{Audit, Resource, SomePages, Visit},
    dns::Fate,
    pace::{DomainPace, Pace},
    pages::Pages,
    remote::Remote,
    settings::{Settings, Shape},
};
use self::{site::Site, tls::Authority};

/// The kernel caps it at net.core.somaxconn.
const BACKLOG: u32 = 65_535;

/// Serves on a thread of its own until it is dropped.
pub struct Web {
    address: SocketAddr,
    site: watch::Receiver<Arc<Site>>,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Web {
    /// On a free port of 127.0.0.1.
    pub fn start(settings: Settings) -> Result<Self> {
        Self::start_at((Ipv4Addr::LOCALHOST, 0).into(), settings)
    }

    pub fn start_at(address: SocketAddr, settings: Settings) -> Result<Self> {
        raise_open_file_limit()?;
        let (report_start, started) = std::sync::mpsc::channel();
        let (stop, stopped) = oneshot::channel();
        let serve = async move {
            match listen(address, settings).await {
                Ok((listener, address, site)) => {
                    _ = report_start.send(Ok((address, site.subscribe())));
                    tokio::spawn(server::serve(listener, site));
                    _ = stopped.await;
                }
                Err(error) => _ = report_start.send(Err(error)),
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let thread = thread::Builder::new().name("web".to_owned()).spawn(move || runtime.block_on(serve))?;
        let (address, site) = started.recv()??;
        Ok(Self { address, site, running: Some((stop, thread)) })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn pages(&self) -> Arc<Pages> {
        self.site.borrow().pages.clone()
    }

    /// For `--ca-file`. A reset does not change it.
    pub fn ca_pem(&self) -> String {
        self.site.borrow().authority.pem()
    }

    pub fn audit(&self) -> Audit {
        self.site.borrow().audit()
    }

    pub fn requests_by_page(&self) -> Vec<u16> {
        self.site.borrow().ledger().requests_by_page.clone()
    }

    /// In the order they were answered. Empty unless the web is timed.
    pub fn visits(&self) -> Vec<Visit> {
        self.site.borrow().ledger().visits.clone()
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

async fn listen(
    address: SocketAddr,
    settings: Settings,
) -> Result<(TcpListener, SocketAddr, watch::Sender<Arc<Site>>)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    socket.set_reuseaddr(true)?;
    socket.bind(address).with_context(|| format!("cannot listen on {address}"))?;
    let listener = socket.listen(BACKLOG)?;
    let address = listener.local_addr()?;
    if settings.broad {
        dns::start(Pages::new(settings.clone(), address.port())?, address.port()).await?;
    }
    let site = Site::new(settings, address.port(), Arc::new(Authority::new()?))?;
    server::stamp_if_timed(&listener, &site)?;
    Ok((listener, address, watch::Sender::new(Arc::new(site))))
}

/// Either end of a crawl of this web holds a connection for each domain.
pub(crate) fn raise_open_file_limit() -> Result<()> {
    let (_, hard) = getrlimit(RLIMIT_NOFILE)?;
    Ok(setrlimit(RLIMIT_NOFILE, hard, hard)?)
}
