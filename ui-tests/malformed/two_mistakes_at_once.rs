replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        chat.usr("hi");
        chat.user("hi", tagg: "a");
    }
}

fn main() {}
