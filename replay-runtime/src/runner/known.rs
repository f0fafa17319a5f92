//! Bugs that are known: they may keep failing, and must be struck off once they stop.

use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex, PoisonError};

use serde::Deserialize;
use wildmatch::WildMatch;

use crate::process::lock;

/// A bug that does not fail the run. Another cause in the same entry still does.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFailure {
    entries: Patterns,
    cause: Patterns,
    reason: String,
    #[serde(default)]
    flaky: bool,
}

impl KnownFailure {
    /// `entries` is a name and `cause` is as a failure prints it. In both, `*` stands for any
    /// text, except in `[*]`. The run fails if none of those entries shows the cause.
    pub fn new(entries: &str, cause: &str, reason: impl Into<String>) -> Self {
        let one = |text: &str| Patterns::from(OneOrMore::One(text.to_owned()));
        Self { entries: one(entries), cause: one(cause), reason: reason.into(), flaky: false }
    }

    /// It need not show in every run.
    pub fn flaky(self) -> Self {
        Self { flaky: true, ..self }
    }

    /// Whether an entry could show it. A cause begins with its backend.
    fn is_about(&self, entry: &Candidate) -> bool {
        let is_its_backend = |cause: &String| {
            WildMatch::new(cause.split('/').next().unwrap_or_default()).matches(entry.backend)
        };
        self.entries.matches(entry.name) && self.cause.texts.iter().any(is_its_backend)
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a string or a list of strings")]
enum OneOrMore {
    One(String),
    More(Vec<String>),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "OneOrMore")]
struct Patterns {
    texts: Vec<String>,
    compiled: Vec<WildMatch>,
}

/// Makes the `[*]` of a path plain text.
fn literal_brackets(text: &str) -> String {
    text.replace("[*]", "[]")
}

impl From<OneOrMore> for Patterns {
    fn from(given: OneOrMore) -> Self {
        let texts = match given {
            OneOrMore::One(text) => vec![text],
            OneOrMore::More(texts) => texts,
        };
        Self {
            compiled: texts.iter().map(|text| WildMatch::new(&literal_brackets(text))).collect(),
            texts,
        }
    }
}

impl Patterns {
    fn matches(&self, text: &str) -> bool {
        let text = literal_brackets(text);
        self.compiled.iter().any(|pattern| pattern.matches(&text))
    }

    fn is_blank(&self) -> bool {
        self.texts.iter().all(|text| text.trim().is_empty())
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
            if known.entries.is_blank() || known.cause.is_blank() || known.reason.trim().is_empty()
            {
                let cause = known.cause.texts.join(", ");
                return Err(format!(
                    "the known failure {cause:?} needs entries, a cause and a reason"
                ));
            }
            let own: Vec<&Candidate> =
                candidates.iter().filter(|entry| known.is_about(entry)).collect();
            let is_judged = !known.flaky && own.iter().all(|entry| entry.is_selected);
            let last_entry = own.last().filter(|_| is_judged).map(|entry| entry.name.to_owned());
            let unfinished =
                own.iter().filter(|_| is_judged).map(|entry| entry.name.to_owned()).collect();
            progress.push(Progress { unfinished, has_shown: false });
            tracked.push(Tracked { known: known.clone(), last_entry });
        }
        Ok(Self { tracked, progress: Mutex::new(progress), changed: Condvar::new() })
    }

    /// Why `cause` is known in this entry, if it is.
    pub fn reason(&self, entry: &str, cause: &str) -> Option<&str> {
        let found = self
            .tracked
            .iter()
            .find(|t| t.known.cause.matches(cause) && t.known.entries.matches(entry));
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
                own.has_shown |= causes
                    .is_none_or(|all| all.iter().any(|cause| tracked.known.cause.matches(cause)));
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
            stale.extend(
                (!progress[index].has_shown).then_some(tracked.known.cause.texts[0].as_str()),
            );
        }
        stale
    }
}
