//! Reads and writes with no lock around them. A barrier makes two branches overlap.

use crate::contract::{Op, Outcome};
use crate::mutants::edit::{appended, got};
use crate::mutants::store::{Store, failure};

mutants! {
    /// Each append saves the whole list of events, so the later of two erases the other.
    racing_appends_lose_one at "get_session/missing/events[*]" {
        Racing(|store, op, meanwhile| {
            appended(op)?;
            overwrite(store, op, meanwhile)
        })
    }

    /// The list of tracks is saved whole, so the later of two appends hides the other's track.
    racing_tracks_lose_one at "get_session/missing/tracks[*]" {
        Racing(|store, op, meanwhile| {
            matches!(op, Op::AppendTrack { .. }).then(|| overwrite(store, op, meanwhile))?
        })
    }

    /// An update saves the whole memory that it read, and undoes another's change.
    racing_memory_updates_lose_one at "list_memories/changed|missing/memories[*].*" {
        Racing(|store, op, meanwhile| {
            matches!(op, Op::UpdateMemory { .. }).then(|| overwrite(store, op, meanwhile))?
        })
    }

    /// Checking for an id and taking it are two steps, so two callers both get it.
    racing_creates_both_succeed at "create_session/accepted/error.already_exists" {
        Racing(|store, op, meanwhile| {
            matches!(op, Op::CreateSession { .. }).then(|| overwrite(store, op, meanwhile))?
        })
    }

    /// State is one blob, so the later of two writes drops the other's keys.
    racing_deltas_lose_keys at "get_session/missing/state[*]" {
        Racing(|store, op, meanwhile| {
            drop_keys(
                store,
                op,
                meanwhile.iter().filter(|other| other.session() == op.session()),
                "",
            )
        })
    }

    /// The lock is the session's, so writes through two sessions lose each other's user state.
    racing_sessions_lose_user_state at "get_session/missing/state[*]" {
        Racing(|store, op, meanwhile| {
            drop_keys(
                store,
                op,
                meanwhile.iter().filter(|other| other.session() != op.session()),
                "user:",
            )
        })
    }

    /// Checking for a repeat and inserting are two steps, so two senders store one event twice.
    racing_repeats_both_stored at "get_session/duplicated/events[*]", with same_event_id: appended {
        Racing(|store, op, meanwhile| {
            let (key, event) = appended(op)?;
            (store.has_event(key, &event.id) && !meanwhile.contains(op))
                .then(|| store.right_answer.clone())
        })
    }

    /// Two appends take the same next position, and the unique index refuses the second.
    racing_appends_collide at "append_event/refused/error.other" {
        Racing(|_, op, meanwhile| {
            let (key, _) = appended(op)?;
            meanwhile
                .iter()
                .filter_map(appended)
                .any(|(to, _)| to == key)
                .then(|| failure("duplicate key"))
        })
    }

    /// Under contention, appends are batched and flushed backwards.
    contended_appends_reversed at "get_session/moved/events[*]" {
        Racing(|store, op, meanwhile| {
            let key = op.session()?;
            let mut answer = store.apply(op);
            if appended(op).is_some()
                && meanwhile.iter().filter_map(appended).any(|(to, _)| to == key)
            {
                store.cache.insert((0, key.clone()), None);
            }
            if let Some((.., session)) =
                got(op, &mut answer).filter(|_| store.cache.contains_key(&(0, key.clone())))
            {
                session.events.reverse();
            }
            Some(answer)
        })
    }
}

/// Erases the writes like `op` that came to its session or user since it read.
fn overwrite(store: &mut Store, op: &Op, meanwhile: &[Op]) -> Option<Outcome> {
    let is_alike = |other: &Op| other.name() == op.name() && other.subject() == op.subject();
    store.forget(|old| meanwhile.contains(old) && is_alike(old));
    None
}

/// Lets a write to keys with `prefix` delete those that `others` have written since it read.
fn drop_keys<'a>(
    store: &mut Store,
    op: &Op,
    others: impl Iterator<Item = &'a Op>,
    prefix: &str,
) -> Option<Outcome> {
    op.state_changes().find(|(key, _)| key.starts_with(prefix))?;
    let written = others.flat_map(Op::state_changes).map(|(key, _)| key.clone());
    let keys: Vec<String> = written.filter(|key| key.starts_with(prefix)).collect();
    if !keys.is_empty() {
        store.apply(&Op::DeleteState { session: op.session()?.clone(), keys });
    }
    None
}
