use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::{Error, Result};
use super::node::Node;
use super::path::Path;
use super::records::{Context, JsonMap, Memory, Session, Summary, TrackEvent};

/// What a store answers to an [`Op`](super::Op).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// A write that returns nothing succeeded.
    Done,
    /// From `create_session` and `get_session`.
    Session(Option<Session>),
    /// From `list_sessions`.
    Sessions(Vec<Session>),
    /// From `list_shared_state`, with no prefix on the keys.
    State(JsonMap),
    /// From `get_summary`.
    Summary(Option<Summary>),
    /// From `get_context`.
    Context(Option<Context>),
    /// From `read_track`.
    Track(Vec<TrackEvent>),
    /// From `add_memory` and `update_memory`.
    MemoryId(String),
    /// From `list_memories` and `search_memories`.
    Memories(Vec<Memory>),
    /// The operation failed.
    Error(Error),
}

impl Outcome {
    /// Whether it shows anything that is stored.
    pub(crate) fn holds_data(&self) -> bool {
        match self {
            Self::Session(session) => session.is_some(),
            Self::Summary(summary) => summary.is_some(),
            Self::Context(context) => context.is_some(),
            Self::State(state) => !state.is_empty(),
            Self::Sessions(sessions) => !sessions.is_empty(),
            Self::Track(events) => !events.is_empty(),
            Self::Memories(memories) => !memories.is_empty(),
            Self::Done | Self::MemoryId(_) | Self::Error(_) => false,
        }
    }

    /// Wraps a typed result.
    pub(crate) fn of<T>(result: Result<T>, wrap: impl FnOnce(T) -> Self) -> Self {
        result.map_or_else(Self::Error, wrap)
    }

    /// The error, if the operation failed.
    pub fn error(&self) -> Option<&Error> {
        match self {
            Self::Error(error) => Some(error),
            _ => None,
        }
    }

    /// The data that it carries.
    pub(crate) fn payload(&self) -> Option<&dyn Node> {
        Some(match self {
            Self::Done | Self::Error(_) => return None,
            Self::Session(session) => session,
            Self::Sessions(sessions) => sessions,
            Self::State(state) => state,
            Self::Summary(summary) => summary,
            Self::Context(context) => context,
            Self::Track(events) => events,
            Self::MemoryId(id) => id,
            Self::Memories(memories) => memories,
        })
    }

    /// Empties the places that `pattern` names, wherever this kind of outcome holds them.
    pub(crate) fn erase(&mut self, pattern: &Path) {
        let erase = |node: &mut dyn Node, rest: Option<&[_]>| {
            if let Some(rest) = rest {
                node.erase(rest);
            }
        };
        let in_each = |map: &str| pattern.under(map).and_then(|rest| rest.get(1..));
        match self {
            Self::Session(session) => erase(session, Some(&pattern.0)),
            Self::Sessions(sessions) => {
                erase(sessions, pattern.under("sessions"));
                for session in sessions {
                    erase(session, Some(&pattern.0));
                }
            }
            Self::Summary(summary) => erase(summary, in_each("summaries")),
            Self::Context(Some(context)) => {
                erase(&mut context.summary, in_each("summaries"));
                erase(&mut context.events, pattern.under("events"));
            }
            Self::Track(events) => erase(events, in_each("tracks")),
            Self::Memories(memories) => erase(memories, pattern.under("memories")),
            _ => {}
        }
    }
}

/// Checks that a rule's or a profile's path names a place in some outcome.
pub(crate) fn check_path(path: &Path) -> Result<(), String> {
    if path.0.is_empty() {
        return Err("an empty path covers everything; name a field".to_owned());
    }
    let known = Session::has_path(&path.0)
        || path.under("sessions").is_some_and(Vec::<Session>::has_path)
        || path.under("memories").is_some_and(Vec::<Memory>::has_path);
    if known {
        return Ok(());
    }
    Err(format!(
        "no record has the path `{path}`; paths look like `events[*].timestamp`, \
         `state[\"key\"]` or `memories[*].topics`"
    ))
}
