//! Cuts a failing case down to the few steps and plain values that still fail the same way.

use std::time::{Duration, Instant};

use super::simplify;
use crate::compare::DiffKind;
use crate::engine::{Diff, Entry};
use crate::faults::Mode;
use crate::script::{Action, Case, Source, Step};

const MAX_RUNS: usize = 1500;
/// Only a slow store reaches this before the runs are used up.
const MAX_TIME: Duration = Duration::from_secs(8);
/// A race need not show each time.
const TRIES_OF_A_RACE: usize = 3;

/// A small case that fails with a given cause.
#[derive(Clone, Debug)]
pub struct Reproducer {
    /// The case.
    pub case: Case,
    /// The mode in which it fails.
    pub mode: Mode,
    /// How it fails.
    pub diff: Diff,
}

impl Reproducer {
    /// A `replay_case!` to paste into a test crate.
    pub fn to_rust(&self) -> Result<String, String> {
        let doc = format!("Fails on {} in the mode `{}`.", self.diff.backend_b, self.mode);
        Case { doc, ..self.case.clone() }.to_rust()
    }
}

struct Shrinker<'a> {
    entry: Entry,
    cause: &'a str,
    best: Case,
    diff: Option<Diff>,
    runs: usize,
    deadline: Instant,
    is_stopped: &'a dyn Fn() -> bool,
}

/// Shrinks the case of `entry`, which failed in `mode` with `failure`.
pub fn shrink(
    entry: &Entry,
    mode: Mode,
    failure: &Diff,
    is_stopped: &dyn Fn() -> bool,
) -> Option<Reproducer> {
    // Each try of a hang would take a whole timeout, and the other two are faults of the case.
    if matches!(failure.kind, DiffKind::Hang | DiffKind::Expectation | DiffKind::Inconclusive) {
        return None;
    }
    let start = without_claims(entry.case());
    let mut shrinker = Shrinker {
        entry: entry.clone(),
        cause: &failure.cause,
        best: start.clone(),
        diff: None,
        runs: 0,
        deadline: Instant::now() + MAX_TIME,
        is_stopped,
    };
    // The reproducer has a name of its own, and so other seeded fault points. Striking all makes up for that.
    let mode = [Mode::Clean, mode].into_iter().find(|mode| {
        shrinker.entry = entry.clone().mode(*mode).exhaustive(true);
        shrinker.accepts(start.clone())
    })?;
    loop {
        let before = shrinker.best.clone();
        shrinker.drop_steps();
        shrinker.try_each(simplify::structure);
        shrinker.try_each(simplify::names);
        shrinker.try_each(simplify::values);
        if shrinker.best == before {
            break;
        }
    }
    shrinker.accepts(simplify::restamped(&shrinker.best));
    shrinker.best.drop_unused_binds();
    Some(Reproducer { diff: shrinker.diff?, case: shrinker.best, mode })
}

/// The case's calls alone. An expectation stays as the read that it makes.
fn without_claims(case: &Case) -> Case {
    let steps = case.steps.iter().filter_map(|step| {
        let action = match &step.action {
            Action::Expect(expect)
                if expect.eventually || matches!(expect.source, Source::Result(_)) =>
            {
                return None;
            }
            Action::Expect(expect) => Action::Call(expect.source.op()?.into()),
            Action::Check(_) => return None,
            other => other.clone(),
        };
        Some(Step { action, ..step.clone() })
    });
    let mut case = Case { name: "reproducer".to_owned(), steps: steps.collect(), ..case.clone() };
    case.calls_mut().for_each(|call| call.fails = None);
    case
}

impl Shrinker<'_> {
    fn is_spent(&self) -> bool {
        self.runs >= MAX_RUNS || Instant::now() >= self.deadline || (self.is_stopped)()
    }

    /// Takes `candidate` as the best so far if it fails with the cause.
    fn accepts(&mut self, candidate: Case) -> bool {
        if self.is_spent() || candidate.validate().is_err() {
            return false;
        }
        let is_racy = candidate.steps.iter().any(|step| matches!(step.action, Action::Parallel(_)));
        let entry = self.entry.with_case(candidate);
        for _ in 0..if is_racy { TRIES_OF_A_RACE } else { 1 } {
            self.runs += 1;
            if let Some(diff) = entry.run().failures().find(|diff| diff.cause == self.cause) {
                (self.best, self.diff) = (Case::clone(entry.case()), Some(diff.clone()));
                return true;
            }
        }
        false
    }

    /// Removes runs of steps, long ones first and from the end, where the least depends on them.
    fn drop_steps(&mut self) {
        let mut length = self.best.step_count().div_ceil(2);
        while length > 0 {
            let mut end = self.best.step_count();
            while end > 0 && !self.is_spent() {
                let start = end.saturating_sub(length);
                self.accepts(simplify::without_steps(&self.best, start..end));
                end = start;
            }
            length = if length == 1 { 0 } else { length.div_ceil(2) };
        }
    }

    /// Tries the `index`-th simplification for each index in turn, again after each that works.
    fn try_each(&mut self, simplification: fn(&Case, usize) -> Option<Case>) {
        let mut index = 0;
        while let Some(candidate) = simplification(&self.best, index).filter(|_| !self.is_spent()) {
            if candidate == self.best || !self.accepts(candidate) {
                index += 1;
            }
        }
    }
}
