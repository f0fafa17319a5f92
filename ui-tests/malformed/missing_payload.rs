replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        chat.tool_call("weather");
    }
}

fn main() {}
