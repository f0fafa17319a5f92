//! Tracks.

use std::time::Duration;

use crate::contract::{Op, Outcome};
use crate::mutants::edit::tracks;

mutants! {
    /// The last event of a track waits in a buffer that reads do not see.
    track_event_dropped at "get_session/missing/tracks[*]" {
        Answer(|_, _, answer| {
            tracks(answer)
                .into_iter()
                .filter(|track| track.len() > 1)
                .for_each(|track| drop(track.pop()));
        })
    }

    /// A track is a sorted set, scored by time and tied by id.
    track_in_time_order at "get_session/moved/tracks[*]" {
        Answer(|_, _, answer| {
            tracks(answer)
                .into_iter()
                .for_each(|track| track.sort_by_key(|event| (event.timestamp, event.id.clone())));
        })
    }

    /// A track event comes back without its track's name.
    track_name_dropped at "get_session/changed/tracks[*].track" {
        Answer(|_, _, answer| {
            tracks(answer).into_iter().flatten().for_each(|event| event.track.clear());
        })
    }

    /// A track is a set of payloads, so equal ones merge.
    equal_track_payloads_merged at "get_session/missing/tracks[*]" {
        Answer(|_, _, answer| {
            tracks(answer)
                .into_iter()
                .for_each(|track| track.dedup_by(|a, b| a.payload == b.payload));
        })
    }

    /// A cursor in nanoseconds meets a column in microseconds, and misses the rest of its tick.
    track_cursor_finer_than_column at "read_track(after)/missing/tracks[*]" {
        Answer(|_, op, answer| {
            if let (Op::ReadTrack { window, .. }, Outcome::Track(events)) = (op, answer) {
                events.retain(|event| {
                    Some(event.timestamp.truncated(Duration::from_micros(1))) >= window.after
                });
            }
        })
    }

    /// Reading a track ignores `recent`.
    track_recent_ignored at "read_track(recent)/extra/tracks[*]" {
        Request(|op| {
            if let Op::ReadTrack { window, .. } = op {
                window.recent = None;
            }
        })
    }

    /// The list of tracks lies in the state, and is cleared with it.
    tracks_cleared_with_state at "get_session/missing/tracks[*]" {
        After(|store, op| {
            if let Op::ClearState { session: key } = op {
                store
                    .forget(|old| matches!(old, Op::AppendTrack { session, .. } if session == key));
            }
        })
    }
}
