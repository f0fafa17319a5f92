//! A session's own state.

use serde_json::Value;

use crate::contract::Op;
use crate::mutants::edit::{appended, got, sessions};

mutants! {
    /// A key that is already there is left alone, so it keeps its first value.
    state_value_not_overwritten at "get_session/changed/state[*]" {
        Answer(|store, op, answer| {
            let Some((key, _, session)) = got(op, answer) else { return };
            for (name, value) in store.history_of(key).rev().flat_map(Op::state_changes) {
                if let (Some(current), Some(older)) = (session.state.get_mut(name), value) {
                    current.clone_from(older);
                }
            }
        })
    }

    /// A delta is applied as a JSON merge patch, so old nested keys survive.
    delta_merged_into_objects at "get_session/extra/state[*]" {
        Instead(|store, op| {
            let (key, event) = appended(op).filter(|(_, event)| !event.partial)?;
            let mut values = store.session(key)?.state;
            values.retain(|name, old| match (old, event.state_delta.get(name)) {
                (Value::Object(old), Some(Value::Object(new))) => {
                    old.extend(new.clone());
                    true
                }
                _ => false,
            });
            let answer = store.apply(op);
            if !values.is_empty() && answer.error().is_none() {
                store.apply(&Op::SetState { session: key.clone(), values });
            }
            Some(answer)
        })
    }

    /// Null removes a key, in a store that promises to keep it.
    null_removes_key at "get_session/missing/state[*]", with null_in_delta: deletes {
        Switch
    }

    /// A delta replaces the whole state.
    delta_replaces_state at "get_session/missing/state[*]" {
        Before(|store, op| {
            if let Some((key, _)) = appended(op).filter(|(_, event)| !event.state_delta.is_empty())
            {
                store.apply(&Op::ClearState { session: key.clone() });
            }
        })
    }

    /// State is rebuilt from the events' deltas, so a deleted key returns.
    deleted_key_returns at "get_session/extra/state[*]" {
        Reading(|session| {
            for (name, value) in session.events.iter().rev().flat_map(|event| &event.state_delta) {
                session.state.entry(name).or_insert_with(|| value.clone());
            }
        })
    }

    /// Temporary keys are trimmed only on the caller's copy.
    temporary_keys_stored at "get_session/extra/state[*]", with temp_keys: stored {
        Switch
    }

    /// Temporary keys are kept out of the state, and stay in the stored event's delta.
    temporary_keys_left_in_delta at "get_session/extra/events[*].state_delta[*]",
    with temp_keys: stored {
        Answer(|_, _, answer| {
            sessions(answer)
                .into_iter()
                .for_each(|session| session.state.retain(|name, _| !name.starts_with("temp:")));
        })
    }

    /// A fragment's delta applies, though the fragment is dropped.
    partial_delta_applied at "get_session/changed|extra/state[*]", with partial_delta: applied {
        Switch
    }

    /// The state and the stored deltas share objects, so a later write changes history.
    state_aliases_old_deltas at "get_session/changed|missing|extra/events[*].state_delta[*]" {
        Reading(|session| {
            for (name, value) in session.events.iter_mut().flat_map(|event| &mut event.state_delta)
            {
                session.state.get(name).inspect(|current| value.clone_from(current));
            }
        })
    }

    /// Sessions that are made with no state all get the same default map.
    default_state_aliased at "get_session/extra/state[*]" {
        Answer(|store, op, answer| {
            let Some((key, _, session)) = got(op, answer) else { return };
            let bare = store
                .history()
                .filter(|old| matches!(old, Op::CreateSession { state, .. } if state.is_empty()));
            let bare: Vec<_> = bare.filter_map(Op::session).collect();
            if bare.contains(&key) {
                session.state.extend(
                    bare.iter()
                        .filter_map(|other| store.session(other))
                        .flat_map(|other| other.state),
                );
            }
        })
    }

    /// Clearing a session's state deletes every key that it shows, shared ones too.
    clear_takes_shared_state at "get_session/missing/state[*]" {
        After(|store, op| {
            let Op::ClearState { session } = op else { return };
            let keys = store
                .session(session)
                .into_iter()
                .flat_map(|left| left.state)
                .map(|(key, _)| key)
                .collect();
            store.apply(&Op::DeleteState { session: session.clone(), keys });
        })
    }
}
