use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::node::{HasFields, Node, View, choice, is_unset, record};
use super::path::Segment;
use super::time::Timestamp;

/// A JSON object: state, a state delta, extensions or metadata.
pub type JsonMap = serde_json::Map<String, Value>;

record! {
    /// One conversation and all that hangs on it.
    Session by id {
        /// The app that owns it.
        app: String,
        /// The user who owns it.
        user: String,
        /// Unique for that app and user.
        id: String,
        /// Its own state, with current shared state as `app:k` and `user:k`.
        state: JsonMap,
        /// Its events, or the window of them that was asked for.
        events: Vec<Event>,
        /// Summaries by filter key.
        summaries: BTreeMap<String, Summary>,
        /// Track events by track name.
        tracks: BTreeMap<String, Vec<TrackEvent>>,
        /// From the store's clock. It never moves.
        created_at: Timestamp,
        /// From the store's clock. Creating, appending an event and writing state move it.
        updated_at: Timestamp,
    }
}

record! {
    /// One entry in a session's history.
    Event by id {
        /// Chosen by the caller.
        id: String,
        /// Chosen by the caller.
        timestamp: Timestamp,
        /// The user or agent that produced it.
        author: String,
        /// Usually `user`, `assistant`, `tool` or `system`.
        role: String,
        /// Its content.
        parts: Vec<Part>,
        /// The agent run that it belongs to.
        invocation_id: String,
        /// The event that it follows from.
        parent_id: String,
        /// The agent branch that it belongs to.
        branch: String,
        /// A slash path that summaries select events by.
        filter_key: String,
        /// A free label.
        tag: String,
        /// State changes that apply together with it.
        state_delta: JsonMap,
        /// Anything else that the application keeps with it.
        extensions: JsonMap,
        /// Whether it is a streamed fragment.
        partial: bool,
        /// Tool calls in it that finish later.
        long_running_tool_ids: Vec<String>,
        /// What it asks the agent runtime to do.
        actions: Actions,
        /// What the model reported with it.
        response: Response,
    }
}

impl Event {
    /// A text message from the user.
    pub fn user(text: impl Into<String>) -> Self {
        Self::from_role("user", vec![Part::Text(text.into())])
    }

    /// A text message from the assistant.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self::from_role("assistant", vec![Part::Text(text.into())])
    }

    /// An event whose author is named after its role.
    pub fn from_role(role: &str, parts: Vec<Part>) -> Self {
        Self { author: role.to_owned(), role: role.to_owned(), parts, ..Self::default() }
    }
}

choice! {
    /// One piece of an event's content.
    Part with PartKinds {
        /// Plain text.
        text: Text(String),
        /// The model's reasoning.
        thinking: Thinking(Thinking),
        /// An image, a sound or a file.
        bytes: Bytes(Blob),
        /// A request to run a tool.
        tool_call: ToolCall(ToolCall),
        /// A tool's answer.
        tool_result: ToolResult(ToolResult),
    }
}

impl Default for Part {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

record! {
    /// A model's reasoning.
    Thinking {
        /// The reasoning itself.
        text: String,
        /// The provider's proof that the text is unchanged.
        signature: String,
    }
}

record! {
    /// Binary content.
    Blob {
        /// Such as `image/png`.
        media_type: String,
        /// The content.
        data: Bytes,
    }
}

/// Bytes whose JSON form is standard base64.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Bytes(pub Vec<u8>);

impl Node for Bytes {}

impl TryFrom<String> for Bytes {
    type Error = base64::DecodeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        BASE64_STANDARD.decode(text).map(Self)
    }
}

impl From<Bytes> for String {
    fn from(bytes: Bytes) -> Self {
        BASE64_STANDARD.encode(bytes.0)
    }
}

record! {
    /// A request to run a tool.
    ToolCall {
        /// What its result refers to.
        id: String,
        /// The tool.
        name: String,
        /// Its input.
        arguments: Value,
    }
}

record! {
    /// A tool's answer.
    ToolResult {
        /// The call that it answers.
        call_id: String,
        /// The tool.
        name: String,
        /// Its output.
        value: Value,
        /// Whether the tool failed.
        is_error: bool,
    }
}

record! {
    /// What an event asks the agent runtime to do.
    Actions {
        /// Show a tool's result as it is.
        skip_summarization: bool,
        /// Hand the conversation to this agent.
        transfer_to_agent: String,
        /// Hand the conversation to the parent agent.
        escalate: bool,
    }
}

record! {
    /// What a model reported with an event.
    Response {
        /// The model's name.
        model: String,
        /// Token counts.
        usage: Usage,
        /// Why the model stopped.
        finish_reason: String,
        /// Why the call failed.
        error: ResponseError,
        /// Whether the turn is over.
        done: bool,
    }
}

record! {
    /// Token counts of one model call.
    Usage {
        /// Tokens read.
        input_tokens: u64,
        /// Tokens written.
        output_tokens: u64,
        /// Tokens read from the provider's cache.
        cached_tokens: u64,
    }
}

record! {
    /// Why a model call failed.
    ResponseError {
        /// The provider's code.
        code: String,
        /// The provider's explanation.
        message: String,
    }
}

record! {
    /// A summary of a session's events up to a boundary.
    Summary {
        /// The id of the session that owns it.
        session_id: String,
        /// Which events it is about. Empty means all of them.
        filter_key: String,
        /// The summary itself.
        text: String,
        /// What it is about.
        topics: Vec<String>,
        /// 1 at first, and one more after each change.
        version: u64,
        /// The last event that it covers.
        boundary: Boundary,
        /// From the store's clock.
        updated_at: Timestamp,
    }
}

record! {
    /// Where a summary ends. An empty one lies before the first event.
    Boundary {
        /// The id of the last covered event.
        last_event_id: String,
        /// That event's timestamp.
        cutoff: Timestamp,
    }
}

record! {
    /// What an agent is given to continue from.
    Context {
        /// The summary under the filter key.
        summary: Option<Summary>,
        /// The matching events after its boundary.
        events: Vec<Event>,
    }
}

record! {
    /// One entry in a side channel of a session, such as tool timings.
    TrackEvent by id {
        /// Chosen by the caller.
        id: String,
        /// The track's name.
        track: String,
        /// Chosen by the caller.
        timestamp: Timestamp,
        /// Its content.
        payload: Value,
    }
}

/// Whether a memory is timeless or happened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemoryKind {
    /// Something that is true of the user.
    #[default]
    Fact,
    /// Something that happened.
    Episode,
}

impl Node for MemoryKind {}

record! {
    /// Something that an agent remembers about a user across sessions.
    Memory by id {
        /// The store's choice.
        id: String,
        /// The app that owns it.
        app: String,
        /// The user who owns it.
        user: String,
        /// What is remembered.
        text: String,
        /// What it is about.
        topics: Vec<String>,
        /// Fact or episode.
        kind: MemoryKind,
        /// When it happened.
        event_time: Option<Timestamp>,
        /// Who took part.
        participants: Vec<String>,
        /// Where it happened.
        location: String,
        /// Anything else that the application keeps with it.
        metadata: JsonMap,
        /// From the store's clock. It never moves.
        created_at: Timestamp,
        /// From the store's clock.
        updated_at: Timestamp,
        /// How well it matches. Only search results have one.
        score: Option<f64>,
    }
}

/// A fresh read of all that a case or a host has touched.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Snapshot {
    /// The sessions that exist, by app, user and id.
    pub sessions: Vec<Session>,
    /// App state by app.
    pub app_state: BTreeMap<String, JsonMap>,
    /// User state by app and user.
    pub user_state: BTreeMap<(String, String), JsonMap>,
    /// Memories by app and user, newest first.
    pub memories: Vec<Memory>,
}

impl Snapshot {
    /// The first session with this id, whoever owns it.
    pub fn session(&self, id: &str) -> Option<&Session> {
        self.sessions.iter().find(|session| session.id == id)
    }
}
