//! Events that are lost, doubled or changed.

use crate::contract::{Outcome, Part};
use crate::mutants::edit::appended;

mutants! {
    /// An append is acknowledged and lost now and then, here the third of a session.
    event_dropped at "get_session/missing/events[*]" {
        Instead(|store, op| {
            let (key, _) = appended(op)?;
            (store.events(key).count() == 2).then(|| store.right_answer.clone())
        })
    }

    /// Reading in batches repeats the event at which two batches meet.
    event_duplicated at "get_session/duplicated/events[*]" {
        Reading(|session| {
            if let Some(third) = session.events.get(2).cloned() {
                session.events.insert(3, third);
            }
        })
    }

    /// A reused buffer gives a reply the content of the event before it.
    event_content_changed at "get_session/changed/events[*].parts[*].text" {
        Reading(|session| {
            if let [.., before, last] = &mut session.events[..] {
                last.parts.clone_from(&before.parts);
            }
        })
    }

    /// Events come back under their row numbers.
    event_ids_rewritten at "get_session/changed/events[*].id" {
        Reading(|session| {
            session.events.iter_mut().zip(1..).for_each(|(event, row)| event.id = format!("{row}"));
        })
    }

    /// Only conversation is kept: every tool call and tool result is discarded.
    tool_events_discarded at "get_session/missing/events[*]" {
        Dropping(|event| {
            event.parts.iter().any(|part| matches!(part, Part::ToolCall(_) | Part::ToolResult(_)))
        })
    }

    /// A role that the store does not know, `tool`, is skipped.
    tool_results_dropped at "get_session/missing/events[*]" {
        Dropping(|event| event.role == "tool")
    }

    /// System messages are taken for configuration, and not stored.
    system_messages_dropped at "get_session/missing/events[*]" {
        Dropping(|event| event.role == "system")
    }

    /// Repeats are found by content and not by id, so saying a thing twice keeps one.
    equal_content_deduplicated at "get_session/missing/events[*]" {
        Instead(|store, op| {
            let (key, event) = appended(op)?;
            store.events(key).any(|old| old.parts == event.parts).then_some(Outcome::Done)
        })
    }

    /// A history is tidied for the model, and loses a last call that has no result yet.
    pending_tool_call_hidden at "get_session/missing/events[*]" {
        Reading(|session| {
            session.events.pop_if(|last| matches!(last.parts[..], [.., Part::ToolCall(_)]));
        })
    }

    /// A history is tidied for the model, and loses what comes before the user's first turn.
    leading_replies_hidden at "get_session/missing/events[*]" {
        Reading(|session| {
            let first = session.events.iter().position(|event| event.role == "user");
            session.events.drain(..first.unwrap_or(0));
        })
    }

    /// Every streamed fragment is stored.
    partial_events_stored at "get_session/extra/events[*]", with partial_events: stored {
        Switch
    }
}
