//! Groups failures by cause, and finds each cause a small reproducer.

use std::collections::BTreeMap;

use super::job::{Done, Job, Work};
use crate::engine::Diff;
use crate::evidence::Finding;
use crate::explore::{Reproducer, shrink};
use crate::faults::Mode;

/// A longer case is no help on a terminal, and the rerun command is.
const MAX_PRINTED_BYTES: usize = 4000;

/// One entry's first difference with some cause.
pub struct Failure<'a> {
    pub job: &'a Job,
    pub done: &'a Done,
    pub diff: &'a Diff,
}

pub fn group(failures: Vec<Failure>, is_stopped: &(dyn Fn() -> bool + Sync)) -> Vec<Finding> {
    let mut by_cause: BTreeMap<&str, Vec<Failure>> = BTreeMap::new();
    for failure in failures {
        by_cause.entry(&failure.diff.cause).or_default().push(failure);
    }
    by_cause.into_values().map(|failures| finding(failures, is_stopped)).collect()
}

fn finding(mut failures: Vec<Failure>, is_stopped: &dyn Fn() -> bool) -> Finding {
    let size = |job: &Job| match &job.work {
        Work::Case(entry) => entry.case().step_count(),
        _ => usize::MAX,
    };
    failures.sort_by_cached_key(|failure| {
        (failure.job.mode != Mode::Clean, size(failure.job), failure.job.mode)
    });
    let Failure { job, done, diff } = failures[0];
    let reproducer = match &job.work {
        Work::Case(entry) => shrink(entry, job.mode, diff, is_stopped),
        _ => {
            let discovery = done.discoveries.iter().find(|found| found.diff.cause == diff.cause);
            discovery.and_then(|found| found.reproducer_unless(is_stopped))
        }
    };
    Finding {
        cause: diff.cause.clone(),
        summary: diff.to_string(),
        entries: failures.iter().map(|failure| failure.job.name.clone()).collect(),
        reproducer: reproducer.as_ref().and_then(source),
    }
}

fn source(reproducer: &Reproducer) -> Option<String> {
    if reproducer.case.private {
        let mut places: Vec<String> =
            reproducer.case.all_steps().map(|step| format!("// {}\n", step.location)).collect();
        places.dedup();
        return Some(format!("// These lines of the transcript are enough:\n{}", places.concat()));
    }
    reproducer.to_rust().ok().filter(|source| source.len() <= MAX_PRINTED_BYTES)
}
