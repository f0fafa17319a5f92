//! What the closing read already tells about the order of concurrent calls.
//!
//! A list of events gives the order of their appends, and a key's last value names its last
//! writer. Most blocks are left with a single order to try.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::closing::{Closing, Home};
use super::observed::Observed;
use super::oracle::Oracle;
use crate::contract::dialect::{
    AppendToMissing, CreateExisting, EventOrder, NullInDelta, SharedKeys, TempKeys,
};
use crate::contract::json::equal;
use crate::contract::{Dialect, Event, Op, Scope, Session, SessionKey, Subject, TrackEvent};

/// How a call's place in the order matters.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It changes nothing, so it may go wherever its answer fits.
    Observer,
    /// A write that commutes with every other that the edges leave unordered.
    Settled,
    /// A write whose place has to be searched for.
    Contested,
    /// The same, and its effect or answer depends on what settled writes have done.
    Dependent,
}

/// Calls are numbered lane after lane.
pub struct Constraints {
    pub roles: Vec<Role>,
    /// For each call, the calls that must come after it.
    pub followers: Vec<Vec<usize>>,
    /// Events keep their ids and no two appends share one, so what an event holds cannot depend
    /// on the order.
    pub events_are_distinct: bool,
}

struct Analysis<'a> {
    oracle: &'a Oracle,
    dialect: Dialect,
    ids_are_kept: bool,
    /// Each call with its lane.
    calls: Vec<(usize, &'a Observed<'a>)>,
    /// Writes that may or may not have had their effect.
    doubtful: HashSet<usize>,
    /// Repeats that the store ignores.
    inert: HashSet<usize>,
    found: Constraints,
}

/// A call, and the value that it gives a key, or none if it deletes it.
type KeyWrite<'a> = (usize, Option<&'a Value>);

pub fn derive(oracle: &Oracle, lanes: &[Vec<Observed>], closing: &[Observed]) -> Constraints {
    let numbered = lanes
        .iter()
        .enumerate()
        .flat_map(|(lane, calls)| calls.iter().map(move |call| (lane, call)));
    let calls: Vec<_> = numbered.collect();
    let role = |(_, call): &(usize, &Observed)| match call.op.is_write()
        && call.outcome.error().is_none()
    {
        true => Role::Settled,
        false => Role::Observer,
    };
    let ids_are_kept = oracle.terms.keeps("events[*].id");
    let found = Constraints {
        roles: calls.iter().map(role).collect(),
        followers: vec![Vec::new(); calls.len()],
        events_are_distinct: ids_are_kept,
    };
    let dialect = oracle.terms.profile.dialect;
    let mut analysis = Analysis {
        oracle,
        dialect,
        ids_are_kept,
        calls,
        doubtful: HashSet::new(),
        inert: HashSet::new(),
        found,
    };

    let closing = Closing::new(closing);
    let mut by_subject: HashMap<Subject, Vec<usize>> = HashMap::new();
    for index in analysis.writes() {
        by_subject.entry(analysis.op(index).subject()).or_default().push(index);
    }
    for (subject, writes) in &by_subject {
        match subject {
            Subject::Session(key) => {
                analysis.session(key, writes, closing.session(key));
                analysis.tracks(key, writes, &closing);
            }
            _ => analysis.memories(writes),
        }
    }
    analysis.state(&closing);
    analysis.found
}

impl<'a> Analysis<'a> {
    fn op(&self, index: usize) -> &'a Op {
        &self.calls[index].1.op
    }

    fn writes(&self) -> Vec<usize> {
        (0..self.calls.len()).filter(|index| self.found.roles[*index] != Role::Observer).collect()
    }

    fn span_lanes(&self, calls: &[usize]) -> bool {
        calls.iter().any(|index| self.calls[*index].0 != self.calls[calls[0]].0)
    }

    fn contest(&mut self, calls: &[usize]) {
        for index in calls {
            if self.found.roles[*index] == Role::Settled {
                self.found.roles[*index] = Role::Contested;
            }
        }
    }

    /// Orders the calls of each group of one as `seen` lists them, and contests larger groups.
    fn chain<K: Eq + std::hash::Hash>(
        &mut self,
        groups: &HashMap<K, Vec<usize>>,
        seen: impl Iterator<Item = (K, bool)>,
    ) {
        let mut previous = None::<usize>;
        let mut placed = HashSet::new();
        for (key, follows_previous) in seen {
            previous = previous.filter(|_| follows_previous);
            if let Some(&[call]) = groups.get(&key).map(Vec::as_slice)
                && placed.insert(call)
                && let Some(previous) = previous.replace(call)
            {
                self.found.followers[previous].push(call);
            }
        }
    }

    fn session(&mut self, key: &SessionKey, writes: &[usize], seen: Option<&Session>) {
        let is_reset = |op: &Op| {
            matches!(
                op,
                Op::CreateSession { .. } | Op::DeleteSession { .. } | Op::ClearState { .. }
            )
        };
        let has_resets = writes.iter().any(|index| is_reset(self.op(*index)));
        let is_shared = self.span_lanes(writes);
        let ids_are_kept = self.ids_are_kept;
        let identity = |event: &Event| {
            if ids_are_kept { event.id.clone() } else { format!("{:?}", event.parts) }
        };

        let mut events: HashMap<String, Vec<usize>> = HashMap::new();
        let mut is_unclear = false;
        let old_events = self.oracle.model.events(key).iter().filter(|_| !ids_are_kept);
        let old_contents: HashSet<String> = old_events.map(|event| identity(event)).collect();
        for &index in writes {
            match self.op(index) {
                Op::AppendEvent { event, .. } => {
                    let namesakes = events.entry(identity(event)).or_default();
                    let is_retry = namesakes.first().is_some_and(|first| {
                        self.calls[*first].0 == self.calls[index].0
                            && self.op(*first) == self.op(index)
                    });
                    if is_retry
                        && ids_are_kept
                        && !has_resets
                        && self.dialect.same_event_id.ignores_repeats()
                    {
                        self.inert.insert(index);
                        continue;
                    }
                    let is_old = self.oracle.model.has_event(key, &event.id)
                        || old_contents.contains(&identity(event));
                    // An old identity counts twice, so that it is given no place in the chain.
                    namesakes.extend(std::iter::repeat_n(index, 1 + usize::from(is_old)));
                    if event.partial || self.dialect.append_to_missing != AppendToMissing::NotFound
                    {
                        self.doubtful.insert(index);
                    }
                }

                Op::Summarize { .. } if is_shared => self.found.roles[index] = Role::Dependent,
                Op::CreateSession { .. }
                    if self.dialect.create_existing != CreateExisting::Refused =>
                {
                    self.doubtful.insert(index);
                }
                _ => {}
            }
        }
        for namesakes in events.values().filter(|calls| calls.len() > 1) {
            self.doubtful.extend(namesakes);
            self.found.events_are_distinct = false;
            is_unclear = true;
        }
        if is_shared && (has_resets || is_unclear) {
            self.contest(writes);
            self.doubtful.extend(writes.iter().filter(|_| has_resets));
        }
        let Some(seen) = seen else { return };
        let (dialect, unit) = (self.dialect, self.dialect.time_precision.unit());
        let listed = seen.events.iter().enumerate().map(|(place, event)| {
            let ties = |before: usize| {
                seen.events[before].timestamp.truncated(unit) == event.timestamp.truncated(unit)
            };
            (
                identity(event),
                dialect.event_order == EventOrder::Append || place.checked_sub(1).is_some_and(ties),
            )
        });
        self.chain(&events, listed);
    }

    fn tracks(&mut self, key: &SessionKey, writes: &[usize], closing: &Closing) {
        let ids_are_kept = self.oracle.terms.keeps("tracks[*][*].id");
        let identity = |track: &String, event: &TrackEvent| {
            (track.clone(), if ids_are_kept { event.id.clone() } else { event.payload.to_string() })
        };
        let mut appends: HashMap<_, Vec<usize>> = HashMap::new();
        for &index in writes {
            if let Op::AppendTrack { event, .. } = self.op(index) {
                appends.entry(identity(&event.track, event)).or_default().push(index);
            }
        }
        if appends.is_empty() {
            return;
        }
        for old in self.oracle.model.track_events(key) {
            // As for events, an old identity counts twice.
            appends.entry(identity(&old.track, old)).and_modify(|calls| calls.push(calls[0]));
        }
        if appends.values().any(|calls| calls.len() > 1) && self.span_lanes(writes) {
            self.contest(writes);
        }
        for (name, track) in closing.tracks(key) {
            self.chain(&appends, track.iter().map(|event| (identity(name, event), true)));
        }
    }

    fn memories(&mut self, writes: &[usize]) {
        let is_about_memory = |index: &usize| self.op(*index).state_changes().next().is_none();
        let writes: Vec<usize> = writes.iter().copied().filter(is_about_memory).collect();
        let mut texts = HashSet::new();
        let all_commute = writes.iter().all(|index| match self.op(*index) {
            Op::AddMemory { memory, .. } => texts.insert(&memory.text),
            _ => false,
        });
        if !all_commute && self.span_lanes(&writes) {
            self.contest(&writes);
        }
    }

    fn state(&mut self, closing: &Closing) {
        let mut writers: HashMap<(Home, &str), Vec<KeyWrite>> = HashMap::new();
        for index in self.writes().into_iter().filter(|index| !self.inert.contains(index)) {
            let op = self.op(index);
            let deletes = matches!(op, Op::AppendEvent { .. })
                && self.dialect.null_in_delta == NullInDelta::Deletes;
            for (key, value) in op.state_changes() {
                let value = value.filter(|value| !(deletes && value.is_null()));
                if let Some(place) = self.home(op, key) {
                    writers.entry(place).or_default().push((index, value));
                }
            }
        }
        // A create answers with shared state, so it sees what other lanes write there.
        if writers.keys().any(|(home, _)| matches!(home, Home::Shared(_))) {
            for index in self.writes() {
                if matches!(self.op(index), Op::CreateSession { .. }) {
                    self.found.roles[index] = Role::Dependent;
                }
            }
        }
        let is_watched =
            self.found.roles.iter().any(|role| matches!(role, Role::Observer | Role::Dependent));
        for ((home, key), writes) in writers {
            let calls: Vec<usize> = writes.iter().map(|(index, _)| *index).collect();
            if !self.span_lanes(&calls) {
                continue;
            }
            let last_value = closing
                .value(&home, key)
                .filter(|_| !calls.iter().any(|call| self.doubtful.contains(call)));
            let could_be_last = |(_, value): &&(usize, Option<&Value>)| match (value, last_value) {
                (Some(written), Some(Some(seen))) => equal(written, seen),
                (written, Some(seen)) => written.is_none() && seen.is_none(),
                (_, None) => true,
            };
            let candidates: Vec<usize> =
                writes.iter().filter(could_be_last).map(|(index, _)| *index).collect();
            if let [last] = candidates[..] {
                calls
                    .iter()
                    .filter(|call| **call != last)
                    .for_each(|call| self.found.followers[*call].push(last));
            }
            if is_watched || candidates.len() > 1 {
                self.contest(&calls);
            }
        }
    }

    fn home(&self, op: &'a Op, key: &'a str) -> Option<(Home<'a>, &'a str)> {
        let Some(session) = op.session() else {
            let (Op::SetSharedState { scope, .. } | Op::DeleteSharedState { scope, .. }) = op
            else {
                return None;
            };
            return Some((Home::Shared(scope.clone()), key));
        };
        match Scope::of_key(session, key) {
            Some((scope, name)) if self.dialect.shared_keys == SharedKeys::Routed => {
                Some((Home::Shared(scope), name))
            }
            _ if key.starts_with("temp:") && self.dialect.temp_keys == TempKeys::Dropped => None,
            _ => Some((Home::Session(session), key)),
        }
    }
}
