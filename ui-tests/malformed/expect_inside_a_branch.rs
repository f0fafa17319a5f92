replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        parallel {
            branch a { expect chat.events.is_empty(); }
            branch b { chat.user("b"); }
        }
    }
}

fn main() {}
