//! What operations take, beside keys and records.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::node::is_default;
use super::records::{Boundary, JsonMap, MemoryKind};
use super::time::Timestamp;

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
