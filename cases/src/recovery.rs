//! Writes that fail, and writes that come twice.

use replay_runtime::replay_case;

replay_case! {
    /// A write that fails changes nothing, and one whose reply is lost applies once.
    case failed_and_repeated_writes {
        let chat = session("s");
        chat.user("never arrives", state: { "lost": true }, fault: fail_before, retry: false);
        chat.user("arrives late", state: { "turn": 1 }, fault: fail_before);
        chat.assistant("reply is lost", state: { "turn": 2 }, fault: fail_after);
        expect chat.events[*].parts[0].text == ["arrives late", "reply is lost"];
        expect chat.state == { "turn": 2 };
    }

    /// An append whose reply is lost is stored once.
    case lost_reply {
        let chat = session("s");
        chat.user("one", fault: fail_after);
        chat.user("two");
        expect chat.events[*].parts[0].text == ["one", "two"];
    }

    /// An old event that comes again is neither stored twice nor moved.
    case resent_event {
        let chat = session("s");
        let first = chat.user("one");
        chat.user("two");
        chat.resend(first);
        expect chat.events[*].parts[0].text == ["one", "two"];
    }

    /// An old event that comes again does not apply its delta again.
    case resent_delta {
        let chat = session("s");
        let first = chat.user("one", state: { "k": 1, "user:k": 1, "temp:t": 1 });
        chat.user("two", state: { "k": 2, "user:k": 2 });
        chat.resend(first);
        expect chat.state == { "k": 2, "user:k": 2 };
    }

    /// Another event under a taken id is refused, and the session goes on.
    case taken_event_id {
        let chat = session("s");
        chat.user("original", id: "e");
        chat.user("impostor", id: "e", fails: conflict);
        chat.user("next");
        expect chat.events[*].parts[0].text == ["original", "next"];
    }

    /// The delta of a refused event applies in no scope.
    case refused_event_sets_no_state {
        let chat = session("s");
        chat.user("original", id: "e");
        chat.user("impostor", id: "e", state: { "k": 1, "user:k": 1, "app:k": 1 }, fails: conflict);
        expect chat.state.is_empty();
    }

    /// A cancelled append applies whole or not at all, wherever it is cut.
    case cancelled_appends {
        let chat = session("s");
        for n in 0..8 {
            chat.user(n.to_string(), state: { "n": (n), "user:n": (n) }, fault: cancel);
        }
        expect chat.events.len() == 8;
        expect chat.state == { "n": 7, "user:n": 7 };
    }

    /// A cancelled create or delete applies whole or not at all, wherever it is cut.
    case cancelled_creates_and_deletes {
        let chat = session("s", create: false);
        for n in 0..4 {
            chat.create(state: { "n": (n), "user:n": (n) }, fault: cancel);
            chat.user("Hello");
            chat.delete(fault: cancel);
        }
        expect !chat.exists();
    }

    /// A cancelled summary leaves the old one or the new one, and every event.
    case cancelled_summaries {
        let chat = session("s");
        for n in 0..4 {
            chat.user(n.to_string());
            chat.summarize(text: format!("Up to {n}"), fault: cancel);
        }
        expect chat.summaries[""].version == 4;
        expect chat.events.len() == 4;
    }

    /// A cancelled update leaves the old memory or the new one.
    case cancelled_memory_updates {
        let ann = user("ann");
        let count = ann.add_memory("Counted nothing");
        for n in 0..4 { ann.update_memory(count, text: format!("Counted {n}"), fault: cancel); }
        expect ann.memories[*].text == ["Counted 3"];
    }
}
