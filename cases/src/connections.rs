//! Several connections to one store, and a store that is opened again.

use replay_runtime::replay_case;

replay_case! {
    /// A connection that has read a session sees what another appends.
    case no_stale_read {
        let other = connection();
        let chat = session("s");
        chat.user("one");
        chat.get();
        chat.user("two", via: other);
        expect chat.events.len() == 2;
    }

    /// Two connections that have both read a session erase nothing when they append in turn.
    case no_lost_append {
        let other = connection();
        let chat = session("s");
        chat.get(via: other);
        chat.user("one");
        chat.user("two", via: other);
        chat.user("three");
        expect chat.events[*].parts[0].text == ["one", "two", "three"];
    }

    /// A delta does not put back the state that its connection last saw.
    case no_lost_state {
        let other = connection();
        let chat = session("s", state: { "a": 0, "user:b": 0 });
        chat.get(via: other);
        chat.user("one", state: { "a": 1, "user:b": 1 });
        chat.user("two", state: { "c": 2 }, via: other);
        expect chat.state == { "a": 1, "user:b": 1, "c": 2 };
    }

    /// A delta applies though it holds the value that its connection last saw.
    case delta_that_looks_unchanged {
        let other = connection();
        let chat = session("s", state: { "mode": "on" });
        chat.user("off", state: { "mode": "off" }, via: other);
        chat.user("on", state: { "mode": "on" });
        expect chat.state["mode"] == "on";
    }

    /// A connection does not remember that a session was missing.
    case no_stale_absence {
        let other = connection();
        let chat = session("s", create: false);
        expect !chat.exists();
        chat.create(via: other);
        expect chat.exists();
    }

    /// A connection that knew a session neither reads nor revives it once another has deleted it.
    case delete_reaches_others {
        let other = connection();
        let chat = session("s");
        chat.user("Hello");
        chat.delete(via: other);
        chat.user("too late", fails: not_found);
        expect !chat.exists();
    }

    /// Writers on connections of their own lose nothing, which no lock inside one can ensure.
    case parallel_appends {
        let chat = session("s");
        parallel {
            for name in ["a", "b"] {
                branch writer {
                    let own = connection(name);
                    for n in 0..8 { chat.user(format!("{name}{n}"), via: own); }
                }
            }
        }
        expect chat.events.len() == 16;
    }

    /// A reopened store goes on where it was, and reuses no place in the order.
    case append_after_reopen {
        let chat = session("s");
        chat.user("one", at: 1s);
        chat.user("two", at: 1s);
        reopen;
        chat.user("three", at: 1s);
        expect chat.events[*].parts[0].text == ["one", "two", "three"];
    }

    /// A reopened store still knows which sessions and events it has.
    case repeats_after_reopen {
        let chat = session("s");
        let hello = chat.user("Hello");
        reopen;
        chat.resend(hello);
        chat.create(fails: already_exists);
        expect chat.events.len() == 1;
    }

    /// A reopened store gives a new memory an id of its own.
    case memories_after_reopen {
        let ann = user("ann");
        ann.add_memory("Likes tea");
        reopen;
        ann.add_memory("Lives in Lyon");
        ann.add_memory("Likes tea");
        expect ann.memories.len() == 2;
    }
}
