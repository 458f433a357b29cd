//! A request's body, and the moment at which the request is written.

use std::{
    convert::Infallible,
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use hyper::body::{Body, Frame, SizeHint};

pub type Callback = Box<dyn FnOnce() + Send + Sync>;

#[derive(Default)]
pub struct Content {
    bytes: Bytes,
    on_sent: Option<Callback>,
    is_paced: bool,
}

impl Content {
    pub fn of(bytes: Bytes) -> Self {
        Self { bytes, on_sent: None, is_paced: false }
    }

    /// hyper has no hook for the write, but it drops an empty body as it encodes the request's head, and writes that
    /// head before its task yields. So the callback runs in a task of its own, which tokio runs next.
    pub fn empty(on_sent: Option<Callback>) -> Self {
        Self { bytes: Bytes::new(), on_sent, is_paced: false }
    }

    pub fn paced_if(mut self, is_paced: bool) -> Self {
        self.is_paced = is_paced;
        self
    }

    /// `None` under a delay, which a second write would break.
    pub fn to_resend(&self) -> Option<Self> {
        (!self.is_paced).then(|| Self::of(self.bytes.clone()))
    }
}

impl Drop for Content {
    fn drop(&mut self) {
        if let Some(callback) = self.on_sent.take()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(async { callback() });
        }
    }
}

impl Body for Content {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        Poll::Ready((!self.bytes.is_empty()).then(|| Ok(Frame::data(std::mem::take(&mut self.bytes)))))
    }

    fn is_end_stream(&self) -> bool {
        self.bytes.is_empty()
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(self.bytes.len() as u64)
    }
}
