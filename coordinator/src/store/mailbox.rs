//! How a process that has only the database asks its leader for a change.

use bytes::Bytes;
use prost::Message;
use trawlnet_proto::{ChangeReply, ChangeRequest};

use super::{Result, Store, sql::row};

pub type LetterId = i64;

impl Store {
    pub fn post(&mut self, request: &ChangeRequest) -> Result<LetterId> {
        let id = fastrand::i64(..);
        self.sql.execute("INSERT INTO mailbox VALUES ($1, $2, NULL)", &row![id, &*request.encode_to_vec()]).map(|_| id)
    }

    pub fn unanswered_mail(&mut self) -> Result<Vec<(LetterId, ChangeRequest)>> {
        let sql = "SELECT id, request FROM mailbox WHERE reply IS NULL";
        self.select(sql, &[], |row| Ok((row.take()?, Message::decode(row.take::<Bytes>()?)?)))
    }

    pub fn answer(&mut self, id: LetterId, reply: &ChangeReply) -> Result<()> {
        self.sql.execute("UPDATE mailbox SET reply = $2 WHERE id = $1", &row![id, &*reply.encode_to_vec()]).map(drop)
    }

    /// Takes the reply out of the mailbox, if it has come.
    pub fn collect(&mut self, id: LetterId) -> Result<Option<ChangeReply>> {
        let sql = "SELECT reply FROM mailbox WHERE id = $1 AND reply IS NOT NULL";
        let reply = self.select(sql, &row![id], |row| Ok(Message::decode(row.take::<Bytes>()?)?))?.pop();
        if reply.is_some() {
            self.sql.execute("DELETE FROM mailbox WHERE id = $1", &row![id])?;
        }
        Ok(reply)
    }
}
