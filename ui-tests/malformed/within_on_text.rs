replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        allow_diff chat.events[*].author: within(1ms), reason: "rounded";
    }
}

fn main() {}
