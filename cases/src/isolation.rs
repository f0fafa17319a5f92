//! Nobody sees anyone else's data.

use replay_runtime::replay_case;

use crate::awkward::{PATTERNS, SEPARATORS};

replay_case! {
    /// Sessions of one user share neither events nor state, and outlive each other.
    case between_sessions {
        let first = session("first", state: { "topic": "tea" });
        let second = session("second");
        first.user("About tea");
        second.user("About taxes");
        expect second.state.is_empty();
        first.delete();
        expect !first.exists();
        expect second.events[*].parts[0].text == ["About taxes"];
    }

    /// One session id under two users and two apps is three histories.
    case same_session_id {
        let anns = session("s", user: "ann");
        let bobs = session("s", user: "bob");
        let elsewhere = session("s", user: "ann", app: "other");
        anns.user("Ann's");
        bobs.user("Bob's");
        elsewhere.user("Elsewhere");
        expect anns.events[*].parts[0].text == ["Ann's"];
        expect bobs.events[*].parts[0].text == ["Bob's"];
        expect elsewhere.events[*].parts[0].text == ["Elsewhere"];
    }

    /// Knowing a session's id does not let another user or app read it.
    case read_by_another_owner {
        let anns = session("s", user: "ann");
        anns.user("Private");
        let bobs = session("s", user: "bob", create: false);
        let elsewhere = session("s", user: "ann", app: "other", create: false);
        expect !bobs.exists();
        expect !elsewhere.exists();
    }

    /// Knowing a session's id does not let another user append to it or delete it.
    case write_by_another_owner {
        let anns = session("s", user: "ann");
        anns.user("Private");
        let bobs = session("s", user: "bob", create: false);
        bobs.user("Not mine", fails: not_found);
        bobs.delete();
        expect anns.events[*].parts[0].text == ["Private"];
    }

    /// An event id is unique only in its session, so a history can be copied into another.
    case same_event_id {
        let original = session("original");
        let fork = session("fork");
        let hello = original.user("Hello");
        fork.resend(hello);
        expect original.events.len() == 1;
        original.delete();
        expect fork.events.len() == 1;
    }

    /// Sessions of one id keep their own state.
    case state_of_namesakes {
        let anns = session("s", user: "ann", state: { "owner": "ann" });
        let bobs = session("s", user: "bob", state: { "owner": "bob" });
        anns.user("Hello", state: { "step": 1 });
        expect bobs.state == { "owner": "bob" };
    }

    /// User state stays apart where app and user would join to one key.
    case user_state_across_separators {
        for mark in SEPARATORS {
            session("s", app: "a", user: format!("b{mark}c"), state: { "user:secret": 1 });
            let other = session("t", app: format!("a{mark}b"), user: "c");
            expect other.state.is_empty();
        }
    }

    /// A user's state is not found by another's name as a pattern or a prefix.
    case user_state_of_similar_names {
        for name in PATTERNS.into_iter().chain(["A"]) {
            let chat = session("s", user: name);
            chat.user("Hello", state: { (format!("user:{name}")): 1 });
            expect chat.state.len() == 1;
        }
    }

    /// Sessions of one id keep their own summaries, and a user's other sessions have none.
    case summaries {
        let anns = session("s", user: "ann");
        let bobs = session("s", user: "bob");
        let other = session("t", user: "ann");
        anns.user("Private");
        anns.summarize(text: "Ann's");
        expect anns.summaries[""].session_id == "s";
        expect bobs.summaries.is_empty();
        expect other.summaries.is_empty();
    }

    /// Sessions of one id keep their own tracks, and a user's other sessions have none.
    case tracks {
        let anns = session("s", user: "ann");
        let bobs = session("s", user: "bob");
        let other = session("t", user: "ann");
        anns.track("tools", { "n": 1 });
        let seen = bobs.read_track("tools");
        expect seen.is_empty();
        expect other.tracks.is_empty();
    }

    /// One text under two users and two apps is three memories, and a clear takes one.
    case memories {
        let ann = user("ann");
        let bob = user("bob");
        let elsewhere = user("ann", app: "other");
        ann.add_memory("Likes tea");
        bob.add_memory("Likes tea");
        elsewhere.add_memory("Likes tea");
        ann.clear_memories();
        expect bob.memories[*].user == ["bob"];
        expect elsewhere.memories[*].app == ["other"];
    }

    /// Knowing a memory's id does not let another user change or delete it.
    case memory_of_another_owner {
        let ann = user("ann");
        let bob = user("bob");
        let tea = ann.add_memory("Likes tea");
        bob.update_memory(tea, text: "Likes coffee", fails: not_found);
        bob.delete_memory(tea);
        expect ann.memories[*].text == ["Likes tea"];
    }

    /// Metadata that names an owner does not move a memory.
    case metadata_names_no_owner {
        let ann = user("ann");
        let bob = user("bob");
        let tea = ann.add_memory("Likes tea", metadata: { "user_id": "bob" });
        ann.update_memory(
            tea, metadata: { "user_id": "bob", "user": "bob", "app": "other", "id": "x" },
        );
        expect ann.memories.len() == 1;
        expect bob.memories.is_empty();
    }

    /// A user's memories are not listed or cleared by another's name as a pattern or a prefix.
    case memories_of_similar_names {
        let kept = user("a:b-b");
        kept.add_memory("Stays");
        for name in PATTERNS {
            let owner = user(name);
            owner.add_memory(name);
            expect owner.memories[*].text == [(name)];
        }
        for name in PATTERNS.into_iter().rev() {
            let owner = user(name);
            owner.clear_memories();
        }
        expect kept.memories.len() == 1;
    }
}
