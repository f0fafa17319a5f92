replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        expcet chat.events.len() == 0;
    }
}

fn main() {}
