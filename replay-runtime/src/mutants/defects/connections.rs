//! What a connection keeps to itself.

use crate::contract::{Op, Outcome, Session, Window};
use crate::mutants::edit::appended;
use crate::mutants::store::Store;

mutants! {
    /// A connection caches sessions, and only its own writes refresh them.
    stale_session_cache at "get_session/missing/events[*]" {
        Instead(|store, op| cached(store, op, Option::is_some))
    }

    /// A connection remembers that a session was missing.
    absence_cached at "get_session/missing/session" {
        Instead(|store, op| cached(store, op, Option::is_none))
    }

    /// An append saves the history that its connection last saw, and erases another's events.
    stale_connection_erases_events at "get_session/missing/events[*]" {
        Instead(|store, op| {
            let key = op.session()?;
            let slot = (store.connection, key.clone());
            if let (Some(_), Some(Some(seen))) = (appended(op), store.cache.get(&slot)) {
                let unseen = store.events(key).filter(|event| !seen.events.contains(event));
                store.forget_events(key, &unseen.map(|event| event.id.clone()).collect::<Vec<_>>());
            }
            let answer = store.apply(op);
            store.cache.insert(slot, store.session(key));
            Some(answer)
        })
    }

    /// The last append waits in a buffer that closing does not flush.
    last_append_lost_on_close at "get_session/missing/events[*]" {
        Closing(|store| {
            let last = store.history().next_back().filter(|last| appended(last).is_some()).cloned();
            store.forget(|old| Some(old) == last.as_ref());
        })
    }

    /// Deletes are kept only in memory, so the log brings the session back at the next start.
    delete_undone_by_reopen at "get_session/extra/session" {
        Closing(|store| {
            store.forget(|old| matches!(old, Op::DeleteSession { .. }));
        })
    }
}

/// Answers a get from the connection's cache, which holds the answers that it `keeps`.
fn cached(store: &mut Store, op: &Op, keeps: fn(&Option<Session>) -> bool) -> Option<Outcome> {
    let key = op.session()?;
    let slot = (store.connection, key.clone());
    if op.is_write() {
        store.cache.remove(&slot);
    }
    if !matches!(op, Op::GetSession { window, .. } if *window == Window::default()) {
        return None;
    }
    let session = store.cache.get(&slot).cloned().unwrap_or_else(|| store.session(key));
    if keeps(&session) {
        store.cache.insert(slot, session.clone());
    }
    Some(Outcome::Session(session))
}
