//! Summaries and context.

use crate::contract::{Context, Op, Outcome};
use crate::mutants::edit::{appended, summaries};

mutants! {
    /// A summary is acknowledged and never written.
    summary_lost at "get_session/missing/summaries[*]" {
        Instead(|store, op| matches!(op, Op::Summarize { .. }).then(|| store.right_answer.clone()))
    }

    /// An append saves the session without its summaries.
    summary_lost_on_append at "get_session/missing/summaries[*]" {
        After(|store, op| {
            if let Some((key, _)) = appended(op) {
                store.forget(|old| matches!(old, Op::Summarize { session, .. } if session == key));
            }
        })
    }

    /// The last summary to arrive wins, though its boundary is older.
    summary_overwritten_by_older at "get_session/changed/summaries[*].boundary.*" {
        Before(|store, op| {
            let Op::Summarize { session, request } = op else { return };
            let Some(old) = store
                .session(session)
                .and_then(|mut found| found.summaries.remove(&request.filter_key))
            else {
                return;
            };
            let place = |id: &str| store.events(session).position(|event| event.id == id);
            if store.should_succeed()
                && place(&request.boundary.last_event_id) < place(&old.boundary.last_event_id)
            {
                store.forget_summary(op);
            }
        })
    }

    /// A summary is replaced though there is no news.
    summary_overwritten_without_news at "get_session/changed/summaries[*].text" {
        Request(|op| {
            if let Op::Summarize { request, .. } = op {
                request.force = true;
            }
        })
    }

    /// Force is ignored.
    summary_force_ignored at "get_session/changed/summaries[*].text" {
        Request(|op| {
            if let Op::Summarize { request, .. } = op {
                request.force = false;
            }
        })
    }

    /// Every summary is stored as that of the whole session.
    summary_under_wrong_filter_key at "get_session/missing|extra/summaries[*]" {
        Request(|op| {
            if let Op::Summarize { request, .. } = op {
                request.filter_key.clear();
            }
        })
    }

    /// A summary does not know its session.
    summary_owner_dropped at "get_session/changed/summaries[*].session_id" {
        Answer(|_, _, answer| {
            summaries(answer).into_iter().for_each(|summary| summary.session_id.clear());
        })
    }

    /// The boundary is the session's last event, whatever the summary covers.
    summary_with_wrong_boundary at "get_session/changed/summaries[*].boundary.last_event_id" {
        Instead(|store, op| {
            let Op::Summarize { session, request } = op else { return None };
            let mut request = request.clone();
            request.boundary.last_event_id.clone_from(&store.events(session).next_back()?.id);
            Some(store.apply(&Op::Summarize { session: session.clone(), request }))
        })
    }

    /// The cutoff is the time of summarising, and not that of the last event covered.
    summary_cutoff_from_clock at "get_session/changed/summaries[*].boundary.cutoff" {
        Answer(|_, _, answer| {
            summaries(answer)
                .into_iter()
                .for_each(|summary| summary.boundary.cutoff = summary.updated_at);
        })
    }

    /// An upsert does not raise the version.
    summary_version_stuck at "get_session/changed/summaries[*].version" {
        Answer(|_, _, answer| {
            summaries(answer).into_iter().for_each(|summary| summary.version = 1);
        })
    }

    /// A summary sorts by when it was written, behind the events that it should precede.
    summary_sorted_behind_kept_events at "get_context/missing/events[*]" {
        Answer(|store, op, answer| {
            let Outcome::Context(Some(Context { summary: Some(summary), events })) = answer else {
                return;
            };
            events.retain(|event| {
                op.session().and_then(|key| store.append_time(key, &event.id))
                    > Some(summary.updated_at)
            });
        })
    }

    /// Context is cut by time, so events that tie with the boundary or came late are lost.
    context_cut_by_time at "get_context/missing/events[*]" {
        Answer(|_, _, answer| {
            if let Outcome::Context(Some(Context { summary: Some(summary), events })) = answer {
                events.retain(|event| event.timestamp > summary.boundary.cutoff);
            }
        })
    }

    /// A filter key matches only itself, and no ancestor or descendant.
    context_matches_exact_key at "get_context/missing/events[*]" {
        Answer(|_, op, answer| {
            if let (Op::GetContext { filter_key, .. }, Outcome::Context(Some(context))) =
                (op, answer)
            {
                context
                    .events
                    .retain(|event| filter_key.is_empty() || event.filter_key == *filter_key);
            }
        })
    }

    /// Compaction writes back the history that it summarised, and erases what came since.
    compaction_erases_newer_events at "get_session/missing/events[*]" {
        After(|store, op| {
            let Op::Summarize { session, request } = op else { return };
            let newer = store
                .events(session)
                .skip_while(|event| event.id != request.boundary.last_event_id)
                .skip(1);
            let newer: Vec<_> = newer.map(|event| event.id.clone()).collect();
            store.forget_events(session, &newer);
        })
    }

    /// Compaction that ends after a delete writes the session back.
    compaction_undoes_delete at "summarize/accepted/error.not_found" {
        Before(|store, op| {
            if let Op::Summarize { session, .. } = op
                && store.session(session).is_none()
            {
                store.forget(|old| *old == Op::DeleteSession { session: session.clone() });
            }
        })
    }
}
