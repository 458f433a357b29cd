//! A crawl that has started.

use std::{
    collections::VecDeque,
    future::poll_fn,
    pin::Pin,
    sync::{Arc, Mutex, MutexGuard},
    task::{Context, Poll},
};

use futures_util::{FutureExt, Stream, StreamExt, future::BoxFuture};
use trawlnet_proto::Run;

use super::{Event, Handle, Reader, Summary, crawler::Seat, following};
use crate::{
    error::{Error, Result},
    outputs::Claim,
    submission::Submission,
};

/// A crawl's events, as a [`Stream`] or by [`next`](Self::next).
///
/// The crawl goes on into its store however slowly it is read, so memory does not grow. It does not finish until the
/// event after its last page is asked for, so a URL may be added for any page that is in hand.
///
/// Dropping it stops the crawl, as [`stop`](Self::stop) does, but without waiting for that.
pub struct Running {
    /// It is polled only while no event is waiting, so it knows that those that it gave have been dealt with.
    following: Option<BoxFuture<'static, Result<()>>>,
    events: Events,
    handle: Handle,
    seat: Seat,
    ending: Option<BoxFuture<'static, Option<Error>>>,
}

#[derive(Clone, Default)]
pub(super) struct Events(Arc<Mutex<VecDeque<Event>>>);

impl Events {
    fn waiting(&self) -> MutexGuard<'_, VecDeque<Event>> {
        self.0.lock().expect("no panic holds it")
    }

    /// The last, for which nothing waits.
    pub fn end_with(&self, event: Event) {
        self.waiting().push_back(event);
    }

    /// Returns once the reader has asked for the event after these.
    pub async fn give(&self, events: impl IntoIterator<Item = Event>) {
        self.waiting().extend(events);
        poll_fn(|_| if self.waiting().is_empty() { Poll::Ready(()) } else { Poll::Pending }).await;
    }
}

impl Running {
    pub(super) fn new(
        seat: Seat,
        run: Run,
        submission: Submission,
        claim: Option<Claim>,
        reader: Reader,
        failure: BoxFuture<'static, Error>,
    ) -> Self {
        let ((handle, steering), events) = (Handle::new(seat.client.clone(), &run), Events::default());
        let following = following::follow(handle.clone(), run, submission, claim, reader, steering, events.clone());
        let following = async move {
            tokio::select! {
                result = following => result,
                failure = failure => Err(failure),
            }
        };
        Self { following: Some(following.boxed()), events, handle, seat, ending: None }
    }

    /// The next event, or `None` after [`Event::Finished`] or an error. It may be cancelled with nothing lost.
    pub async fn next(&mut self) -> Option<Result<Event>> {
        StreamExt::next(self).await
    }

    /// The next event if it has come with the last. Unlike [`next`](Self::next), it does not tell the run that those
    /// before have been dealt with.
    pub fn next_in_hand(&mut self) -> Option<Event> {
        self.events.waiting().pop_front_if(|_| self.ending.is_none())
    }

    /// Passes over the remaining events.
    pub async fn finish(mut self) -> Result<Summary> {
        let mut last = None;
        while let Some(event) = self.next().await {
            if let Event::Started(summary) | Event::Finished(summary) = event? {
                last = Some(summary);
            }
        }
        last.ok_or_else(|| Error::Usage("the crawl has finished already".into()))
    }

    /// To add URLs, pause and cancel, from here or from any other task.
    pub fn handle(&self) -> Handle {
        self.handle.clone()
    }

    /// Stops the crawl, with nothing lost: on a store that stays, the same crawl again resumes it. On a cluster it is
    /// left paused.
    pub async fn stop(self) {
        self.leave(true).await;
    }

    /// Leaves a crawl on a cluster to go on, until it has nothing left but to wait for a reader. One in this process
    /// stops.
    pub async fn detach(self) {
        self.leave(false).await;
    }

    async fn leave(mut self, must_stop: bool) {
        self.following = None;
        match self.ending.take() {
            Some(ending) => _ = ending.await,
            None => self.seat.leave(must_stop).await,
        }
    }

    pub(crate) fn service(&self) -> Option<&trawlnet_coordinator::Service> {
        self.seat.client.service()
    }

    pub(crate) fn is_on_cluster(&self) -> bool {
        self.seat.is_on_cluster()
    }
}

impl Stream for Running {
    type Item = Result<Event>;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<Self::Item>> {
        let this = &mut *self;
        if this.events.waiting().is_empty()
            && let Some(Poll::Ready(result)) = this.following.as_mut().map(|following| following.poll_unpin(context))
        {
            // The store is let go before the end is told, so that the reader can open it.
            this.seat.is_crawling &= result.is_err();
            let leaving = tokio::spawn(this.seat.leave(this.handle.is_steered()));
            (this.following, this.ending) = (None, Some(leaving.map(|_| result.err()).boxed()));
        }
        if let Some(ending) = &mut this.ending {
            let error = std::task::ready!(ending.poll_unpin(context));
            this.ending = None;
            if let Some(error) = error {
                return Poll::Ready(Some(Err(error)));
            }
        }
        match this.next_in_hand() {
            None if this.following.is_some() => Poll::Pending,
            event => Poll::Ready(event.map(Ok)),
        }
    }
}
