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
    /// The median call, cut to two significant digits.
    pub p50_ms: f64,
    /// The 95th percentile, likewise.
    pub p95_ms: f64,
    /// The slowest call.
    pub max_ms: f64,
    /// Each such time, with how many calls took it. Percentiles of shards merge through this.
    pub histogram_ms: Vec<(f64, u64)>,
}

#[derive(Default)]
pub struct Latencies {
    times: BTreeMap<String, BTreeMap<Cow<'static, str>, Times>>,
}

/// In microseconds.
#[derive(Default)]
struct Times {
    total: u64,
    max: u64,
    histogram: BTreeMap<u64, u64>,
}

impl Times {
    fn add(&mut self, total_ms: f64, max_ms: f64, histogram: &[(f64, u64)]) {
        let micros = |ms: f64| (ms * 1000.0).round() as u64;
        self.total = self.total.saturating_add(micros(total_ms));
        self.max = self.max.max(micros(max_ms));
        for (time, count) in histogram.iter().map(|(ms, count)| (micros(*ms), count)) {
            let unit = 10u64.pow(time.max(10).ilog10() - 1);
            let calls = self.histogram.entry(time / unit * unit).or_default();
            *calls = calls.saturating_add(*count);
        }
    }

    fn percentile(&self, share: u128) -> u64 {
        let calls: u128 = self.histogram.values().map(|count| u128::from(*count)).sum();
        let mut passed = 0;
        let found = self.histogram.iter().find(|(_, count)| {
            passed += u128::from(**count);
            passed * 100 >= calls * share
        });
        found.map_or(0, |(time, _)| *time)
    }
}

impl Latencies {
    pub fn add(&mut self, backend: &str, timeline: &[Moment]) {
        let operations = self.times.entry(backend.to_owned()).or_default();
        for moment in timeline.iter().filter(|moment| moment.fault.is_none()) {
            let ms = moment.duration_ms;
            operations.entry(moment.operation.clone()).or_default().add(ms, ms, &[(ms, 1)]);
        }
    }

    pub(super) fn merge(&mut self, row: Latency) {
        let times = self.times.entry(row.backend).or_default().entry(row.operation.into());
        times.or_default().add(row.total_ms, row.max_ms, &row.histogram_ms);
    }

    pub fn finish(self) -> Vec<Latency> {
        let ms = |micros: u64| micros as f64 / 1000.0;
        let rows = self.times.into_iter().flat_map(|(backend, operations)| {
            operations.into_iter().map(move |(operation, times)| Latency {
                backend: backend.clone(),
                operation: operation.into_owned(),
                total_ms: ms(times.total),
                p50_ms: ms(times.percentile(50)),
                p95_ms: ms(times.percentile(95)),
                max_ms: ms(times.max),
                histogram_ms: times.histogram.iter().map(|(time, n)| (ms(*time), *n)).collect(),
            })
        });
        rows.collect()
    }
}
