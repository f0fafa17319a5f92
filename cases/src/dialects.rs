//! Each choice that is not the default. The other subjects state the defaults.

use replay_runtime::replay_case;

replay_case! {
    /// Even an equal event is refused under a taken id.
    case repeated_event_refused {
        requires same_event_id: refused;
        let chat = session("s");
        let hello = chat.user("Hello");
        chat.resend(hello, fails: already_exists);
        expect chat.events.len() == 1;
    }

    /// An event that comes again is stored again.
    case repeated_event_appended {
        requires same_event_id: appended;
        let chat = session("s");
        let hello = chat.user("Hello");
        chat.resend(hello);
        expect chat.events.len() == 2;
    }

    /// An event under a taken id replaces the old one in its place.
    case repeated_event_overwritten {
        requires same_event_id: overwritten;
        let chat = session("s");
        chat.user("draft", id: "e", at: 1s);
        chat.user("next", at: 2s);
        chat.user("final", id: "e", at: 1s);
        expect chat.events[*].parts[0].text == ["final", "next"];
    }

    /// Creating again gives the old session.
    case create_returns_old {
        requires create_existing: returns_old;
        let chat = session("s");
        chat.user("Hello");
        let again = chat.create();
        expect again.events.len() == 1;
    }

    /// Creating again starts afresh.
    case create_replaces {
        requires create_existing: replaces;
        let chat = session("s");
        chat.user("Hello");
        chat.create();
        expect chat.events.is_empty();
    }

    /// Creating again adds to the old session's state.
    case create_merges_state {
        requires create_existing: merges_state;
        let chat = session("s", state: { "a": 1, "b": 1 });
        chat.create(state: { "b": 2 });
        expect chat.state == { "a": 1, "b": 2 };
    }

    /// An append to a missing session does nothing.
    case append_to_missing_ignored {
        requires append_to_missing: ignored;
        let chat = session("s", create: false);
        chat.user("Hello");
        expect !chat.exists();
    }

    /// An append to a missing session makes it, with nothing from a deleted namesake.
    case append_to_missing_creates {
        requires append_to_missing: creates;
        let chat = session("s", create: false);
        chat.user("old");
        chat.delete();
        chat.user("new");
        expect chat.events[*].parts[0].text == ["new"];
    }

    /// A write through a stale connection applies once it has read again.
    case stale_write_may_conflict {
        requires stale_write: may_conflict;
        let other = connection();
        let chat = session("s");
        chat.user("one", via: other);
        chat.user("two");
        expect chat.events.len() == 2;
    }

    /// A fragment is stored, and stays marked as one.
    case partial_events_stored {
        requires partial_events: stored;
        let chat = session("s");
        chat.assistant("Hel", partial: true);
        expect chat.events[*].partial == [true];
    }

    /// A fragment's delta applies.
    case partial_delta_applied {
        requires partial_delta: applied;
        let chat = session("s");
        chat.assistant("Hel", partial: true, state: { "step": 1 });
        expect chat.state == { "step": 1 };
    }

    /// Null deletes a key, and is a value further in.
    case null_deletes {
        requires null_in_delta: deletes;
        let chat = session("s", state: { "old": 1 });
        chat.user("Hello", state: { "old": null, "form": { "name": null } });
        expect chat.state == { "form": { "name": null } };
    }

    /// Prefixed keys stay in their session.
    case shared_keys_kept {
        requires shared_keys: kept;
        let chat = session("s", state: { "app:a": 1, "user:b": 2 });
        let other = session("t");
        expect chat.state.len() == 2;
        expect other.state.is_empty();
    }

    /// Temporary keys are stored like any other.
    case temporary_keys_stored {
        requires temp_keys: stored;
        let chat = session("s");
        chat.user("Hello", state: { "temp:t": 1 });
        expect chat.state == { "temp:t": 1 };
    }

    /// Events are read by time, with ties as appended.
    case events_by_timestamp {
        requires event_order: timestamp;
        let chat = session("s");
        chat.user("c", at: 20s);
        chat.user("a", at: 10s);
        chat.user("b", at: 10s);
        expect chat.events[*].parts[0].text == ["a", "b", "c"];
    }

    /// A window starts with a user's turn, from inside it or else from before it.
    case window_starts_at_user_turn {
        requires window_start: user_turn;
        let chat = session("s");
        chat.assistant("Welcome");
        chat.user("Hello");
        chat.assistant("Hi");
        for count in [1, 3] {
            let window = chat.get(recent: count);
            expect window.events[*].parts[0].text == ["Hello", "Hi"];
        }
    }

    /// The session that was updated last is listed last.
    case list_oldest_first {
        requires list_order: oldest_first;
        let ann = user("ann");
        session("b", user: "ann");
        wait(30ms);
        session("a", user: "ann");
        expect ann.sessions[*].id == ["b", "a"];
    }

    /// A list in no order still has each session once.
    case list_unordered {
        requires list_order: unordered;
        let ann = user("ann");
        session("a", user: "ann");
        session("b", user: "ann");
        expect ann.sessions.len() == 2;
        expect ann.sessions[*].id.is_distinct();
    }

    /// Listed sessions carry their events.
    case list_with_events {
        requires list_events: with;
        let ann = user("ann");
        let chat = session("s", user: "ann");
        chat.user("Hello");
        expect ann.sessions[0].events.len() == 1;
    }

    /// A session's updated time is that of its last event.
    case updated_time_of_last_event {
        requires updated_time: last_event;
        let chat = session("s");
        let hello = chat.user("Hello");
        expect chat.updated_at == hello.time();
    }

    /// Times in one microsecond tie, so a window from the later one has both.
    case microsecond_precision {
        requires time_precision: microsecond;
        let chat = session("s");
        chat.user("one", at: 100ns);
        let second = chat.user("two", at: 400ns);
        let window = chat.get(after: second);
        expect window.events.len() == 2;
    }

    /// Times in one millisecond tie, so a window from the later one has both.
    case millisecond_precision {
        requires time_precision: millisecond;
        let chat = session("s");
        chat.user("one", at: 100us);
        let second = chat.user("two", at: 400us);
        let window = chat.get(after: second);
        expect window.events.len() == 2;
    }

    /// Times in one second tie, so a window from the later one has both.
    case second_precision {
        requires time_precision: second;
        let chat = session("s");
        chat.user("one", at: 100ms);
        let second = chat.user("two", at: 400ms);
        let window = chat.get(after: second);
        expect window.events.len() == 2;
    }

    /// A store that keeps no times still keeps the order.
    case times_not_kept {
        requires time_precision: not_kept;
        let chat = session("s");
        chat.user("one");
        chat.user("two");
        expect chat.events[*].parts[0].text == ["one", "two"];
    }
}
