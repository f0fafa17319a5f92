//! Puts the report together from the entries that have ended.

use std::collections::BTreeMap;

use super::Runner;
use super::findings::{self, Failure};
use super::flags::Flags;
use super::job::{Done, Job, Work};
use super::known::KnownFailures;
use crate::evidence::{
    BackendRecord, EntryRecord, Latencies, MutantRecord, Report, RuleRecord, RunMode,
};

#[derive(Default)]
pub struct Results {
    /// By job.
    entries: BTreeMap<usize, (EntryRecord, Done)>,
    latencies: Latencies,
}

impl Results {
    pub fn add(&mut self, job: usize, record: EntryRecord, mut done: Done) {
        self.latencies.add(&record.backend, &std::mem::take(&mut done.verdict.timeline));
        self.entries.insert(job, (record, done));
    }

    /// Shrinks each cause's smallest failure, until `is_stopped`.
    pub fn report(
        self,
        (runner, flags): (&Runner, &Flags),
        (jobs, known): (&[Job], &KnownFailures),
        is_stopped: &(dyn Fn() -> bool + Sync),
    ) -> Report {
        let mut report = Report::empty(&flags.reference, flags.seed);
        let (mut failures, mut rules) = (Vec::new(), Vec::new());
        for (index, (record, done)) in &self.entries {
            let job = &jobs[*index];
            failures.extend(Failure::firsts(job, record, done, known));
            rules.extend(rules_in_force(job, done));
            if matches!(job.work, Work::Mutant(_)) {
                let (name, killed_by) = (record.case.clone(), done.killed_by.clone());
                report.mutants.push(MutantRecord { name, killed_by });
            }
        }
        report.findings = findings::group(failures, is_stopped);
        report.sort_rules(rules);
        for (index, job) in jobs.iter().enumerate().filter(|(_, job)| flags.plans(job)) {
            report.planned.entries += 1;
            if !self.entries.contains_key(&index) {
                report.planned.missing.push(job.name.clone());
            }
        }
        report.entries = self.entries.into_values().map(|(record, _)| record).collect();
        report.latency = self.latencies.finish();
        for backend in runner.backends.iter().filter(|backend| backend.unavailable.is_none()) {
            let (name, profile) = (backend.name.clone(), backend.profile.clone());
            report.backends.push(BackendRecord { name, profile });
            if backend.remote || backend.server.is_some() {
                report.mode = RunMode::Integration;
            }
        }
        report.tally();
        report
    }
}

/// The rules of an entry's case and backend, each with whether it excused something.
fn rules_in_force(job: &Job, done: &Done) -> Vec<(RuleRecord, bool)> {
    let Work::Case(entry) = &job.work else { return Vec::new() };
    let of_case = entry.case().rules.iter().map(|rule| (Some(&job.case), rule));
    let of_profile = entry.backends().take(1).flat_map(|own| &own.profile.rules);
    let rules = of_case.chain(of_profile.map(|rule| (None, rule)));
    let records = rules.filter(|(_, rule)| rule.applies_to(&job.backend)).map(|(case, rule)| {
        let record =
            RuleRecord { backend: job.backend.clone(), case: case.cloned(), rule: rule.clone() };
        (record, done.verdict.used_rules.contains(rule))
    });
    records.collect()
}
