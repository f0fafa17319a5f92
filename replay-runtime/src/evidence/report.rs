use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::latency::Latency;
use crate::contract::{Clock, Profile, Rule, Timestamp};
use crate::engine::{Diff, Moment};
use crate::faults::Mode;

/// The outcome of a run. Apart from times and the order of `parallel` blocks, it is repeatable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    /// Always `replay.report.v1`.
    #[schemars(extend("const" = Report::SCHEMA))]
    pub schema: String,
    /// How the run ended.
    pub status: RunStatus,
    /// Why the run could not start, or why a merge cannot tell that it is whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// When it ended.
    pub generated_at: Timestamp,
    /// Whether a server took part.
    pub mode: RunMode,
    /// The backend that the others were compared with.
    pub reference: String,
    /// The backends, by name.
    pub backends: Vec<BackendRecord>,
    /// The seed of fault points and generated scripts.
    pub seed: u64,
    /// The entries, counted by status.
    pub totals: Totals,
    /// What the run set out to do.
    pub planned: Planned,
    /// The entries, by name.
    pub entries: Vec<EntryRecord>,
    /// The failures, grouped by cause.
    pub findings: Vec<Finding>,
    /// The mutants, by name.
    pub mutants: Vec<MutantRecord>,
    /// Rules that excused nothing on a backend that they apply to.
    pub unused_rules: Vec<RuleRecord>,
    /// Rules that excused something.
    pub used_rules: Vec<RuleRecord>,
    /// Time in the store, by backend and operation.
    pub latency: Vec<Latency>,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    /// Entries ran, and none failed.
    Passed,
    /// An entry failed, or the run could not start.
    Failed,
    /// No entry ran.
    Empty,
    /// A signal stopped it, or a merge lacks some of its entries.
    Interrupted,
}

/// Whether a run needed anything outside its own process tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunMode {
    /// No backend used a server.
    Lightweight,
    /// Some backend did.
    Integration,
}

/// A backend of the run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BackendRecord {
    /// Its name.
    pub name: String,
    /// What it said about itself.
    pub profile: Profile,
}

/// Entries by status.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "each counts the status of the same name")]
pub struct Totals {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub known_failures: usize,
}

/// What a run set out to do.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Planned {
    /// How many entries its filters selected.
    pub entries: usize,
    /// Which part of a larger run it was: nextest's run id, or `plan` for its list of entries.
    pub shard: Option<String>,
    /// The selected entries that have no result.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<String>,
    /// The entries that more than one of the merged runs had a result for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub repeated: Vec<String>,
}

impl Planned {
    /// The `shard` of the report that lists what nextest is going to run.
    pub(crate) const PLAN: &str = "plan";
}

/// How one entry ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EntryStatus {
    /// It ran, and nothing failed.
    Passed,
    /// Something failed.
    Failed,
    /// It did not run.
    Skipped,
    /// All that failed is listed as known.
    KnownFailure,
}

/// One test of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EntryRecord {
    /// Such as `sqlite::events::multi_turn::reopen`.
    pub name: String,
    /// The backend, or `mutant`.
    pub backend: String,
    /// The case with its module, or the mutant's name.
    pub case: String,
    /// The fault mode.
    pub fault: Mode,
    /// How many steps its case has.
    pub steps: Option<usize>,
    /// How it ended.
    pub status: EntryStatus,
    /// Why, unless it passed.
    pub reason: Option<String>,
    /// How long it took.
    pub duration_ms: f64,
    /// The case's `file:line`.
    pub location: Option<String>,
    /// The command that runs just this entry.
    pub rerun: String,
    /// Its differences, allowed ones too.
    pub diffs: Vec<Diff>,
    /// What was set aside.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Its calls, if it failed. A long one keeps those around the first failure.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub timeline: Vec<Moment>,
    /// Every attempt, if nextest retried it. The other fields are of the first that failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Attempt>,
}

impl EntryRecord {
    /// Orders the entries of a finding: the one that is easiest to follow comes first.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        (self.fault != Mode::Clean, self.steps.unwrap_or(usize::MAX), self.fault, self.name.clone())
    }

    pub(crate) fn as_attempt(&self, number: u32) -> Attempt {
        let (status, reason) = (self.status, self.reason.clone());
        Attempt { number, status, reason, duration_ms: self.duration_ms }
    }
}

/// One try at an entry.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Attempt {
    /// From 1.
    pub number: u32,
    /// How it ended.
    pub status: EntryStatus,
    /// Why, unless it passed.
    pub reason: Option<String>,
    /// How long it took.
    pub duration_ms: f64,
}

/// Failed entries that share a cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// `backend/operation/kind/path`.
    pub cause: String,
    /// The difference, as the smallest of those entries shows it.
    pub summary: String,
    /// Their names, the smallest first.
    pub entries: Vec<String>,
    /// A `replay_case!` that fails the same way, as small as it could be made.
    pub reproducer: Option<String>,
}

/// A deliberately wrong store, and the case that caught it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct MutantRecord {
    /// Its name.
    pub name: String,
    /// `case::mode`, or null if it survived.
    pub killed_by: Option<String>,
}

/// A rule that was in force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RuleRecord {
    /// The backend that it applied to.
    pub backend: String,
    /// The case that has it, or null for a profile's.
    pub case: Option<String>,
    /// The rule.
    pub rule: Rule,
}

impl Report {
    /// The value of [`Report::schema`].
    pub const SCHEMA: &str = "replay.report.v1";

    /// A report of nothing.
    pub(crate) fn empty(reference: &str, seed: u64) -> Self {
        Self {
            schema: Self::SCHEMA.to_owned(),
            status: RunStatus::Empty,
            error: None,
            generated_at: Clock::system().now(),
            mode: RunMode::Lightweight,
            reference: reference.to_owned(),
            backends: Vec::new(),
            seed,
            totals: Totals::default(),
            planned: Planned::default(),
            entries: Vec::new(),
            findings: Vec::new(),
            mutants: Vec::new(),
            unused_rules: Vec::new(),
            used_rules: Vec::new(),
            latency: Vec::new(),
        }
    }

    /// The entry with this name.
    pub fn entry(&self, name: &str) -> Option<&EntryRecord> {
        let found = self.entries.binary_search_by(|entry| entry.name.as_str().cmp(name));
        found.ok().map(|index| &self.entries[index])
    }

    /// Files each rule as used if any of its occasions used it.
    pub(crate) fn sort_rules(&mut self, occasions: impl IntoIterator<Item = (RuleRecord, bool)>) {
        let mut rules = BTreeMap::new();
        for (record, is_used) in occasions {
            let key = (record.backend.clone(), record.case.clone(), format!("{:?}", record.rule));
            rules.entry(key).or_insert((record, false)).1 |= is_used;
        }
        for (record, is_used) in rules.into_values() {
            if is_used { &mut self.used_rules } else { &mut self.unused_rules }.push(record);
        }
    }

    pub(super) fn count(&self) -> Totals {
        let count = |status| self.entries.iter().filter(|entry| entry.status == status).count();
        Totals {
            passed: count(EntryStatus::Passed),
            failed: count(EntryStatus::Failed),
            skipped: count(EntryStatus::Skipped),
            known_failures: count(EntryStatus::KnownFailure),
        }
    }

    /// Sets the totals and the status from the entries, and puts the widest findings first.
    pub(crate) fn tally(&mut self) {
        // A cause that only follows from another shows in fewer entries than that one.
        self.findings.sort_by_key(|finding| std::cmp::Reverse(finding.entries.len()));
        self.totals = self.count();
        self.status = match self.totals {
            Totals { failed: 1.., .. } => RunStatus::Failed,
            Totals { passed: 0, known_failures: 0, .. } => RunStatus::Empty,
            _ => RunStatus::Passed,
        };
    }

    /// The JSON Schema of a report.
    pub fn json_schema() -> serde_json::Value {
        schemars::schema_for!(Self).to_value()
    }
}
