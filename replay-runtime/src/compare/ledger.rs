//! Times from a store's own clock: checked against the calls that made them, then set aside.
//!
//! The reference stamps each write with a time of its own. A stamp stands for the span of that
//! call, and the store's time for the same field must lie inside it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Duration;

use serde_json::json;

use super::difference::{DiffKind, Difference};
use crate::contract::dialect::{ListOrder, TimePrecision, UpdatedTime};
use crate::contract::path::Segment;
use crate::contract::{
    Dialect, Memory, Op, Outcome, Profile, Session, SessionKey, Subject, Summary, Timestamp,
};

/// The clock before and after a call.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub start: Timestamp,
    pub end: Timestamp,
}

/// A record's owner, and its name there: empty for a session, else a memory id or `/filter key`.
type Record = (Subject, String);

/// A field's stamp, and the later write that may have moved it.
type Setters = (Timestamp, Option<(Timestamp, Timestamp)>);

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Created,
    Updated,
}

#[derive(Clone, Default)]
struct History {
    /// The stamp and the end of the last write. Any write may move the updated time.
    last_write: Option<(Timestamp, Timestamp)>,
    /// What the store first showed for each field, and after which writes.
    first_seen: [Option<(Setters, Timestamp)>; 2],
}

#[derive(Clone)]
pub struct Ledger {
    dialect: Dialect,
    slack: Duration,
    /// By stamp.
    spans: Vec<(Timestamp, Span)>,
    records: HashMap<Record, History>,
}

fn span_of(spans: &[(Timestamp, Span)], stamp: Timestamp) -> Option<Span> {
    spans.binary_search_by_key(&stamp, |(stamp, _)| *stamp).ok().map(|at| spans[at].1)
}

impl Ledger {
    pub fn new(profile: &Profile) -> Self {
        let tolerance =
            if profile.injected_clock { Duration::ZERO } else { profile.clock_tolerance };
        Self {
            dialect: profile.dialect,
            slack: profile.dialect.time_precision.unit() + tolerance,
            spans: Vec::new(),
            records: HashMap::new(),
        }
    }

    /// The reference's time for a call: its start, or just after the last stamp.
    pub fn stamp(&self, span: Span) -> Timestamp {
        let after_last = self.spans.last().map(|(last, _)| *last + Duration::from_nanos(1));
        span.start.max(after_last.unwrap_or(span.start))
    }

    /// Notes that the reference applied the write `op` at `stamp`.
    pub fn record(&mut self, op: &Op, expected: &Outcome, stamp: Timestamp, span: Span) {
        self.spans.push((stamp, span));
        let name = match expected {
            Outcome::MemoryId(id) => id.clone(),
            _ => String::new(),
        };
        self.records.entry((op.subject(), name)).or_default().last_write = Some((stamp, span.end));
    }

    /// Lets every write so far have landed as late as `now`.
    pub fn extend_to(&mut self, now: Timestamp) {
        self.spans.iter_mut().for_each(|(_, span)| span.end = now);
        let last_writes = self.records.values_mut().flat_map(|record| &mut record.last_write);
        last_writes.for_each(|(_, end)| *end = now);
    }

    /// Holds later reads to the calls that set their times, and no longer to the reads so far.
    pub fn forget_reads(&mut self) {
        self.records.values_mut().for_each(|record| record.first_seen = Default::default());
    }

    /// Puts a list that is sorted by the store's own times into the reference's order.
    ///
    /// Ties may come in any order, and so may writes that overlapped. A list that is not sorted
    /// stays as it is, and the comparison reports the moves.
    pub fn settle_order(&self, op: &Op, expected: &Outcome, actual: &mut Outcome) {
        match (op, expected, actual) {
            (Op::ListSessions { .. }, Outcome::Sessions(expected), Outcome::Sessions(actual)) => {
                self.reorder(self.dialect.list_order, expected, actual, |s| (&s.id, s.updated_at));
            }
            (Op::ListMemories { .. }, Outcome::Memories(expected), Outcome::Memories(actual)) => {
                self.reorder(ListOrder::NewestFirst, expected, actual, |m| (&m.id, m.updated_at));
            }
            _ => {}
        }
    }

    fn reorder<T>(
        &self,
        order: ListOrder,
        expected: &[T],
        actual: &mut [T],
        key: fn(&T) -> (&String, Timestamp),
    ) {
        let places: HashMap<&String, usize> =
            expected.iter().map(|item| key(item).0).zip(0..).collect();
        let is_timed = self.dialect.time_precision != TimePrecision::NotKept
            && actual.iter().any(|item| key(item).1 != Timestamp::default());
        let times = actual.iter().filter_map(|item| match is_timed {
            true => Some(key(item).1),
            false => span_of(&self.spans, key(&expected[*places.get(key(item).0)?]).1)
                .map(|span| span.start),
        });
        let is_sorted = match order {
            ListOrder::NewestFirst => times.is_sorted_by(|a, b| a >= b),
            ListOrder::OldestFirst => times.is_sorted(),
            ListOrder::Unordered => true,
        };
        if is_sorted {
            actual
                .sort_by_cached_key(|item| places.get(key(item).0).copied().unwrap_or(usize::MAX));
        }
    }

    /// Checks each clock time in `actual` and replaces it with the reference's stamp.
    pub fn settle_times(
        &mut self,
        op: &Op,
        expected: &Outcome,
        actual: &mut Outcome,
    ) -> Vec<Difference> {
        let mut audit = Audit { ledger: self, found: Vec::new() };
        match (expected, actual) {
            (Outcome::Session(Some(a)), Outcome::Session(Some(b))) => audit.session(&[], a, b),
            (Outcome::Summary(Some(a)), Outcome::Summary(Some(b))) => {
                audit.summary(op.subject(), a, b)
            }
            (Outcome::Context(Some(a)), Outcome::Context(Some(b))) => {
                if let (Some(a), Some(b)) = (&a.summary, &mut b.summary) {
                    audit.summary(op.subject(), a, b);
                }
            }
            (Outcome::Sessions(a), Outcome::Sessions(b)) => {
                for (place, a, b) in pairs("sessions", a, b, |session| &session.id) {
                    audit.session(&place, a, b);
                }
            }
            (Outcome::Memories(a), Outcome::Memories(b)) => {
                for (place, a, b) in pairs("memories", a, b, |memory| &memory.id) {
                    audit.memory(op.subject(), &place, a, b);
                }
            }
            _ => {}
        }
        audit.found
    }
}

/// The items of `actual` with their namesakes in `expected`, and the path to each.
fn pairs<'a, T>(
    list: &'a str,
    expected: &'a [T],
    actual: &'a mut [T],
    id: fn(&T) -> &String,
) -> impl Iterator<Item = ([Segment; 2], &'a T, &'a mut T)> {
    let places: HashMap<&String, usize> = expected.iter().map(id).zip(0..).collect();
    actual.iter_mut().enumerate().filter_map(move |(position, item)| {
        let place = if id(item).is_empty() { position } else { *places.get(id(item))? };
        let path = [Segment::Field(list.to_owned()), Segment::Index(place as i64)];
        Some((path, expected.get(place)?, item))
    })
}

struct Audit<'a> {
    ledger: &'a mut Ledger,
    found: Vec<Difference>,
}

impl Audit<'_> {
    fn session(&mut self, place: &[Segment], a: &Session, b: &mut Session) {
        let subject = || Subject::Session(SessionKey::new(&a.app, &a.user, &a.id));
        // Such a session's updated time is an event's, and is compared like one.
        let is_given = self.ledger.dialect.updated_time == UpdatedTime::LastEvent
            && a.updated_at != a.created_at
            && span_of(&self.ledger.spans, a.updated_at).is_none();
        let times = [
            (Field::Created, a.created_at, &mut b.created_at),
            (Field::Updated, a.updated_at, &mut b.updated_at),
        ];
        self.times(
            (subject(), String::new()),
            place,
            times.into_iter().take(if is_given { 1 } else { 2 }),
        );
        for (key, b) in &mut b.summaries {
            if let Some(a) = a.summaries.get(key) {
                self.summary(subject(), a, b);
            }
        }
    }

    fn summary(&mut self, subject: Subject, a: &Summary, b: &mut Summary) {
        // The time of another version tells nothing that the version does not.
        if a.version != b.version {
            b.updated_at = a.updated_at;
            return;
        }
        let place = [Segment::Field("summaries".to_owned()), Segment::Key(a.filter_key.clone())];
        let record = (subject, format!("/{}", a.filter_key));
        self.times(record, &place, [(Field::Updated, a.updated_at, &mut b.updated_at)]);
    }

    fn memory(&mut self, subject: Subject, place: &[Segment], a: &Memory, b: &mut Memory) {
        let times = [
            (Field::Created, a.created_at, &mut b.created_at),
            (Field::Updated, a.updated_at, &mut b.updated_at),
        ];
        self.times((subject, a.id.clone()), place, times);
    }

    /// Takes fields of one record, each with the reference's stamp and the store's time.
    fn times<'t>(
        &mut self,
        record: Record,
        place: &[Segment],
        fields: impl IntoIterator<Item = (Field, Timestamp, &'t mut Timestamp)>,
    ) {
        let Ledger { dialect, slack, spans, records } = &mut *self.ledger;
        let mut entry = match records.entry(record) {
            Entry::Occupied(known) => known,
            Entry::Vacant(new) => new.insert_entry(History::default()),
        };
        for (field, stamp, actual) in fields {
            let Some(Span { start, mut end }) = span_of(spans, stamp) else { continue };
            let (history, shown) = (entry.get_mut(), std::mem::replace(actual, stamp));
            let last_write = history.last_write.filter(|_| field == Field::Updated);
            end = last_write.map_or(end, |(_, last_end)| end.max(last_end));
            let seen = ((stamp, last_write), shown);
            let first = history.first_seen[field as usize].get_or_insert(seen);
            if first.0 != seen.0 {
                *first = seen;
            }
            let (baseline, note) = if shown <= start - *slack || end + *slack <= shown {
                (
                    shown.clamp(start, end.max(start)),
                    format!("the call that set it ran from {start} to {end}"),
                )
            } else if first.1.distance(shown) >= dialect.time_precision.unit() {
                (
                    first.1,
                    "an earlier read showed another time, and nothing has set it since".to_owned(),
                )
            } else {
                continue;
            };
            let name = if field == Field::Created { "created_at" } else { "updated_at" };
            let path = place.iter().cloned().chain([Segment::Field(name.to_owned())]).collect();
            let (subject, item) = entry.key();
            self.found.push(Difference {
                baseline: Some(json!(baseline)),
                actual: Some(json!(shown)),
                item: matches!(subject, Subject::User(_)).then(|| item.clone()),
                note: Some(note),
                ..Difference::new(DiffKind::Clock, subject.clone(), path)
            });
        }
    }
}
