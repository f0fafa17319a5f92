use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::duration_text;
use super::keys::Subject;
use super::node::is_default;
use super::outcome::check_path;
use super::path::{Path, Segment};

/// Which differences a [`Rule`] excuses.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Tolerance {
    /// Any.
    Ignore,
    /// Numbers at most this far apart.
    Within(f64),
    /// Times at most this far apart.
    WithinTime(
        #[serde(with = "duration_text")]
        #[schemars(with = "String")]
        Duration,
    ),
    /// Any value but null, `""`, `[]` and `{}`.
    NotEmpty,
    /// Any value of the same JSON type.
    SameType,
    /// The same items in another order.
    Unordered,
}

/// A difference that is expected, and why. It stays in the report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// The places that it covers, with all that lies under them.
    pub path: Path,
    /// What may differ there.
    pub rule: Tolerance,
    /// Why that is acceptable.
    pub reason: String,
    /// The backends that it applies to. None means all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub on: Vec<String>,
    /// Whose data it applies to. None means everyone's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub subject: Option<Subject>,
}

impl Rule {
    /// A rule for everyone's data on every backend.
    ///
    /// # Panics
    /// If `path` is malformed.
    #[track_caller]
    pub fn new(path: &str, rule: Tolerance, reason: impl Into<String>) -> Self {
        let path = path.parse().unwrap_or_else(|cause| panic!("{cause}"));
        Self { path, rule, reason: reason.into(), on: Vec::new(), subject: None }
    }

    pub(crate) fn applies_to(&self, backend: &str) -> bool {
        self.on.is_empty() || self.on.iter().any(|name| name == backend)
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        check_path(&self.path)?;
        let path = &self.path;
        if path.0.iter().any(|segment| matches!(segment, Segment::Index(..0))) {
            return Err(format!("the rule for `{path}` counts from the end; use `[*]`"));
        }
        if self.reason.trim().is_empty() {
            return Err(format!("the rule for `{path}` needs a reason"));
        }
        Ok(())
    }
}
