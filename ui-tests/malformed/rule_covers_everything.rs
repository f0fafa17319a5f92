replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        allow_diff chat: ignore, reason: "anything goes";
    }
}

fn main() {}
