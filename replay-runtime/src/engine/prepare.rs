//! Completes a step's operation with what is known only when it runs.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::backends::inmemory::{Model, filter_matches};
use crate::contract::{Boundary, Event, Op, Outcome};
use crate::script::Call;

/// The store's id for each memory that a step has named.
#[derive(Clone, Default)]
pub struct MemoryIds(pub HashMap<String, String>);

impl MemoryIds {
    pub fn learn(&mut self, call: &Call, outcome: &Outcome) {
        let name = match &call.op {
            Op::UpdateMemory { id: name, .. } => Some(name),
            _ => call.bind.as_ref(),
        };
        if let (Some(name), Outcome::MemoryId(id)) = (name, outcome) {
            self.0.insert(name.clone(), id.clone());
        }
    }
}

/// The operation to send. `newer` holds a branch's own calls, which `model` has not seen.
pub fn complete<'a, 'n>(
    op: &'a Op,
    ids: &MemoryIds,
    model: &Model,
    newer: impl DoubleEndedIterator<Item = &'n Op>,
) -> Cow<'a, Op> {
    if !matches!(op, Op::UpdateMemory { .. } | Op::DeleteMemory { .. } | Op::Summarize { .. }) {
        return Cow::Borrowed(op);
    }
    let mut op = op.clone();
    match &mut op {
        Op::UpdateMemory { id, .. } | Op::DeleteMemory { id, .. } => {
            if let Some(known) = ids.0.get(id) {
                id.clone_from(known);
            }
        }
        Op::Summarize { session, request } => {
            let matches = |event: &&Event| filter_matches(&request.filter_key, &event.filter_key);
            let appended = newer.filter_map(|op| match op {
                Op::AppendEvent { session: to, event } if to == session && !event.partial => {
                    Some(event)
                }
                _ => None,
            });
            let last = appended
                .rev()
                .find(matches)
                .or_else(|| model.events(session).iter().map(|e| &**e).rfind(matches));
            if let Some(last) = last.filter(|_| request.boundary.last_event_id.is_empty()) {
                request.boundary =
                    Boundary { last_event_id: last.id.clone(), cutoff: last.timestamp };
            }
            if request.text.is_empty() {
                let (key, last) = (&request.filter_key, &request.boundary.last_event_id);
                request.text = format!("Summary of [{key}] up to [{last}]");
            }
        }
        _ => {}
    }
    Cow::Owned(op)
}
