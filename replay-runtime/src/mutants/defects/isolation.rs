//! One tenant's data that reaches another.

use crate::contract::{Op, Outcome, Session, SessionKey, UserKey};
use crate::mutants::edit::{appended, got, is_like, redirected};
use crate::mutants::store::Store;

mutants! {
    /// Events are selected by session id alone.
    events_selected_by_session_id at "get_session/extra/events[*]" {
        Answer(|store, op, answer| {
            leak(
                store,
                op,
                answer,
                |own, other| own.id == other.id,
                |own, other| own.events.extend(other.events),
            );
        })
    }

    /// The query for events leaves out the app.
    events_shared_between_apps at "get_session/extra/events[*]" {
        Answer(|store, op, answer| {
            let is_namesake = |own: &SessionKey, other: &SessionKey| {
                (&own.user, &own.id) == (&other.user, &other.id)
            };
            leak(store, op, answer, is_namesake, |own, other| own.events.extend(other.events));
        })
    }

    /// Tracks are selected by session id alone.
    tracks_selected_by_session_id at "get_session/extra/tracks[*]" {
        Answer(|store, op, answer| {
            leak(
                store,
                op,
                answer,
                |own, other| own.id == other.id,
                |own, other| own.tracks.extend(other.tracks),
            );
        })
    }

    /// User state is keyed by the app alone.
    user_state_shared_by_app at "get_session/extra/state[*]" {
        Answer(|store, op, answer| {
            leak(
                store,
                op,
                answer,
                |own, other| own.app == other.app,
                |own, other| {
                    own.state.extend(
                        other.state.into_iter().filter(|(name, _)| name.starts_with("user:")),
                    );
                },
            );
        })
    }

    /// A get finds a session by its id, and does not check the owner.
    get_ignores_owner at "get_session/extra/session" {
        Answer(|store, op, answer| {
            let (Op::GetSession { session, .. }, Outcome::Session(None)) = (op, &answer) else {
                return;
            };
            if let Some(other) = store.keys().find(|other| other.id == session.id) {
                *answer = store.peek(&redirected(op, other));
            }
        })
    }

    /// An event's id is the table's primary key, so no other session can use it.
    event_ids_unique_across_sessions at "get_session/missing/events[*]" {
        Instead(|store, op| {
            let (key, event) = appended(op)?;
            let is_taken =
                store.keys().any(|other| other != key && store.has_event(other, &event.id));
            is_taken.then(|| store.right_answer.clone())
        })
    }

    /// The user's name goes into `LIKE` unescaped.
    memories_listed_by_pattern at "list_memories/extra/memories[*]" {
        Answer(|store, op, answer| {
            let (Op::ListMemories { owner }, Outcome::Memories(own)) = (op, answer) else { return };
            let is_hit = |other: &&UserKey| {
                *other != owner && other.app == owner.app && is_like(&other.user, &owner.user)
            };
            own.extend(
                store.owners().find(is_hit).into_iter().flat_map(|other| store.memories(other)),
            );
        })
    }

    /// A memory is deleted by its id, whoever asks.
    memory_delete_ignores_owner at "list_memories/missing/memories[*]" {
        After(|store, op| {
            let Op::DeleteMemory { id, .. } = op else { return };
            for owner in store.owners().cloned().collect::<Vec<_>>() {
                store.apply(&Op::DeleteMemory { owner, id: id.clone() });
            }
        })
    }

    /// An update's metadata can replace the owner's fields, which moves the memory to another user.
    metadata_moves_memory at "list_memories/missing|extra/memories[*]" {
        After(|store, op| {
            let Op::UpdateMemory { owner, id, patch } = op else { return };
            let named = patch
                .metadata
                .iter()
                .flatten()
                .find(|(field, _)| ["user", "user_id"].contains(&field.as_str()));
            let Some(user) = named.and_then(|(_, user)| user.as_str()) else { return };
            for memory in store.memories(owner).into_iter().filter(|memory| memory.id == *id) {
                store.apply(&Op::DeleteMemory { owner: owner.clone(), id: id.clone() });
                store.apply(&Op::AddMemory { owner: UserKey::new(&owner.app, user), memory });
            }
        })
    }

    /// Summaries are keyed by user, so they show in the user's other sessions.
    summary_under_wrong_session at "get_session/extra/summaries[*]" {
        Answer(|store, op, answer| {
            leak(
                store,
                op,
                answer,
                |own, other| own.owner() == other.owner(),
                |own, other| own.summaries.extend(other.summaries),
            );
        })
    }
}

/// Lets a get `take` from the other sessions that its query also `matches`.
fn leak(
    store: &Store,
    op: &Op,
    answer: &mut Outcome,
    matches: fn(&SessionKey, &SessionKey) -> bool,
    take: fn(&mut Session, Session),
) {
    let Some((key, _, own)) = got(op, answer) else { return };
    let others = store.keys().filter(|other| *other != key && matches(key, other));
    others.filter_map(|other| store.session(other)).for_each(|other| take(own, other));
}
