//! Different ids and keys that the store takes for one.

use std::collections::HashSet;

use serde_json::json;

use crate::contract::{Op, SessionKey, TrackEvent};
use crate::mutants::edit::got;

mutants! {
    /// The collation ignores case.
    session_ids_ignore_case at "create_session/refused/error.already_exists" {
        Naming(|key| format!("{key:?}").to_lowercase())
    }

    /// The collation ignores accents.
    session_ids_ignore_accents at "create_session/refused/error.already_exists" {
        Naming(|key| format!("{key:?}").replace('é', "e"))
    }

    /// The collation ignores trailing spaces.
    session_ids_ignore_padding at "create_session/refused/error.already_exists" {
        Naming(|key| format!("{:?}", [&key.app, &key.user, &key.id].map(|part| part.trim_end())))
    }

    /// App, user and id are joined with slashes, unescaped.
    key_parts_joined at "create_session/refused/error.already_exists" {
        Naming(|key| format!("{}/{}/{}", key.app, key.user, key.id))
    }

    /// An id is made fit for a file name by replacing what is not allowed there.
    session_ids_sanitised at "create_session/refused/error.already_exists" {
        Naming(|key| {
            format!("{:?}", (key.owner(), key.id.replace(['/', '\\', ':', '*', '?'], "_")))
        })
    }

    /// The index holds an id's first 191 characters.
    long_session_ids_cut at "create_session/refused/error.already_exists" {
        Naming(|key| {
            format!(
                "{:?}",
                [&key.app, &key.user, &key.id]
                    .map(|part| part.chars().take(191).collect::<String>())
            )
        })
    }

    /// User state lies where a session named `user` would, so its state shows in the others.
    session_named_user_is_shared at "get_session/extra/state[*]" {
        Answer(|store, op, answer| {
            let Some((key, _, session)) = got(op, answer) else { return };
            let namesake = store.session(&SessionKey { id: "user".to_owned(), ..key.clone() });
            session.state.extend(namesake.into_iter().flat_map(|namesake| namesake.state));
        })
    }

    /// State keys that differ in case are one row.
    state_keys_ignore_case at "get_session/missing/state[*]" {
        Reading(|session| {
            let mut seen = HashSet::new();
            session.state.retain(|name, _| seen.insert(name.to_lowercase()));
        })
    }

    /// State keys that start with an underscore are taken for the store's own.
    underscore_keys_hidden at "get_session/missing/state[*]" {
        Reading(|session| {
            session.state.retain(|name, _| !name.starts_with('_'));
        })
    }

    /// A state key is used as a JSON path, so one with a dot lands elsewhere.
    dotted_keys_nested at "get_session/missing/state[*]" {
        Reading(|session| {
            for (name, value) in std::mem::take(&mut session.state) {
                match name.split_once('.') {
                    Some((outer, inner)) => {
                        session.state.insert(outer.to_owned(), json!({ inner: value }))
                    }
                    None => session.state.insert(name, value),
                };
            }
        })
    }

    /// Track names that differ in case are one track.
    track_names_ignore_case at "get_session/missing/tracks[*]" {
        Request(|op| {
            if let Op::AppendTrack { event: TrackEvent { track, .. }, .. }
            | Op::ReadTrack { track, .. } = op
            {
                *track = track.to_lowercase();
            }
        })
    }
}
