//! Session lists.

use crate::contract::{Op, Outcome, Page, Session, SessionKey};
use crate::mutants::edit::is_like;

mutants! {
    /// The index of a user's sessions is never written.
    list_always_empty at "list_sessions/missing/sessions[*]" {
        Listing(Vec::clear)
    }

    /// Sessions are listed in the order of a hash's fields.
    list_in_id_order at "list_sessions/moved/sessions[*]" {
        Listing(|sessions| sessions.sort_by(|a, b| a.id.cmp(&b.id)))
    }

    /// Sessions are sorted by when they were made, and not by their last update.
    list_in_created_order at "list_sessions/moved/sessions[*]" {
        Listing(|sessions| {
            sessions.sort_by_key(|session| std::cmp::Reverse(session.created_at));
        })
    }

    /// Listed sessions lack app and user state.
    list_omits_shared_state at "list_sessions/missing/state[*]" {
        Listing(|sessions| {
            let is_shared = |name: &str| name.starts_with("app:") || name.starts_with("user:");
            sessions
                .iter_mut()
                .for_each(|session| session.state.retain(|name, _| !is_shared(name)));
        })
    }

    /// A session's id is taken from its key by splitting at the last colon.
    listed_ids_cut_at_separator at "list_sessions/*/sessions[*]|id" {
        Listing(|sessions| {
            for session in sessions {
                session.id = session.id.rsplit(':').next().unwrap_or_default().to_owned();
            }
        })
    }

    /// The user's name goes into `LIKE` unescaped.
    list_matches_user_as_pattern at "list_sessions/extra|duplicated/sessions[*]" {
        Answer(|store, op, answer| {
            let (Op::ListSessions { owner, page: None }, Outcome::Sessions(own)) = (op, answer)
            else {
                return;
            };
            let others = store.keys().filter(|key| key.app == owner.app && key.user != owner.user);
            own.extend(
                others
                    .filter(|key| is_like(&key.user, &owner.user))
                    .filter_map(|key| store.session(key)),
            );
        })
    }

    /// A delete leaves the session in the user's index.
    deleted_session_listed at "list_sessions/extra/sessions[*]" {
        Answer(|store, op, answer| {
            let (Op::ListSessions { owner, page: None }, Outcome::Sessions(own)) = (op, answer)
            else {
                return;
            };
            for key in
                store.keys().filter(|key| key.owner() == *owner && store.session(key).is_none())
            {
                let SessionKey { app, user, id } = key.clone();
                own.push(Session { app, user, id, ..Session::default() });
            }
        })
    }

    /// Each page after the first starts one session late.
    list_pages_skip_one at "list_sessions(page)/missing/sessions[*]" {
        Request(|op| {
            if let Op::ListSessions { page: Some(Page { offset: offset @ 1.., .. }), .. } = op {
                *offset += 1;
            }
        })
    }
}
