//! App and user state.

use crate::contract::{Op, Outcome, Scope};
use crate::mutants::edit::{got, written_state};

mutants! {
    /// Shared values are copied into a session when it is made, and only its writes refresh them.
    shared_state_frozen_at_create at "get_session/changed|missing/state[*]" {
        Instead(|store, op| {
            let key = op.session()?;
            let mut answer = store.apply(op);
            if op.is_write() {
                store.cache.insert((0, key.clone()), store.session(key));
            } else if let (Some((.., session)), Some(Some(copy))) =
                (got(op, &mut answer), store.cache.get(&(0, key.clone())))
            {
                session.state.clone_from(&copy.state);
            }
            Some(answer)
        })
    }

    /// Prefixed keys stay in the session that wrote them.
    shared_keys_not_routed at "get_session|list_shared_state/missing/state[*]",
    with shared_keys: kept {
        Switch
    }

    /// Create returns only the state that it was given.
    create_omits_shared_state at "create_session/missing/state[*]" {
        Answer(|_, op, answer| {
            if let (Op::CreateSession { state, .. }, Outcome::Session(Some(session))) = (op, answer)
            {
                session.state.retain(|name, _| state.contains_key(name));
            }
        })
    }

    /// A key is split at every colon, and keeps only its scope and last piece.
    shared_key_split_at_each_colon at "get_session/missing/state[*]" {
        Request(|op| {
            let Some(state) = written_state(op) else { return };
            let cut = |name: String| match (name.split_once(':'), name.rsplit_once(':')) {
                (Some((scope @ ("app" | "user"), _)), Some((_, last))) => format!("{scope}:{last}"),
                _ => name,
            };
            *state =
                std::mem::take(state).into_iter().map(|(name, value)| (cut(name), value)).collect();
        })
    }

    /// A direct write replaces a scope's whole state.
    shared_write_replaces_scope at "get_session|list_shared_state/missing/state[*]" {
        Before(|store, op| {
            let Op::SetSharedState { scope, .. } = op else { return };
            if let Outcome::State(old) = store.peek(&Op::ListSharedState { scope: scope.clone() }) {
                store.apply(&Op::DeleteSharedState {
                    scope: scope.clone(),
                    keys: old.keys().cloned().collect(),
                });
            }
        })
    }

    /// A direct read shows keys with the prefix that they have in a session.
    shared_keys_listed_with_prefix at "list_shared_state/missing|extra/state[*]" {
        Answer(|_, op, answer| {
            if let (
                Op::ListSharedState { scope: Scope { user: Some(_), .. } },
                Outcome::State(state),
            ) = (op, answer)
            {
                *state = state
                    .iter()
                    .map(|(name, value)| (format!("user:{name}"), value.clone()))
                    .collect();
            }
        })
    }

    /// Direct writes to app and user state are never committed.
    shared_state_lost_on_close at "get_session|list_shared_state/missing/state[*]" {
        Closing(|store| {
            store.forget(|old| matches!(old, Op::SetSharedState { .. }));
        })
    }
}
