//! The kinds of test in a run, and how each is carried out.

use std::time::Instant;

use super::hunt::Hunt;
use crate::compare::DiffKind;
use crate::engine::{Diff, Entry, Verdict, catch};
use crate::explore::{Discovery, Explorer};
use crate::faults::Mode;

pub struct Job {
    pub name: String,
    pub backend: String,
    pub case: String,
    pub mode: Mode,
    pub location: Option<String>,
    pub is_selected: bool,
    pub work: Work,
}

pub enum Work {
    Case(Box<Entry>),
    Mutant(Hunt),
    Explore(Box<Explorer>),
    /// It cannot run, for this reason.
    Skip(String),
    /// No filter could select it, so its case was not built.
    Unbuilt,
}

/// What came of a job.
#[derive(Default)]
pub struct Done {
    pub verdict: Verdict,
    /// The case that caught a mutant.
    pub killed_by: Option<String>,
    pub discoveries: Vec<Discovery>,
}

impl Job {
    /// The failure of an entry that answers for a known failure which no longer shows.
    pub fn stale_known_failure(&self, cause: &str) -> Diff {
        let explanation =
            format!("the known failure {cause} no longer shows; remove it, or mark it flaky");
        self.failure("known_failure", explanation)
    }

    fn failure(&self, operation: &str, explanation: String) -> Diff {
        let kind = DiffKind::Inconclusive;
        let blank = Diff::blank(&self.case, &self.backend, kind);
        let location = self.location.clone().unwrap_or_else(|| self.name.clone());
        Diff {
            location,
            explanation,
            cause: format!("{}/{operation}/{kind}", self.backend),
            ..blank
        }
    }

    /// The backends that it runs on.
    pub fn backends(&self) -> Vec<&str> {
        match &self.work {
            Work::Case(entry) => entry.backends().map(|backend| backend.name.as_str()).collect(),
            _ => vec![&self.backend],
        }
    }

    /// A long job tells `goes_on` how many scripts it has run, and stops if it is told to.
    pub fn run(&self, goes_on: impl Fn(usize) -> bool + Sync) -> Done {
        let started = Instant::now();
        let mut done = catch(|| self.perform(goes_on)).unwrap_or_else(|panic| {
            let mut done = Done::default();
            done.verdict.diffs.push(self.failure("replay", format!("the entry {panic}")));
            done
        });
        done.verdict.duration = started.elapsed();
        done
    }

    fn perform(&self, goes_on: impl Fn(usize) -> bool + Sync) -> Done {
        let mut done = Done::default();
        match &self.work {
            Work::Case(entry) => done.verdict = entry.run(),
            Work::Mutant(hunt) => match hunt.run() {
                Ok(killer) => done.killed_by = Some(killer),
                Err(survival) => done.verdict.diffs.push(self.failure(&self.case, survival)),
            },
            Work::Explore(explorer) => {
                let exploration = explorer.run_while(|scripts, _| goes_on(scripts));
                done.verdict.notes.push(format!("{} scripts ran", exploration.scripts));
                done.verdict
                    .diffs
                    .extend(exploration.discoveries.iter().map(|found| found.diff.clone()));
                done.discoveries = exploration.discoveries;
            }
            Work::Skip(reason) => done.verdict.skipped = Some(reason.clone()),
            Work::Unbuilt => unreachable!("a job that is selected is built"),
        }
        done
    }
}
