//! Sessions that are wrongly made, found or missed.

use crate::contract::{Op, Outcome};
use crate::mutants::edit::{appended, got, state_write};
use crate::mutants::store::failure;

mutants! {
    /// Create is an upsert, which wipes the session that had the id.
    create_overwrites at "create_session/accepted/error.already_exists",
    with create_existing: replaces {
        Switch
    }

    /// An append to a missing session is acknowledged and goes nowhere.
    append_to_missing_swallowed at "append_event/accepted/error.not_found",
    with append_to_missing: ignored {
        Switch
    }

    /// A create writes its state before it finds that the id is taken.
    refused_create_sets_state at "get_session/changed|extra/state[*]" {
        Before(|store, op| {
            if matches!(op, Op::CreateSession { .. }) && !store.should_succeed() {
                state_write(op).map(|write| store.apply(&write));
            }
        })
    }

    /// The driver's "no rows" is passed on as an error.
    missing_session_is_an_error at "get_session/refused/error.other" {
        Answer(|_, _, answer| {
            if *answer == Outcome::Session(None) {
                *answer = failure("no rows in result set");
            }
        })
    }

    /// An inner join with the events hides a session that has none.
    empty_session_not_found at "get_session/missing/session" {
        Answer(|_, op, answer| {
            if got(op, answer).is_some_and(|(.., session)| session.events.is_empty()) {
                *answer = Outcome::Session(None);
            }
        })
    }

    /// The app and user columns are read in the wrong order.
    session_owner_swapped at "get_session/changed/app|user" {
        Reading(|session| {
            std::mem::swap(&mut session.app, &mut session.user);
        })
    }

    /// Event rows are written with a blank app and user, and never found again.
    events_filed_under_no_owner at "get_session/missing/events[*]" {
        Instead(|store, op| {
            appended(op)?;
            state_write(op).map(|write| store.apply(&write));
            Some(store.right_answer.clone())
        })
    }
}
