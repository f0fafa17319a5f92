//! What a run leaves behind for people and programs to read.

mod files;
#[cfg(feature = "reports")]
mod html;
#[cfg(feature = "reports")]
mod junit;
mod latency;
mod merge;
mod report;
mod summary;

pub(crate) use files::{check_format, parts_folder};
pub(crate) use latency::Latencies;
pub use latency::Latency;
pub use report::{
    Attempt, BackendRecord, EntryRecord, EntryStatus, Finding, MutantRecord, Planned, Report,
    RuleRecord, RunMode, RunStatus, Totals,
};
pub(crate) use summary::findings_text;
