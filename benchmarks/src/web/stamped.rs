//! A TCP stream that knows when its bytes reached the kernel, however late they are read.

use std::{
    io::{self, IoSliceMut},
    os::fd::AsRawFd,
    pin::Pin,
    task::{Context, Poll, ready},
    time::{Duration, SystemTime},
};

use nix::sys::{
    socket::{ControlMessageOwned, MsgFlags, recvmsg},
    time::TimeSpec,
};
use tokio::{
    io::{AsyncRead, AsyncWrite, Interest, ReadBuf},
    net::TcpStream,
};
use tokio_rustls::server::TlsStream;

pub trait Transport: AsyncRead + AsyncWrite + Unpin {
    /// When the last bytes read had arrived, if the kernel said.
    fn arrival(&self) -> Option<SystemTime> {
        None
    }
}

impl Transport for TcpStream {}

impl<T: Transport> Transport for TlsStream<T> {
    fn arrival(&self) -> Option<SystemTime> {
        self.get_ref().0.arrival()
    }
}

impl Transport for Stamped {
    fn arrival(&self) -> Option<SystemTime> {
        self.arrival
    }
}

pub struct Stamped {
    stream: TcpStream,
    control_messages: Vec<u8>,
    arrival: Option<SystemTime>,
}

impl Stamped {
    /// The stream must have inherited SO_TIMESTAMPNS from its listener: its first request may
    /// arrive before it is accepted.
    pub fn new(stream: TcpStream) -> Self {
        Self { stream, control_messages: nix::cmsg_space!(TimeSpec), arrival: None }
    }
}

impl AsyncRead for Stamped {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let Self { stream, control_messages, arrival } = self.get_mut();
        loop {
            ready!(stream.poll_read_ready(context))?;
            let received = stream.try_io(Interest::READABLE, || {
                let mut slices = [IoSliceMut::new(buffer.initialize_unfilled())];
                let message =
                    recvmsg::<()>(stream.as_raw_fd(), &mut slices, Some(control_messages), MsgFlags::empty())?;
                *arrival = message.cmsgs()?.find_map(|control| match control {
                    ControlMessageOwned::ScmTimestampns(time) => Some(SystemTime::UNIX_EPOCH + Duration::from(time)),
                    _ => None,
                });
                Ok(message.bytes)
            });
            match received {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                received => return Poll::Ready(received.map(|bytes| buffer.advance(bytes))),
            }
        }
    }
}

impl AsyncWrite for Stamped {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}
