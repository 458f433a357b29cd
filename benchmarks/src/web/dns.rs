//! The name server of a web with dead domains, and the addresses that lead nowhere.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::Result;
use hickory_proto::{
    op::{Message, ResponseCode},
    rr::{RData, Record, RecordType},
};
use nix::sys::socket::{setsockopt, sockopt::RcvBuf};
use tokio::net::{TcpListener, UdpSocket};

use super::Pages;

const LIVE: Ipv4Addr = Ipv4Addr::LOCALHOST;
/// Nothing listens on it.
const REFUSING: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 2);
const HANGING: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 3);
const TIME_TO_LIVE: u32 = 300;

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Lives,
    DoesNotExist,
    Refuses,
    Hangs,
}

impl Fate {
    /// Of each hundred domains, five do not exist, four refuse and one hangs.
    pub fn of(domain: u32) -> Self {
        match domain % 100 {
            90..95 => Self::DoesNotExist,
            95..99 => Self::Refuses,
            99 => Self::Hangs,
            _ => Self::Lives,
        }
    }
}

/// On the web's own port, over UDP.
pub async fn start(pages: Pages, port: u16) -> Result<()> {
    let (socket, hanging) =
        (UdpSocket::bind((LIVE, port)).await?, TcpListener::bind(SocketAddr::from((HANGING, port))).await?);
    setsockopt(&socket, RcvBuf, &(4 << 20))?;
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = hanging.accept().await {
            tokio::spawn(async move { tokio::io::copy(&mut stream, &mut tokio::io::sink()).await });
        }
    });
    tokio::spawn(async move {
        let mut question = [0; 512];
        while let Ok((length, asker)) = socket.recv_from(&mut question).await {
            if let Some(answer) = answer(&question[..length], &pages) {
                _ = socket.send_to(&answer, asker).await;
            }
        }
    });
    Ok(())
}

fn answer(question: &[u8], pages: &Pages) -> Option<Vec<u8>> {
    let question = Message::from_vec(question).ok()?;
    let query = question.queries.first()?;
    let mut reply = Message::response(question.id, question.op_code);
    let address = match pages.find_domain(query.name().to_ascii().trim_end_matches('.')).map(Fate::of) {
        Some(Fate::Lives) => Some(LIVE),
        Some(Fate::Refuses) => Some(REFUSING),
        Some(Fate::Hangs) => Some(HANGING),
        Some(Fate::DoesNotExist) | None => None,
    };
    match address {
        Some(address) if query.query_type() == RecordType::A => {
            reply.add_answer(Record::from_rdata(query.name().clone(), TIME_TO_LIVE, RData::A(address.into())));
        }
        Some(_) => {}
        None => reply.metadata.response_code = ResponseCode::NXDomain,
    }
    reply.add_query(query.clone()).to_vec().ok()
}
