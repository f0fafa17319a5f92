//! Deletes that take too little or too much.

use crate::contract::{Op, Scope, SessionKey};
use crate::mutants::edit::{appended, got, is_like, state_write};
use crate::mutants::store::Store;

mutants! {
    /// The cascade is off, so a deleted session's events return when its id is reused.
    events_survive_delete at "get_session/extra/events[*]" {
        After(|store, op| {
            revive(store, op, |old| appended(old).map(|_| old.clone()));
        })
    }

    /// State lies under a key that the delete misses.
    state_survives_delete at "get_session/extra/state[*]" {
        After(|store, op| revive(store, op, state_write))
    }

    /// The delete scans the wrong prefix for tracks.
    tracks_survive_delete at "get_session/extra/tracks[*]" {
        After(|store, op| {
            revive(store, op, |old| matches!(old, Op::AppendTrack { .. }).then(|| old.clone()));
        })
    }

    /// The set of ids that finds repeats outlives its session.
    event_ids_survive_delete at "get_session/missing/events[*]" {
        Instead(|store, op| {
            let (key, event) = appended(op)?;
            let mut earlier = store.history_of(key).filter_map(appended);
            earlier
                .any(|(_, old)| old.id == event.id && !old.partial)
                .then(|| store.right_answer.clone())
        })
    }

    /// An append is an upsert, which brings a deleted session back.
    append_revives_deleted at "append_event/accepted/error.not_found" {
        Before(|store, op| {
            if let Some((key, _)) =
                appended(op).filter(|(key, _)| store.keys().any(|old| old == *key))
            {
                store.apply(&Op::CreateSession { session: key.clone(), state: Default::default() });
            }
        })
    }

    /// The delete names only the session's id, and takes other users' sessions too.
    delete_ignores_owner at "get_session/missing/session" {
        After(|store, op| {
            delete_too(store, op, |asked, other| asked.id == other.id);
        })
    }

    /// The delete scans for a prefix with no end mark.
    delete_by_prefix at "get_session/missing/session" {
        After(|store, op| {
            delete_too(store, op, |asked, other| {
                asked.owner() == other.owner() && other.id.starts_with(&asked.id)
            });
        })
    }

    /// The id goes into `LIKE` unescaped.
    delete_by_pattern at "get_session/missing/session" {
        After(|store, op| {
            delete_too(store, op, |asked, other| {
                asked.owner() == other.owner() && is_like(&other.id, &asked.id)
            });
        })
    }

    /// The user's state goes with the session that wrote it.
    delete_takes_user_state at "get_session|list_shared_state/missing/state[*]" {
        After(|store, op| {
            let Op::DeleteSession { session } = op else { return };
            let written = store.history_of(session).flat_map(Op::state_changes);
            let keys = written
                .filter_map(|(key, _)| key.strip_prefix("user:"))
                .map(str::to_owned)
                .collect();
            store.apply(&Op::DeleteSharedState {
                scope: Scope::user(&session.app, &session.user),
                keys,
            });
        })
    }

    /// Summaries are not deleted with their session.
    summary_survives_delete at "get_session/extra/summaries[*]" {
        Instead(|store, op| {
            let key = op.session()?;
            if let (Op::DeleteSession { .. }, Some(old)) = (op, store.session(key)) {
                store.cache.insert((0, key.clone()), Some(old));
            }
            let mut answer = store.apply(op);
            if let (Some((.., session)), Some(Some(old))) =
                (got(op, &mut answer), store.cache.get(&(0, key.clone())))
            {
                session.summaries.extend(old.summaries.clone());
            }
            Some(answer)
        })
    }
}

/// After a create, repeats what `leftover` makes of the writes to earlier sessions of that id.
fn revive(store: &mut Store, op: &Op, leftover: fn(&Op) -> Option<Op>) {
    let Op::CreateSession { session, .. } = op else { return };
    let leftovers: Vec<Op> =
        store.history_of(session).filter(|old| *old != op).filter_map(leftover).collect();
    for write in leftovers {
        store.apply(&write);
    }
}

/// After a delete, deletes the other sessions that `is_hit`.
fn delete_too(store: &mut Store, op: &Op, is_hit: fn(&SessionKey, &SessionKey) -> bool) {
    let Op::DeleteSession { session: asked } = op else { return };
    let hit: Vec<SessionKey> = store.keys().filter(|other| is_hit(asked, other)).cloned().collect();
    for session in hit {
        store.apply(&Op::DeleteSession { session });
    }
}
