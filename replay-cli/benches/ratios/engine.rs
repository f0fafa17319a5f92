//! What the harness adds to the store's own time, and how that grows.

use std::time::Duration;

use replay_runtime::contract::{Op, SessionKey, Setup, block_on};
use replay_runtime::{Backend, Case, Entry, Host, backends, replay_case};

use crate::measure::{ratio, time};
use crate::sizes::{size, sized};

replay_case! {
    case conversation {
        let chat = session("s", state: { "locale": "en" });
        for turn in 0..size() {
            chat.user(format!("Question {turn} about the weather in Paris"), state: { "turn": (turn) });
            let call = chat.tool_call("weather", { "city": "Paris", "days": [1, 2, 3] });
            chat.tool_result(call, { "celsius": 21.5 });
            chat.assistant("It will be mild and dry.", response: { "model": "m", "done": true });
        }
    }

    case many_sessions {
        let owner = user("user");
        for number in 0..size() { session(number.to_string(), state: { "n": (number) }); }
        owner.list_sessions();
    }

    case many_memories {
        let ann = user("ann");
        for number in 0..size() { ann.add_memory(format!("Fact number {number}")); }
    }

    case crowd {
        let chat = session("s");
        parallel { for writer in 0..16 { branch writer { for i in 0..100 { chat.user(format!("{writer}.{i}")); } } } }
    }

    case queue {
        let chat = session("s");
        for writer in 0..16 { for i in 0..100 { chat.user(format!("{writer}.{i}")); } }
    }
}

pub fn with_closing_read(case: &Case) -> Vec<Op> {
    case.ops().cloned().chain([Op::get(SessionKey::new("app", "user", "s"))]).collect()
}

/// Opening, the case's calls, the closing read and closing, with no harness.
pub fn bare_calls(backend: &Backend, ops: &[Op]) {
    block_on(async {
        let setup = Setup::default();
        let store = backend.provider.connect(&setup).await.unwrap();
        for op in ops {
            assert!(store.call(op).await.error().is_none());
        }
        store.close().await.unwrap();
        drop(store);
        backend.provider.remove(&setup).await.unwrap();
    });
}

fn timed(case: Case, backend: &Backend, passes: bool) -> impl Fn() -> Duration + use<> {
    let entry = Entry::new(case, backend);
    move || time(|| assert_eq!(entry.run().passed(), passes))
}

pub fn overhead() {
    let sqlite = backends::sqlite();
    for (turns, rounds) in [(1, 301), (25, 101), (2500, 7)] {
        let case = sized(turns, conversation);
        let ops = with_closing_read(&case);
        let label = format!("clean SQLite entry of {} events / the bare calls", 4 * turns);
        ratio(&label, 1.25, rounds, timed(case, &sqlite, true), || {
            time(|| bare_calls(&sqlite, &ops))
        });
    }
}

/// What grows, a case with `size()` of it, and a small size.
type Growing = (&'static str, fn() -> Case, usize);

pub const GROWING: [Growing; 3] = [
    ("events", conversation, 500),
    ("sessions", many_sessions, 1000),
    ("memories", many_memories, 1000),
];

pub fn host() {
    let sqlite = backends::sqlite();
    for (turns, rounds) in [(1, 301), (25, 101), (2500, 7)] {
        let ops = with_closing_read(&sized(turns, conversation));
        let through_host = async || {
            let host = Host::open(&sqlite).await.unwrap();
            let store = host.main();
            for op in &ops[..ops.len() - 1] {
                store.call(op.clone()).await.unwrap();
            }
            host.verify().await.assert_passed();
        };
        let label =
            format!("{} events through Host on SQLite, verified / the bare calls", 4 * turns);
        let ours = || time(|| block_on(through_host()));
        ratio(&label, 2.0, rounds, ours, || time(|| bare_calls(&sqlite, &ops)));
    }
}

pub fn growth() {
    for backend in [backends::inmemory(), backends::sqlite()] {
        for (what, case, small) in GROWING {
            let label = format!("10 times the {what} on {}", backend.name);
            ratio(
                &label,
                12.0,
                5,
                timed(sized(10 * small, case), &backend, true),
                timed(sized(small, case), &backend, true),
            );
        }
    }
}

pub fn parallel() {
    for backend in [backends::inmemory(), backends::sqlite()] {
        let label = format!("16 branches of 100 appends on {} / the serial run", backend.name);
        ratio(&label, 5.0, 11, timed(crowd(), &backend, true), timed(queue(), &backend, true));
    }
    let specimens = replay_runtime::mutants::all()
        .into_iter()
        .map(|mutant| (mutant.name, mutant.specimen().backend));
    let mut wrong = specimens.filter(|(_, backend)| !Entry::new(queue(), backend).run().passed());
    let (name, backend) = wrong.next().expect("some mutant fails on plain appends");
    let label = format!("the same on the mutant {name}");
    ratio(&label, 5.0, 11, timed(crowd(), &backend, false), timed(queue(), &backend, false));
}
