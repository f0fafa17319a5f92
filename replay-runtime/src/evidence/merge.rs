//! Makes one report of those that a run's processes or shards wrote.

use std::collections::{BTreeMap, BTreeSet};

use super::latency::Latencies;
use super::report::{
    EntryRecord, EntryStatus, Finding, MutantRecord, Planned, Report, RunMode, RunStatus,
};

const NO_PLAN: &str = "nextest's list of entries (plan-*.json) is not among the reports, so any \
                       number of entries may be missing; merge the whole .parts folder";

/// An entry's result, and the shard that it came from.
type Sourced = (EntryRecord, Option<String>);

impl Report {
    /// One report of all the entries in `parts`. Where two results disagree, a failure stays.
    ///
    /// An entry that a part planned and none ran is listed as missing, and the run does not pass.
    pub fn merge(parts: Vec<Self>) -> Result<Self, String> {
        let first = parts.first().ok_or("there is no report to merge")?;
        let mut whole = Self::empty(&first.reference, first.seed);
        whole.generated_at = first.generated_at;
        let shards = || parts.iter().filter_map(|part| part.planned.shard.as_deref());
        let lacks_plan = shards().next().is_some() && shards().all(|shard| shard != Planned::PLAN);

        let mut results = BTreeMap::<String, Vec<Sourced>>::new();
        let (mut backends, mut mutants) = (BTreeMap::new(), BTreeMap::new());
        let (mut missing, mut repeated) = (BTreeSet::new(), BTreeSet::new());
        let (mut findings, mut rules, mut errors) = (Vec::new(), Vec::new(), BTreeSet::new());
        let mut latencies = Latencies::default();
        for part in parts {
            whole.check_fits(&part)?;
            whole.generated_at = whole.generated_at.max(part.generated_at);
            if part.mode == RunMode::Integration {
                whole.mode = part.mode;
            }
            for entry in part.entries {
                let shard = part.planned.shard.clone();
                results.entry(entry.name.clone()).or_default().push((entry, shard));
            }
            for MutantRecord { name, killed_by } in part.mutants {
                // None sorts first, so a mutant that survived anywhere has survived.
                let kept = mutants.entry(name).or_insert_with(|| killed_by.clone());
                *kept = kept.take().min(killed_by);
            }
            backends.extend(part.backends.into_iter().map(|it| (it.name.clone(), it)));
            missing.extend(part.planned.missing);
            repeated.extend(part.planned.repeated);
            errors.extend(part.error);
            findings.extend(part.findings);
            rules.extend(part.used_rules.into_iter().map(|rule| (rule, true)));
            rules.extend(part.unused_rules.into_iter().map(|rule| (rule, false)));
            part.latency.into_iter().for_each(|row| latencies.merge(row));
        }

        for (name, mut own) in results {
            // Every shard reports the same skips, and none of them stands in for a result.
            if own.iter().any(|(entry, _)| entry.status != EntryStatus::Skipped) {
                own.retain(|(entry, _)| entry.status != EntryStatus::Skipped);
                missing.remove(&name);
            } else if missing.contains(&name) {
                continue;
            } else {
                own.truncate(1);
            }
            if is_repeated(&own) {
                repeated.insert(name);
            }
            whole.entries.extend(one_result(own));
        }
        whole.planned = Planned {
            entries: whole.entries.len() + missing.len(),
            shard: None,
            missing: Vec::from_iter(missing),
            repeated: Vec::from_iter(repeated),
        };
        whole.findings = whole.grouped(findings);
        whole.backends = backends.into_values().collect();
        whole.mutants =
            mutants.into_iter().map(|(name, killed_by)| MutantRecord { name, killed_by }).collect();
        whole.sort_rules(rules);
        whole.latency = latencies.finish();
        whole.tally();
        if !errors.is_empty() {
            whole.status = RunStatus::Failed;
        }
        if whole.status != RunStatus::Failed && (lacks_plan || !whole.planned.missing.is_empty()) {
            whole.status = RunStatus::Interrupted;
        }
        errors.extend(lacks_plan.then(|| NO_PLAN.to_owned()));
        whole.error = errors.into_iter().reduce(|all, next| format!("{all}\n{next}"));
        Ok(whole)
    }

    fn check_fits(&self, part: &Self) -> Result<(), String> {
        let (what, ours, theirs) = if part.seed != self.seed {
            ("seeds", self.seed.to_string(), part.seed.to_string())
        } else if part.reference != self.reference {
            ("references", self.reference.clone(), part.reference.clone())
        } else {
            return Ok(());
        };
        Err(format!("the reports are not of one run: they have the {what} {ours} and {theirs}"))
    }

    /// One finding for each cause, told as its smallest entry tells it.
    fn grouped(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        let rank = |name: &String| self.entry(name).map(EntryRecord::rank);
        findings.sort_by_cached_key(|finding| finding.entries.first().map(rank));
        let mut by_cause = BTreeMap::<String, Finding>::new();
        for mut finding in findings {
            let entries = std::mem::take(&mut finding.entries);
            by_cause.entry(finding.cause.clone()).or_insert(finding).entries.extend(entries);
        }
        let mut findings: Vec<Finding> = by_cause.into_values().collect();
        for finding in &mut findings {
            finding.entries.sort_by_cached_key(rank);
            finding.entries.dedup();
        }
        findings
    }
}

fn attempt_number(entry: &EntryRecord) -> u32 {
    entry.attempts.first().map_or(1, |attempt| attempt.number)
}

/// Whether these results are more than the attempts of one nextest run.
fn is_repeated(results: &[Sourced]) -> bool {
    let numbers: BTreeSet<u32> = results.iter().map(|(entry, _)| attempt_number(entry)).collect();
    numbers.len() < results.len() || results.iter().any(|(_, shard)| *shard != results[0].1)
}

/// The worst result, with every attempt listed if there were several.
fn one_result(mut results: Vec<Sourced>) -> Option<EntryRecord> {
    if results.len() == 1 {
        return results.pop().map(|(entry, _)| entry);
    }
    results.sort_by_key(|(entry, _)| attempt_number(entry));
    let attempts = results.iter().flat_map(|(entry, _)| match entry.attempts.is_empty() {
        true => vec![entry.as_attempt(1)],
        false => entry.attempts.clone(),
    });
    let attempts = attempts.collect();
    let worst = results.into_iter().map(|(entry, _)| entry).min_by_key(|entry| {
        (entry.status != EntryStatus::Failed, entry.status != EntryStatus::KnownFailure)
    });
    worst.map(|entry| EntryRecord { attempts, ..entry })
}
