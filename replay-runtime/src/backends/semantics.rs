//! The parts of the contract that need no storage, for the SQL and Redis stores.
//!
//! The reference has its own version of each, so that a mistake here shows as a difference.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::contract::{Capability, Error, ErrorKind, Event, Op, Page, Profile, Result};

/// What the SQL and Redis stores declare.
pub fn full_profile() -> Profile {
    Profile {
        capabilities: Capability::ALL.into(),
        injected_clock: true,
        // No call can overtake an abandoned write, so there is nothing to wait for.
        settle: Duration::ZERO,
        ..Profile::default()
    }
}

/// Why a store turns an operation down. It does so before it changes anything.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    EmptyId,
    SessionExists,
    NoSession,
    EventIdTaken,
    NoBoundary,
    NoMemory,
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let (kind, message) = match refusal {
            Refusal::EmptyId => (ErrorKind::Invalid, "ids and keys must not be empty"),
            Refusal::SessionExists => (ErrorKind::AlreadyExists, "the session id is taken"),
            Refusal::NoSession => (ErrorKind::NotFound, "there is no such session"),
            Refusal::EventIdTaken => (ErrorKind::Conflict, "a different event has this id"),
            Refusal::NoBoundary => (ErrorKind::Invalid, "the boundary's event is not stored"),
            Refusal::NoMemory => (ErrorKind::NotFound, "there is no such memory"),
        };
        Self::new(kind, message)
    }
}

pub fn check_ids(op: &Op) -> Result<()> {
    match op.ids().iter().any(|id| id.is_empty()) {
        true => Err(Refusal::EmptyId.into()),
        false => Ok(()),
    }
}

/// Who holds a key of a session's state.
#[derive(Clone, Copy, PartialEq)]
pub enum Holder {
    Session,
    User,
    App,
}

impl Holder {
    /// What a session shows in front of this holder's keys.
    pub fn prefix(self) -> &'static str {
        match self {
            Self::Session => "",
            Self::User => "user:",
            Self::App => "app:",
        }
    }

    /// The holder of `key` and its name there. Nobody holds a temporary key.
    pub fn of(key: &str) -> Option<(Self, &str)> {
        let mut holders = [Self::App, Self::User, Self::Session].into_iter();
        let held = holders.find_map(|holder| Some((holder, key.strip_prefix(holder.prefix())?)));
        held.filter(|_| !key.starts_with("temp:"))
    }
}

/// An event as it is stored.
pub fn without_temporary_keys(event: &Event) -> Cow<'_, Event> {
    let mut event = Cow::Borrowed(event);
    if event.state_delta.keys().any(|key| Holder::of(key).is_none()) {
        event.to_mut().state_delta.retain(|key, _| Holder::of(key).is_some());
    }
    event
}

/// Whether two filter keys lie on one path from the root.
pub fn on_one_path(a: &str, b: &str) -> bool {
    a.is_empty() || b.is_empty() || a.split('/').zip(b.split('/')).all(|(a, b)| a == b)
}

/// An id that no memory has had, so that the id of a deleted one stays dead.
pub fn fresh_id() -> String {
    let random = RandomState::new();
    format!("{:016x}{:016x}", random.hash_one(0), random.hash_one(1))
}

pub fn page_or_all(page: Option<Page>) -> Page {
    page.unwrap_or(Page { offset: 0, limit: usize::MAX })
}

pub fn encode(value: &(impl Serialize + ?Sized)) -> String {
    serde_json::to_string(value).expect("records have a JSON form")
}

pub fn decode<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    let mut reader = serde_json::Deserializer::from_slice(json);
    // Writing has no limit on depth, and what was written must come back.
    reader.disable_recursion_limit();
    Ok(T::deserialize(&mut reader)?)
}
