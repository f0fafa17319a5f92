//! Expiry. A store on a real clock sleeps here, so every read is 0.7 s or more from an expiry.

use replay_runtime::replay_case;

replay_case! {
    /// An expired session is gone, and its id starts afresh.
    case session_expires {
        ttl 2s;
        let chat = session("s");
        chat.user("old");
        wait(2.7s);
        expect !chat.exists();
        chat.create();
        expect chat.events.is_empty();
    }

    /// An append renews a session, with the events that are older than the time to live.
    case append_renews {
        ttl 2s;
        let chat = session("s");
        chat.user("one");
        wait(1.3s);
        chat.user("two");
        wait(1.3s);
        chat.user("three");
        wait(300ms);
        expect chat.events.len() == 3;
    }

    /// A read renews nothing.
    case read_does_not_renew {
        ttl 2s;
        let chat = session("s");
        wait(1.3s);
        expect chat.exists();
        wait(1.4s);
        expect !chat.exists();
    }

    /// An append does not bring an expired session back.
    case append_does_not_revive {
        ttl 2s;
        let chat = session("s");
        chat.user("old");
        wait(2.7s);
        chat.user("too late", fails: not_found);
        expect !chat.exists();
    }

    /// A list leaves out the expired sessions, and keeps the live ones.
    case list_leaves_out_expired {
        ttl 2s;
        let ann = user("ann");
        session("old", user: "ann");
        wait(2.7s);
        expect ann.sessions.is_empty();
        session("new", user: "ann");
        expect ann.sessions[*].id == ["new"];
    }

    /// A direct state write renews a session, with its events.
    case state_write_renews {
        ttl 2s;
        let chat = session("s");
        chat.user("Hello");
        wait(1.3s);
        chat.set_state({ "step": 1 });
        wait(1.3s);
        chat.set_state({ "step": 2 });
        wait(300ms);
        expect chat.events.len() == 1;
    }

    /// Shared state expires, and a later write does not bring its old keys back.
    case shared_state_expires {
        ttl 2s;
        session("old", state: { "user:old": 1, "app:old": 1 });
        wait(2.7s);
        let chat = session("new", state: { "user:new": 2 });
        expect chat.state == { "user:new": 2 };
    }

    /// A summary lives as long as its session, and no longer.
    case summaries_follow_their_session {
        ttl 2s;
        let chat = session("s");
        chat.user("one");
        chat.summarize(text: "Said one");
        for text in ["two", "three"] {
            wait(1.3s);
            chat.user(text);
        }
        wait(300ms);
        expect chat.summaries[""].text == "Said one";
        wait(2.4s);
        let expired = chat.summary();
        expect !expired.exists();
    }

    /// A track lives as long as its session, and no longer.
    case tracks_follow_their_session {
        ttl 2s;
        let chat = session("s");
        chat.track("log", { "n": 1 });
        for text in ["one", "two"] {
            wait(1.3s);
            chat.user(text);
        }
        wait(300ms);
        expect chat.tracks["log"].len() == 1;
        wait(2.4s);
        let expired = chat.read_track("log");
        expect expired.is_empty();
    }

    /// Memories do not expire with sessions.
    case memories_stay {
        ttl 2s;
        let ann = user("ann");
        ann.add_memory("Likes tea");
        wait(2.7s);
        expect ann.memories.len() == 1;
    }
}
