use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::node::is_default;
use super::profile::Capability;
use super::records::{Boundary, Event, JsonMap, Memory, MemoryKind, TrackEvent};
use super::time::Timestamp;

/// Names a session.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct SessionKey {
    /// The app.
    pub app: String,
    /// The user within the app.
    pub user: String,
    /// The session within the user.
    pub id: String,
}

impl SessionKey {
    /// The key with these three parts.
    pub fn new(app: impl Into<String>, user: impl Into<String>, id: impl Into<String>) -> Self {
        Self { app: app.into(), user: user.into(), id: id.into() }
    }

    /// The user who owns the session.
    pub fn owner(&self) -> UserKey {
        UserKey::new(&self.app, &self.user)
    }
}

/// Names a user of an app.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct UserKey {
    /// The app.
    pub app: String,
    /// The user within the app.
    pub user: String,
}

impl UserKey {
    /// The key with these two parts.
    pub fn new(app: impl Into<String>, user: impl Into<String>) -> Self {
        Self { app: app.into(), user: user.into() }
    }
}

/// Names shared state: an app's, or that of one of its users.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct Scope {
    /// The app.
    pub app: String,
    /// The user, or none for the app's own state.
    #[serde(default, skip_serializing_if = "is_default")]
    pub user: Option<String>,
}

impl Scope {
    /// An app's state.
    pub fn app(app: impl Into<String>) -> Self {
        Self { app: app.into(), user: None }
    }

    /// A user's state.
    pub fn user(app: impl Into<String>, user: impl Into<String>) -> Self {
        Self { app: app.into(), user: Some(user.into()) }
    }

    /// The scope that a session's `app:k` or `user:k` stands for, and the key `k` there.
    pub(crate) fn of_key<'a>(session: &SessionKey, key: &'a str) -> Option<(Self, &'a str)> {
        match key.split_once(':')? {
            ("app", name) => Some((Self::app(&session.app), name)),
            ("user", name) => Some((Self::user(&session.app, &session.user), name)),
            _ => None,
        }
    }
}

/// Whose data an operation or a rule is about.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// An app's state.
    App(String),
    /// A user's state, memories and session list.
    User(UserKey),
    /// One session.
    Session(SessionKey),
}

/// A slice of a list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Page {
    /// How many items to pass over.
    pub offset: usize,
    /// How many to return at most.
    pub limit: usize,
}

/// Which events to read. The parts apply in the order `after`, `recent`, `page`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Window {
    /// Only events at or after this time.
    #[serde(skip_serializing_if = "is_default")]
    pub after: Option<Timestamp>,
    /// Only the last so many. Zero is none.
    #[serde(skip_serializing_if = "is_default")]
    pub recent: Option<usize>,
    /// Only this slice, counted from the oldest.
    #[serde(skip_serializing_if = "is_default")]
    pub page: Option<Page>,
}

/// A summary to store.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SummaryRequest {
    /// Which events it is about.
    pub filter_key: String,
    /// The summary itself.
    pub text: String,
    /// What it is about.
    pub topics: Vec<String>,
    /// The last event that it covers.
    pub boundary: Boundary,
    /// Store it even if it covers no new matching event.
    pub force: bool,
}

/// Changes to a memory. What is not named stays.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "each field replaces the memory's field of the same name")]
pub struct MemoryPatch {
    #[serde(skip_serializing_if = "is_default")]
    pub text: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub topics: Option<Vec<String>>,
    #[serde(skip_serializing_if = "is_default")]
    pub kind: Option<MemoryKind>,
    #[serde(skip_serializing_if = "is_default")]
    pub event_time: Option<Timestamp>,
    #[serde(skip_serializing_if = "is_default")]
    pub participants: Option<Vec<String>>,
    #[serde(skip_serializing_if = "is_default")]
    pub location: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub metadata: Option<JsonMap>,
}

/// A memory search. A time range leaves out memories that have no event time.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MemoryQuery {
    /// What to look for.
    pub text: String,
    /// Only this kind.
    #[serde(skip_serializing_if = "is_default")]
    pub kind: Option<MemoryKind>,
    /// Only event times at or after this.
    #[serde(skip_serializing_if = "is_default")]
    pub from: Option<Timestamp>,
    /// Only event times at or before this.
    #[serde(skip_serializing_if = "is_default")]
    pub until: Option<Timestamp>,
    /// At most so many results. Zero is none.
    #[serde(skip_serializing_if = "is_default")]
    pub limit: Option<usize>,
}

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

    /// The capabilities that a store needs to serve it.
    pub(crate) fn capabilities(&self) -> impl Iterator<Item = Capability> {
        let window = match self {
            Self::GetSession { window, .. } | Self::ReadTrack { window, .. } => *window,
            Self::ListSessions { page, .. } => Window { page: *page, ..Window::default() },
            _ => Window::default(),
        };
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
