//! Runs generated scripts, and keeps the smallest failing one for each cause.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use super::generate;
use super::shrink::{Reproducer, shrink};
use crate::contract::Backend;
use crate::engine::{DEFAULT_SEED, DEFAULT_TIMEOUT, Diff, Entry};
use crate::faults::Mode;
use crate::process::lock;
use crate::script::Case;

/// Looks for differences with generated scripts. The same seed gives the same scripts.
#[derive(Clone)]
pub struct Explorer {
    backend: Backend,
    seed: u64,
    scripts: usize,
    threads: usize,
    timeout: Duration,
}

/// What an exploration found.
#[derive(Default)]
pub struct Exploration {
    /// How many scripts ran.
    pub scripts: usize,
    /// One for each cause, by cause.
    pub discoveries: Vec<Discovery>,
    /// Why no script could run, if none could.
    pub skipped: Option<String>,
}

/// One cause, and the shortest script that showed it.
#[derive(Clone)]
pub struct Discovery {
    /// The difference in that script.
    pub diff: Diff,
    /// How many scripts showed it.
    pub scripts: usize,
    entry: Entry,
    mode: Mode,
    /// Steps, then the script's number.
    rank: (usize, usize),
}

impl Discovery {
    /// Shrinks its script. It gives nothing for a hang, or a race that does not come again.
    pub fn reproducer(&self) -> Option<Reproducer> {
        self.reproducer_unless(&|| false)
    }

    pub(crate) fn reproducer_unless(&self, is_stopped: &dyn Fn() -> bool) -> Option<Reproducer> {
        shrink(&self.entry, self.mode, &self.diff, is_stopped)
    }
}

impl Explorer {
    /// 1,000 scripts from the default seed, on one thread.
    pub fn new(backend: &Backend) -> Self {
        Self {
            backend: backend.clone(),
            seed: DEFAULT_SEED,
            scripts: 1000,
            threads: 1,
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets how many scripts to run.
    pub fn scripts(self, scripts: usize) -> Self {
        Self { scripts, ..self }
    }

    /// Sets how many run at once.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: threads.max(1), ..self }
    }

    /// Sets how long a call may take.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The script with this number, and the mode in which it runs.
    pub fn script(&self, number: usize) -> (Case, Mode) {
        generate::script(&self.backend, self.seed, number)
    }

    /// Runs every script. It goes on past the causes that it has found.
    pub fn run(&self) -> Exploration {
        self.run_while(|_, _| true)
    }

    /// Tells `goes_on` after each script how many have run and what that one showed.
    pub fn run_while(&self, goes_on: impl Fn(usize, &[&Diff]) -> bool + Sync) -> Exploration {
        if let Some(reason) = &self.backend.unavailable {
            return Exploration { skipped: Some(reason.clone()), ..Exploration::default() };
        }
        let (started, finished, is_over) =
            (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
        let found: Mutex<BTreeMap<String, Discovery>> = Mutex::default();
        let work = || {
            while !is_over.load(Ordering::Relaxed)
                && let number = started.fetch_add(1, Ordering::Relaxed) + 1
                && number <= self.scripts
            {
                let (case, mode) = self.script(number);
                let rank = (case.step_count(), number);
                let entry = Entry::new(case, &self.backend)
                    .mode(mode)
                    .seed(self.seed)
                    .timeout(self.timeout);
                let verdict = entry.run();
                assert_eq!(verdict.skipped, None, "a script uses only what the profile allows");
                let mut failures: Vec<&Diff> = verdict.failures().collect();
                failures.sort_by_key(|diff| &diff.cause);
                failures.dedup_by_key(|diff| &diff.cause);
                for diff in &failures {
                    let new = Discovery {
                        diff: (*diff).clone(),
                        scripts: 1,
                        entry: entry.clone(),
                        mode,
                        rank,
                    };
                    lock(&found)
                        .entry(diff.cause.clone())
                        .and_modify(|old| old.merge(new.clone()))
                        .or_insert(new);
                }
                if !goes_on(finished.fetch_add(1, Ordering::Relaxed) + 1, &failures) {
                    is_over.store(true, Ordering::Relaxed);
                }
            }
        };
        std::thread::scope(|scope| {
            (1..self.threads).for_each(|_| drop(scope.spawn(work)));
            work();
        });
        let discoveries = std::mem::take(&mut *lock(&found)).into_values().collect();
        Exploration { scripts: finished.into_inner(), discoveries, skipped: None }
    }
}

impl Discovery {
    fn merge(&mut self, other: Self) {
        let scripts = self.scripts + other.scripts;
        if other.rank < self.rank {
            *self = other;
        }
        self.scripts = scripts;
    }
}
