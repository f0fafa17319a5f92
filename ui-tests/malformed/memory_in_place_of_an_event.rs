replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        let ann = user("ann");
        let tea = ann.add_memory("tea");
        chat.summarize(through: tea);
    }
}

fn main() {}
