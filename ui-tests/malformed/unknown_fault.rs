replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        chat.user("hi", fault: fail_afterr);
    }
}

fn main() {}
