//! Side channels of a session.

use replay_runtime::replay_case;

replay_case! {
    /// Each track keeps its own events, in append order.
    case append_order {
        let chat = session("s");
        chat.track("tools", { "status": "running" });
        chat.track("errors", { "message": "slow" });
        chat.track("tools", { "status": "done", "ms": 254 });
        expect chat.tracks["tools"][*].payload["status"] == ["running", "done"];
        let errors = chat.read_track("errors");
        expect errors[*].track == ["errors"];
    }
}
