//! Times that are lost, cut or taken from the wrong clock.

use std::time::Duration;

use crate::contract::Timestamp;
use crate::mutants::edit::got;

mutants! {
    /// An event's time is not kept.
    timestamps_zeroed at "get_session/changed/events[*].timestamp" {
        Writing(|event| event.timestamp = Timestamp::default())
    }

    /// An event's time is the column's default, the moment of the insert.
    timestamps_from_store_clock at "get_session/changed/events[*].timestamp" {
        Reading(|session| {
            session.events.iter_mut().for_each(|event| event.timestamp = session.updated_at);
        })
    }

    /// The column holds whole seconds, and the profile promises more.
    timestamps_cut_to_seconds at "get_session/changed/events[*].timestamp" {
        Writing(|event| {
            event.timestamp = event.timestamp.truncated(Duration::from_secs(1));
        })
    }

    /// Times pass through a double of seconds, which loses their last digits.
    timestamps_through_a_float at "get_session/changed/events[*].timestamp" {
        Writing(|event| {
            let seconds = event.timestamp.nanos() as f64 / 1e9;
            event.timestamp = Timestamp::from_nanos((seconds * 1e9) as i64);
        })
    }

    /// Seconds are kept in 32 bits, which end in 2038.
    timestamps_end_in_2038 at "get_session/changed/events[*].timestamp" {
        Writing(|event| {
            event.timestamp =
                event.timestamp.min(Timestamp::from_nanos(i64::from(i32::MAX) * 1_000_000_000));
        })
    }

    /// A time with no zone is read as local time.
    updated_time_in_local_zone at "get_session/clock/updated_at" {
        Reading(|session| {
            session.updated_at = session.updated_at - Duration::from_hours(2);
        })
    }

    /// An append does not touch the session's row.
    updated_time_never_moves at "get_session/clock/updated_at" {
        Reading(|session| session.updated_at = session.created_at)
    }

    /// The updated time is filled in when the session is read.
    updated_time_of_the_read at "get_session/clock/updated_at" {
        Answer(|store, op, answer| {
            got(op, answer).into_iter().for_each(|(.., session)| session.updated_at = store.now);
        })
    }

    /// Each upsert writes the created time again.
    created_time_moves at "get_session/clock/created_at" {
        Reading(|session| session.created_at = session.updated_at)
    }
}
