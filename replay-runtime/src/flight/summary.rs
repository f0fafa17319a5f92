use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::row::{Component, Kind, Row, milliseconds};

const SLOWEST_KEPT: usize = 10;

/// What a flight log comes to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Summary {
    /// Always `replay.flight.report.v1`.
    #[schemars(extend("const" = Summary::SCHEMA))]
    pub schema: String,
    /// The log is `<run_id>.jsonl`, beside this file.
    pub run_id: String,
    /// The command that replays the run.
    pub replay: String,
    /// How many rows the log has.
    pub rows: u64,
    /// Those rows by component.
    pub counts: BTreeMap<Component, u64>,
    /// The components by the time spent in them, the most first.
    pub latency: Vec<Share>,
    /// The ten operations, tools and hooks that took the most time in all.
    pub slowest: Vec<Share>,
    /// The entries that failed.
    pub failed_entries: Vec<String>,
    /// The markers that failed.
    pub coordination_failures: Vec<CoordinationFailure>,
}

/// A part of the time that a log's rows account for. Whole entries and the run do not count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Share {
    /// Whose time it is.
    pub component: Component,
    /// The operation, tool or hook, unless it is the whole component's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The time.
    pub total_ms: f64,
    /// From 0 to 1.
    pub share: f64,
}

/// A marker that failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CoordinationFailure {
    /// Its row.
    pub seq: u64,
    /// Its test.
    pub correlation_id: String,
    /// The agent that recorded it.
    pub agent: String,
    /// The marker.
    pub name: String,
}

impl Summary {
    /// The value of [`Summary::schema`].
    pub const SCHEMA: &str = "replay.flight.report.v1";

    /// Reads one from its file.
    pub fn read(path: &Path) -> Result<Self, String> {
        let refuse = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
        let text = std::fs::read_to_string(path).map_err(|cause| refuse(&cause))?;
        let summary: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| refuse(&cause))?;
        match summary.schema == Self::SCHEMA {
            true => Ok(summary),
            false => Err(refuse(&format!("`schema` must be {:?}", Self::SCHEMA))),
        }
    }

    /// The JSON Schema of a summary.
    pub fn json_schema() -> serde_json::Value {
        schemars::schema_for!(Self).to_value()
    }
}

#[derive(Default)]
pub(super) struct Tally {
    pub rows: u64,
    counts: BTreeMap<Component, u64>,
    times: BTreeMap<(Component, &'static str), Duration>,
    failed_entries: Vec<String>,
    coordination_failures: Vec<CoordinationFailure>,
}

impl Tally {
    pub fn add(&mut self, row: &Row, name: &'static str, duration: Duration) {
        self.rows += 1;
        *self.counts.entry(row.component).or_default() += 1;
        if !duration.is_zero() && !matches!(row.kind, Kind::EntryFinished | Kind::RunFinished) {
            *self.times.entry((row.component, name)).or_default() += duration;
        }
        match row.kind {
            _ if row.ok => {}
            Kind::EntryFinished => self.failed_entries.push(row.correlation_id.to_string()),
            Kind::Marker => self.coordination_failures.push(CoordinationFailure {
                seq: row.seq,
                correlation_id: row.correlation_id.to_string(),
                agent: row.agent.to_string(),
                name: name.to_owned(),
            }),
            _ => {}
        }
    }

    pub fn summary(&self, run_id: &str, command: &str) -> Summary {
        let whole: Duration = self.times.values().sum();
        let ranked = |by_name: bool| {
            let mut times = BTreeMap::<_, Duration>::new();
            for ((component, name), time) in &self.times {
                *times.entry((*component, by_name.then_some(*name))).or_default() += *time;
            }
            let mut times = Vec::from_iter(times);
            times.sort_by_key(|(_, time)| Reverse(*time));
            let shares =
                times.into_iter().take(SLOWEST_KEPT).map(|((component, name), time)| Share {
                    component,
                    name: name.map(str::to_owned),
                    total_ms: milliseconds(time),
                    share: (time.div_duration_f64(whole) * 1000.0).round() / 1000.0,
                });
            shares.collect()
        };
        Summary {
            schema: Summary::SCHEMA.to_owned(),
            run_id: run_id.to_owned(),
            replay: command.to_owned(),
            rows: self.rows,
            counts: self.counts.clone(),
            latency: ranked(false),
            slowest: ranked(true),
            failed_entries: self.failed_entries.clone(),
            coordination_failures: self.coordination_failures.clone(),
        }
    }
}
