replay_runtime::replay_case! {
    case example {
        let chat = sesion("s");
    }
}

fn main() {}
