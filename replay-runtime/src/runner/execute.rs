//! Runs the jobs through libtest-mimic.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use libtest_mimic::{Completion, Failed, Trial};

use super::Runner;
use super::findings::news;
use super::flags::Flags;
use super::job::{Job, Work};
use super::known::KnownFailures;
use super::matrix::Matrix;
use super::rerun::Rerun;
use super::results::Results;
use super::signals::Interrupts;
use crate::contract::text::visible;
use crate::engine::{Diff, Moment, Verdict};
use crate::evidence::{EntryRecord, EntryStatus, Report, RunStatus, findings_text};
use crate::flight::{Component, Kind, Note, Recorder, milliseconds};
use crate::process::lock;

const DIFFS_PRINTED: usize = 3;
/// How often a long job says how far it is, where there is no progress bar.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(10);
const MOMENTS_KEPT: usize = 400;

/// What the trials of a run share.
struct Shared {
    jobs: Vec<Job>,
    known: KnownFailures,
    interrupts: Arc<Interrupts>,
    rerun: Rerun,
    /// Only a run of all its entries shows that a known failure has gone.
    rerun_of_all: String,
    recorder: Option<Arc<Recorder>>,
    is_nextest: bool,
    bar: ProgressBar,
    results: Mutex<Results>,
}

/// If the flags only ask for a list, the report has the skips, and all else as missing.
pub fn run(
    (runner, flags): (&Runner, &Flags),
    mut matrix: Matrix,
    recorder: Option<Arc<Recorder>>,
    interrupts: &Arc<Interrupts>,
) -> Report {
    let started = Instant::now();
    let mut arguments = flags.libtest();
    let planned = matrix.jobs.iter().filter(|job| flags.plans(job)).count();
    for job in matrix.jobs.iter_mut().filter(|_| flags.reveal || recorder.is_some()) {
        if let Work::Case(entry) = &mut job.work {
            let own = entry.clone().reveal(flags.reveal);
            **entry = recorder.iter().fold(own, |own, tape| own.record(tape.log(&job.name)));
        }
    }
    let shows_bar =
        runner.is_command_line && !arguments.list && !arguments.quiet && arguments.format.is_none();
    if shows_bar && arguments.logfile.is_none() {
        arguments.logfile = Some(if cfg!(windows) { "NUL" } else { "/dev/null" }.to_owned());
    }
    let rerun = Rerun::new(runner, flags);
    let backends: Vec<&str> = runner.backends.iter().map(|backend| &backend.name[..]).collect();
    let shared = Arc::new(Shared {
        jobs: matrix.jobs,
        known: matrix.known,
        interrupts: interrupts.clone(),
        rerun_of_all: rerun.of_selection(&backends, &flags.selection()),
        rerun,
        recorder,
        is_nextest: flags.is_nextest(),
        bar: if shows_bar { progress_bar(planned) } else { ProgressBar::hidden() },
        results: Mutex::default(),
    });

    // nextest shows a skip at run time as a pass, so it is told beforehand. libtest can give the reason.
    let marks_skips = arguments.list || arguments.ignored || shared.is_nextest;
    let listed = shared
        .jobs
        .iter()
        .enumerate()
        .filter(|(_, job)| job.is_selected || arguments.filter.is_some());
    let trials = listed.map(|(index, job)| {
        let own = shared.clone();
        let trial = Trial::ignorable_test(&job.name, move || own.trial(index));
        trial.with_ignored_flag(marks_skips && matches!(job.work, Work::Skip(_)))
    });
    let conclusion = libtest_mimic::run(&arguments, trials.collect());
    if arguments.list {
        let skips = shared.jobs.iter().enumerate();
        for (index, _) in skips.filter(|(_, job)| matches!(job.work, Work::Skip(_))) {
            let _ = shared.trial(index);
        }
    }

    shared.bar.set_message("shrinking the failures");
    let results = std::mem::take(&mut *lock(&shared.results));
    let mut report =
        results.report((runner, flags), (&shared.jobs, &shared.known), &|| interrupts.has_come());
    if conclusion.has_failed() {
        report.status = RunStatus::Failed;
    }
    if interrupts.has_come() || arguments.list {
        report.status = RunStatus::Interrupted;
    }
    shared.bar.finish_and_clear();
    print!("{}", findings_text(&report));
    if shows_bar {
        println!("{} in {:.2}s", report.totals_text(), started.elapsed().as_secs_f64());
    }
    report
}

pub fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")
        .expect("the template is well formed");
    ProgressBar::new(length as u64).with_style(style)
}

impl Shared {
    fn trial(&self, index: usize) -> Result<Completion, Failed> {
        let job = &self.jobs[index];
        if self.interrupts.has_come() {
            self.known.finish(&job.name, None);
            return Ok(Completion::ignored_with("interrupted"));
        }
        self.bar.set_message(job.name.clone());
        self.note(job, || Note::new(Component::Harness, Kind::EntryStarted, job.mode.name()));
        let last_said = Mutex::new(Instant::now());
        let mut done = job.run(|scripts| {
            let progress = format!("{}: {scripts} scripts", job.name);
            let mut last_said = lock(&last_said);
            if self.bar.is_hidden() && last_said.elapsed() >= PROGRESS_INTERVAL {
                *last_said = Instant::now();
                eprintln!("{progress}");
            }
            self.bar.set_message(progress);
            !self.interrupts.has_come()
        });
        let causes: Vec<&str> = done.verdict.failures().map(|diff| diff.cause.as_str()).collect();
        let stale = self.known.finish(&job.name, Some(&causes));
        done.verdict.diffs.extend(stale.iter().map(|cause| job.stale_known_failure(cause)));
        let mut record = self.record(job, &done.verdict);
        if !stale.is_empty() {
            record.rerun.clone_from(&self.rerun_of_all);
        }
        let completion = self.completion(&record);
        self.bar.inc(1);
        self.note(job, || finish_note(&record, done.verdict.duration));
        lock(&self.results).add(index, record, done);
        completion
    }

    fn note(&self, job: &Job, note: impl FnOnce() -> Note<'static>) {
        if let Some(recorder) = &self.recorder {
            recorder.log(&job.name).record(note().fact("backend", &*job.backend));
        }
    }

    fn record(&self, job: &Job, verdict: &Verdict) -> EntryRecord {
        let first_new = news(&self.known, &job.name, &verdict.diffs).next();
        let first_known =
            verdict.failures().find_map(|diff| self.known.reason(&job.name, &diff.cause));
        let (status, reason) = match (&verdict.skipped, first_new, first_known) {
            (Some(reason), ..) => (EntryStatus::Skipped, Some(reason.clone())),
            (_, Some(diff), _) => (EntryStatus::Failed, Some(diff.explanation.clone())),
            (_, _, Some(reason)) => (EntryStatus::KnownFailure, Some(reason.to_owned())),
            _ => (EntryStatus::Passed, None),
        };
        EntryRecord {
            name: job.name.clone(),
            backend: job.backend.clone(),
            case: job.case.clone(),
            fault: job.mode,
            steps: match &job.work {
                Work::Case(entry) => Some(entry.case().step_count()),
                _ => None,
            },
            status,
            reason,
            duration_ms: milliseconds(verdict.duration),
            location: job.location.clone(),
            rerun: self.rerun.of_entry(job),
            diffs: verdict.diffs.clone(),
            notes: verdict.notes.clone(),
            timeline: first_new
                .map(|diff| around(&verdict.timeline, diff.step))
                .unwrap_or_default(),
            attempts: Vec::new(),
        }
    }

    fn completion(&self, record: &EntryRecord) -> Result<Completion, Failed> {
        let reason = visible(record.reason.as_deref().unwrap_or_default());
        match record.status {
            EntryStatus::Passed => Ok(Completion::Completed),
            EntryStatus::Skipped if self.is_nextest => {
                Err(format!("this entry cannot run: {reason}").into())
            }
            EntryStatus::Skipped => Ok(Completion::ignored_with(reason)),
            EntryStatus::KnownFailure => {
                Ok(Completion::ignored_with(format!("known failure: {reason}")))
            }
            EntryStatus::Failed => {
                let news: Vec<&Diff> = news(&self.known, &record.name, &record.diffs).collect();
                let mut text: String =
                    news.iter().take(DIFFS_PRINTED).map(|diff| format!("{diff}\n")).collect();
                if news.len() > DIFFS_PRINTED {
                    text += &format!("and {} more in the report\n", news.len() - DIFFS_PRINTED);
                }
                Err(format!("{text}rerun: {}", visible(&record.rerun)).into())
            }
        }
    }
}

/// A cause holds no key and no value of a user's, so the log can have it.
fn finish_note(record: &EntryRecord, took: Duration) -> Note<'static> {
    let failures = record.diffs.iter().filter(|diff| !diff.allowed_diff);
    let causes: BTreeSet<&str> = failures.map(|diff| diff.cause.as_str()).collect();
    Note::new(Component::Harness, Kind::EntryFinished, record.fault.name())
        .ok(record.status != EntryStatus::Failed)
        .lasting(took)
        .fact("status", serde_json::json!(record.status))
        .fact("causes", Vec::from_iter(causes))
}

/// The calls up to and a little past `step`.
fn around(timeline: &[Moment], step: usize) -> Vec<Moment> {
    let past =
        timeline.iter().rposition(|moment| moment.step <= step).unwrap_or(0) + MOMENTS_KEPT / 10;
    let end = past.max(MOMENTS_KEPT).min(timeline.len());
    timeline[end.saturating_sub(MOMENTS_KEPT)..end].to_vec()
}
