//! Reading a response's body, always under a cap, a deadline and the worker's budget.

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use reqwest::Response;
use tokio::time::{Instant, timeout, timeout_at};
use trawlnet_proto::Failure;

use super::{
    budget::{Budget, Loan},
    failure, headers,
};

/// A declared length is only a claim.
const MAX_RESERVED: u64 = 1 << 20;
/// An unwanted body is read anyway if that is cheaper than a new connection.
const WORTH_DRAINING: usize = 64 << 10;
const DRAIN_PATIENCE: Duration = Duration::from_millis(250);

pub struct Download<'a> {
    pub response: Response,
    /// Of the whole request. Waiting for memory is not the site's fault, and moves the deadline.
    timeout: Duration,
    deadline: Instant,
    budget: &'a Budget,
    loan: &'a mut Loan,
    /// Most bodies come in one chunk, which is then never copied.
    first: Bytes,
    joined: BytesMut,
    pub is_whole: bool,
}

impl<'a> Download<'a> {
    pub fn new(response: Response, began: Instant, timeout: Duration, budget: &'a Budget, loan: &'a mut Loan) -> Self {
        let (first, joined) = Default::default();
        Self { response, timeout, deadline: began + timeout, budget, loan, first, joined, is_whole: false }
    }

    /// Still encoded.
    pub fn so_far(&self) -> &[u8] {
        if self.joined.is_empty() { &self.first } else { &self.joined }
    }

    pub fn take(&mut self) -> Bytes {
        if self.joined.is_empty() { std::mem::take(&mut self.first) } else { std::mem::take(&mut self.joined).freeze() }
    }

    /// Until the end, or at most one chunk past the limit.
    pub async fn read_up_to(&mut self, limit: usize) -> Result<(), Failure> {
        while !self.is_whole && self.so_far().len() <= limit {
            // Only what has arrived is borrowed, or servers that promise much and stall would hold it all.
            if !self.loan.covers(self.so_far().len()) {
                let since = Instant::now();
                Box::pin(self.loan.grow_to(self.so_far().len(), self.budget)).await;
                self.deadline += since.elapsed();
            }
            let chunk = timeout_at(self.deadline, self.response.chunk()).await;
            match chunk.map_err(|_| failure::timed_out(self.timeout))?.map_err(failure::classify)? {
                Some(chunk) if self.so_far().is_empty() => self.first = chunk,
                Some(chunk) => {
                    let declared = self.response.content_length().map_or(0, |rest| rest.min(MAX_RESERVED) as usize);
                    self.joined.reserve(self.first.len() + chunk.len() + declared);
                    self.joined.extend_from_slice(&std::mem::take(&mut self.first));
                    self.joined.extend_from_slice(&chunk);
                }
                None => self.is_whole = true,
            }
        }
        Ok(())
    }

    /// Returns whether it fits the limit. A body that says that it will not is not read.
    pub async fn read_whole(&mut self, limit: usize) -> Result<bool, Failure> {
        if headers::declared_length(self.response.headers()).is_none_or(|length| length <= limit as u64) {
            self.read_up_to(limit).await?;
        }
        Ok(self.is_whole && self.so_far().len() <= limit)
    }

    /// Gets rid of the body, and returns its size if that can be known.
    pub async fn discard(&mut self) -> Option<u64> {
        let declared = headers::declared_length(self.response.headers());
        match timeout(DRAIN_PATIENCE, self.read_whole(WORTH_DRAINING)).await {
            Ok(Ok(true)) => Some(self.so_far().len() as u64),
            _ => declared,
        }
    }
}
