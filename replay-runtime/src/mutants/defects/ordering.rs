//! Events that come back in another order.

use std::time::Duration;

mutants! {
    /// With no `ORDER BY`, the planner reads events along the index of their ids.
    events_in_id_order at "get_session/moved/events[*]" {
        Reading(|session| {
            session.events.sort_by(|a, b| a.id.cmp(&b.id));
        })
    }

    /// Events are fetched newest first and never turned round.
    events_reversed at "get_session/moved/events[*]" {
        Reading(|session| session.events.reverse())
    }

    /// Events are sorted by the caller's clock, in a store that promises append order.
    events_in_time_order at "get_session/moved/events[*]", with event_order: timestamp {
        Switch
    }

    /// Events with one timestamp are left in the order of their ids.
    ties_in_id_order at "get_session/moved/events[*]" {
        Reading(|session| {
            for tied in session.events.chunk_by_mut(|a, b| a.timestamp == b.timestamp) {
                tied.sort_by(|a, b| a.id.cmp(&b.id));
            }
        })
    }

    /// The sort column holds whole seconds, so the order inside one second is lost.
    order_lost_within_a_second at "get_session/moved/events[*]" {
        Reading(|session| {
            let second = Duration::from_secs(1);
            let seconds = session.events.chunk_by_mut(|a, b| {
                a.timestamp.truncated(second) == b.timestamp.truncated(second)
            });
            seconds.for_each(<[_]>::reverse);
        })
    }
}
