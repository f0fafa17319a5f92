replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        chat.create(fails: exists);
    }
}

fn main() {}
