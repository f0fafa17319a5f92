replay_runtime::replay_case! {
    case example {
        requires same_event_id: apended;
        let chat = session("s");
    }
}

fn main() {}
