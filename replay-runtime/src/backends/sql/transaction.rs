use std::time::Duration;

use serde::de::DeserializeOwned;

use super::driver::Param::{Int, Key};
use super::driver::{Link, Param};
use super::header::OpenSession;
use super::statements::Statements;
use crate::backends::rank;
use crate::backends::semantics::check_ids;
use crate::contract::{ErrorKind, Op, Outcome, Result, Timestamp};

/// The operations of the contract, inside a transaction that has its namespace to itself.
pub struct Transaction<'a, L> {
    pub link: &'a mut L,
    pub sql: &'a Statements,
    pub namespace: Param<'a>,
    pub now: Timestamp,
    pub ttl: Option<Duration>,
    /// The session that is being written to. A batch of appends updates its row once.
    pub open: Option<OpenSession>,
}

impl<L: Link> Transaction<'_, L> {
    /// A refused operation is an outcome like any other. Only the database's failure is an error.
    pub async fn perform_all(&mut self, ops: &[Op]) -> Result<Vec<Outcome>> {
        if let Some(ttl) = self.ttl {
            self.expire(self.now - ttl).await?;
        }
        let mut outcomes = Vec::with_capacity(ops.len());
        for op in ops {
            outcomes.push(match self.perform(op).await {
                Err(error) if matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Other) => {
                    return Err(error);
                }
                result => result.unwrap_or_else(Outcome::Error),
            });
        }
        self.save_session().await?;
        Ok(outcomes)
    }

    async fn perform(&mut self, op: &Op) -> Result<Outcome> {
        check_ids(op)?;
        let done = |()| Outcome::Done;
        let outcome = match op {
            Op::CreateSession { session, state } => {
                self.create_session(session, state).await.map(Outcome::Session)
            }
            Op::GetSession { session, window } => {
                self.get_session(session, window).await.map(Outcome::Session)
            }
            Op::DeleteSession { session } => self.delete_session(session).await.map(done),
            Op::ListSessions { owner, page } => {
                self.list_sessions(owner, *page).await.map(Outcome::Sessions)
            }
            Op::AppendEvent { session, event } => self.append_event(session, event).await.map(done),
            Op::SetState { session, values } => self.set_state(session, values).await.map(done),
            Op::DeleteState { session, keys } => self.delete_state(session, keys).await.map(done),
            Op::ClearState { session } => self.clear_state(session).await.map(done),
            Op::SetSharedState { scope, values } => self.set_shared(scope, values).await.map(done),
            Op::DeleteSharedState { scope, keys } => {
                self.delete_shared(scope, keys).await.map(done)
            }
            Op::ListSharedState { scope } => self.shared_state(scope).await.map(Outcome::State),
            Op::Summarize { session, request } => self.summarize(session, request).await.map(done),
            Op::GetSummary { session, filter_key } => {
                self.get_summary(session, filter_key).await.map(Outcome::Summary)
            }
            Op::GetContext { session, filter_key } => {
                self.get_context(session, filter_key).await.map(Outcome::Context)
            }
            Op::AppendTrack { session, event } => self.append_track(session, event).await.map(done),
            Op::ReadTrack { session, track, window } => {
                self.read_track(session, track, window).await.map(Outcome::Track)
            }
            Op::AddMemory { owner, memory } => {
                self.add_memory(owner, memory).await.map(Outcome::MemoryId)
            }
            Op::UpdateMemory { owner, id, patch } => {
                self.update_memory(owner, id, patch).await.map(Outcome::MemoryId)
            }
            Op::DeleteMemory { owner, id } => self.delete_memory(owner, id).await.map(done),
            Op::ClearMemories { owner } => self.clear_memories(owner).await.map(done),
            Op::ListMemories { owner } => self.list_memories(owner).await.map(Outcome::Memories),
            Op::SearchMemories { owner, query } => {
                self.list_memories(owner).await.map(|all| Outcome::Memories(rank(query, all)))
            }
        }?;
        if let Some(open) = self.open.as_mut().filter(|open| Some(&open.key) == op.session()) {
            open.renewed |= op.is_write();
        }
        Ok(outcome)
    }

    /// Deletes the sessions and shared state that were last written at or before `cutoff`.
    async fn expire(&mut self, cutoff: Timestamp) -> Result<()> {
        let params = [self.namespace, Int(cutoff.nanos())];
        self.execute(&self.sql.expire_sessions, &params).await?;
        self.execute(&self.sql.expire_shared, &params).await
    }

    /// Deletes all that the namespace holds.
    pub async fn erase(&mut self) -> Result<()> {
        self.expire(Timestamp::from_nanos(i64::MAX)).await?;
        self.execute(&self.sql.erase_memories, &[self.namespace]).await
    }

    pub async fn execute(&mut self, sql: &str, params: &[Param<'_>]) -> Result<()> {
        self.link.execute(sql, params).await.map(drop)
    }

    /// The records of a query that selects one column of JSON.
    pub async fn records<T: DeserializeOwned>(
        &mut self,
        sql: &str,
        params: &[Param<'_>],
    ) -> Result<Vec<T>> {
        self.link.query(sql, params).await?.into_iter().map(|row| row.json(0)).collect()
    }

    /// The number that a query selects, if it finds a row.
    pub async fn number(&mut self, sql: &str, params: &[Param<'_>]) -> Result<Option<i64>> {
        self.link.query(sql, params).await?.first().map(|row| row.int(0)).transpose()
    }

    /// The place of an event among its session's appends, which count from 1.
    pub async fn event_place(&mut self, session: i64, id: &str) -> Result<Option<i64>> {
        self.number(&self.sql.event_place, &[Int(session), Key(id)]).await
    }
}

/// One key for an app and a user. As JSON, no choice of names makes two of them collide.
pub fn owner_key(app: &str, user: &str) -> String {
    crate::backends::semantics::encode(&[app, user])
}
