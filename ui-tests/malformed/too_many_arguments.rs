replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        chat.user("hi", "there");
    }
}

fn main() {}
