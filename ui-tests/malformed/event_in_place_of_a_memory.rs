replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        let ann = user("ann");
        let hello = chat.user("hello");
        ann.delete_memory(hello);
    }
}

fn main() {}
