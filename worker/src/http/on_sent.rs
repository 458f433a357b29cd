//! The moment at which a request is written.

use std::{
    convert::Infallible,
    pin::Pin,
    task::{Context, Poll},
};

use bytes::Bytes;
use http_body::{Body, Frame, SizeHint};

pub type Callback = Box<dyn FnOnce() + Send + Sync>;

/// An empty request body with a callback. reqwest has no hook for the write, but hyper drops an
/// empty body as it encodes the request's head, and writes that head before its task yields. So the
/// callback runs in a task of its own, which tokio runs next.
pub struct OnSent(Option<Callback>);

impl OnSent {
    pub fn new(callback: Callback) -> Self {
        Self(Some(callback))
    }
}

impl Drop for OnSent {
    fn drop(&mut self) {
        if let (Some(callback), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            runtime.spawn(async { callback() });
        }
    }
}

impl Body for OnSent {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(self: Pin<&mut Self>, _: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        Poll::Ready(None)
    }

    fn is_end_stream(&self) -> bool {
        true
    }

    fn size_hint(&self) -> SizeHint {
        SizeHint::with_exact(0)
    }
}
