//! A user's sessions.

use replay_runtime::replay_case;

use crate::awkward::PATTERNS;

replay_case! {
    /// The session that was last appended to comes first, and the rest by age.
    case newest_first {
        let ann = user("ann");
        let oldest = session("b", user: "ann");
        for id in ["c", "a"] {
            wait(30ms);
            session(id, user: "ann");
        }
        expect ann.sessions[*].id == ["a", "c", "b"];
        wait(30ms);
        oldest.user("Back again");
        expect ann.sessions[*].id == ["b", "a", "c"];
    }

    /// A list has no sessions of other users or apps.
    case own_sessions_only {
        let ann = user("ann");
        let nobody = user("nobody");
        session("mine", user: "ann");
        session("bobs", user: "bob");
        session("elsewhere", user: "ann", app: "other");
        expect ann.sessions[*].id == ["mine"];
        expect nobody.sessions.is_empty();
    }

    /// The user's name is no pattern and no prefix.
    case user_name_is_no_pattern {
        let names = [&PATTERNS[..], &["A"]].concat();
        for name in &names {
            let chat = session("s", user: name);
            chat.user("Hello");
        }
        for name in &names {
            let owner = user(name);
            expect owner.sessions[*].user == [(name)];
        }
    }

    /// A listed id is whole, whatever separators it holds.
    case ids_come_back_whole {
        let ann = user("ann");
        let id = "a:b/c d%2F.json";
        session(id, user: "ann");
        expect ann.sessions[*].id == [(id)];
    }

    /// A session is listed once, without its events, and listing does not take them from it.
    case without_events {
        let ann = user("ann");
        let chat = session("s", user: "ann");
        chat.user("one");
        chat.user("two");
        expect ann.sessions.len() == 1;
        expect ann.sessions[0].events.is_empty();
        expect chat.events.len() == 2;
    }

    /// Listed sessions carry their current state, with shared state.
    case with_state {
        let ann = user("ann");
        let chat = session("s", user: "ann", state: { "step": 1 });
        chat.user("Hello", state: { "step": 2, "user:name": "Ann", "app:motd": "hi" });
        expect ann.sessions[0].state == { "step": 2, "user:name": "Ann", "app:motd": "hi" };
    }

    /// A deleted session leaves the list, and is there once when its id is reused.
    case after_delete {
        let ann = user("ann");
        let chat = session("s", user: "ann");
        expect ann.sessions.len() == 1;
        chat.delete();
        expect ann.sessions.is_empty();
        chat.create();
        expect ann.sessions.len() == 1;
    }

    /// Pages follow one order, and the last may be short or empty.
    case pages_in_order {
        let ann = user("ann");
        for id in ["b", "d", "a", "c"] {
            session(id, user: "ann");
            wait(30ms);
        }
        for size in [2, 3] {
            let listed = ann.list_sessions(page_size: size);
            expect listed[*].id == ["c", "a", "d", "b"];
        }
    }

    /// Pages cover each session once, even when updated times tie.
    case pages_with_ties {
        let ann = user("ann");
        for n in 0..9 {
            let chat = session(format!("s{n}"), user: "ann");
            chat.user("Hello", at: 1s);
        }
        let listed = ann.list_sessions(page_size: 2);
        expect listed.len() == 9;
        expect listed[*].id.is_distinct();
    }
}
