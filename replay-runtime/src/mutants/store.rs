//! The correct store under a mutant, and what a defect can do to it.

use std::collections::HashMap;
use std::time::Duration;

use super::edit::appended;
use crate::backends::inmemory::Model;
use crate::contract::{
    Dialect, Error, ErrorKind, Event, Memory, Op, Outcome, Session, SessionKey, Timestamp, UserKey,
};

pub struct Store {
    model: Model,
    dialect: Dialect,
    pub ttl: Option<Duration>,
    /// The writes that it has accepted, from which it can be built again.
    log: Vec<Write>,
    writes: usize,
    /// The time of the current call.
    pub now: Timestamp,
    /// The connection of the current call.
    pub connection: usize,
    /// What a store with no defect answers to the current call.
    pub right_answer: Outcome,
    /// For defects that keep sessions in a connection.
    pub cache: HashMap<(usize, SessionKey), Option<Session>>,
}

struct Write {
    number: usize,
    time: Timestamp,
    op: Op,
}

impl Store {
    pub fn new(dialect: Dialect, ttl: Option<Duration>) -> Self {
        Self {
            model: Model::new(dialect, ttl),
            dialect,
            ttl,
            log: Vec::new(),
            writes: 0,
            now: Timestamp::default(),
            connection: 0,
            right_answer: Outcome::Done,
            cache: HashMap::new(),
        }
    }

    pub fn apply(&mut self, op: &Op) -> Outcome {
        let outcome = self.model.apply(op, self.now);
        if op.is_write() && outcome.error().is_none() {
            self.log.push(Write { number: self.writes, time: self.now, op: op.clone() });
            self.writes += 1;
        }
        outcome
    }

    /// What `op` would answer. Nothing changes.
    pub fn peek(&self, op: &Op) -> Outcome {
        self.model.clone().apply(op, self.now)
    }

    /// How many writes it has ever accepted.
    pub fn writes(&self) -> usize {
        self.writes
    }

    /// The writes after the first `count`.
    pub fn writes_since(&self, count: usize) -> Vec<Op> {
        let first = self.log.partition_point(|write| write.number < count);
        self.log[first..].iter().map(|write| write.op.clone()).collect()
    }

    /// Its writes, oldest first.
    pub fn history(&self) -> impl DoubleEndedIterator<Item = &Op> {
        self.log.iter().map(|write| &write.op)
    }

    /// The writes to one session id, oldest first, through any deletes.
    pub fn history_of(&self, key: &SessionKey) -> impl DoubleEndedIterator<Item = &Op> {
        self.history().filter(move |op| op.session() == Some(key))
    }

    /// Becomes what it would be had these writes never come.
    pub fn forget(&mut self, is_lost: impl Fn(&Op) -> bool) {
        if self.log.extract_if(.., |write| is_lost(&write.op)).count() > 0 {
            self.model = self.replayed(self.ttl);
        }
    }

    /// Forgets the summary that `op` would replace.
    pub fn forget_summary(&mut self, op: &Op) {
        let slot = |op: &Op| match op {
            Op::Summarize { session, request } => {
                Some((session.clone(), request.filter_key.clone()))
            }
            _ => None,
        };
        if let Some(replaced) = slot(op) {
            self.forget(|old| slot(old).is_some_and(|old| old == replaced));
        }
    }

    /// What `op` would answer had nothing ever expired.
    pub fn peek_unexpired(&self, op: &Op) -> Outcome {
        self.replayed(None).apply(op, self.now)
    }

    /// When an event was last appended.
    pub fn append_time(&self, key: &SessionKey, id: &str) -> Option<Timestamp> {
        let is_it = |op| appended(op).is_some_and(|(to, event)| to == key && event.id == id);
        self.log.iter().rfind(|write| is_it(&write.op)).map(|write| write.time)
    }

    /// Forgets the appends of these events.
    pub fn forget_events(&mut self, key: &SessionKey, ids: &[String]) {
        self.forget(|old| {
            appended(old).is_some_and(|(to, event)| to == key && ids.contains(&event.id))
        });
    }

    fn replayed(&self, ttl: Option<Duration>) -> Model {
        let mut model = Model::new(self.dialect, ttl);
        for write in &self.log {
            model.apply(&write.op, write.time);
        }
        model
    }

    /// The sessions that it has ever created, oldest first.
    pub fn keys(&self) -> impl Iterator<Item = &SessionKey> {
        self.history().filter(|op| matches!(op, Op::CreateSession { .. })).filter_map(Op::session)
    }

    /// The users who have ever added a memory, oldest first.
    pub fn owners(&self) -> impl Iterator<Item = &UserKey> {
        self.history().filter_map(|op| match op {
            Op::AddMemory { owner, .. } => Some(owner),
            _ => None,
        })
    }

    pub fn session(&self, key: &SessionKey) -> Option<Session> {
        match self.peek(&Op::get(key.clone())) {
            Outcome::Session(session) => session,
            _ => None,
        }
    }

    pub fn events(&self, key: &SessionKey) -> impl DoubleEndedIterator<Item = &Event> {
        self.model.events(key).iter().map(|event| &**event)
    }

    pub fn has_event(&self, key: &SessionKey, id: &str) -> bool {
        self.model.has_event(key, id)
    }

    /// Newest first.
    pub fn memories(&self, owner: &UserKey) -> Vec<Memory> {
        match self.peek(&Op::ListMemories { owner: owner.clone() }) {
            Outcome::Memories(memories) => memories,
            _ => Vec::new(),
        }
    }

    /// Whether the current call is one that a store should accept.
    pub fn should_succeed(&self) -> bool {
        self.right_answer.error().is_none()
    }
}

/// The error of a driver or an encoder.
pub fn failure(message: &str) -> Outcome {
    Outcome::Error(Error::new(ErrorKind::Other, message))
}
