//! Expiry.

use crate::contract::{Event, Op, Outcome};
use crate::mutants::edit::got;

mutants! {
    /// Reads do not look at the expiry, and rely on a sweep that has not run.
    expired_session_served at "get_session/extra/session" {
        Instead(|store, op| {
            (store.ttl.is_some() && matches!(op, Op::GetSession { .. }))
                .then(|| store.peek_unexpired(op))
        })
    }

    /// The index of a user's sessions does not expire with them.
    expired_session_listed at "list_sessions/extra/sessions[*]" {
        Instead(|store, op| {
            (store.ttl.is_some() && matches!(op, Op::ListSessions { .. }))
                .then(|| store.peek_unexpired(op))
        })
    }

    /// App and user state are given no expiry.
    shared_state_never_expires at "get_session/extra/state[*]" {
        Answer(|store, op, answer| {
            let Some((.., session)) = got(op, answer).filter(|_| store.ttl.is_some()) else {
                return;
            };
            if let Outcome::Session(Some(unexpired)) = store.peek_unexpired(op) {
                session.state.extend(unexpired.state);
            }
        })
    }

    /// The expiry is set once, when the session is made.
    writes_do_not_renew at "get_session/missing/session" {
        Answer(|store, op, answer| {
            let Some(((.., session), ttl)) = got(op, answer).zip(store.ttl) else { return };
            if session.created_at + ttl <= store.now {
                *answer = Outcome::Session(None);
            }
        })
    }

    /// A read renews the session.
    reads_renew at "get_session/extra/session" {
        After(|store, op| {
            let Op::GetSession { session, .. } = op else { return };
            // A fragment is the one write that renews a session and changes nothing else.
            let event = Event { id: "read".to_owned(), partial: true, ..Event::default() };
            store.apply(&Op::AppendEvent { session: session.clone(), event });
        })
    }

    /// Each event has an expiry of its own, so a live session loses its oldest.
    old_events_expire_alone at "get_session/missing/events[*]" {
        Answer(|store, op, answer| {
            let Some(((key, _, session), ttl)) = got(op, answer).zip(store.ttl) else { return };
            session.events.retain(|event| {
                store.append_time(key, &event.id).is_none_or(|time| store.now < time + ttl)
            });
        })
    }
}
