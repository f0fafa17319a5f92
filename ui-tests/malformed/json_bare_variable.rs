replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        let n = 1;
        chat.set_state({ "a": n });
    }
}

fn main() {}
