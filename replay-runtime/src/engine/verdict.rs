use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::compare::DiffKind;
use crate::contract::text::{literal, visible};
use crate::contract::{ErrorKind, Rule};

/// One way in which a store differed from the reference, or an entry failed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    /// The case.
    pub case: String,
    /// The backend that gave `baseline`.
    pub backend_a: String,
    /// The backend that gave `actual`.
    pub backend_b: String,
    /// The step at which it first showed, from 1. The closing read is one past the last step.
    pub step: usize,
    /// That step's `file:line`.
    pub location: String,
    /// The `file:line` of the step that wrote the value, where one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written_at: Option<String>,
    /// How it differs.
    pub kind: DiffKind,
    /// Where it differs.
    pub path: String,
    /// The reference's value, cut around the difference if it is long. Null if it has none.
    pub baseline: Value,
    /// The store's value, likewise.
    pub actual: Value,
    /// Whether a rule excuses it.
    pub allowed_diff: bool,
    /// What happened, or the rule's reason.
    pub explanation: String,
    /// `backend/operation/kind/path`, with indexes and user keys as `[*]`.
    pub cause: String,
    /// The session that it is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session_id: Option<String>,
    /// The event that it is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub event_index: Option<usize>,
    /// The summary that it is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary_filter_key: Option<String>,
    /// The track that it is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub track_name: Option<String>,
    /// The memory that it is in, by the reference's id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory_id: Option<String>,
}

impl Diff {
    pub(crate) fn blank(case: &str, backend: &str, kind: DiffKind) -> Self {
        Self {
            case: case.to_owned(),
            backend_a: "inmemory".to_owned(),
            backend_b: backend.to_owned(),
            step: 0,
            location: String::new(),
            written_at: None,
            kind,
            path: String::new(),
            baseline: Value::Null,
            actual: Value::Null,
            allowed_diff: false,
            explanation: String::new(),
            cause: String::new(),
            session_id: None,
            event_index: None,
            summary_filter_key: None,
            track_name: None,
            memory_id: None,
        }
    }

    /// What it shows of each side. A failure that is no comparison has no sides.
    pub(crate) fn sides(&self) -> Option<(String, String)> {
        use DiffKind::{
            Duplicated, Expectation, Extra, Hang, Inconclusive, Lifecycle, Missing, Moved, Panic,
        };
        let nothing = || "nothing".to_owned();
        Some(match self.kind {
            Expectation | Hang | Panic | Lifecycle | Inconclusive => return None,
            Missing => (literal(&self.baseline), nothing()),
            Extra | Duplicated => (nothing(), literal(&self.actual)),
            Moved => (format!("at index {}", self.baseline), format!("at index {}", self.actual)),
            _ => (literal(&self.baseline), literal(&self.actual)),
        })
    }
}

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: step {}:", visible(&self.location), self.step)?;
        for (index, line) in self.explanation.lines().enumerate() {
            write!(f, "{}{}", if index == 0 { " " } else { "\n    " }, visible(line))?;
        }
        if let Some((baseline, actual)) = self.sides() {
            let width = self.backend_a.len().max(self.backend_b.len());
            write!(f, "\n    {:width$}  {baseline}", self.backend_a)?;
            write!(f, "\n    {:width$}  {actual}", self.backend_b)?;
        }
        if let Some(place) = self.written_at.as_ref().filter(|place| **place != self.location) {
            write!(f, "\n    written at {}", visible(place))?;
        }
        write!(f, "\n    cause: {}", self.cause)
    }
}

/// One call in an entry's timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Moment {
    /// The step that made it.
    pub step: usize,
    /// The branch that it ran on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// The operation, or `open`, `close` or `cleanup`.
    pub operation: std::borrow::Cow<'static, str>,
    /// The fault that struck it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<crate::faults::Mode>,
    /// The error that it gave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<ErrorKind>,
    /// When it began, counted from the entry's start.
    pub start_ms: f64,
    /// How long it took.
    pub duration_ms: f64,
}

/// How an entry went.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// Every difference, allowed ones too, in the order found.
    pub diffs: Vec<Diff>,
    /// What was set aside, such as an `expect` that the backend's dialect rules out.
    pub notes: Vec<String>,
    /// Why the case did not run. A skipped entry has not passed.
    pub skipped: Option<String>,
    /// Every call to the store.
    pub timeline: Vec<Moment>,
    /// How long it all took.
    pub duration: Duration,
    /// The rules that excused something.
    pub(crate) used_rules: Vec<Rule>,
}

impl Verdict {
    /// The differences that no rule excuses.
    pub fn failures(&self) -> impl Iterator<Item = &Diff> {
        self.diffs.iter().filter(|diff| !diff.allowed_diff)
    }

    /// Whether the case ran and nothing failed.
    pub fn passed(&self) -> bool {
        self.skipped.is_none() && self.failures().next().is_none()
    }

    /// # Panics
    /// Unless it passed, with each failure explained.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed(), "{self}");
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.skipped {
            Some(reason) => write!(f, "skipped: {reason}"),
            None if self.passed() => f.write_str("passed"),
            None => self.failures().try_for_each(|diff| writeln!(f, "{diff}")),
        }
    }
}
