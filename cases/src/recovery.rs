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
}
