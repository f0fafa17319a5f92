//! Bugs that are known: they may keep failing, and must be struck off once they stop.

use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex, PoisonError};

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::process::lock;

/// A failure that does not fail the run. Another cause in the same entry still does.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFailure {
    entries: String,
    cause: String,
    reason: String,
    #[serde(default)]
    flaky: bool,
}

impl KnownFailure {
    /// `entries` is a name in which `*` stands for any text. `cause` is as a failure prints it,
    /// or with `*` as its backend. The run fails if none of those entries shows it.
    pub fn new(
        entries: impl Into<String>,
        cause: impl Into<String>,
        reason: impl Into<String>,
    ) -> Self {
        Self { entries: entries.into(), cause: cause.into(), reason: reason.into(), flaky: false }
    }

    /// It need not show in every run.
    pub fn flaky(self) -> Self {
        Self { flaky: true, ..self }
    }

    fn has_cause(&self, cause: &str) -> bool {
        let without_backend = cause.find('/').map(|slash| &cause[slash..]);
        self.cause == cause
            || self.cause.strip_prefix('*').is_some_and(|rest| Some(rest) == without_backend)
    }
}

/// One name that the run could have.
pub struct Candidate<'a> {
    pub name: &'a str,
    pub backend: &'a str,
    pub is_selected: bool,
}

struct Tracked {
    known: KnownFailure,
    pattern: WildMatch,
    /// The entry that answers for it if it never shows. None if some of its entries do not run.
    last_entry: Option<String>,
}

#[derive(Default)]
struct Progress {
    unfinished: BTreeSet<String>,
    has_shown: bool,
}

pub struct KnownFailures {
    tracked: Vec<Tracked>,
    progress: Mutex<Vec<Progress>>,
    changed: Condvar,
}

impl KnownFailures {
    /// `candidates` come in the order in which entries start.
    pub fn new(all: &[KnownFailure], candidates: &[Candidate]) -> Result<Self, String> {
        let (mut tracked, mut progress) = (Vec::new(), Vec::new());
        for known in all {
            if [&known.entries, &known.cause, &known.reason]
                .iter()
                .any(|text| text.trim().is_empty())
            {
                return Err(format!(
                    "the known failure {:?} needs entries, a cause and a reason",
                    known.cause
                ));
            }
            let pattern = WildMatch::new(&known.entries);
            let backend = known.cause.split('/').next().filter(|backend| *backend != "*");
            let is_its = |entry: &&Candidate| {
                backend.is_none_or(|name| name == entry.backend) && pattern.matches(entry.name)
            };
            let own: Vec<&Candidate> = candidates.iter().filter(is_its).collect();
            let is_judged = !known.flaky && own.iter().all(|entry| entry.is_selected);
            let last_entry = own.last().filter(|_| is_judged).map(|entry| entry.name.to_owned());
            let unfinished =
                own.iter().filter(|_| is_judged).map(|entry| entry.name.to_owned()).collect();
            progress.push(Progress { unfinished, has_shown: false });
            tracked.push(Tracked { known: known.clone(), pattern, last_entry });
        }
        Ok(Self { tracked, progress: Mutex::new(progress), changed: Condvar::new() })
    }

    /// Why `cause` is known in this entry, if it is.
    pub fn reason(&self, entry: &str, cause: &str) -> Option<&str> {
        let found =
            self.tracked.iter().find(|t| t.known.has_cause(cause) && t.pattern.matches(entry));
        found.map(|tracked| tracked.known.reason.as_str())
    }

    /// Notes that an entry is over, with `causes`, or with `None` if it was stopped from running.
    ///
    /// The last entry of a known failure waits for the others, all of which have started. It is
    /// given the causes that none of them showed.
    pub fn finish(&self, entry: &str, causes: Option<&[&str]>) -> Vec<&str> {
        let mut progress = lock(&self.progress);
        for (tracked, own) in self.tracked.iter().zip(progress.iter_mut()) {
            if own.unfinished.remove(entry) {
                own.has_shown |=
                    causes.is_none_or(|all| all.iter().any(|cause| tracked.known.has_cause(cause)));
            }
        }
        self.changed.notify_all();
        let mut stale = Vec::new();
        for (index, tracked) in
            self.tracked.iter().enumerate().filter(|(_, t)| t.last_entry.as_deref() == Some(entry))
        {
            let is_open = |all: &mut Vec<Progress>| {
                !all[index].has_shown && !all[index].unfinished.is_empty()
            };
            progress =
                self.changed.wait_while(progress, is_open).unwrap_or_else(PoisonError::into_inner);
            stale.extend((!progress[index].has_shown).then_some(tracked.known.cause.as_str()));
        }
        stale
    }
}
