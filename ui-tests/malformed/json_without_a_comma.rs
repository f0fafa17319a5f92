replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        chat.set_state({ "a": 1 "b": 2 });
    }
}

fn main() {}
