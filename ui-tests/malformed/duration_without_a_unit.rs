replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        wait(5);
    }
}

fn main() {}
