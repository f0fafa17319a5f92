//! Writes that come twice, are refused, or are cut in the middle.

use crate::contract::{ErrorKind, Op, Outcome};
use crate::mutants::edit::{appended, state_write};

mutants! {
    /// An append that is retried is stored twice.
    retried_append_duplicated at "get_session/duplicated/events[*]", with same_event_id: appended {
        Switch
    }

    /// An append that is retried meets the unique index, and fails.
    retried_append_refused at "append_event/refused/error.already_exists",
    with same_event_id: refused {
        Switch
    }

    /// Another event under a taken id replaces the first.
    taken_event_id_overwritten at "append_event/accepted/error.conflict",
    with same_event_id: overwritten {
        Switch
    }

    /// Only the last event is checked for a repeat.
    older_repeat_duplicated at "get_session/duplicated/events[*]", with same_event_id: appended {
        Instead(|store, op| {
            let (key, event) = appended(op)?;
            (store.events(key).next_back()?.id == event.id).then(|| store.right_answer.clone())
        })
    }

    /// A repeat is not stored again, but its delta applies again.
    repeat_applies_delta_again at "get_session/changed/state[*]" {
        Before(|store, op| {
            if appended(op).is_some_and(|(key, event)| store.has_event(key, &event.id))
                && store.should_succeed()
            {
                state_write(op).map(|write| store.apply(&write));
            }
        })
    }

    /// The delta is committed before the event is refused.
    refused_event_sets_state at "get_session/changed|extra/state[*]" {
        Before(|store, op| {
            if appended(op).is_some() && !store.should_succeed() {
                state_write(op).map(|write| store.apply(&write));
            }
        })
    }

    /// The failure of an append's second write is swallowed, so it is acknowledged and invisible.
    failed_append_acknowledged at "append_event/accepted/error.conflict" {
        Answer(|_, _, answer| {
            if answer.error().is_some_and(|error| error.kind == ErrorKind::Conflict) {
                *answer = Outcome::Done;
            }
        })
    }

    /// The delta and the event are two commits.
    append_torn at "get_session/changed|extra|missing/state[*]|events[*]" {
        Torn(|store, op| {
            if appended(op)
                .is_some_and(|(key, event)| !event.partial && !store.has_event(key, &event.id))
            {
                state_write(op).map(|write| store.apply(&write));
            }
        })
    }

    /// A session's events and its row are deleted in two commits.
    delete_torn at "get_session/missing|extra/events[*]|session" {
        Torn(|store, op| {
            if let Op::DeleteSession { session } = op {
                store.forget_events(
                    session,
                    &store.events(session).map(|event| event.id.clone()).collect::<Vec<_>>(),
                );
            }
        })
    }

    /// The old summary is removed before the new one is written, so a failure leaves neither.
    summary_replacement_torn at "get_session/missing/summaries[*]" {
        Torn(|store, op| store.forget_summary(op))
    }
}
