//! State in a session, a user and an app.

use replay_runtime::replay_case;

replay_case! {
    /// A key can be set, replaced whole, deleted, and cleared with the rest.
    case set_overwrite_delete_clear {
        let chat = session("s", state: { "locale": "en" });
        chat.set_state({ "cart": { "tea": 1, "milk": 2 }, "step": 1 });
        chat.set_state({ "cart": { "tea": 3 } });
        expect chat.state["cart"] == { "tea": 3 };
        chat.delete_state("step");
        expect chat.state == { "cart": { "tea": 3 }, "locale": "en" };
        chat.clear_state();
        expect chat.state.is_empty();
    }

    /// App state reaches every user of the app, user state only that user, and neither another app.
    case app_and_user_boundaries {
        let ann = session("s", user: "ann");
        let ann_again = session("t", user: "ann");
        let bob = session("s", user: "bob");
        let elsewhere = session("s", user: "ann", app: "other");
        ann.user("hi", state: { "app:theme": "dark", "user:units": "metric", "draft": 1 });
        expect ann_again.state == { "app:theme": "dark", "user:units": "metric" };
        expect bob.state == { "app:theme": "dark" };
        expect elsewhere.state.is_empty();
    }

    /// A delta changes the keys that it names, and the last write wins.
    case deltas_accumulate {
        let chat = session("s", state: { "locale": "en", "step": 0 });
        chat.user("one", state: { "step": 1, "cart": "tea" });
        chat.assistant("two", state: { "step": 2 });
        chat.user("no delta");
        expect chat.state == { "locale": "en", "step": 2, "cart": "tea" };
    }

    /// A delta replaces an object or a list whole, and does not merge into it.
    case delta_replaces_whole {
        let chat = session(
            "s", state: { "cart": { "tea": 1, "milk": 2 }, "tags": [1, 2], "form": { "a": 1 } },
        );
        chat.user("less", state: { "cart": { "tea": 3 }, "tags": [3], "form": {} });
        expect chat.state == { "cart": { "tea": 3 }, "tags": [3], "form": {} };
    }

    /// Null in a delta is a value, for an old key and for a new one.
    case null_in_delta {
        let chat = session("s", state: { "old": 1 });
        chat.user("Hello", state: { "old": null, "new": null });
        expect chat.state == { "old": null, "new": null };
    }

    /// Null in the initial state is kept, also through a delta that does not name it.
    case null_in_initial_state {
        let chat = session("s", state: { "pending": null });
        chat.user("Hello", state: { "step": 1 });
        expect chat.state == { "pending": null, "step": 1 };
    }

    /// A key takes on a value that a loose comparison calls equal to its old one.
    case value_changes_type {
        let chat = session("s", state: { "a": 1, "b": false, "c": "1", "d": [], "e": { "n": 1 } });
        chat.user("Hello", state: { "a": true, "b": 0, "c": 1, "d": {}, "e": { "n": true } });
        expect chat.state == { "a": true, "b": 0, "c": 1, "d": {}, "e": { "n": true } };
    }

    /// A write that changes nothing but 1 to `true` is still a write.
    case only_the_type_changes {
        let chat = session("s", state: { "flag": 1 });
        chat.user("Hello", state: { "flag": true });
        expect chat.state["flag"] == true;
    }

    /// An event keeps the delta that it came with, whatever is written later.
    case history_keeps_each_delta {
        let chat = session("s");
        chat.user("one", state: { "cart": { "tea": 1 } });
        chat.user("two", state: { "cart": { "milk": 2 } });
        chat.user("back", state: { "cart": { "tea": 1 } });
        expect chat.events[*].state_delta["cart"] == [{ "tea": 1 }, { "milk": 2 }, { "tea": 1 }];
        expect chat.state["cart"] == { "tea": 1 };
    }

    /// An event with no content still applies its delta.
    case delta_without_content {
        let chat = session("s");
        chat.user("Hello");
        chat.event("assistant", [], state: { "step": 1 });
        expect chat.state == { "step": 1 };
    }

    /// The delta that was appended last wins, though its timestamp is older.
    case late_delta_wins {
        let chat = session("s");
        chat.user("first", at: 20s, state: { "step": 1 });
        chat.user("second", at: 10s, state: { "step": 2 });
        expect chat.state["step"] == 2;
    }

    /// A temporary key is in neither the state nor the stored delta.
    case temporary_keys_in_delta {
        let chat = session("s");
        chat.user("Hello", state: { "temp:token": "secret", "step": 1 });
        expect chat.state == { "step": 1 };
        expect chat.events[0].state_delta == { "step": 1 };
    }

    /// A temporary key in the initial state is not stored.
    case temporary_keys_in_initial_state {
        let chat = session("s", state: { "temp:token": "secret", "step": 1 });
        expect chat.state == { "step": 1 };
    }

    /// A streamed fragment changes no state.
    case partial_event_sets_no_state {
        let chat = session("s", state: { "step": 1 });
        chat.assistant("Hel", partial: true, state: { "step": 2 });
        expect chat.state == { "step": 1 };
    }

    /// Direct writes and deltas change one state, and a direct write adds no event.
    case direct_writes_and_deltas {
        let chat = session("s");
        chat.user("Hello", state: { "a": 1, "b": 1 });
        chat.set_state({ "b": 2, "c": 2, "none": null });
        chat.user("Again", state: { "c": 3 });
        expect chat.state == { "a": 1, "b": 2, "c": 3, "none": null };
        expect chat.events.len() == 2;
    }

    /// A deleted key does not return from the delta that once set it.
    case deleted_key_stays_deleted {
        let chat = session("s");
        chat.user("Hello", state: { "a": 1, "ab": 2 });
        chat.delete_state(["a", "never set"]);
        chat.user("Again", state: { "c": 3 });
        expect chat.state == { "ab": 2, "c": 3 };
    }

    /// Clearing takes the session's own keys, and leaves its events and shared state.
    case clear_takes_only_own_keys {
        let chat = session("s");
        chat.user("Hello", state: { "own": 1, "user:name": "Ann", "app:motd": "hi" });
        chat.clear_state();
        expect chat.state == { "user:name": "Ann", "app:motd": "hi" };
        expect chat.events.len() == 1;
    }

    /// Writing or deleting no keys changes no keys.
    case empty_writes {
        let chat = session("s", state: { "step": 1 });
        chat.set_state({});
        chat.delete_state([]);
        expect chat.state == { "step": 1 };
    }
}
