//! Side channels of a session.

use replay_runtime::replay_case;

replay_case! {
    /// Each track keeps its own events, in append order.
    case append_order {
        let chat = session("s");
        chat.track("tools", { "status": "running" });
        chat.track("errors", { "message": "slow" });
        chat.track("tools", { "status": "done", "ms": 254 });
        expect chat.tracks["tools"][*].payload["status"] == ["running", "done"];
        let errors = chat.read_track("errors");
        expect errors[*].track == ["errors"];
    }

    /// Ties and a clock that runs backwards do not reorder a track.
    case order_ignores_times {
        let chat = session("s");
        chat.track("log", { "n": 1 }, id: "m", at: 20s);
        chat.track("log", { "n": 2 }, id: "z", at: 20s);
        chat.track("log", { "n": 3 }, id: "a", at: 10s);
        expect chat.tracks["log"][*].payload["n"] == [1, 2, 3];
    }

    /// The same payload at the same time is two events.
    case equal_payloads {
        let chat = session("s");
        chat.track("log", { "beat": true }, at: 1s);
        chat.track("log", { "beat": true }, at: 1s);
        expect chat.tracks["log"].len() == 2;
    }

    /// Tracks and the conversation stay apart.
    case apart_from_events {
        let chat = session("s");
        chat.track("log", { "n": 1 });
        chat.user("Hello");
        expect chat.events.len() == 1;
        expect chat.tracks["log"].len() == 1;
        expect chat.state.is_empty();
    }

    /// Clearing state does not hide a track.
    case outlive_cleared_state {
        let chat = session("s", state: { "step": 1 });
        chat.track("log", { "n": 1 });
        chat.clear_state();
        expect chat.tracks["log"].len() == 1;
    }

    /// A missing track has no events, and a missing session takes none.
    case missing {
        let chat = session("s");
        let ghost = session("ghost", create: false);
        ghost.track("log", { "n": 1 }, fails: not_found);
        let no_track = chat.read_track("log");
        let no_session = ghost.read_track("log");
        expect no_track.is_empty();
        expect no_session.is_empty();
    }

    /// `recent` counts the events of one track.
    case recent {
        let chat = session("s");
        for n in 1..=3 { chat.track("log", { "n": (n) }); }
        chat.track("other", { "n": 4 });
        let two = chat.read_track("log", recent: 2);
        let none = chat.read_track("log", recent: 0);
        expect two[*].payload["n"] == [2, 3];
        expect none.is_empty();
    }

    /// A follower that reads from its last time on misses nothing from the same microsecond.
    case cursor_within_one_tick {
        let chat = session("s");
        chat.track("log", { "n": 0 }, at: 1s);
        let seen = chat.track("log", { "n": 1 }, at: 2000000100ns);
        chat.track("log", { "n": 2 }, at: 2000000400ns);
        let rest = chat.read_track("log", after: seen);
        expect rest[*].payload["n"] == [1, 2];
    }

    /// Pages cover each event of a track once.
    case pages {
        let chat = session("s");
        for n in 1..=3 { chat.track("log", { "n": (n) }, at: 1s); }
        let first = chat.read_track("log", limit: 2);
        let second = chat.read_track("log", offset: 2, limit: 2);
        expect first[*].payload["n"] == [1, 2];
        expect second[*].payload["n"] == [3];
    }
}
