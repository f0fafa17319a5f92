replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        parallel {
            chat.user("a");
            branch b { chat.user("b"); }
        }
    }
}

fn main() {}
