replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        chat.asistant("hi");
    }
}

fn main() {}
