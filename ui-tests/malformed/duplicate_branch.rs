replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        parallel {
            branch a { chat.user("a"); }
            branch a { chat.user("b"); }
        }
    }
}

fn main() {}
