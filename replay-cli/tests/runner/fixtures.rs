//! Runners with stores that are wrong in known ways.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use replay_runtime::contract::{
    Capability, Connection, Error, ErrorKind, LocalFuture, Op, Outcome, Provider, Result, Rule,
    Setup, Tolerance, block_on,
};
use replay_runtime::{Backend, Case, KnownFailure, Runner, backends, replay_case};
use serde_json::json;

pub const VARIABLE: &str = "REPLAY_FIXTURE";
pub const LOSES_TAGS: &str = "wrong/get_session/changed/events[*].tag";

replay_case! {
    case tagged {
        let chat = session("s");
        chat.user("one");
        chat.user("two", tag: "t", branch: "b");
        expect chat.events.len() == 2;
        allow_diff chat.events[*].author: ignore, on: "sqlite", reason: "never needed";
    }

    case counting {
        let chat = session("s");
        for i in 0..40 { chat.user("x", state: { "n": (i) }); }
        expect chat.state["n"] == 39;
    }

    case remembering {
        let ann = user("ann");
        let tea = ann.add_memory("tea");
        ann.update_memory(tea, text: "coffee");
        expect tea.text == "coffee";
    }
}

/// Answers a call, given the real store and a place to hold a write back.
type Behaviour = fn(&dyn Fn(&Op) -> Outcome, &mut Option<Op>, &Op) -> Outcome;

struct Layered<T>(T, Behaviour, Mutex<Option<Op>>);

impl Provider for Layered<Arc<dyn Provider>> {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        Box::pin(async {
            Ok(Arc::new(Layered(self.0.connect(setup).await?, self.1, Mutex::default())) as _)
        })
    }
}

impl Connection for Layered<Arc<dyn Connection>> {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        Box::pin(async { self.1(&|op| block_on(self.0.call(op)), &mut self.2.lock().unwrap(), op) })
    }
}

fn wrong(behaviour: Behaviour) -> Backend {
    let mut sqlite = backends::sqlite();
    // On an injected clock, a late write would give itself away by its time alone.
    (sqlite.profile.injected_clock, sqlite.profile.clock_tolerance) =
        (false, Duration::from_secs(60));
    Backend::new("wrong", sqlite.profile, Layered(sqlite.provider, behaviour, Mutex::default()))
}

fn loses_tags_and_branches() -> Backend {
    wrong(|store, _, op| {
        let mut op = op.clone();
        if let Op::AppendEvent { event, .. } = &mut op {
            (event.tag, event.branch) = Default::default();
        }
        store(&op)
    })
}

pub fn runner(fixture: &str) -> Runner {
    let runner = Runner::new();
    let known = |cause| KnownFailure::new("*::tagged::*", cause, "no column");
    let lossy = || Runner::new().backend(loses_tags_and_branches());
    match fixture {
        "right" => runner.backend(backends::sqlite()).backend(backends::inmemory()),
        "lossy" => lossy().backend(backends::sqlite()),
        "lossy_twins" => lossy().backend(loses_tags_and_branches().named("twin")),
        "one_known" => lossy().known_failure(known(LOSES_TAGS)),
        "all_known" => lossy().known_failure(known("*/get_session/changed/events[*].*")),
        "excused" => lossy().rule(Rule::new("events[*]", Tolerance::SameType, "blanked")),
        "mended" => {
            runner.backend(backends::sqlite().named("wrong")).known_failure(known(LOSES_TAGS))
        }
        "flaky" => runner
            .backend(backends::sqlite().named("wrong"))
            .known_failure(known(LOSES_TAGS).flaky()),
        "unequal" => {
            let mut plain = wrong(|store, _, op| match op {
                Op::ListSharedState { .. } => {
                    Outcome::Error(Error::new(ErrorKind::Unsupported, "no"))
                }
                _ => store(op),
            })
            .named("plain");
            plain.profile.capabilities.remove(&Capability::SharedState);
            let create = json!({ "create_session": { "session": "s", "state": { "user:k": 1 } } });
            let case = json!({ "schema": "replay.case.v1", "name": "shares", "steps": [create] });
            let case = Case::from_json("shares", &case.to_string()).unwrap();
            runner.backend(plain).backend(backends::sqlite()).case(case)
        }
        "no_scripts" => runner.backend(backends::sqlite()).explore(0),
        "no_backend" => runner,
        "two_backends" => runner.backend(backends::sqlite()).backend(backends::sqlite()),
        "two_cases" => runner.backend(backends::sqlite()).case(tagged()),
        "empty_case" => runner.backend(backends::sqlite()).case(Case::default()),
        "hangs_and_panics" => runner.backend(wrong(|store, _, op| match op {
            Op::AppendEvent { event, .. } if event.tag == "t" => loop {
                std::thread::park();
            },
            Op::AddMemory { .. } => panic!("no memory"),
            _ => store(op),
        })),
        "two_transactions" => runner.backend(wrong(|store, _, op| {
            if let Op::AppendEvent { session, event } = op {
                store(&Op::SetState {
                    session: session.clone(),
                    values: event.state_delta.clone(),
                });
                // Nothing tells the killer when this is, so the gap is most of the write.
                std::thread::sleep(Duration::from_millis(20));
            }
            store(op)
        })),
        "acknowledges_first" => runner.backend(wrong(|store, held, op| {
            held.take().inspect(|earlier| drop(store(earlier)));
            if !matches!(op, Op::AppendEvent { .. }) {
                return store(op);
            }
            *held = Some(op.clone());
            Outcome::Done
        })),
        // Each create says that it has begun, and then waits for a file to appear.
        "gated" => runner.backend(wrong(|store, _, op| {
            if matches!(op, Op::CreateSession { .. }) {
                eprintln!("creating");
                std::fs::read("gate").unwrap();
            }
            store(op)
        })),
        other => panic!("no fixture is named {other}"),
    }
}
