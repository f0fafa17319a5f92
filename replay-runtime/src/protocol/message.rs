//! The messages. Their doc comments become the descriptions in the published schema.

use std::borrow::Cow;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contract::{Clock, Dialect, Op, Outcome, Profile, Result, Setup, Timestamp};

/// The protocol's version, which both sides state in `hello`.
pub const VERSION: u32 = 1;

/// The JSON Schema of one line, in either direction.
pub fn schema() -> Value {
    /// One line of Replay's wire protocol, version 1.
    #[derive(JsonSchema)]
    #[schemars(untagged, title = "replay.protocol.v1")]
    #[expect(dead_code, clippy::large_enum_variant, reason = "only its schema is used")]
    enum Line {
        Request(Request<'static>),
        Hello(Reply<Hello>),
        Reply(Reply<Outcome>),
    }
    schemars::schema_for!(Line).to_value()
}

/// The version of JSON-RPC.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub(super) enum JsonRpc {
    #[serde(rename = "2.0")]
    V2,
}

/// From the harness to the adapter.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct Request<'a> {
    pub jsonrpc: JsonRpc,
    /// What the reply must repeat. `cancel` has none, and gets no reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<Value>,
    #[serde(flatten)]
    pub method: Method<'a>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "method", content = "params", rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "the largest variant is also the most common")]
pub(super) enum Method<'a> {
    /// The first request. Its result is a `Hello`; that of every other is an `Outcome`.
    Hello {
        /// The protocol version that the harness speaks.
        version: u32,
    },
    /// Opens one more connection to a namespace, which starts out empty.
    Open {
        /// The number by which later requests name the connection.
        connection: u64,
        setup: WireSetup,
    },
    /// Performs one operation.
    Call {
        connection: u64,
        /// The injected clock's time, if the namespace has one.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        now: Option<Timestamp>,
        op: Cow<'a, Op>,
    },
    /// Closes a connection and keeps its data.
    Close { connection: u64 },
    /// Removes a namespace's data, which another process may have written.
    Remove { setup: WireSetup },
    /// Asks to interrupt a request. That request still gets its one reply.
    Cancel {
        /// The request's id.
        id: Value,
    },
}

impl Method<'_> {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Hello { .. } => "hello",
            Self::Open { .. } => "open",
            Self::Call { op, .. } => op.name(),
            Self::Close { .. } => "close",
            Self::Remove { .. } => "remove",
            Self::Cancel { .. } => "cancel",
        }
    }
}

/// What one test entry gives a store to open itself with.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Setup")]
pub(super) struct WireSetup {
    /// Unique to the entry, in lower-case letters, digits and `_`.
    pub namespace: String,
    /// A private folder for the entry's files. The harness removes it.
    dir: PathBuf,
    /// The dialect that the store will be held to.
    #[serde(default)]
    dialect: Dialect,
    /// How many nanoseconds sessions and shared state live after their last write.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ttl_ns: Option<u64>,
    /// The injected clock's time, if the namespace has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub now: Option<Timestamp>,
    /// The address to dial in place of the store's server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    proxy: Option<SocketAddr>,
}

/// The time to send along, which only an injected clock has.
pub(super) fn injected_now(clock: &Clock) -> Option<Timestamp> {
    clock.is_injected().then(|| clock.now())
}

impl WireSetup {
    pub fn of(setup: &Setup) -> Result<Self> {
        Ok(Self {
            namespace: setup.namespace.clone(),
            dir: setup.dir()?,
            dialect: setup.dialect,
            ttl_ns: setup.ttl.map(|ttl| ttl.as_nanos().try_into().unwrap_or(u64::MAX)),
            now: injected_now(&setup.clock),
            proxy: setup.proxy,
        })
    }

    /// The setup that this describes, sharing its clock and resources with `earlier`.
    pub fn into_setup(self, earlier: Option<&Setup>) -> Setup {
        let mut setup = earlier.cloned().unwrap_or_default().with_dir(&self.dir);
        match self.now {
            Some(now) if setup.clock.is_injected() => setup.clock.advance_to(now),
            Some(now) => setup.clock = Clock::injected(now),
            None => {}
        }
        setup.namespace = self.namespace;
        setup.dialect = self.dialect;
        setup.ttl = self.ttl_ns.map(Duration::from_nanos);
        setup.proxy = self.proxy;
        setup
    }
}

/// What an adapter says about itself.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Hello {
    /// The protocol version that it speaks.
    pub version: u32,
    pub profile: Profile,
    /// The `host:port` of its store's server, if it can dial a `proxy` instead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
}

/// From the adapter to the harness, with either a result or an error.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "{T}Reply", extend("oneOf" = [{ "required": ["result"] }, { "required": ["error"] }]))]
pub(super) struct Reply<T> {
    pub jsonrpc: JsonRpc,
    /// The request's id, or null if the request could not be read.
    pub id: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<RpcError>,
}

impl<T> Reply<T> {
    pub fn new(id: Value, answer: Result<T, RpcError>) -> Self {
        let (result, error) = match answer {
            Ok(result) => (Some(result), None),
            Err(error) => (None, Some(error)),
        };
        Self { jsonrpc: JsonRpc::V2, id, result, error }
    }

    /// The result, or a phrase that says what came instead.
    pub fn into_result(self) -> Result<T, String> {
        match (self.result, self.error) {
            (Some(result), None) => Ok(result),
            (None, Some(RpcError { code, message })) => {
                Err(format!("the JSON-RPC error {code}, {message:?}"))
            }
            (None, None) => Err("the wrong shape: `result` is missing or null".to_owned()),
            _ => Err("the wrong shape: it has both `result` and `error`".to_owned()),
        }
    }
}

/// The request itself was not understood. A store's own failure is a result, not this.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct RpcError {
    pub code: i32,
    pub message: String,
}

impl RpcError {
    pub const PARSE_ERROR: i32 = -32700;
    pub const INVALID_REQUEST: i32 = -32600;
    pub const METHOD_NOT_FOUND: i32 = -32601;
    pub const INVALID_PARAMS: i32 = -32602;
    pub const INTERNAL_ERROR: i32 = -32603;
}

/// As much of a message as can be read when the whole cannot.
#[derive(Deserialize)]
pub(super) struct Envelope {
    #[serde(default)]
    pub id: Value,
    pub method: Option<String>,
}
