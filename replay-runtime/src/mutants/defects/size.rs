//! Limits that the store does not declare.

use crate::contract::{Op, Outcome};
use crate::mutants::edit::{appended, says, tracks};
use crate::mutants::store::failure;

/// What MySQL's `TEXT` holds.
const TEXT_COLUMN: usize = 65_535;
const PAGE: usize = 100;

mutants! {
    /// A text column silently cuts a message at 64 KiB.
    text_cut_at_64_kib at "get_session/changed/events[*].parts[*].text" {
        Text(|text| text[..text.floor_char_boundary(TEXT_COLUMN)].to_owned())
    }

    /// A row is cut at 64 KiB into JSON that no read of the session can parse.
    large_row_spoils_reads at "get_session/refused/error.other" {
        Instead(|store, op| {
            let Op::GetSession { session, .. } = op else { return None };
            let is_cut =
                store.events(session).any(|event| says(event, |text| text.len() > TEXT_COLUMN));
            is_cut.then(|| failure("unterminated string"))
        })
    }

    /// A message over 1 MiB is refused, and the profile does not say so.
    message_over_1_mib_refused at "append_event/refused/error.other" {
        Instead(|_, op| {
            says(appended(op)?.1, |text| text.len() > 1 << 20).then(|| failure("packet too large"))
        })
    }

    /// A read gives only the first page of events.
    events_end_at_first_page at "get_session/missing/events[*]" {
        Reading(|session| session.events.truncate(PAGE))
    }

    /// A read gives only the last 1,000 events.
    history_capped_at_1000 at "get_session/missing/events[*]" {
        Reading(|session| {
            session.events.drain(..session.events.len().saturating_sub(1000));
        })
    }

    /// A list gives only the first page of sessions.
    list_ends_at_first_page at "list_sessions/missing/sessions[*]" {
        Answer(|_, _, answer| {
            if let Outcome::Sessions(sessions) = answer {
                sessions.truncate(PAGE);
            }
        })
    }

    /// A read gives only the first page of a track.
    track_ends_at_first_page at "get_session/missing/tracks[*]" {
        Answer(|_, _, answer| {
            tracks(answer).into_iter().for_each(|track| track.truncate(PAGE));
        })
    }

    /// Clearing deletes the first page of memories, and reports success.
    clear_ends_at_first_page at "list_memories/extra/memories[*]" {
        Instead(|store, op| {
            let Op::ClearMemories { owner } = op else { return None };
            for memory in store.memories(owner).into_iter().take(PAGE) {
                store.apply(&Op::DeleteMemory { owner: owner.clone(), id: memory.id });
            }
            Some(Outcome::Done)
        })
    }
}
