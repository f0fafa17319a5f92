use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::capability::Capability;
use super::keys::{Scope, SessionKey, Subject, UserKey};
use super::node::is_default;
use super::records::{Event, JsonMap, Memory, TrackEvent};
use super::requests::{MemoryPatch, MemoryQuery, Page, SummaryRequest, Window};

/// One call to a store.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs, reason = "each variant is the store method of the same name")]
#[allow(clippy::large_enum_variant, reason = "the largest variant is also the most common")]
pub enum Op {
    CreateSession {
        session: SessionKey,
        #[serde(default, skip_serializing_if = "is_default")]
        state: JsonMap,
    },
    GetSession {
        session: SessionKey,
        #[serde(default, skip_serializing_if = "is_default")]
        window: Window,
    },
    DeleteSession {
        session: SessionKey,
    },
    AppendEvent {
        session: SessionKey,
        event: Event,
    },
    SetState {
        session: SessionKey,
        values: JsonMap,
    },
    DeleteState {
        session: SessionKey,
        keys: Vec<String>,
    },
    ClearState {
        session: SessionKey,
    },
    SetSharedState {
        scope: Scope,
        values: JsonMap,
    },
    DeleteSharedState {
        scope: Scope,
        keys: Vec<String>,
    },
    ListSharedState {
        scope: Scope,
    },
    ListSessions {
        owner: UserKey,
        #[serde(default, skip_serializing_if = "is_default")]
        page: Option<Page>,
    },
    Summarize {
        session: SessionKey,
        request: SummaryRequest,
    },
    GetSummary {
        session: SessionKey,
        #[serde(default)]
        filter_key: String,
    },
    GetContext {
        session: SessionKey,
        #[serde(default)]
        filter_key: String,
    },
    AppendTrack {
        session: SessionKey,
        event: TrackEvent,
    },
    ReadTrack {
        session: SessionKey,
        track: String,
        #[serde(default, skip_serializing_if = "is_default")]
        window: Window,
    },
    AddMemory {
        owner: UserKey,
        memory: Memory,
    },
    UpdateMemory {
        owner: UserKey,
        id: String,
        patch: MemoryPatch,
    },
    DeleteMemory {
        owner: UserKey,
        id: String,
    },
    ClearMemories {
        owner: UserKey,
    },
    ListMemories {
        owner: UserKey,
    },
    SearchMemories {
        owner: UserKey,
        query: MemoryQuery,
    },
}

/// The key that an operation is addressed to.
pub(crate) enum Address<'a> {
    Session(&'a SessionKey),
    Shared(&'a Scope),
    Owner(&'a UserKey),
}

/// Name, whether it writes, and the capability that it belongs to.
type Traits = (&'static str, bool, Option<Capability>);

impl Op {
    /// Reads a whole session.
    pub fn get(session: SessionKey) -> Self {
        Self::GetSession { session, window: Window::default() }
    }

    fn traits(&self) -> Traits {
        use Capability::{List, Memory, MemorySearch, SharedState, State, Summaries, Tracks};
        match self {
            Self::CreateSession { .. } => ("create_session", true, None),
            Self::GetSession { .. } => ("get_session", false, None),
            Self::DeleteSession { .. } => ("delete_session", true, None),
            Self::AppendEvent { .. } => ("append_event", true, None),
            Self::SetState { .. } => ("set_state", true, Some(State)),
            Self::DeleteState { .. } => ("delete_state", true, Some(State)),
            Self::ClearState { .. } => ("clear_state", true, Some(State)),
            Self::SetSharedState { .. } => ("set_shared_state", true, Some(SharedState)),
            Self::DeleteSharedState { .. } => ("delete_shared_state", true, Some(SharedState)),
            Self::ListSharedState { .. } => ("list_shared_state", false, Some(SharedState)),
            Self::ListSessions { .. } => ("list_sessions", false, Some(List)),
            Self::Summarize { .. } => ("summarize", true, Some(Summaries)),
            Self::GetSummary { .. } => ("get_summary", false, Some(Summaries)),
            Self::GetContext { .. } => ("get_context", false, Some(Summaries)),
            Self::AppendTrack { .. } => ("append_track", true, Some(Tracks)),
            Self::ReadTrack { .. } => ("read_track", false, Some(Tracks)),
            Self::AddMemory { .. } => ("add_memory", true, Some(Memory)),
            Self::UpdateMemory { .. } => ("update_memory", true, Some(Memory)),
            Self::DeleteMemory { .. } => ("delete_memory", true, Some(Memory)),
            Self::ClearMemories { .. } => ("clear_memories", true, Some(Memory)),
            Self::ListMemories { .. } => ("list_memories", false, Some(Memory)),
            Self::SearchMemories { .. } => ("search_memories", false, Some(MemorySearch)),
        }
    }

    /// Such as `append_event`.
    pub fn name(&self) -> &'static str {
        self.traits().0
    }

    /// Whether it can change the store.
    pub fn is_write(&self) -> bool {
        self.traits().1
    }

    /// The part of a list that it asks for.
    pub(crate) fn window(&self) -> Window {
        match self {
            Self::GetSession { window, .. } | Self::ReadTrack { window, .. } => *window,
            Self::ListSessions { page, .. } => Window { page: *page, ..Window::default() },
            _ => Window::default(),
        }
    }

    /// The capabilities that a store needs to serve it.
    pub(crate) fn capabilities(&self) -> impl Iterator<Item = Capability> {
        let window = self.window();
        let carries_state = match self {
            Self::CreateSession { state, .. } => !state.is_empty(),
            Self::AppendEvent { event, .. } => !event.state_delta.is_empty(),
            _ => false,
        };
        let needs = [
            self.traits().2,
            carries_state.then_some(Capability::State),
            window.after.map(|_| Capability::After),
            window.recent.map(|_| Capability::Recent),
            window.page.map(|_| Capability::Paging),
        ];
        needs.into_iter().flatten()
    }

    pub(crate) fn address(&self) -> Address<'_> {
        match self {
            Self::CreateSession { session, .. }
            | Self::GetSession { session, .. }
            | Self::DeleteSession { session }
            | Self::AppendEvent { session, .. }
            | Self::SetState { session, .. }
            | Self::DeleteState { session, .. }
            | Self::ClearState { session }
            | Self::Summarize { session, .. }
            | Self::GetSummary { session, .. }
            | Self::GetContext { session, .. }
            | Self::AppendTrack { session, .. }
            | Self::ReadTrack { session, .. } => Address::Session(session),
            Self::SetSharedState { scope, .. }
            | Self::DeleteSharedState { scope, .. }
            | Self::ListSharedState { scope } => Address::Shared(scope),
            Self::ListSessions { owner, .. }
            | Self::AddMemory { owner, .. }
            | Self::UpdateMemory { owner, .. }
            | Self::DeleteMemory { owner, .. }
            | Self::ClearMemories { owner }
            | Self::ListMemories { owner }
            | Self::SearchMemories { owner, .. } => Address::Owner(owner),
        }
    }

    /// The session that it is addressed to, if it is addressed to one.
    pub fn session(&self) -> Option<&SessionKey> {
        match self.address() {
            Address::Session(key) => Some(key),
            _ => None,
        }
    }

    /// Whose data it is about.
    pub fn subject(&self) -> Subject {
        match self.address() {
            Address::Session(key) => Subject::Session(key.clone()),
            Address::Owner(owner) => Subject::User(owner.clone()),
            Address::Shared(Scope { app, user: None }) => Subject::App(app.clone()),
            Address::Shared(Scope { app, user: Some(user) }) => {
                Subject::User(UserKey::new(app, user))
            }
        }
    }

    /// The state keys that it sets, and with no value those that it deletes.
    pub(crate) fn state_changes(&self) -> impl Iterator<Item = (&String, Option<&Value>)> {
        let (set, deleted) = match self {
            Self::CreateSession { state: values, .. }
            | Self::SetState { values, .. }
            | Self::SetSharedState { values, .. } => (Some(values), None),
            Self::AppendEvent { event, .. } => (Some(&event.state_delta), None),
            Self::DeleteState { keys, .. } | Self::DeleteSharedState { keys, .. } => {
                (None, Some(keys))
            }
            _ => (None, None),
        };
        let set = set.into_iter().flatten().map(|(key, value)| (key, Some(value)));
        set.chain(deleted.into_iter().flatten().map(|key| (key, None)))
    }

    /// The ids and keys that it names, none of which may be empty.
    pub(crate) fn ids(&self) -> Vec<&str> {
        let mut ids: Vec<&String> = match self.address() {
            Address::Session(key) => vec![&key.app, &key.user, &key.id],
            Address::Owner(owner) => vec![&owner.app, &owner.user],
            Address::Shared(scope) => std::iter::once(&scope.app).chain(&scope.user).collect(),
        };
        ids.extend(self.state_changes().map(|(key, _)| key));
        match self {
            Self::AppendEvent { event, .. } => ids.push(&event.id),
            Self::AppendTrack { event, .. } => ids.extend([&event.id, &event.track]),
            Self::ReadTrack { track, .. } => ids.push(track),
            Self::UpdateMemory { id, .. } | Self::DeleteMemory { id, .. } => ids.push(id),
            _ => {}
        }
        ids.into_iter().map(String::as_str).collect()
    }
}
