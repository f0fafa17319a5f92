//! Deleted data stays deleted, and nothing else goes with it.

use replay_runtime::replay_case;

use crate::awkward::PATTERNS;

replay_case! {
    /// Deleting succeeds whether or not the session is there.
    case twice_and_missing {
        let chat = session("s");
        let ghost = session("ghost", create: false);
        chat.user("Hello");
        chat.delete();
        chat.delete();
        ghost.delete();
        expect !chat.exists();
    }

    /// A session that reuses an id starts with no events.
    case reused_id_has_no_events {
        let chat = session("s");
        chat.user("old");
        chat.delete();
        wait(30ms);
        chat.create();
        chat.user("new");
        expect chat.events[*].parts[0].text == ["new"];
    }

    /// The ids of a deleted session's events are free again.
    case event_ids_are_free_again {
        let chat = session("s");
        let hello = chat.user("Hello");
        chat.delete();
        chat.create();
        chat.resend(hello);
        expect chat.events.len() == 1;
    }

    /// A session that reuses an id starts with only the state that it is given.
    case reused_id_has_no_state {
        let chat = session("s", state: { "initial": 1 });
        chat.user("Hello", state: { "later": 2 });
        chat.delete();
        chat.create(state: { "fresh": 3 });
        expect chat.state == { "fresh": 3 };
    }

    /// Summaries go with their session, and versions start again.
    case reused_id_has_no_summaries {
        let chat = session("s");
        chat.user("old", filter_key: "topic");
        chat.summarize();
        chat.summarize(filter_key: "topic");
        chat.delete();
        chat.create();
        expect chat.summaries.is_empty();
        chat.user("new");
        chat.summarize();
        expect chat.summaries[""].version == 1;
    }

    /// Tracks go with their session.
    case reused_id_has_no_tracks {
        let chat = session("s");
        chat.track("tools", { "n": 1 });
        chat.delete();
        chat.create();
        expect chat.tracks.is_empty();
        chat.track("tools", { "n": 2 });
        expect chat.tracks["tools"][*].payload["n"] == [2];
    }

    /// A late append does not bring a deleted session back.
    case append_after_delete {
        let chat = session("s");
        chat.user("Hello");
        chat.delete();
        chat.assistant("too late", fails: not_found);
        expect !chat.exists();
    }

    /// App and user state outlive the last session that they were written through.
    case shared_state_stays {
        let chat = session("s");
        chat.user("Hello", state: { "user:name": "Ann", "app:motd": "hi" });
        chat.delete();
        let next = session("t");
        expect next.state == { "user:name": "Ann", "app:motd": "hi" };
    }

    /// Memories outlive the user's sessions.
    case memories_stay {
        let ann = user("ann");
        let chat = session("s", user: "ann");
        ann.add_memory("Likes tea");
        chat.delete();
        expect ann.memories.len() == 1;
    }

    /// Other users and apps keep their sessions of the same id.
    case namesakes_stay {
        let bobs = session("s", user: "bob");
        let elsewhere = session("s", user: "ann", app: "other");
        let anns = session("s", user: "ann");
        bobs.user("Bob's");
        elsewhere.user("Elsewhere");
        anns.delete();
        expect bobs.events.len() == 1;
        expect elsewhere.events.len() == 1;
    }

    /// The id to delete is no pattern and no prefix.
    case id_is_no_pattern {
        let kept = session("a:b-b");
        let also_kept = session("axb");
        kept.user("stays");
        also_kept.user("stays");
        for id in PATTERNS {
            let doomed = session(id);
            doomed.delete();
        }
        expect kept.events.len() == 1;
        expect also_kept.events.len() == 1;
    }
}
