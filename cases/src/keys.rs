//! Ids and keys are opaque, and compared byte for byte.

use replay_runtime::replay_case;

use crate::awkward::{COLLATED, ESCAPED, PATTERNS, SEPARATORS, long_names};

replay_case! {
    /// Session ids that differ in case, accent or a trailing space are different sessions.
    case collated_session_ids {
        for id in COLLATED {
            let chat = session(id);
            chat.user(id);
            expect chat.events[*].parts[0].text == [(id)];
        }
    }

    /// A session id is no pattern, and no prefix of another.
    case patterns_in_session_ids {
        for id in PATTERNS {
            let chat = session(id);
            chat.user(id);
            expect chat.events[*].parts[0].text == [(id)];
        }
    }

    /// Session ids stay apart that would be one as a file name, a URL or a number.
    case escaped_session_ids {
        for id in ESCAPED {
            let chat = session(id);
            chat.user(id);
            expect chat.events[*].parts[0].text == [(id)];
        }
    }

    /// Users whose names a collation confuses are different users.
    case collated_user_names {
        for name in COLLATED {
            let chat = session("s", user: name);
            chat.user(name);
            expect chat.events[*].parts[0].text == [(name)];
        }
    }

    /// Apps whose names resemble each other are different apps.
    case similar_app_names {
        for name in ["shop", "Shop", "shop ", "sh_p", "sh*", "sh-p", "sh.p", "{shop}"] {
            let chat = session("s", app: name);
            chat.user(name);
            expect chat.events[*].parts[0].text == [(name)];
        }
    }

    /// App, user and id stay three parts, whatever a store joins them with.
    case separators {
        for (n, mark) in SEPARATORS.into_iter().enumerate() {
            let first = session(format!("c{mark}{n}"), app: "a", user: "b");
            let second = session(n.to_string(), app: "a", user: format!("b{mark}c"));
            let third = session(n.to_string(), app: format!("a{mark}b"), user: "c");
            first.user("Mine");
            expect second.events.is_empty();
            expect third.events.is_empty();
        }
    }

    /// A session may be named like a part of the store's own layout.
    case reserved_session_ids {
        let suffixed = ["s", "s:events", "s:messages", "s:counter"];
        let reserved = ["user", "app", "state", "index", "null", "__proto__"];
        for id in suffixed.into_iter().chain(reserved) {
            let chat = session(id);
            chat.user(id);
            expect chat.events[*].parts[0].text == [(id)];
        }
    }

    /// A session that is named like a scope keeps its state to itself.
    case session_named_like_a_scope {
        let chat = session("s", state: { "user:name": "Ann" });
        for id in ["user", "app"] { session(id, state: { "own": (id) }); }
        expect chat.state == { "user:name": "Ann" };
    }

    /// Long ids are kept whole or refused, and never cut.
    case long_session_ids {
        for id in [long_names(100), long_names(300)].concat() {
            let chat = session(id);
            expect chat.id == id;
        }
    }

    /// Event ids that resemble each other are no repeats.
    case similar_event_ids {
        let chat = session("s");
        let ids = [&COLLATED[..], &ESCAPED].concat();
        for id in &ids { chat.user("Hello", id: id); }
        expect chat.events[*].id == ids;
    }

    /// Long event ids are kept whole or refused, and never cut.
    case long_event_ids {
        let chat = session("s");
        let ids = [long_names(100), long_names(300)].concat();
        for id in &ids { chat.user("Hello", id: id); }
        expect chat.events[*].id == ids;
    }

    /// State keys that a collation confuses are different keys, in every scope.
    case collated_state_keys {
        let chat = session("s");
        for prefix in ["", "user:"] {
            for key in COLLATED { chat.user("Set", state: { (format!("{prefix}{key}")): (key) }); }
        }
        expect chat.state.len() == 2 * COLLATED.len();
    }

    /// A state key is no JSON path, and none is private.
    case state_keys_are_no_paths {
        let keys = [
            "a.b", "a[0]", "$.a", "a/b", "a\"b", "a'b", "a\\b", "*", "0", "_private", "__proto__",
            "id", "events", "state", "tracks", "updated_at",
        ];
        let chat = session("s", state: { "a": { "b": 0 } });
        for key in keys { chat.user("Set", state: { (key): (key) }); }
        expect chat.state["a"] == { "b": 0 };
        expect chat.state.len() == keys.len() + 1;
    }

    /// Long state keys are kept whole or refused, and never cut.
    case long_state_keys {
        let chat = session("s");
        for key in long_names(300) {
            chat.user("Set", state: { (key): 1, (format!("user:{key}")): 2 });
        }
        expect chat.state.len() == 4;
    }

    /// A key to delete is no pattern and no path.
    case deleted_state_key_is_no_pattern {
        let chat = session("s", state: { "a": { "b": 1 }, "axb": 2, "Key": 3, "key": 4 });
        chat.delete_state(["a.b", "a_b", "a%", "a*", "key"]);
        expect chat.state == { "a": { "b": 1 }, "axb": 2, "Key": 3 };
    }

    /// Tracks whose names resemble each other are different tracks.
    case similar_track_names {
        let chat = session("s");
        let names = [&COLLATED[..], &PATTERNS].concat();
        for name in &names { chat.track(name, { "name": (name) }); }
        expect chat.tracks.len() == names.len();
        let wildcard = chat.read_track("a_b");
        expect wildcard.len() == 1;
    }

    /// Filter keys that resemble each other have summaries and events of their own.
    case similar_filter_keys {
        let chat = session("s");
        for key in ["a-b/c", "a_b", "A_B", "a%"] {
            chat.user(key, filter_key: key);
        }
        let context = chat.context(filter_key: "a_b");
        expect context.events[*].filter_key == ["a_b"];
        chat.summarize(filter_key: "a_b", text: "lower");
        chat.summarize(filter_key: "A_B", text: "upper");
        expect chat.summaries[*].text == ["upper", "lower"];
    }
}
