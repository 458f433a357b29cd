//! What the tests and the benchmarks both need.

mod example_site;
mod postgres;

use std::{io, net::TcpListener};

pub use example_site::example_site;
pub use postgres::Postgres;

/// A loopback port that was free a moment ago, for a server that must come back on the same one.
pub fn free_port() -> io::Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}
