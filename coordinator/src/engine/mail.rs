//! Changes that reach the leader through the database.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    time::{Duration, Instant},
};

use tokio::sync::oneshot::{self, error::TryRecvError};
use trawlnet_proto::ChangeReply;

use super::{Answer, term::Term};
use crate::{
    clock,
    service::without_secrets,
    store::{LetterId, Result},
};

const READ_EVERY: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Mail {
    next_read: Option<Instant>,
    in_hand: BTreeMap<LetterId, oneshot::Receiver<Answer>>,
}

impl Term {
    pub fn read_mail(&mut self) -> Result<()> {
        if self.mail.next_read.is_some_and(|due| due > clock::now()) {
            return Ok(());
        }
        self.mail.next_read = Some(clock::now() + READ_EVERY);
        for (id, request) in self.leadership.store.unanswered_mail()? {
            if let Entry::Vacant(place) = self.mail.in_hand.entry(id) {
                let (reply, answer) = oneshot::channel();
                place.insert(answer);
                self.change(request, reply)?;
            }
        }
        Ok(())
    }

    pub fn answer_mail(&mut self) -> Result<()> {
        for (id, mut answer) in std::mem::take(&mut self.mail.in_hand) {
            match answer.try_recv() {
                Ok(Ok(run)) => self
                    .leadership
                    .store
                    .answer(id, &ChangeReply { run: Some(without_secrets(run)), ..ChangeReply::default() })?,
                Ok(Err(status)) => {
                    self.leadership.store.answer(
                        id,
                        &ChangeReply { run: None, code: status.code().into(), message: status.message().into() },
                    )?;
                }
                Err(TryRecvError::Empty) => _ = self.mail.in_hand.insert(id, answer),
                Err(TryRecvError::Closed) => {}
            }
        }
        Ok(())
    }
}
