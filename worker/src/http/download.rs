//! Reading a response's body, always under a cap, a deadline and the worker's budget.

use std::time::Duration;

use bytes::Bytes;
use tokio::time::{Instant, timeout, timeout_at};
use trawlnet_proto::Failure;

use super::{
    budget::{Budget, Loan},
    failure, headers,
    transport::Response,
};

/// An unwanted body is read anyway if that is cheaper than a new connection.
const WORTH_DRAINING: usize = 64 << 10;
const DRAIN_PATIENCE: Duration = Duration::from_millis(250);

const PIECE_BYTES: usize = 256 << 10;

pub struct Download<'a> {
    pub response: Response,
    /// Of the whole request. Waiting for memory is not the site's fault, and moves the deadline.
    timeout: Duration,
    deadline: Instant,
    budget: &'a Budget,
    loan: &'a mut Loan,
    body: Pieces,
    pub is_whole: bool,
}

impl<'a> Download<'a> {
    pub fn new(response: Response, began: Instant, timeout: Duration, budget: &'a Budget, loan: &'a mut Loan) -> Self {
        Self { response, timeout, deadline: began + timeout, budget, loan, body: Pieces::default(), is_whole: false }
    }

    /// What has been read. Still encoded.
    pub fn so_far(&mut self) -> Bytes {
        let joined = self.take();
        self.body.push(joined.clone());
        joined
    }

    pub fn take(&mut self) -> Bytes {
        std::mem::take(&mut self.body).join()
    }

    /// Until the end, or at most one chunk past the limit.
    pub async fn read_up_to(&mut self, limit: usize) -> Result<(), Failure> {
        while !self.is_whole && self.body.length <= limit {
            // Only what has arrived is borrowed, or servers that promise much and stall would hold it all.
            if !self.loan.covers(self.body.length) {
                Box::pin(excused(&mut self.deadline, self.loan.grow_to(self.body.length, self.budget))).await;
            }
            if let Some(chunk) = self.next_chunk().await? {
                self.body.push(chunk);
            }
        }
        Ok(())
    }

    /// It is not kept here.
    pub async fn next_chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        let chunk = timeout_at(self.deadline, self.response.chunk()).await;
        let chunk = chunk.map_err(|_| failure::timed_out(self.timeout))??;
        self.is_whole = chunk.is_none();
        Ok(chunk)
    }

    /// Waits for something of our own, which the site's time does not run for.
    pub async fn wait_for<T>(&mut self, ours: impl Future<Output = T>) -> T {
        excused(&mut self.deadline, ours).await
    }

    /// Returns whether it fits the limit. A body that says that it will not is not read.
    pub async fn read_whole(&mut self, limit: usize) -> Result<bool, Failure> {
        if headers::declared_length(&self.response.head.headers).is_none_or(|length| length <= limit as u64) {
            self.read_up_to(limit).await?;
        }
        Ok(self.is_whole && self.body.length <= limit)
    }

    /// Gets rid of the body, and returns its size if that can be known.
    pub async fn discard(&mut self) -> Option<u64> {
        let declared = headers::declared_length(&self.response.head.headers);
        match timeout(DRAIN_PATIENCE, self.read_whole(WORTH_DRAINING)).await {
            Ok(Ok(true)) => Some(self.body.length as u64),
            _ => declared,
        }
    }
}

async fn excused<T>(deadline: &mut Instant, wait: impl Future<Output = T>) -> T {
    let (since, result) = (Instant::now(), wait.await);
    *deadline += since.elapsed();
    result
}

/// Many large bodies that each grew in one buffer would leave the heap full of holes.
#[derive(Default)]
struct Pieces {
    /// Most bodies come in one chunk, which is then never copied.
    whole_chunk: Option<Bytes>,
    pieces: Vec<Vec<u8>>,
    length: usize,
}

impl Pieces {
    fn push(&mut self, chunk: Bytes) {
        if self.length == 0 {
            (self.length, self.whole_chunk) = (chunk.len(), Some(chunk));
            return;
        }
        self.length += chunk.len();
        for mut bytes in self.whole_chunk.take().into_iter().chain([chunk]) {
            while !bytes.is_empty() {
                if self.pieces.last().is_none_or(|piece| piece.len() == PIECE_BYTES) {
                    self.pieces.push(Vec::with_capacity(self.length.min(PIECE_BYTES)));
                }
                let piece = self.pieces.last_mut().expect("there is one with room");
                piece.extend_from_slice(&bytes.split_to(bytes.len().min(PIECE_BYTES - piece.len())));
            }
        }
    }

    fn join(mut self) -> Bytes {
        match (self.whole_chunk, &mut self.pieces[..]) {
            (Some(chunk), _) => chunk,
            (None, [only]) => std::mem::take(only).into(),
            (None, pieces) => pieces.concat().into(),
        }
    }
}
