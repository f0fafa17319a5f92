//! What steps are called on and what they yield. Each kind is its own type, so rustc keeps them apart.

use std::marker::PhantomData;
use std::ops::{Deref, Index};

use super::arguments::Time;
use crate::contract::{Event, Part, Session, SessionKey, Snapshot, Timestamp, ToolCall, UserKey};

#[derive(Clone)]
pub struct SessionHandle(pub(super) SessionKey);

#[derive(Clone)]
pub struct UserHandle(pub(super) UserKey);

#[derive(Clone)]
pub struct AppHandle(pub(super) String);

#[derive(Clone)]
pub struct ConnectionHandle(pub(super) String);

#[derive(Clone)]
pub struct EventHandle(pub(super) Event);

#[derive(Clone)]
pub struct ToolCallHandle(pub(super) EventHandle);

#[derive(Clone)]
pub struct MemoryHandle {
    pub(super) owner: UserKey,
    pub(super) name: String,
}

/// What a read returned, as a `T`.
#[derive(Clone)]
pub struct ResultHandle<T>(pub(super) String, pub(super) PhantomData<T>);

impl EventHandle {
    pub fn id(&self) -> &str {
        &self.0.id
    }

    pub fn time(&self) -> Timestamp {
        self.0.timestamp
    }
}

impl ToolCallHandle {
    pub(super) fn call(&self) -> &ToolCall {
        match &self.0.0.parts[..] {
            [Part::ToolCall(call)] => call,
            _ => unreachable!("`tool_call` makes an event with one call"),
        }
    }

    pub fn call_id(&self) -> &str {
        &self.call().id
    }
}

impl Deref for ToolCallHandle {
    type Target = EventHandle;

    fn deref(&self) -> &EventHandle {
        &self.0
    }
}

#[diagnostic::do_not_recommend]
impl Time for EventHandle {
    fn time(&self) -> Result<Timestamp, String> {
        Ok(self.0.timestamp)
    }
}

#[diagnostic::do_not_recommend]
impl Time for ToolCallHandle {
    fn time(&self) -> Result<Timestamp, String> {
        Time::time(&self.0)
    }
}

impl Index<&SessionHandle> for Snapshot {
    type Output = Session;

    fn index(&self, SessionHandle(key): &SessionHandle) -> &Session {
        let named = |s: &&Session| (&s.app, &s.user, &s.id) == (&key.app, &key.user, &key.id);
        let found = self.sessions.iter().find(named);
        found.unwrap_or_else(|| panic!("the session {:?} does not exist", key.id))
    }
}
