replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        chat.add_memory("tea");
    }
}

fn main() {}
