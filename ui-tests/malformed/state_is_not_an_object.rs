replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        chat.user("hi", state: [1]);
    }
}

fn main() {}
