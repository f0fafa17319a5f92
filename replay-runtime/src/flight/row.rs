use std::borrow::Cow;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::contract::{JsonMap, Timestamp};

/// The part of a run that a row is about.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Component {
    /// The runner, and a test's own code.
    Harness,
    /// A store.
    Backend,
    /// An injected fault.
    Fault,
    /// A process that serves a store.
    Adapter,
    /// Following a live transcript.
    Capture,
}

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// The first row of a log.
    RunStarted,
    /// The last row of a log that was not cut short.
    RunFinished,
    /// An entry began.
    EntryStarted,
    /// An entry ended. The duration is the whole entry's.
    EntryFinished,
    /// A store was opened, closed or cleaned up.
    Lifecycle,
    /// A call to a store, or a pass of a capture.
    Step,
    /// A fault struck a write.
    Fault,
    /// A write was sent again.
    Retry,
    /// A fresh read of all that has been touched.
    Snapshot,
    /// A call passed its timeout.
    Hang,
    /// A process that served a store ended.
    ProcessExit,
    /// A test's own tool call.
    ToolCall,
    /// A test's own hook.
    Hook,
    /// A point at which a test's agents coordinate.
    Marker,
}

/// One line of a flight log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Row<'a> {
    /// Always `replay.flight.event.v1`.
    #[schemars(extend("const" = Row::SCHEMA))]
    pub schema: Cow<'a, str>,
    /// The same in every row of a log.
    #[schemars(length(min = 1))]
    pub run_id: Cow<'a, str>,
    /// 1 in the first row, and one more in each that follows.
    pub seq: u64,
    /// When it was written, which is when the event ended.
    pub time: Timestamp,
    /// The entry that it belongs to, or `run`.
    #[schemars(length(min = 1))]
    pub correlation_id: Cow<'a, str>,
    /// The agent, branch or connection, or `main`.
    #[schemars(length(min = 1))]
    pub agent: Cow<'a, str>,
    /// The part of the run that it is about.
    pub component: Component,
    /// What happened.
    pub kind: Kind,
    /// The operation, tool, hook or marker.
    pub name: Cow<'a, str>,
    /// Whether it succeeded.
    pub ok: bool,
    /// How long it took.
    #[schemars(range(min = 0))]
    pub duration_ms: f64,
    /// Its safe fields, and `[REDACTED]` for those that are known not to be.
    pub payload: JsonMap,
    /// The paths of the payload's fields that are `[REDACTED]`.
    pub redacted: Vec<Cow<'a, str>>,
    /// How many keys that a user chose were left out, with their values.
    pub redacted_keys: usize,
}

impl Row<'_> {
    /// The value of [`Row::schema`].
    pub const SCHEMA: &'static str = "replay.flight.event.v1";

    /// The JSON Schema of a row.
    pub fn json_schema() -> serde_json::Value {
        schemars::schema_for!(Row).to_value()
    }
}

/// A duration as logs and reports give it: in milliseconds, to the microsecond.
pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
