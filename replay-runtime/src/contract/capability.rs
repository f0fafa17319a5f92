use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something that a store can do beyond sessions and events.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Capability {
    /// Initial state, deltas, and direct writes to a session's state.
    State,
    /// Direct access to app and user state.
    SharedState,
    /// Listing a user's sessions.
    List,
    /// Reading the last so many events.
    Recent,
    /// Reading events from a time on.
    After,
    /// Reading events and session lists by page.
    Paging,
    /// Summaries and context.
    Summaries,
    /// Tracks.
    Tracks,
    /// Memories.
    Memory,
    /// Searching memories.
    MemorySearch,
    /// Expiry of sessions and shared state.
    Ttl,
    /// Data outlives its connection and its process.
    Durable,
    /// Several connections see the same data.
    Shared,
}

impl Capability {
    /// Every capability.
    pub const ALL: [Self; 13] = [
        Self::State,
        Self::SharedState,
        Self::List,
        Self::Recent,
        Self::After,
        Self::Paging,
        Self::Summaries,
        Self::Tracks,
        Self::Memory,
        Self::MemorySearch,
        Self::Ttl,
        Self::Durable,
        Self::Shared,
    ];
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
