replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        parallel {
            branch a { parallel { branch x { chat.user("x"); } branch y { chat.user("y"); } } }
            branch b { chat.user("b"); }
        }
    }
}

fn main() {}
