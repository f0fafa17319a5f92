//! State that belongs to an app or a user.

use replay_runtime::replay_case;

replay_case! {
    /// A session shows the current shared values, and not those from when it was made.
    case older_sessions_see_changes {
        let old = session("old", state: { "app:version": 1, "user:plan": "free" });
        let new = session("new");
        new.user("Upgrade", state: { "app:version": 2, "user:plan": "pro" });
        expect old.state == { "app:version": 2, "user:plan": "pro" };
    }

    /// A new session comes back with the shared state that is there, and adds its own to it.
    case create_returns_shared_state {
        session("first", state: { "app:motd": "hi", "user:name": "Ann" });
        let second = session("second", create: false);
        let created = second.create(state: { "user:plan": "pro" });
        expect created.state == { "app:motd": "hi", "user:name": "Ann", "user:plan": "pro" };
    }

    /// A write through one session does not put back the shared values that it last saw.
    case writes_restore_no_old_values {
        let first = session("first", state: { "user:plan": "free" });
        let second = session("second");
        second.user("Upgrade", state: { "user:plan": "pro" });
        first.user("Hello", state: { "user:name": "Ann" });
        expect second.state == { "user:plan": "pro", "user:name": "Ann" };
    }

    /// One name in three scopes is three keys.
    case one_name_in_each_scope {
        let chat = session("s");
        chat.user("Hello", state: { "k": 1, "user:k": 2, "app:k": 3 });
        expect chat.state == { "k": 1, "user:k": 2, "app:k": 3 };
        expect chat.events[0].state_delta.len() == 3;
    }

    /// Shared values are replaced whole, and may be null.
    case values_are_replaced_whole {
        let chat = session(
            "s",
            state: { "user:prefs": { "a": 1, "b": 2 }, "app:flags": { "x": 1 }, "user:nick": "A" },
        );
        chat.user(
            "Hello",
            state: { "user:prefs": { "a": 3 }, "app:flags": { "y": 2 }, "user:nick": null },
        );
        expect chat.state == {
            "user:prefs": { "a": 3 }, "app:flags": { "y": 2 }, "user:nick": null,
        };
    }

    /// Only the first prefix chooses the scope, and only that one is taken off.
    case prefix_is_taken_off_once {
        let chat = session("s");
        let other = session("t");
        chat.user("Hello", state: {
            "user:user:a": 1, "app:user:b": 2, "user:temp:c": 3, "app:apple": 4, "user:x:y": 5,
        });
        expect other.state == {
            "user:user:a": 1, "app:user:b": 2, "user:temp:c": 3, "app:apple": 4, "user:x:y": 5,
        };
    }

    /// A key that only resembles a scope's prefix is the session's own.
    case near_prefixes_are_own_keys {
        let chat = session("s");
        let other = session("t");
        chat.user("Hello", state: {
            "user": 1, "app_name": 2, "temperature": 3, "User:a": 4, "my:app:b": 5, "my:temp:c": 6,
        });
        expect chat.state.len() == 6;
        expect other.state.is_empty();
    }

    /// User state can be set, read and deleted directly, before the user has any session.
    case direct_user_state {
        let ann = user("ann");
        ann.set_state({ "name": "Ann", "plan": "free" });
        ann.set_state({ "plan": "pro" });
        let chat = session("s", user: "ann");
        ann.delete_state(["name", "never set"]);
        expect ann.state == { "plan": "pro" };
        expect chat.state == { "user:plan": "pro" };
    }

    /// App state can be set, read and deleted directly, down to its last key.
    case direct_app_state {
        let shop = app("shop");
        let chat = session("s", app: "shop");
        shop.set_state({ "motd": "hi" });
        expect chat.state == { "app:motd": "hi" };
        shop.delete_state("motd");
        expect shop.state.is_empty();
        expect chat.state.is_empty();
    }

    /// What a delta shares can be read directly, without its prefix.
    case deltas_reach_direct_reads {
        let ann = user("ann");
        let chat = session("s", user: "ann");
        chat.user("Hello", state: { "user:name": "Ann", "app:motd": "hi", "own": 1 });
        expect ann.state == { "name": "Ann" };
    }

    /// Direct writes reach one scope, even where an app and a user have one name.
    case direct_writes_stay_in_scope {
        let shop = app("shop");
        let namesake = user("shop", app: "shop");
        let elsewhere = user("shop", app: "other");
        shop.set_state({ "k": "app" });
        namesake.set_state({ "k": "user" });
        elsewhere.set_state({ "k": "elsewhere" });
        namesake.delete_state("k");
        expect shop.state == { "k": "app" };
        expect elsewhere.state == { "k": "elsewhere" };
    }
}
