//! A report as JUnit XML, with a suite for each backend.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::report::{EntryRecord, EntryStatus, Report, RunStatus};
use super::summary::visible_lines;
use crate::contract::text::visible;

/// The suite of what went wrong with the run itself.
const RUN: &str = "replay";
const DIFFS_SHOWN: usize = 10;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut suites = BTreeMap::<&str, Vec<TestCase>>::new();
    let mut reproducers = BTreeMap::new();
    for finding in &report.findings {
        reproducers.extend(finding.entries.first().zip(finding.reproducer.as_deref()));
    }
    for entry in &report.entries {
        let case = test_case(entry, reproducers.get(&entry.name).copied());
        suites.entry(&entry.backend).or_default().push(case);
    }
    // A reader that only counts failures must not take half a run for a pass.
    let missing = report.planned.missing.iter().map(|name| (&name[..], "the entry did not run"));
    let interrupted = (report.status == RunStatus::Interrupted).then_some("the run is not whole");
    let error = report.error.as_deref().or(interrupted).map(|cause| ("run", cause));
    for (name, cause) in error.into_iter().chain(missing) {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(visible(cause));
        let mut case = TestCase::new(visible(name), status);
        case.set_classname(RUN);
        suites.entry(RUN).or_default().push(case);
    }

    let mut xml = quick_junit::Report::new(RUN);
    for (backend, cases) in suites {
        let mut suite = TestSuite::new(visible(backend));
        suite.set_time(cases.iter().filter_map(|case| case.time).sum()).add_test_cases(cases);
        xml.add_test_suite(suite);
    }
    xml.serialize(out).map_err(io::Error::other)
}

fn test_case(entry: &EntryRecord, reproducer: Option<&str>) -> TestCase {
    let reason = visible(entry.reason.as_deref().unwrap_or_default());
    let mut status = match entry.status {
        EntryStatus::Passed => TestCaseStatus::success(),
        EntryStatus::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        EntryStatus::Skipped | EntryStatus::KnownFailure => TestCaseStatus::skipped(),
    };
    status.set_message(match entry.status {
        EntryStatus::KnownFailure => format!("known failure: {reason}"),
        _ => reason,
    });
    let mut failures = entry.diffs.iter().filter(|diff| !diff.allowed_diff).peekable();
    if let Some(first) = failures.peek() {
        status.set_type(visible(&first.cause));
        let mut text: String = failures.take(DIFFS_SHOWN).map(|diff| format!("{diff}\n")).collect();
        text.extend(reproducer.map(|source| format!("\n{source}\n")));
        status.set_description(visible_lines(&format!("{text}rerun: {}", entry.rerun)));
    }
    let mut case = TestCase::new(visible(&entry.name), status);
    // No entry lasts 49 days, and a sum of such times cannot overflow.
    let seconds = entry.duration_ms.clamp(0.0, u32::MAX.into()) / 1000.0;
    case.set_classname(visible(&format!("{}::{}", entry.backend, entry.case)))
        .set_time(Duration::from_secs_f64(seconds));
    case
}
