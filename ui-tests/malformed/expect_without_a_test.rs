replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        expect chat.events;
    }
}

fn main() {}
