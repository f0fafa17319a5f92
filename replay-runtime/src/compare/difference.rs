use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contract::path::Segment;
use crate::contract::{Path, Subject};

/// The way in which an entry went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DiffKind {
    /// The reference has it and the store does not.
    Missing,
    /// The store has it and the reference does not.
    Extra,
    /// The store has it once more than the reference.
    Duplicated,
    /// It stands elsewhere in its list.
    Moved,
    /// It has another value.
    Changed,
    /// A time from the store's clock lies outside its call, or has moved.
    Clock,
    /// The store gave an error and the reference did not.
    Refused,
    /// The reference gave an error and the store did not.
    Accepted,
    /// Both gave errors, of different kinds.
    WrongError,
    /// An `expect` does not hold.
    Expectation,
    /// A call passed its timeout.
    Hang,
    /// The store panicked.
    Panic,
    /// The store could not be opened, closed or cleaned up.
    Lifecycle,
    /// The entry proves nothing: it saw no data, its fault never fired, or a check is undecided.
    Inconclusive,
}

impl DiffKind {
    /// Whether it is about which items a list or a map holds.
    pub(crate) fn is_about_members(self) -> bool {
        matches!(self, Self::Missing | Self::Extra | Self::Duplicated | Self::Moved)
    }
}

impl fmt::Display for DiffKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One place where two outcomes differ.
#[derive(Clone, Debug)]
pub struct Difference {
    pub kind: DiffKind,
    pub path: Path,
    pub baseline: Option<Value>,
    pub actual: Option<Value>,
    /// Whose data it is in. Inside a session list, that is the session's.
    pub subject: Subject,
    /// The id of the event, track event or memory that it is in.
    pub item: Option<String>,
    /// What the values alone do not tell.
    pub note: Option<String>,
    /// The rule that excuses it.
    pub rule: Option<usize>,
    /// How many more like it were found and not kept.
    pub more: usize,
}

impl Difference {
    pub fn new(kind: DiffKind, subject: Subject, path: Vec<Segment>) -> Self {
        Self {
            kind,
            path: Path(path),
            baseline: None,
            actual: None,
            subject,
            item: None,
            note: None,
            rule: None,
            more: 0,
        }
    }

    pub fn is_allowed(&self) -> bool {
        self.rule.is_some()
    }
}

/// A path inside a listed session, without the list.
pub fn within_session(path: &[Segment]) -> Option<&[Segment]> {
    match path {
        [list, _, rest @ ..] if list.is_field("sessions") && !rest.is_empty() => Some(rest),
        _ => None,
    }
}

/// A path with indexes and user keys as `[*]`. A run of them is one, since depth is the user's too.
pub fn shape(path: &[Segment]) -> String {
    let mut shape = String::new();
    for segment in within_session(path).unwrap_or(path) {
        match segment {
            Segment::Field(name) if shape.is_empty() => shape += name,
            Segment::Field(name) => shape.extend([".", name]),
            _ if shape.ends_with(']') => {}
            _ => shape += "[*]",
        }
    }
    if shape.is_empty() { "session".to_owned() } else { shape }
}
