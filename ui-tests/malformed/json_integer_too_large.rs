replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        chat.set_state({ "a": 18446744073709551616 });
    }
}

fn main() {}
