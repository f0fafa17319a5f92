//! The reference, kept in step with one store, and the verdict on each of that store's answers.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::observed::Observed;
use crate::backends::inmemory::Model;
use crate::backends::search::passes_filters;
use crate::compare::{Comparison, DiffKind, Difference, Ledger, Names, Span};
use crate::contract::dialect::TimePrecision;
use crate::contract::{
    ErrorKind, Memory, MemoryQuery, Op, Outcome, Path, Profile, Rule, Timestamp, Window,
};

/// Search scores this close are equal.
const SCORE_TOLERANCE: f64 = 1e-6;

/// The places that hold a time from the store's own clock.
pub const CLOCK_FIELDS: [&str; 5] = [
    "created_at",
    "updated_at",
    "summaries[*].updated_at",
    "memories[*].created_at",
    "memories[*].updated_at",
];
const GIVEN_TIME_FIELDS: [&str; 4] = [
    "events[*].timestamp",
    "summaries[*].boundary.cutoff",
    "tracks[*][*].timestamp",
    "memories[*].event_time",
];

pub fn paths(texts: &[&str]) -> Vec<Path> {
    texts.iter().map(|text| text.parse().expect("these paths are well formed")).collect()
}

/// What a store is held to.
pub struct Terms {
    pub profile: Profile,
    /// The case's rules, then the profile's.
    pub rules: Arc<[Rule]>,
    /// The places that the store does not keep.
    pub erased: Vec<Path>,
}

impl Terms {
    pub fn keeps(&self, field: &str) -> bool {
        !self.erased.iter().any(|path| path.to_string() == field)
    }
}

#[derive(Clone)]
pub struct Oracle {
    pub model: Model,
    pub names: Names,
    pub ledger: Ledger,
    pub terms: Arc<Terms>,
}

/// Two answers to one call, in the reference's ids and times, and how they differ.
#[derive(Clone)]
pub struct Judged {
    pub expected: Outcome,
    /// `None` if it is the same.
    pub other_actual: Option<Outcome>,
    pub differences: Vec<Difference>,
    /// The store refused input that its profile lets it refuse.
    pub was_declined: bool,
}

impl Judged {
    /// The verdict on a call that gave what was expected.
    pub fn matching(outcome: Outcome) -> Self {
        Self { expected: outcome, other_actual: None, differences: Vec::new(), was_declined: false }
    }

    pub fn actual(&self) -> &Outcome {
        self.other_actual.as_ref().unwrap_or(&self.expected)
    }

    pub fn failures(&self) -> impl Iterator<Item = &Difference> {
        self.differences.iter().filter(|difference| !difference.is_allowed())
    }

    pub fn agrees(&self) -> bool {
        self.failures().next().is_none()
    }
}

impl Oracle {
    pub fn new(profile: &Profile, rules: Arc<[Rule]>, ttl: Option<Duration>) -> Self {
        let mut erased = profile.unsupported_fields.clone();
        if profile.dialect.time_precision == TimePrecision::NotKept {
            erased.extend(paths(&CLOCK_FIELDS).into_iter().chain(paths(&GIVEN_TIME_FIELDS)));
        }
        Self {
            model: Model::new(profile.dialect, ttl),
            names: Names::default(),
            ledger: Ledger::new(profile),
            terms: Arc::new(Terms { profile: profile.clone(), rules, erased }),
        }
    }

    /// Applies a call to the reference alone.
    pub fn apply(&mut self, op: &Op, span: Span) -> Outcome {
        let stamp = self.ledger.stamp(span);
        let op = self.names.for_reference(op);
        let expected = self.model.apply(&whole(&op), stamp);
        if op.is_write() && expected.error().is_none() {
            self.ledger.record(&op, &expected, stamp, span);
        }
        expected
    }

    /// Compares the store's answer to `op` with the reference's.
    ///
    /// A write that the store refused does not reach the reference, so that later reads show
    /// whether it really changed nothing, and show nothing else.
    pub fn judge(&mut self, op: &Op, mut actual: Outcome, span: Span) -> Judged {
        // Copying the reference's events would cost more than all the rest, so right ones are lent to it.
        if let (Op::GetSession { session, window }, Outcome::Session(Some(seen))) =
            (op, &mut actual)
            && *window == Window::default()
            && self.terms.erased.is_empty()
            && seen.events.iter().eq(self.model.events(session).iter().map(|event| &**event))
        {
            let events = std::mem::take(&mut seen.events);
            let window = Window { recent: Some(0), ..*window };
            let mut judged =
                self.compare(&Op::GetSession { session: session.clone(), window }, actual, span);
            match &mut judged.other_actual {
                Some(Outcome::Session(Some(seen))) if !judged.differences.is_empty() => {
                    seen.events.clone_from(&events)
                }
                other => *other = None,
            }
            if let Outcome::Session(Some(expected)) = &mut judged.expected {
                expected.events = events;
            }
            return judged;
        }
        self.compare(op, actual, span)
    }

    fn compare(&mut self, op: &Op, mut actual: Outcome, span: Span) -> Judged {
        let refusal = actual.error().map(|error| error.kind);
        let mut expected = match refusal {
            Some(_) if op.is_write() => self.clone().apply(op, span),
            _ => self.apply(op, span),
        };
        let terms = self.terms.clone();
        // What a store has accepted it must give back. Only these reads bring input of their own.
        let is_owed = !op.is_write()
            && !matches!(op, Op::GetContext { .. } | Op::SearchMemories { .. })
            && expected.holds_data();
        if refusal.is_some_and(|kind| kind != ErrorKind::Unavailable)
            && !is_owed
            && terms.profile.dialect.refused.covers(op)
        {
            return Judged { was_declined: true, ..Judged::matching(actual) };
        }
        if let (Op::SearchMemories { owner, query }, Outcome::Memories(_)) = (op, &actual)
            && expected.error().is_none()
        {
            let all = self.apply(&Op::ListMemories { owner: owner.clone() }, span);
            self.names.rename(op, &all, &mut actual);
            settle_search(&terms.profile, query, all, &mut expected, &mut actual);
        } else {
            self.names.rename(op, &expected, &mut actual);
        }
        self.ledger.settle_order(op, &expected, &mut actual);
        for pattern in &terms.erased {
            expected.erase(pattern);
            actual.erase(pattern);
        }
        let found = self.ledger.settle_times(op, &expected, &mut actual);
        let comparison = Comparison {
            rules: &terms.rules,
            precision: terms.profile.dialect.time_precision.unit(),
        };
        let differences = comparison.differences(op, &expected, &actual, found);
        Judged { expected, other_actual: Some(actual), differences, was_declined: false }
    }

    /// How far these reads are from the reference: the records that only one side has, then
    /// all other failures. A store that garbles or misplaces an event has still stored it.
    pub fn distance(&mut self, reads: &[Observed]) -> (usize, usize) {
        let (mut records, mut others) = (0, 0);
        for read in reads {
            for failure in self.judge(&read.op, read.outcome.clone(), read.timing.span).failures() {
                let depth = if failure.path.under("tracks").is_some() { 3 } else { 2 };
                let is_record = failure.kind.is_about_members()
                    && failure.kind != DiffKind::Moved
                    && failure.path.0.len() <= depth
                    && failure.path.under("state").is_none();
                *(if is_record { &mut records } else { &mut others }) += 1 + failure.more;
            }
        }
        (records, others)
    }

    /// Lets writes made so far have landed as late as `now`, for stores that work in the background.
    pub fn allow_until(&mut self, now: Timestamp) {
        self.ledger.extend_to(now);
    }
}

/// The harness reads all pages of a session list, so the reference gives the whole of it.
fn whole(op: &Op) -> Cow<'_, Op> {
    match op {
        Op::ListSessions { owner, page: Some(_) } => {
            Cow::Owned(Op::ListSessions { owner: owner.clone(), page: None })
        }
        _ => Cow::Borrowed(op),
    }
}

/// Takes out of two search results what a store is free to choose.
fn settle_search(
    profile: &Profile,
    query: &MemoryQuery,
    all: Outcome,
    expected: &mut Outcome,
    actual: &mut Outcome,
) {
    let (Outcome::Memories(all), Outcome::Memories(expected), Outcome::Memories(actual)) =
        (all, expected, actual)
    else {
        return;
    };
    if !profile.own_ranking {
        let scores: HashMap<&String, Option<f64>> =
            expected.iter().map(|hit| (&hit.id, hit.score)).collect();
        for hit in actual {
            let wanted = scores.get(&hit.id).copied().flatten();
            if wanted.zip(hit.score).is_some_and(|(a, b)| (a - b).abs() <= SCORE_TOLERANCE) {
                hit.score = wanted;
            }
        }
        return;
    }
    // The store's own hits are expected, as far as they are the user's and pass the filters.
    let eligible = all.into_iter().filter(|memory| passes_filters(query, memory));
    let mut eligible: Vec<Memory> = eligible.collect();
    expected.clear();
    for hit in actual {
        hit.score = None;
        let is_it = |memory: &Memory| {
            if hit.id.is_empty() { memory.text == hit.text } else { memory.id == hit.id }
        };
        expected.extend(eligible.iter().position(is_it).map(|found| eligible.remove(found)));
    }
    let limit = query.limit.unwrap_or(usize::MAX);
    expected.truncate(limit);
    let is_exact = |memory: &Memory| memory.text == query.text;
    if limit > 0 && !expected.iter().any(is_exact) {
        expected.extend(eligible.into_iter().find(is_exact));
    }
}
