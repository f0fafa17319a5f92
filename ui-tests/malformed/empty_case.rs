replay_runtime::replay_case! {
    case example {}
}

fn main() {}
