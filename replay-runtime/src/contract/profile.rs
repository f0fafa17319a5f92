use std::collections::BTreeSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::capability::Capability;
use super::dialect::Dialect;
use super::duration_text;
use super::op::Op;
use super::outcome::check_path;
use super::path::Path;
use super::rule::Rule;

/// What a store says about itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    /// What it can do. Cases that need more are skipped.
    pub capabilities: BTreeSet<Capability>,
    /// Its choices where stores differ.
    pub dialect: Dialect,
    /// Operations that it lacks although it has their capability, such as `clear_state`.
    pub unsupported_operations: BTreeSet<String>,
    /// Fields that it has no place for, such as `events[*].tag`. They are not compared.
    pub unsupported_fields: Vec<Path>,
    /// Differences that every case allows it.
    pub rules: Vec<Rule>,
    /// It ranks search results its own way, so order and scores are not compared.
    pub own_ranking: bool,
    /// It takes every time from the clock that the harness gives it, so nothing sleeps.
    pub injected_clock: bool,
    /// How far its own clock may be from the harness's.
    #[serde(with = "duration_text")]
    #[schemars(with = "String")]
    pub clock_tolerance: Duration,
    /// A call cannot be interrupted once it has begun, so `cancel` does not apply.
    pub blocking: bool,
    /// How long an abandoned write may take to land.
    #[serde(with = "duration_text")]
    #[schemars(with = "String")]
    pub settle: Duration,
}

impl Default for Profile {
    fn default() -> Self {
        Self {
            capabilities: BTreeSet::new(),
            dialect: Dialect::default(),
            unsupported_operations: BTreeSet::new(),
            unsupported_fields: Vec::new(),
            rules: Vec::new(),
            own_ranking: false,
            injected_clock: false,
            clock_tolerance: Duration::from_millis(10),
            blocking: false,
            settle: Duration::from_millis(50),
        }
    }
}

impl Profile {
    /// Whether the store has this capability.
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&capability)
    }

    /// What the store lacks to serve `op`, as a phrase.
    pub(crate) fn lacks_for(&self, op: &Op) -> Option<String> {
        if let Some(capability) = op.capabilities().find(|needed| !self.has(*needed)) {
            return Some(format!("the capability `{capability}`"));
        }
        let filter_key = match op {
            Op::Summarize { request, .. } => &request.filter_key[..],
            Op::GetSummary { filter_key, .. } | Op::GetContext { filter_key, .. } => filter_key,
            _ => "",
        };
        let is_filter_key = |field: &Path| field.to_string() == "summaries[*].filter_key";
        if !filter_key.is_empty() && self.unsupported_fields.iter().any(is_filter_key) {
            return Some("summaries by filter key".to_owned());
        }
        let lacking = self.unsupported_operations.contains(op.name());
        lacking.then(|| format!("the operation `{}`", op.name()))
    }

    pub(crate) fn serves(&self, op: &Op) -> bool {
        self.lacks_for(op).is_none()
    }

    pub(crate) fn validate(&self) -> Result<(), String> {
        self.unsupported_fields.iter().try_for_each(check_path)?;
        self.rules.iter().try_for_each(Rule::validate)?;
        for required in ["create_session", "get_session", "append_event"] {
            if self.unsupported_operations.contains(required) {
                return Err(format!("every store must have `{required}`"));
            }
        }
        Ok(())
    }
}
