#![cfg(feature = "sqlite")]

use replay_runtime::{Entry, Mode, backends, replay_case};

replay_case! {
    /// Long enough that the seed chooses where faults strike.
    case mixed {
        let ann = user("user");
        let chat = session("s", state: { "user:k": 0 });
        for i in 0..3 {
            chat.user("q", state: { "turn": (i), "app:last": (i) });
            chat.track("t", i);
            chat.summarize(force: i == 1);
            let memory = ann.add_memory(format!("memory {i}"));
            ann.update_memory(memory, topics: ["t"]);
        }
        parallel {
            branch a { chat.user("a", state: { "by": "a" }); chat.get(); }
            branch b { chat.user("b", state: { "by": "b" }); ann.clear_memories(); }
        }
        expect chat.events.len() == 5;
        chat.delete();
    }
}

#[test]
fn two_hundred_seeds_give_no_false_alarm() {
    for backend in [backends::inmemory(), backends::sqlite()] {
        for mode in Mode::ALL.into_iter().filter(|mode| mode.applies_to(&backend)) {
            for seed in 0..200 {
                let verdict = Entry::new(mixed(), &backend).mode(mode).seed(seed).run();
                assert!(verdict.passed(), "{} {mode} seed {seed}: {verdict}", backend.name);
            }
        }
    }
}
