//! Windowed reads.

use std::time::Duration;

use crate::contract::{Op, Page};
use crate::mutants::edit::got;

mutants! {
    /// The limit applies to the ascending order, so `recent` gives the oldest.
    recent_gives_oldest at "get_session(recent)/missing/events[*]" {
        Window(|window| {
            if window.page.is_none() {
                window.page = window.recent.take().map(|limit| Page { offset: 0, limit });
            }
        })
    }

    /// A limit of zero is taken for no limit.
    recent_zero_gives_all at "get_session(recent)/extra/events[*]" {
        Window(|window| {
            window.recent = window.recent.filter(|count| *count > 0);
        })
    }

    /// The newest events are fetched in descending order and never turned round.
    recent_in_reverse at "get_session(recent)/moved/events[*]" {
        Answer(|_, op, answer| {
            if let Some((.., session)) =
                got(op, answer).filter(|(_, window, _)| window.recent.is_some())
            {
                session.events.reverse();
            }
        })
    }

    /// The newest events are those with the highest ids, which holds until the ids wrap round.
    recent_by_id at "get_session(recent)/missing/events[*]" {
        Answer(|store, op, answer| {
            let Some((key, window, session)) = got(op, answer) else { return };
            if let (Some(count), None, None) = (window.recent, window.after, window.page) {
                session.events = store.events(key).cloned().collect();
                session.events.sort_by(|a, b| a.id.cmp(&b.id));
                session.events.drain(..session.events.len().saturating_sub(count));
            }
        })
    }

    /// `after` leaves out the event at that very time.
    after_is_exclusive at "get_session(after)/missing/events[*]" {
        Window(|window| {
            window.after = window.after.map(|time| time + Duration::from_nanos(1));
        })
    }

    /// `after` is compared in whole seconds.
    after_cut_to_seconds at "get_session(after)/extra/events[*]" {
        Window(|window| {
            window.after = window.after.map(|time| time.truncated(Duration::from_secs(1)));
        })
    }

    /// With both, `recent` wins and `after` is forgotten.
    after_ignored_with_recent at "get_session(after)/missing|extra/events[*]" {
        Window(|window| {
            window.after = window.after.filter(|_| window.recent.is_none());
        })
    }

    /// A page's end is inclusive, as in `LRANGE`, so pages overlap.
    pages_overlap at "get_session(page)/extra/events[*]" {
        Window(|window| {
            window.page.iter_mut().for_each(|page| page.limit = page.limit.saturating_add(1));
        })
    }

    /// State is rebuilt from the events in the window.
    window_cuts_state at "get_session(recent)|get_session(after)/missing/state[*]" {
        Answer(|_, op, answer| {
            if let Some((.., session)) = got(op, answer)
                .filter(|(_, window, _)| window.recent.is_some() || window.after.is_some())
            {
                session.state.retain(|name, _| {
                    session.events.iter().any(|event| event.state_delta.contains_key(name))
                });
            }
        })
    }

    /// A get hands out the stored session itself, so cutting it to a window cuts the history.
    window_trims_stored_session at "get_session/missing/events[*]" {
        After(|store, op| {
            let Op::GetSession { session: key, window } = op else { return };
            let Some(count) = window.recent else { return };
            let cut: Vec<_> =
                store.events(key).rev().skip(count).map(|event| event.id.clone()).collect();
            store.forget_events(key, &cut);
        })
    }
}
