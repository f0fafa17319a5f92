//! What a run leaves behind for people and programs to read.

mod latency;
mod report;
mod summary;

pub(crate) use latency::Latencies;
pub use latency::Latency;
pub use report::{
    BackendRecord, EntryRecord, EntryStatus, Finding, MutantRecord, Planned, Report, RunMode,
    RunStatus, Totals, UnusedRule,
};
pub(crate) use summary::findings_text;
