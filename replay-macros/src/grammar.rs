//! The steps of the DSL and their arguments. What a record holds is for rustc to know.

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Time,
    /// A handle, or bytes.
    Reference,
    /// A count or a flag.
    Scalar,
    Json,
    Object,
    List,
    /// One of these words, which name variants of this enum.
    Word(&'static str, &'static [&'static str]),
}

pub type Parameter = (&'static str, Kind);

pub struct Signature {
    pub name: &'static str,
    pub positional: &'static [Parameter],
    named: &'static [&'static [Parameter]],
}

impl Signature {
    pub fn named(&self) -> impl Iterator<Item = Parameter> {
        self.named.iter().copied().flatten().copied()
    }

    /// How a call looks, such as `tool_call(name, arguments)`.
    pub fn usage(&self) -> String {
        let names: Vec<&str> = self.positional.iter().map(|(name, _)| *name).collect();
        format!("{}({})", self.name, names.join(", "))
    }
}

use Kind::{Json, List, Object, Reference, Scalar, Text, Time, Word};

const ERRORS: &[&str] =
    &["not_found", "already_exists", "conflict", "invalid", "unsupported", "unavailable", "other"];
const CALL: &[Parameter] = &[("via", Reference), ("fails", Word("ErrorKind", ERRORS))];
const WRITE: &[Parameter] =
    &[("fault", Word("Fault", &["fail_before", "fail_after", "cancel"])), ("retry", Scalar)];
const STAMP: &[Parameter] = &[("id", Text), ("at", Time)];
const EVENT: &[Parameter] = &[
    ("state", Object),
    ("author", Text),
    ("role", Text),
    ("invocation_id", Text),
    ("parent", Reference),
    ("parent_id", Text),
    ("branch", Text),
    ("filter_key", Text),
    ("tag", Text),
    ("extensions", Object),
    ("partial", Scalar),
    ("long_running_tool_ids", List),
    ("actions", Object),
    ("response", Object),
];
const WINDOW: &[Parameter] =
    &[("after", Time), ("recent", Scalar), ("offset", Scalar), ("limit", Scalar)];
const KIND: Parameter = ("kind", Word("MemoryKind", &["fact", "episode"]));
const MEMORY: &[Parameter] = &[
    ("topics", List),
    KIND,
    ("event_time", Time),
    ("participants", List),
    ("location", Text),
    ("metadata", Object),
];
const SUMMARY: &[Parameter] = &[
    ("text", Text),
    ("filter_key", Text),
    ("topics", List),
    ("through", Reference),
    ("boundary", Object),
    ("force", Scalar),
];
const SESSION: &[Parameter] =
    &[("app", Text), ("user", Text), ("state", Object), ("create", Scalar)];
const TEXT: &[Parameter] = &[("text", Text)];
const NAME: &[Parameter] = &[("name", Text)];
const FILTER: &[Parameter] = &[("filter_key", Text)];
const APPEND: &[&[Parameter]] = &[EVENT, STAMP, CALL, WRITE];

const fn step(
    name: &'static str,
    positional: &'static [Parameter],
    named: &'static [&'static [Parameter]],
) -> Signature {
    Signature { name, positional, named }
}

/// The steps that make a handle from nothing.
pub const FUNCTIONS: &[Signature] = &[
    step("session", &[("id", Text)], &[SESSION, CALL, WRITE]),
    step("user", NAME, &[&[("app", Text)]]),
    step("app", NAME, &[]),
    step("connection", NAME, &[]),
];

/// The steps that are called on a handle.
pub const METHODS: &[Signature] = &[
    step("user", TEXT, APPEND),
    step("assistant", TEXT, APPEND),
    step("system", TEXT, APPEND),
    step("thinking", TEXT, &[&[("signature", Text)], EVENT, STAMP, CALL, WRITE]),
    step("bytes", &[("media_type", Text), ("data", Reference)], APPEND),
    step(
        "tool_call",
        &[("name", Text), ("arguments", Json)],
        &[&[("call_id", Text)], EVENT, STAMP, CALL, WRITE],
    ),
    step(
        "tool_result",
        &[("call", Reference), ("value", Json)],
        &[&[("is_error", Scalar)], EVENT, STAMP, CALL, WRITE],
    ),
    step("event", &[("role", Text), ("parts", List)], APPEND),
    step("resend", &[("event", Reference)], APPEND),
    step("create", &[], &[&[("state", Object)], CALL, WRITE]),
    step("get", &[], &[WINDOW, CALL]),
    step("delete", &[], &[CALL, WRITE]),
    step("set_state", &[("values", Object)], &[CALL, WRITE]),
    step("delete_state", &[("keys", Json)], &[CALL, WRITE]),
    step("clear_state", &[], &[CALL, WRITE]),
    step("get_state", &[], &[CALL]),
    step("list_sessions", &[], &[&[("page_size", Scalar)], CALL]),
    step("summarize", &[], &[SUMMARY, CALL, WRITE]),
    step("summary", &[], &[FILTER, CALL]),
    step("context", &[], &[FILTER, CALL]),
    step("track", &[("name", Text), ("payload", Json)], &[STAMP, CALL, WRITE]),
    step("read_track", NAME, &[WINDOW, CALL]),
    step("add_memory", TEXT, &[MEMORY, CALL, WRITE]),
    step("update_memory", &[("memory", Reference)], &[TEXT, MEMORY, CALL, WRITE]),
    step("delete_memory", &[("memory", Reference)], &[CALL, WRITE]),
    step("clear_memories", &[], &[CALL, WRITE]),
    step("list_memories", &[], &[CALL]),
    step("search", TEXT, &[&[KIND, ("from", Time), ("until", Time), ("limit", Scalar)], CALL]),
];

/// What a handle tells about itself. These are ordinary Rust, not steps.
pub const ACCESSORS: &[&str] = &["id", "time", "call_id", "clone"];

pub const KEYWORDS: &[&str] =
    &["expect", "allow_diff", "parallel", "branch", "requires", "reopen", "wait", "ttl", "timeout"];

pub const RULES: &[&str] = &["ignore", "within", "not_empty", "same_type", "unordered"];
