//! Reading a part of a history.

use replay_runtime::replay_case;

replay_case! {
    /// `recent` gives the newest events, oldest first, and all of them if there are too few.
    case recent {
        let chat = session("s");
        for text in ["a", "b", "c"] { chat.user(text); }
        let two = chat.get(recent: 2);
        expect two.events[*].parts[0].text == ["b", "c"];
        for count in [3, 4, 1000] {
            let all = chat.get(recent: count);
            expect all.events.len() == 3;
        }
    }

    /// `recent: 0` is no events, and not all of them.
    case recent_zero {
        let chat = session("s");
        chat.user("Hello");
        let none = chat.get(recent: 0);
        expect none.events.is_empty();
    }

    /// Among events with one timestamp, the newest are those appended last.
    case recent_with_ties {
        let chat = session("s");
        for id in ["m", "z", "a", "q"] { chat.user(id, id: id, at: 1s); }
        let two = chat.get(recent: 2);
        expect two.events[*].id == ["a", "q"];
    }

    /// `recent` goes by the order of a whole read, and not by time.
    case recent_with_late_event {
        let chat = session("s");
        chat.user("first", at: 20s);
        chat.user("second", at: 10s);
        let last = chat.get(recent: 1);
        expect last.events[*].parts[0].text == ["second"];
    }

    /// A window counts this session's events, and may start in the middle of a turn.
    case recent_inside_a_turn {
        let chat = session("s");
        let other = session("t");
        chat.user("Time?");
        let call = chat.tool_call("clock", { "zone": "UTC" });
        chat.tool_result(call, { "hour": 12 });
        chat.assistant("Noon");
        other.user("Newer");
        let two = chat.get(recent: 2);
        expect two.events[*].role == ["tool", "assistant"];
    }

    /// `after` includes the event at that very time.
    case after_is_inclusive {
        let chat = session("s");
        chat.user("a");
        let second = chat.user("b");
        chat.user("c");
        let rest = chat.get(after: second);
        expect rest.events[*].parts[0].text == ["b", "c"];
    }

    /// `after` keeps all events that tie with it, and tells apart times inside one second.
    case after_with_ties {
        let chat = session("s");
        chat.user("a", at: 1s);
        chat.user("b", at: 1250ms);
        chat.user("c", at: 1250ms);
        let rest = chat.get(after: 1250ms);
        expect rest.events[*].parts[0].text == ["b", "c"];
    }

    /// A time after the last event gives a session with none, and one before the first gives all.
    case after_outside_the_history {
        let chat = session("s");
        chat.user("Hello", at: 10s);
        let none = chat.get(after: 20s);
        let all = chat.get(after: 1s);
        expect none.events.is_empty();
        expect all.events.len() == 1;
    }

    /// `after` tests every event, since times need not rise.
    case after_with_late_event {
        let chat = session("s");
        chat.user("a", at: 30s);
        chat.user("b", at: 10s);
        chat.user("c", at: 40s);
        let rest = chat.get(after: 20s);
        expect rest.events[*].parts[0].text == ["a", "c"];
    }

    /// `after` applies first, and `recent` to what is left.
    case after_then_recent {
        let chat = session("s");
        chat.user("a", at: 20s);
        chat.user("b", at: 30s);
        chat.user("c", at: 40s);
        chat.user("late", at: 10s);
        let two = chat.get(after: 20s, recent: 2);
        let one = chat.get(after: 40s, recent: 3);
        expect two.events[*].parts[0].text == ["b", "c"];
        expect one.events[*].parts[0].text == ["c"];
    }

    /// A windowed read takes nothing from the store, even when a write follows it.
    case reading_trims_nothing {
        let chat = session("s");
        chat.user("a");
        chat.user("b");
        chat.get(recent: 1);
        chat.user("c");
        expect chat.events[*].parts[0].text == ["a", "b", "c"];
    }

    /// A window shows all state, also that from events outside it.
    case state_is_whole {
        let chat = session("s");
        chat.user("a", state: { "early": 1, "user:name": "Ann" });
        chat.user("b");
        let last = chat.get(recent: 1);
        expect last.state == { "early": 1, "user:name": "Ann" };
    }

    /// A window shows a summary whose boundary is outside it.
    case summaries_are_whole {
        let chat = session("s");
        chat.user("a");
        chat.summarize(text: "Said a");
        chat.user("b");
        let last = chat.get(recent: 1);
        expect last.summaries[""].text == "Said a";
    }

    /// Pages cover each event once, even when timestamps tie, and end with an empty one.
    case pages {
        let chat = session("s");
        let ids = ["m", "z", "a", "q", "c"];
        for id in ids { chat.user(id, id: id, at: 1s); }
        for (n, wanted) in ids.chunks(2).chain([&[][..]]).enumerate() {
            let page = chat.get(offset: 2 * n, limit: 2);
            expect page.events[*].id == wanted;
        }
    }
}
