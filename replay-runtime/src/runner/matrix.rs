//! Cases times backends times modes, as a sorted list of jobs.

use std::sync::Arc;
use std::thread::available_parallelism;

use super::Runner;
use super::flags::Flags;
use super::hunt::Hunt;
use super::job::{Job, Work};
use super::known::{Candidate, KnownFailures};
use crate::contract::Backend;
use crate::engine::{Entry, SharedCase, catch};
use crate::explore::Explorer;
use crate::faults::{Mode, Plan};
use crate::mutants::Mutant;
use crate::script::dsl::Registered;
use crate::{import, mutants};

const MUTANT: &str = "mutant";
const BUILT_IN_REFERENCE: &str = "inmemory";

pub struct Matrix {
    pub jobs: Vec<Job>,
    pub known: KnownFailures,
}

/// A case's name, and the case unless no filter could select it.
type Listed = (String, Option<Arc<SharedCase>>);

pub fn plan(runner: &Runner, flags: &Flags) -> Result<Matrix, String> {
    check_backends(&runner.backends)?;
    if runner.scripts == Some(0) {
        return Err("exploring with 0 scripts would test nothing".to_owned());
    }
    let reference = reference(&runner.backends, &flags.reference)?;
    let cases = if runner.only_explores { Vec::new() } else { cases(runner, flags)? };

    let mut jobs = Vec::new();
    for (position, backend) in runner.backends.iter().enumerate() {
        if let Some(reason) = &backend.unavailable {
            jobs.push(job(&backend.name, "unavailable", None, Work::Skip(reason.clone())));
            continue;
        }
        if let Some(scripts) = runner.scripts.filter(|_| flags.cases.is_empty()) {
            let cores = || {
                flags.libtest().test_threads.or_else(|| Some(available_parallelism().ok()?.get()))
            };
            let threads =
                cores().filter(|_| runner.only_explores).unwrap_or(1) / runner.backends.len();
            let explorer =
                Explorer::new(backend).seed(flags.seed).scripts(scripts).timeout(flags.timeout());
            jobs.push(job(
                &backend.name,
                "explore",
                None,
                Work::Explore(Box::new(explorer.threads(threads))),
            ));
        }
        let reference = reference.filter(|reference| reference.name != backend.name);
        let is_peer = |other: &&Backend| {
            flags.all_pairs
                && other.unavailable.is_none()
                && ![&flags.reference[..], BUILT_IN_REFERENCE].contains(&&other.name[..])
        };
        let peers: Vec<Backend> =
            runner.backends[..position].iter().filter(is_peer).cloned().collect();
        for (name, subject) in &cases {
            for mode in Mode::ALL.into_iter().filter(|mode| mode.applies_to(backend)) {
                let Some(subject) = subject else {
                    jobs.push(job(&backend.name, name, Some(mode), Work::Unbuilt));
                    continue;
                };
                if Plan::has_targets(&subject.case, mode) {
                    let entry = Entry::sharing(subject, backend)
                        .mode(mode)
                        .against(reference.cloned(), peers.clone());
                    let entry = entry
                        .seed(flags.seed)
                        .exhaustive(flags.exhaustive)
                        .timeout(flags.timeout());
                    let work =
                        entry.skip_reason().map_or_else(|| Work::Case(Box::new(entry)), Work::Skip);
                    let location = Some(subject.case.location.to_string());
                    jobs.push(Job { location, ..job(&backend.name, name, Some(mode), work) });
                }
            }
        }
    }
    if hunts_mutants(runner, flags) {
        let mut suite: Vec<_> = cases.into_iter().filter_map(|(_, case)| case).collect();
        suite.sort_by_cached_key(|subject| subject.case.step_count());
        let suite: Arc<[_]> = suite.into();
        jobs.extend(mutants::all().into_iter().map(|mutant| {
            let hunt = Hunt { mutant, suite: suite.clone(), seed: flags.seed };
            job(MUTANT, mutant.name, None, Work::Mutant(hunt))
        }));
    }
    jobs.iter_mut().for_each(|job| job.is_selected = flags.selects(&job.name));
    jobs.sort_by(|a, b| a.name.cmp(&b.name));

    // A run of other cases or of scripts alone says nothing about failures that are known from the compiled ones.
    let runnable = jobs.iter().filter(|job| !matches!(job.work, Work::Skip(_)));
    let candidates: Vec<Candidate> = runnable
        .map(|job| Candidate {
            name: &job.name,
            backend: &job.backend,
            is_selected: job.is_selected && flags.cases.is_empty() && !runner.only_explores,
        })
        .collect();
    let known = KnownFailures::new(&runner.known_failures, &candidates)?;
    Ok(Matrix { jobs, known })
}

/// A runner's own setting is about its compiled cases.
fn hunts_mutants(runner: &Runner, flags: &Flags) -> bool {
    flags.mutants || (runner.hunts_mutants && flags.cases.is_empty())
}

fn job(backend: &str, case: &str, mode: Option<Mode>, work: Work) -> Job {
    Job {
        name: entry_name(backend, case, mode),
        backend: backend.to_owned(),
        case: case.to_owned(),
        mode: mode.unwrap_or_default(),
        location: None,
        is_selected: false,
        work,
    }
}

fn entry_name(backend: &str, case: &str, mode: Option<Mode>) -> String {
    [backend, case].into_iter().chain(mode.map(Mode::name)).collect::<Vec<_>>().join("::")
}

/// `backends` are sorted by name.
fn check_backends(backends: &[Backend]) -> Result<(), String> {
    if backends.is_empty() {
        return Err("no backend is registered, so nothing would be tested".to_owned());
    }
    if let Some(pair) = backends.windows(2).find(|pair| pair[0].name == pair[1].name) {
        return Err(format!("two backends are named {:?}", pair[0].name));
    }
    backends.iter().try_for_each(|Backend { name, profile, .. }| {
        let is_plain = |c: char| c.is_alphanumeric() || "_-.+".contains(c);
        if name.is_empty() || name == MUTANT || !name.chars().all(is_plain) {
            return Err(format!(
                "{name:?} cannot name a backend: use letters, digits and _-.+, and not \"mutant\""
            ));
        }
        profile.validate().map_err(|cause| format!("the profile of {name}: {cause}"))
    })
}

/// The backend that takes the built-in model's place, if one does.
fn reference<'a>(backends: &'a [Backend], name: &str) -> Result<Option<&'a Backend>, String> {
    match backends.iter().find(|backend| backend.name == name) {
        _ if name == BUILT_IN_REFERENCE => Ok(None),
        Some(Backend { unavailable: Some(reason), .. }) => {
            Err(format!("the reference {name} cannot run: {reason}"))
        }
        Some(backend) => Ok(Some(backend)),
        None => {
            let names: Vec<&str> = backends.iter().map(|backend| &backend.name[..]).collect();
            Err(format!("the reference {name:?} is not among the backends: {}", names.join(", ")))
        }
    }
}

fn cases(runner: &Runner, flags: &Flags) -> Result<Vec<Listed>, String> {
    let mut given = if flags.cases.is_empty() { runner.cases.clone() } else { Vec::new() };
    for path in &flags.cases {
        let loaded = import::load(path)?;
        loaded.print_warnings();
        given.extend(loaded.cases);
    }
    let mut cases: Vec<Listed> =
        given.into_iter().map(|case| (case.name.clone(), Some(SharedCase::new(case)))).collect();
    for (name, build) in Registered::all().filter(|_| flags.cases.is_empty()) {
        let build = || catch(build).map_err(|panic| format!("building the case {name} {panic}"));
        let case = is_wanted(runner, flags, &name).then(build).transpose()?;
        cases.push((name, case.map(SharedCase::new)));
    }
    if cases.is_empty() {
        return Err(
            "no case is registered; write one with `replay_case!`, or add `use replay_cases as _;`"
                .to_owned(),
        );
    }
    cases.sort_by(|a, b| a.0.cmp(&b.0));
    if let Some(pair) = cases.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        let places: Vec<String> =
            pair.iter().flat_map(|(_, case)| case).map(|s| s.case.location.to_string()).collect();
        return Err(format!("two cases are named {:?}: {}", pair[0].0, places.join(" and ")));
    }
    cases.iter().flat_map(|(_, case)| case).try_for_each(|case| case.validate())?;
    Ok(cases)
}

/// Under `--exact`, as nextest runs each entry, only that entry's case is built.
fn is_wanted(runner: &Runner, flags: &Flags, case: &str) -> bool {
    let is_selected = |backend: &Backend| {
        Mode::ALL
            .into_iter()
            .any(|mode| flags.selects(&entry_name(&backend.name, case, Some(mode))))
    };
    let is_hunted = |mutant: &&Mutant| flags.selects(&entry_name(MUTANT, mutant.name, None));
    !flags.is_exact()
        || runner.backends.iter().any(is_selected)
        || mutants::all().iter().any(is_hunted)
}
