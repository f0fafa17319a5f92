replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        chat.user("hi", tag: "a", tag: "b");
    }
}

fn main() {}
