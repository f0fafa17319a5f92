use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use crate::contract::dialect::{EventOrder, SameEventId, UpdatedTime, WindowStart};
use crate::contract::{
    Boundary, Context, Dialect, Error, ErrorKind, Event, JsonMap, Result, Summary, SummaryRequest,
    Timestamp, TrackEvent, Window,
};

/// What the model keeps for one session.
#[derive(Clone, Default)]
pub struct StoredSession {
    pub state: JsonMap,
    /// In reading order.
    pub events: Vec<Arc<Event>>,
    pub ids: HashSet<Arc<str>>,
    pub summaries: BTreeMap<String, Summary>,
    pub tracks: BTreeMap<String, Vec<TrackEvent>>,
    pub created_at: Timestamp,
    pub renewed_at: Timestamp,
    /// The time and the model's tick at the last change to its events or state.
    pub touched: (Timestamp, u64),
}

impl StoredSession {
    pub fn new(now: Timestamp, tick: u64) -> Self {
        Self { created_at: now, touched: (now, tick), ..Self::default() }
    }

    pub fn touch(&mut self, now: Timestamp, tick: u64) {
        self.touched = (now, tick);
    }

    pub fn updated_at(&self, dialect: &Dialect) -> Timestamp {
        match (dialect.updated_time, self.events.last()) {
            (UpdatedTime::LastEvent, Some(last)) => last.timestamp,
            (UpdatedTime::LastEvent, None) => self.created_at,
            (UpdatedTime::Clock, _) => self.touched.0,
        }
    }

    /// Stores an event, or gives `false` for a repeat that is ignored.
    pub fn store(&mut self, event: Event, dialect: &Dialect) -> Result<bool> {
        let mut place = self.events.len();
        if !self.ids.insert(event.id.as_str().into()) {
            let old = self.events.iter().rposition(|old| old.id == event.id);
            let old = old.expect("every id belongs to an event");
            match dialect.same_event_id {
                same if same.ignores_repeats()
                    && self.events.iter().rev().any(|old| **old == event) =>
                {
                    return Ok(false);
                }
                SameEventId::Ignored => {
                    return Err(Error::new(ErrorKind::Conflict, "another event has this id"));
                }
                SameEventId::Refused => {
                    return Err(Error::new(ErrorKind::AlreadyExists, "the event exists"));
                }
                SameEventId::Appended | SameEventId::AppendedUnlessEqual => {}
                SameEventId::Overwritten => {
                    self.events.remove(old);
                    place = old;
                }
            }
        }
        if dialect.event_order == EventOrder::Timestamp {
            let time = |event: &Event| event.timestamp.truncated(dialect.time_precision.unit());
            let first = self.events.partition_point(|other| time(other) < time(&event));
            let last = self.events.partition_point(|other| time(other) <= time(&event));
            place = place.clamp(first, last);
        }
        self.events.insert(place, Arc::new(event));
        Ok(true)
    }

    pub fn window(&self, window: &Window, dialect: &Dialect) -> Vec<Event> {
        let unit = dialect.time_precision.unit();
        let mut kept = windowed(&self.events, window, unit, |event| event.timestamp);
        let cut = window.page.is_none() && (window.after.is_some() || window.recent.is_some());
        if cut && dialect.window_start == WindowStart::UserTurn && !kept.is_empty() {
            let is_user = |index: &usize| self.events[*index].role == "user";
            kept = match (kept.iter().position(is_user), (0..kept[0]).rfind(is_user)) {
                (Some(first), _) => kept.split_off(first),
                (None, Some(before)) => std::iter::once(before).chain(kept).collect(),
                (None, None) => Vec::new(),
            };
        }
        kept.into_iter().map(|index| Event::clone(&self.events[index])).collect()
    }

    /// How many events lie at or before `boundary`.
    fn covered_by(&self, boundary: &Boundary) -> Option<usize> {
        if boundary.last_event_id.is_empty() {
            return Some(0);
        }
        self.events.iter().position(|event| event.id == boundary.last_event_id).map(|last| last + 1)
    }

    pub fn summarize(&mut self, id: &str, request: &SummaryRequest, now: Timestamp) -> Result<()> {
        let SummaryRequest { filter_key, text, topics, boundary, force } = request.clone();
        let end = self.covered_by(&boundary).ok_or_else(|| {
            Error::new(ErrorKind::Invalid, "the boundary names no event of the session")
        })?;
        let old = self.summaries.get(&filter_key);
        let start = old.and_then(|old| self.covered_by(&old.boundary)).unwrap_or(0);
        let Some(newly_covered) = self.events.get(start..end) else {
            return Ok(());
        };
        let has_news = newly_covered.iter().any(|e| filter_matches(&filter_key, &e.filter_key));
        let repeats =
            old.is_some_and(|old| start == end && old.text == text && old.topics == topics);
        if (has_news || force) && !repeats {
            let summary = Summary {
                session_id: id.to_owned(),
                filter_key: filter_key.clone(),
                text,
                topics,
                version: old.map_or(1, |old| old.version + 1),
                boundary,
                updated_at: now,
            };
            self.summaries.insert(filter_key, summary);
        }
        Ok(())
    }

    pub fn context(&self, filter_key: &str) -> Context {
        let summary = self.summaries.get(filter_key).cloned();
        let start = summary.as_ref().and_then(|s| self.covered_by(&s.boundary)).unwrap_or(0);
        let matching =
            self.events[start..].iter().filter(|e| filter_matches(filter_key, &e.filter_key));
        Context { summary, events: matching.map(|event| Event::clone(event)).collect() }
    }
}

/// Whether one slash path is the other, or an ancestor of it. The empty key is the root.
pub fn filter_matches(a: &str, b: &str) -> bool {
    let is_ancestor = |above: &str, below: &str| {
        above.is_empty() || below.strip_prefix(above).is_some_and(|rest| rest.starts_with('/'))
    };
    a == b || is_ancestor(a, b) || is_ancestor(b, a)
}

/// The indexes of the items that `window` keeps, in a store whose times step by `unit`.
pub fn windowed<T>(
    items: &[T],
    window: &Window,
    unit: Duration,
    time: impl Fn(&T) -> Timestamp,
) -> Vec<usize> {
    let from = window.after.map(|after| after.truncated(unit));
    let late_enough = |index: &usize| from.is_none_or(|from| from <= time(&items[*index]));
    let newest_first = (0..items.len()).rev().filter(late_enough);
    let mut kept: Vec<usize> = newest_first.take(window.recent.unwrap_or(usize::MAX)).collect();
    kept.reverse();
    match window.page {
        Some(page) => kept.into_iter().skip(page.offset).take(page.limit).collect(),
        None => kept,
    }
}
