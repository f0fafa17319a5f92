replay_runtime::replay_case! {
    case example {
        let chat = session("s");
        expect chat.state["cart"].tea == 1;
    }
}

fn main() {}
