replay_runtime::replay_case! {
    case example {
        let chat = session("s");
    }

    case example {
        let chat = session("s");
    }
}

fn main() {}
