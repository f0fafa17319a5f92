//! Groups failures by cause, and finds each cause a small reproducer.

use std::collections::{BTreeMap, HashSet};

use super::job::{Done, Job, Work};
use super::known::KnownFailures;
use crate::engine::{Diff, Entry};
use crate::evidence::{EntryRecord, Finding};
use crate::explore::{Reproducer, shrink};

/// A longer case is no help on a terminal, and the rerun command is.
const MAX_PRINTED_BYTES: usize = 4000;

/// One entry's first difference with some cause.
pub struct Failure<'a> {
    job: &'a Job,
    record: &'a EntryRecord,
    done: &'a Done,
    diff: &'a Diff,
}

impl<'a> Failure<'a> {
    /// One for each of an entry's causes that is not known.
    pub fn firsts(
        job: &'a Job,
        record: &'a EntryRecord,
        done: &'a Done,
        known: &'a KnownFailures,
    ) -> impl Iterator<Item = Self> {
        let mut causes = HashSet::new();
        let firsts = news(known, &job.name, &record.diffs).filter(move |d| causes.insert(&d.cause));
        firsts.map(move |diff| Self { job, record, done, diff })
    }
}

/// The failures that are not known.
pub fn news<'a>(
    known: &'a KnownFailures,
    entry: &'a str,
    diffs: &'a [Diff],
) -> impl Iterator<Item = &'a Diff> {
    diffs
        .iter()
        .filter(move |diff| !diff.allowed_diff && known.reason(entry, &diff.cause).is_none())
}

pub fn group(failures: Vec<Failure>, is_stopped: &(dyn Fn() -> bool + Sync)) -> Vec<Finding> {
    let mut by_cause: BTreeMap<&str, Vec<Failure>> = BTreeMap::new();
    for failure in failures {
        by_cause.entry(&failure.diff.cause).or_default().push(failure);
    }
    by_cause.into_values().map(|failures| finding(failures, is_stopped)).collect()
}

fn finding(mut failures: Vec<Failure>, is_stopped: &dyn Fn() -> bool) -> Finding {
    failures.sort_by_cached_key(|failure| failure.record.rank());
    let Failure { job, done, diff, .. } = failures[0];
    let reproducer = match &job.work {
        Work::Case(entry) => {
            shrink(entry, job.mode, diff, is_stopped).and_then(|found| veiled_source(&found, entry))
        }
        _ => {
            let discovery = done.discoveries.iter().find(|found| found.diff.cause == diff.cause);
            discovery.and_then(|found| found.reproducer_unless(is_stopped)?.to_rust().ok())
        }
    };
    Finding {
        cause: diff.cause.clone(),
        summary: diff.to_string(),
        entries: failures.iter().map(|failure| failure.job.name.clone()).collect(),
        reproducer: reproducer.filter(|source| source.len() <= MAX_PRINTED_BYTES),
    }
}

fn veiled_source(reproducer: &Reproducer, entry: &Entry) -> Option<String> {
    let Some(veil) = entry.veil() else { return reproducer.to_rust().ok() };
    if !reproducer.case.private {
        return Some(veil.secrets().scrub(&reproducer.to_rust().ok()?));
    }
    let mut places: Vec<String> =
        reproducer.case.all_steps().map(|step| format!("// {}\n", step.location)).collect();
    places.dedup();
    let heading = "// These lines of the transcript are enough; --reveal prints them as a case.";
    Some(format!("{heading}\n{}", places.concat()))
}
