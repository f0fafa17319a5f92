replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        parallel {}
    }
}

fn main() {}
