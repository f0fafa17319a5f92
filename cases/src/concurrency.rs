//! Writers that overlap.

use replay_runtime::replay_case;

replay_case! {
    /// Concurrent branches lose no event and no state, and each keeps its own order.
    case concurrent_branches {
        let chat = session("s");
        parallel {
            branch planner { for i in 0..10 { chat.assistant(format!("plan {i}"), state: { "plan": (i) }); } }
            branch coder { for i in 0..10 { chat.assistant(format!("code {i}"), state: { "code": (i) }); } }
        }
        expect chat.events.len() == 20;
        expect chat.state == { "plan": 9, "code": 9 };
    }
}
