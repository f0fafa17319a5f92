replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        let hello = chat.user("hello");
        chat.tool_result(hello, 1);
    }
}

fn main() {}
