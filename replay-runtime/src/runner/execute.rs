//! Runs the jobs through libtest-mimic, and puts the report together.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use libtest_mimic::{Completion, Failed, Trial};

use super::findings::{self, Failure};
use super::flags::Flags;
use super::job::{Done, Job, Work};
use super::known::KnownFailures;
use super::matrix::Matrix;
use super::signals::Interrupts;
use super::{RerunCommand, Runner};
use crate::contract::Rule;
use crate::contract::text::visible;
use crate::engine::{Diff, Moment, Verdict, milliseconds};
use crate::evidence::{
    BackendRecord, EntryRecord, EntryStatus, Latencies, MutantRecord, Report, RunMode, RunStatus,
    UnusedRule, findings_text,
};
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
    rerun: RerunCommand,
    repeated_flags: Vec<String>,
    bar: ProgressBar,
    results: Mutex<Results>,
}

#[derive(Default)]
struct Results {
    /// By job.
    entries: BTreeMap<usize, (EntryRecord, Done)>,
    latencies: Latencies,
}

/// Gives no report if the flags only asked for a list.
pub fn run(
    runner: &Runner,
    flags: &Flags,
    matrix: Matrix,
    interrupts: &Arc<Interrupts>,
) -> Option<Report> {
    let started = Instant::now();
    let mut arguments = flags.libtest();
    let selected = matrix.jobs.iter().filter(|job| job.is_selected);
    let planned =
        selected.filter(|job| !arguments.ignored || matches!(job.work, Work::Skip(_))).count();
    let shows_bar =
        runner.is_command_line && !arguments.list && !arguments.quiet && arguments.format.is_none();
    if shows_bar && arguments.logfile.is_none() {
        arguments.logfile = Some(if cfg!(windows) { "NUL" } else { "/dev/null" }.to_owned());
    }
    let shared = Arc::new(Shared {
        jobs: matrix.jobs,
        known: matrix.known,
        interrupts: interrupts.clone(),
        rerun: runner.rerun.clone().unwrap_or_else(|| {
            let command = cargo_command();
            Arc::new(move |_| command.clone())
        }),
        repeated_flags: flags.repeated(),
        bar: if shows_bar { progress_bar(planned) } else { ProgressBar::hidden() },
        results: Mutex::default(),
    });

    // nextest shows a skip at run time as a pass, so it is told beforehand. libtest can give the reason.
    let marks_skips = arguments.list || arguments.ignored || is_nextest();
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
    let _ = libtest_mimic::run(&arguments, trials.collect());
    if arguments.list {
        return None;
    }

    shared.bar.set_message("shrinking the failures");
    let mut report = shared.report(runner, flags);
    report.planned.entries = planned;
    shared.bar.finish_and_clear();
    print!("{}", findings_text(&report));
    if shows_bar {
        println!("{}", closing_line(&report, started));
    }
    Some(report)
}

fn is_nextest() -> bool {
    std::env::var_os("NEXTEST").is_some()
}

pub fn progress_bar(length: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}")
        .expect("the template is well formed");
    ProgressBar::new(length as u64).with_style(style)
}

/// Cargo names a test binary `<target>-<hash>`, and tells it its package.
fn cargo_command() -> String {
    let binary =
        std::env::current_exe().ok().and_then(|path| Some(path.file_stem()?.to_str()?.to_owned()));
    match (
        std::env::var("CARGO_PKG_NAME"),
        binary.as_deref().and_then(|name| name.rsplit_once('-')),
    ) {
        (Ok(package), Some((target, _))) => format!("cargo test -p {package} --test {target} --"),
        _ => std::env::args().next().unwrap_or_default(),
    }
}

fn closing_line(report: &Report, started: Instant) -> String {
    let totals = report.totals;
    let mut line =
        format!("{} passed, {} failed, {} skipped", totals.passed, totals.failed, totals.skipped);
    if totals.known_failures > 0 {
        line += &format!(", {} known failures", totals.known_failures);
    }
    if report.status == RunStatus::Interrupted {
        line += &format!(", {} not run", report.planned.entries - report.entries.len());
    }
    format!("{line} in {:.2}s", started.elapsed().as_secs_f64())
}

impl Shared {
    fn trial(&self, index: usize) -> Result<Completion, Failed> {
        let job = &self.jobs[index];
        if self.interrupts.has_come() {
            self.known.finish(&job.name, None);
            return Ok(Completion::ignored_with("interrupted"));
        }
        self.bar.set_message(job.name.clone());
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
        for cause in self.known.finish(&job.name, Some(&causes)) {
            done.verdict.diffs.push(job.stale_known_failure(cause));
        }
        let record = self.record(job, &done.verdict);
        let completion = self.completion(&record);
        self.bar.inc(1);

        let mut results = lock(&self.results);
        results.latencies.add(&job.backend, &std::mem::take(&mut done.verdict.timeline));
        results.entries.insert(index, (record, done));
        completion
    }

    /// The failures that are not known.
    fn news<'a>(&'a self, entry: &'a str, diffs: &'a [Diff]) -> impl Iterator<Item = &'a Diff> {
        diffs.iter().filter(move |diff| {
            !diff.allowed_diff && self.known.reason(entry, &diff.cause).is_none()
        })
    }

    fn record(&self, job: &Job, verdict: &Verdict) -> EntryRecord {
        let first_new = self.news(&job.name, &verdict.diffs).next();
        let first_known =
            verdict.failures().find_map(|diff| self.known.reason(&job.name, &diff.cause));
        let (status, reason) = match (&verdict.skipped, first_new, first_known) {
            (Some(reason), ..) => (EntryStatus::Skipped, Some(reason.clone())),
            (_, Some(diff), _) => (EntryStatus::Failed, Some(diff.explanation.clone())),
            (_, _, Some(reason)) => (EntryStatus::KnownFailure, Some(reason.to_owned())),
            _ => (EntryStatus::Passed, None),
        };
        let words = self.repeated_flags.iter().map(String::as_str).chain(["--exact", &job.name]);
        let flags = shlex::try_join(words).unwrap_or_default();
        EntryRecord {
            name: job.name.clone(),
            backend: job.backend.clone(),
            case: job.case.clone(),
            fault: job.mode,
            status,
            reason,
            duration_ms: milliseconds(verdict.duration),
            location: job.location.clone(),
            rerun: format!("{} {flags}", (self.rerun)(&job.backends())),
            diffs: verdict.diffs.clone(),
            notes: verdict.notes.clone(),
            timeline: first_new
                .map(|diff| around(&verdict.timeline, diff.step))
                .unwrap_or_default(),
        }
    }

    fn completion(&self, record: &EntryRecord) -> Result<Completion, Failed> {
        let reason = visible(record.reason.as_deref().unwrap_or_default());
        match record.status {
            EntryStatus::Passed => Ok(Completion::Completed),
            EntryStatus::Skipped if is_nextest() => {
                Err(format!("this entry cannot run: {reason}").into())
            }
            EntryStatus::Skipped => Ok(Completion::ignored_with(reason)),
            EntryStatus::KnownFailure => {
                Ok(Completion::ignored_with(format!("known failure: {reason}")))
            }
            EntryStatus::Failed => {
                let news: Vec<&Diff> = self.news(&record.name, &record.diffs).collect();
                let mut text: String =
                    news.iter().take(DIFFS_PRINTED).map(|diff| format!("{diff}\n")).collect();
                if news.len() > DIFFS_PRINTED {
                    text += &format!("and {} more in the report\n", news.len() - DIFFS_PRINTED);
                }
                Err(format!("{text}rerun: {}", visible(&record.rerun)).into())
            }
        }
    }

    fn report(&self, runner: &Runner, flags: &Flags) -> Report {
        let Results { entries, latencies } = std::mem::take(&mut *lock(&self.results));
        let mut report = Report::empty(&flags.reference, flags.seed);
        let mut failures = Vec::new();
        for (index, (record, done)) in &entries {
            let mut causes = HashSet::new();
            let firsts =
                self.news(&record.name, &record.diffs).filter(|diff| causes.insert(&diff.cause));
            failures.extend(firsts.map(|diff| Failure { job: &self.jobs[*index], done, diff }));
        }
        report.findings = findings::group(failures, &|| self.interrupts.has_come());
        let hunts =
            entries.iter().filter(|(index, _)| matches!(self.jobs[**index].work, Work::Mutant(_)));
        let mutant = |(_, (record, done)): (_, &(EntryRecord, Done))| MutantRecord {
            name: record.case.clone(),
            killed_by: done.killed_by.clone(),
        };
        report.mutants = hunts.map(mutant).collect();
        report.unused_rules = self.unused_rules(runner, &entries);
        report.entries = entries.into_values().map(|(record, _)| record).collect();
        report.latency = latencies.finish();
        let available = runner.backends.iter().filter(|backend| backend.unavailable.is_none());
        for backend in available {
            report.backends.push(BackendRecord {
                name: backend.name.clone(),
                profile: backend.profile.clone(),
            });
            if backend.remote || backend.server.is_some() {
                report.mode = RunMode::Integration;
            }
        }
        report.tally();
        if self.interrupts.has_come() {
            report.status = RunStatus::Interrupted;
        }
        report
    }

    /// Rules that were in force in some entry, and excused nothing in any.
    fn unused_rules(
        &self,
        runner: &Runner,
        entries: &BTreeMap<usize, (EntryRecord, Done)>,
    ) -> Vec<UnusedRule> {
        let mut in_force: Vec<(UnusedRule, bool)> = Vec::new();
        for (index, (_, done)) in entries {
            let job = &self.jobs[*index];
            let Work::Case(entry) = &job.work else { continue };
            let of_backend = runner.backends.iter().filter(|backend| backend.name == job.backend);
            let of_profile =
                of_backend.flat_map(|backend| &backend.profile.rules).map(|rule| (None, rule));
            let of_case = entry.case().rules.iter().map(|rule| (Some(job.case.clone()), rule));
            for (case, rule) in of_case
                .chain(of_profile)
                .filter(|(_, rule): &(_, &Rule)| rule.applies_to(&job.backend))
            {
                let unused = UnusedRule { backend: job.backend.clone(), case, rule: rule.clone() };
                let is_used = done.verdict.used_rules.contains(rule);
                match in_force.iter_mut().rfind(|(known, _)| *known == unused) {
                    Some((_, was_used)) => *was_used |= is_used,
                    None => in_force.push((unused, is_used)),
                }
            }
        }
        in_force.into_iter().filter(|(_, is_used)| !is_used).map(|(rule, _)| rule).collect()
    }
}

/// The calls up to and a little past `step`.
fn around(timeline: &[Moment], step: usize) -> Vec<Moment> {
    let past =
        timeline.iter().rposition(|moment| moment.step <= step).unwrap_or(0) + MOMENTS_KEPT / 10;
    let end = past.max(MOMENTS_KEPT).min(timeline.len());
    timeline[end.saturating_sub(MOMENTS_KEPT)..end].to_vec()
}
