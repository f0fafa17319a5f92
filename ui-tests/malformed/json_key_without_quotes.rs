replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        chat.set_state({ locale: "en" });
    }
}

fn main() {}
