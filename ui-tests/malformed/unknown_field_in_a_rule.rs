replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        allow_diff chat.events[*].timestmp: ignore, reason: "clock";
    }
}

fn main() {}
