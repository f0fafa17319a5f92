//! Creating, missing and deleted sessions.

use replay_runtime::replay_case;

replay_case! {
    /// A session with nothing in it exists, and knows its owner.
    case empty_session_exists {
        let chat = session("s", app: "shop", user: "ann", create: false);
        let created = chat.create();
        expect created.id == "s";
        expect chat.app == "shop";
        expect chat.user == "ann";
        expect chat.events.is_empty();
    }

    /// A missing session reads as nothing, and reading it does not make it.
    case missing_session_is_nothing {
        let chat = session("s", create: false);
        expect !chat.exists();
        chat.create();
        expect chat.exists();
    }

    /// Creating a session again is refused, and its history stays.
    case create_twice {
        let chat = session("s");
        chat.user("Hello");
        chat.create(fails: already_exists);
        expect chat.events.len() == 1;
    }

    /// A refused create leaves none of its state behind, in any scope.
    case refused_create_sets_no_state {
        let chat = session("s", state: { "step": 1 });
        chat.create(
            state: { "step": 2, "user:plan": "pro", "app:motd": "hi" }, fails: already_exists,
        );
        expect chat.state == { "step": 1 };
    }

    /// An append to a missing session is refused, and does not turn up once the session is made.
    case append_to_missing {
        let chat = session("s", create: false);
        chat.user("too early", fails: not_found);
        chat.create();
        expect chat.events.is_empty();
    }

    /// An append to a missing session changes no shared state.
    case append_to_missing_sets_no_state {
        let chat = session("s");
        let ghost = session("ghost", create: false);
        ghost.user("boo", state: { "user:seen": true, "app:seen": true }, fails: not_found);
        expect chat.state.is_empty();
    }

    /// Direct state writes need a session.
    case state_write_to_missing {
        let ghost = session("ghost", create: false);
        ghost.set_state({ "step": 1 }, fails: not_found);
        expect !ghost.exists();
    }
}
