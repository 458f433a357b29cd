//! Gathers outcomes into reports.
//!
//! Large reports make cheap commits, so outcomes linger while the worker has plenty to do. They go
//! at once when it is waiting for what they will bring, as on a chain of pages.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use prost::Message;
use trawlnet_proto::{Outcome, Report};

const LINGER: Duration = Duration::from_millis(200);
const FULL_OUTCOMES: usize = 2048;
const FULL_BYTES: usize = 2 << 20;
/// No request starts while this much awaits its commit.
const WINDOW_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Outbox {
    report: Report,
    /// For each outcome in it.
    sent_at: Vec<Instant>,
    bytes: usize,
    due: Option<Instant>,
    is_wanted: bool,
    /// The sizes of the reports that await their commit.
    unacked: VecDeque<usize>,
    acked: u64,
}

impl Outbox {
    pub fn push(&mut self, outcome: Outcome, sent_at: Instant, is_urgent: bool, now: Instant) {
        self.bytes += outcome.encoded_len();
        self.report.outcomes.push(outcome);
        self.sent_at.push(sent_at);
        let is_full = self.bytes >= FULL_BYTES || self.sent_at.len() >= FULL_OUTCOMES;
        self.due = Some(if is_urgent || is_full { now } else { self.due.unwrap_or(now + LINGER) });
    }

    /// Sends what there is as soon as the last report is committed.
    pub fn hurry(&mut self) {
        self.is_wanted = true;
    }

    pub fn hand_back(&mut self, tasks: impl Iterator<Item = u64>, now: Instant) {
        self.report.handed_back.extend(tasks);
        self.due = Some(now);
    }

    /// Returns the number of the report that will carry it. The first is 1.
    pub fn announce(&mut self, task: u64, now: Instant) -> u64 {
        self.report.starting.push(task);
        self.due = Some(now);
        self.acked + self.unacked.len() as u64 + 1
    }

    /// Returns the number of the last report that is acknowledged.
    pub fn acknowledged(&mut self, reports: u32) -> u64 {
        self.acked += self.unacked.drain(..self.unacked.len().min(reports as usize)).len() as u64;
        self.acked
    }

    pub fn has_room(&self) -> bool {
        self.bytes + self.unacked.iter().sum::<usize>() < WINDOW_BYTES
    }

    pub fn due(&self) -> Option<Instant> {
        self.due
    }

    pub fn take_if_due(&mut self, now: Instant) -> Option<Report> {
        let is_due = self.due? <= now || self.is_wanted && self.unacked.is_empty();
        is_due.then(|| self.take(now))
    }

    pub fn take(&mut self, now: Instant) -> Report {
        for (outcome, sent_at) in self.report.outcomes.iter_mut().zip(self.sent_at.drain(..)) {
            outcome.sent_ago_us = now.saturating_duration_since(sent_at).as_micros() as u64;
        }
        self.unacked.push_back(std::mem::take(&mut self.bytes));
        (self.due, self.is_wanted) = (None, false);
        std::mem::take(&mut self.report)
    }
}
