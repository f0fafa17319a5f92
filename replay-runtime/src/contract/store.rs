#![allow(async_fn_in_trait, reason = "each call stays on one thread, so no future need be Send")]

use super::error::Result;
use super::keys::{Scope, SessionKey, UserKey};
use super::records::{Context, Event, JsonMap, Memory, Session, Summary, TrackEvent};
use super::requests::{MemoryPatch, MemoryQuery, Page, SummaryRequest, Window};

/// One connection to a store. Sessions and events are all that is required.
///
/// Several threads may call it at once.
pub trait Store: Send + Sync + 'static {
    /// Creates a session and returns it as [`Store::get_session`] would.
    async fn create_session(&self, key: &SessionKey, state: &JsonMap) -> Result<Session>;

    /// Reads a session. A missing one is `None`, not an error.
    async fn get_session(&self, key: &SessionKey, window: &Window) -> Result<Option<Session>>;

    /// Removes a session with its events, summaries and tracks. A missing one is no error.
    async fn delete_session(&self, key: &SessionKey) -> Result<()>;

    /// Stores an event and applies its state delta, together or not at all.
    async fn append_event(&self, key: &SessionKey, event: &Event) -> Result<()>;

    /// Called before the connection is dropped.
    async fn close(&self) -> Result<()> {
        Ok(())
    }
}

/// Direct writes to a session's state. Each gives `not_found` for a missing session.
pub trait StateStore: Store {
    /// Replaces each named value whole.
    async fn set_state(&self, key: &SessionKey, values: &JsonMap) -> Result<()>;

    /// Removes the named keys.
    async fn delete_state(&self, key: &SessionKey, keys: &[String]) -> Result<()>;

    /// Removes the session's own keys, and no shared ones.
    async fn clear_state(&self, key: &SessionKey) -> Result<()>;
}

/// App and user state. Keys have no `app:` or `user:` prefix here.
pub trait SharedStateStore: Store {
    /// Replaces each named value whole.
    async fn set_shared_state(&self, scope: &Scope, values: &JsonMap) -> Result<()>;

    /// Removes the named keys.
    async fn delete_shared_state(&self, scope: &Scope, keys: &[String]) -> Result<()>;

    /// Reads all of a scope's state.
    async fn list_shared_state(&self, scope: &Scope) -> Result<JsonMap>;
}

/// Session lists.
pub trait ListStore: Store {
    /// A user's sessions by updated time, with their state and without summaries or tracks.
    async fn list_sessions(&self, owner: &UserKey, page: Option<Page>) -> Result<Vec<Session>>;
}

/// Summaries.
pub trait SummaryStore: Store {
    /// Stores a summary, unless it is stale or covers nothing new.
    async fn summarize(&self, key: &SessionKey, request: &SummaryRequest) -> Result<()>;

    /// Reads the summary under exactly this filter key.
    async fn get_summary(&self, key: &SessionKey, filter_key: &str) -> Result<Option<Summary>>;

    /// Reads that summary and the matching events after it. A missing session is `None`.
    async fn get_context(&self, key: &SessionKey, filter_key: &str) -> Result<Option<Context>>;
}

/// Tracks.
pub trait TrackStore: Store {
    /// Adds an event to the end of its track.
    async fn append_track(&self, key: &SessionKey, event: &TrackEvent) -> Result<()>;

    /// Reads a track. A missing track or session has no events.
    async fn read_track(
        &self,
        key: &SessionKey,
        track: &str,
        window: &Window,
    ) -> Result<Vec<TrackEvent>>;
}

/// Memories.
pub trait MemoryStore: Store {
    /// Stores a memory and returns its id. The store fills in id, owner and times.
    async fn add_memory(&self, owner: &UserKey, memory: &Memory) -> Result<String>;

    /// Changes a memory and returns its id, which may be new. A missing one is `not_found`.
    async fn update_memory(&self, owner: &UserKey, id: &str, patch: &MemoryPatch)
    -> Result<String>;

    /// Removes a memory. A missing one is no error.
    async fn delete_memory(&self, owner: &UserKey, id: &str) -> Result<()>;

    /// Removes all of a user's memories.
    async fn clear_memories(&self, owner: &UserKey) -> Result<()>;

    /// All of a user's memories, most recently updated first.
    async fn list_memories(&self, owner: &UserKey) -> Result<Vec<Memory>>;
}

/// Memory search.
pub trait SearchStore: Store {
    /// The best matches first, each with its score.
    async fn search_memories(&self, owner: &UserKey, query: &MemoryQuery) -> Result<Vec<Memory>>;
}
