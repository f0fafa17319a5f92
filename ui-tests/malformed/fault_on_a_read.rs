replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        chat.get(fault: cancel);
    }
}

fn main() {}
