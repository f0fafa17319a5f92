//! Reaches the parts of operations and answers that defects change.

use serde_json::Value;

use crate::contract::{
    Event, JsonMap, Op, Outcome, Part, Session, SessionKey, Summary, TrackEvent, Window,
};

/// The session and the event of an append.
pub fn appended(op: &Op) -> Option<(&SessionKey, &Event)> {
    match op {
        Op::AppendEvent { session, event } => Some((session, event)),
        _ => None,
    }
}

/// The session and the window of a get, with its answer if the session exists.
pub fn got<'a>(
    op: &'a Op,
    answer: &'a mut Outcome,
) -> Option<(&'a SessionKey, &'a Window, &'a mut Session)> {
    match (op, answer) {
        (Op::GetSession { session, window }, Outcome::Session(Some(found))) => {
            Some((session, window, found))
        }
        _ => None,
    }
}

/// The same operation on another session.
pub fn redirected(op: &Op, to: &SessionKey) -> Op {
    let mut op = op.clone();
    if let Op::CreateSession { session, .. }
    | Op::GetSession { session, .. }
    | Op::DeleteSession { session }
    | Op::AppendEvent { session, .. }
    | Op::SetState { session, .. }
    | Op::DeleteState { session, .. }
    | Op::ClearState { session }
    | Op::Summarize { session, .. }
    | Op::GetSummary { session, .. }
    | Op::GetContext { session, .. }
    | Op::AppendTrack { session, .. }
    | Op::ReadTrack { session, .. } = &mut op
    {
        session.clone_from(to);
    }
    op
}

/// The state that an operation writes.
pub fn written_state(op: &mut Op) -> Option<&mut JsonMap> {
    match op {
        Op::CreateSession { state: values, .. }
        | Op::SetState { values, .. }
        | Op::SetSharedState { values, .. } => Some(values),
        Op::AppendEvent { event, .. } => Some(&mut event.state_delta),
        _ => None,
    }
}

/// A direct write of the state that `op` sets in its session.
pub fn state_write(op: &Op) -> Option<Op> {
    let set = op.state_changes().filter_map(|(key, value)| Some((key.clone(), value?.clone())));
    let values: JsonMap = set.collect();
    let session = op.session()?.clone();
    (!values.is_empty()).then_some(Op::SetState { session, values })
}

/// Changes `value` and everything in it, innermost first.
pub fn each_value(value: &mut Value, change: fn(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| each_value(item, change)),
        Value::Object(map) => map.values_mut().for_each(|item| each_value(item, change)),
        _ => {}
    }
    change(value);
}

pub fn texts(event: &mut Event) -> impl Iterator<Item = &mut String> {
    event.parts.iter_mut().filter_map(|part| match part {
        Part::Text(text) => Some(text),
        _ => None,
    })
}

pub fn says(event: &Event, test: impl Fn(&str) -> bool) -> bool {
    event.parts.iter().any(|part| matches!(part, Part::Text(text) if test(text)))
}

pub fn summaries(answer: &mut Outcome) -> Vec<&mut Summary> {
    match answer {
        Outcome::Session(Some(session)) => session.summaries.values_mut().collect(),
        Outcome::Summary(summary) => summary.iter_mut().collect(),
        Outcome::Context(Some(context)) => context.summary.iter_mut().collect(),
        _ => Vec::new(),
    }
}

pub fn tracks(answer: &mut Outcome) -> Vec<&mut Vec<TrackEvent>> {
    match answer {
        Outcome::Session(Some(session)) => session.tracks.values_mut().collect(),
        Outcome::Track(events) => vec![events],
        _ => Vec::new(),
    }
}

/// Whether `text` fits `pattern` under SQL's `LIKE`.
pub fn is_like(text: &str, pattern: &str) -> bool {
    let (mut text_rest, mut pattern_rest) = (text.chars(), pattern.chars());
    match (pattern_rest.next(), text_rest.next()) {
        (Some('%'), next) => {
            is_like(text, pattern_rest.as_str())
                || (next.is_some() && is_like(text_rest.as_str(), pattern))
        }
        (Some(wanted), Some(found)) if wanted == '_' || wanted == found => {
            is_like(text_rest.as_str(), pattern_rest.as_str())
        }
        (wanted, found) => wanted.is_none() && found.is_none(),
    }
}

pub fn sessions(answer: &mut Outcome) -> Vec<&mut Session> {
    match answer {
        Outcome::Session(session) => session.iter_mut().collect(),
        Outcome::Sessions(sessions) => sessions.iter_mut().collect(),
        _ => Vec::new(),
    }
}
