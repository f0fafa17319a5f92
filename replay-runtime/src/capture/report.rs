//! What a pass has to say.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::gap::Gap;
use super::state::{MAX_RETRIES, Pending};
use crate::contract::text::visible;
use crate::contract::{Op, Timestamp};

const REPORTED_GAPS: usize = 100;

/// What a pass did, and what it left.
#[derive(Debug, Default)]
pub struct Report {
    /// How long it took.
    pub duration: Duration,
    /// How many transcripts there are.
    pub transcripts: usize,
    /// How many records it parsed.
    pub parsed: usize,
    /// How many events the store acknowledged.
    pub stored: usize,
    /// How many records and blocks of each unknown type it kept as raw JSON.
    pub unknown: BTreeMap<String, usize>,
    /// The first hundred gaps that it made.
    pub gaps: Vec<Gap>,
    /// How many more it made.
    pub more_gaps: usize,
    /// How many earlier gaps it filled.
    pub filled: usize,
    /// How many gaps, of any run, are left for a later run to fill.
    pub unfilled: usize,
    /// How many records are still being written.
    pub unfinished: usize,
    /// The writes that wait for a retry.
    pub waiting: Option<Waiting>,
    /// When that retry is. There is none during a pause.
    pub retry_at: Option<Timestamp>,
    /// Whether any of the source is paused.
    pub is_paused: bool,
    /// The files that should be transcripts and are not, with the cause.
    pub unrecognised: Vec<String>,
    /// The sources that could not be read, with the cause.
    pub problems: Vec<String>,
}

impl Report {
    /// Whether the store took all that it was given, and every source could be read.
    pub fn is_success(&self) -> bool {
        self.unfilled == 0 && self.waiting.is_none() && self.problems.is_empty()
    }

    pub(super) fn note_gaps(&mut self, gaps: impl IntoIterator<Item = Gap>) {
        self.gaps.extend(gaps);
        self.more_gaps += self.gaps.len().saturating_sub(REPORTED_GAPS);
        self.gaps.truncate(REPORTED_GAPS);
    }
}

/// Writes that failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Waiting {
    /// How many events.
    pub events: usize,
    /// How often the first has been retried.
    pub retries: u32,
    /// What the store said last.
    pub error: String,
}

impl From<&Pending> for Waiting {
    fn from(pending: &Pending) -> Self {
        let events = pending.batch.ops.iter().filter(|op| matches!(op, Op::AppendEvent { .. }));
        Self { events: events.count(), retries: pending.retries, error: pending.error.clone() }
    }
}

impl fmt::Display for Waiting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { events, retries, error } = self;
        write!(f, "{events} pending, after {retries} of {MAX_RETRIES} retries: {}", visible(error))
    }
}
