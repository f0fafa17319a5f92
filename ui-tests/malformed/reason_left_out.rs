replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        allow_diff chat.events[*].tag: ignore;
    }
}

fn main() {}
