use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::Moment;

/// How long one backend took over one operation, in calls that no fault struck.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Latency {
    /// The backend.
    pub backend: String,
    /// The operation.
    pub operation: String,
    /// The time in all its calls.
    pub total_ms: f64,
    /// The median call.
    pub p50_ms: f64,
    /// The 95th percentile.
    pub p95_ms: f64,
    /// The slowest call.
    pub max_ms: f64,
}

#[derive(Default)]
pub struct Latencies {
    durations: BTreeMap<String, BTreeMap<Cow<'static, str>, Vec<f64>>>,
}

impl Latencies {
    pub fn add(&mut self, backend: &str, timeline: &[Moment]) {
        let operations = self.durations.entry(backend.to_owned()).or_default();
        for moment in timeline.iter().filter(|moment| moment.fault.is_none()) {
            operations.entry(moment.operation.clone()).or_default().push(moment.duration_ms);
        }
    }

    pub fn finish(self) -> Vec<Latency> {
        let rows = self.durations.into_iter().flat_map(|(backend, operations)| {
            operations.into_iter().map(move |(operation, mut durations)| {
                durations.sort_unstable_by(f64::total_cmp);
                let percentile = |share: usize| durations[(durations.len() - 1) * share / 100];
                Latency {
                    backend: backend.clone(),
                    operation: operation.into_owned(),
                    total_ms: (durations.iter().sum::<f64>() * 1000.0).round() / 1000.0,
                    p50_ms: percentile(50),
                    p95_ms: percentile(95),
                    max_ms: percentile(100),
                }
            })
        });
        rows.collect()
    }
}
