use std::sync::{Mutex, mpsc};

use replay_runtime::contract::{
    Capability, Error, ErrorKind, Event, JsonMap, Op, Outcome, Result, Session, SessionKey, Store,
    Window,
};
use replay_runtime::{Backend, DiffKind, Entry, Mode, backends, replay_case};

use crate::stores::{failures, layered, places};

replay_case! {
    case chat {
        timeout 300ms;
        let chat = session("s");
        chat.user("hi", state: { "k": 1 });
        expect chat.events.len() == 1;
    }

    case absent {
        let nobody = session("s", create: false);
        expect !nobody.exists();
    }

    case sees_nothing {
        let chat = session("s");
        chat.delete();
    }

    case expects_wrongly {
        let chat = session("s");
        chat.create(fails: conflict);
        expect chat.events.len() == 1;
        expect chat.state["absent"] != 1;
        expect |snapshot| { assert_eq!(snapshot[&chat].id, "t") };
    }

    case misspells_a_key {
        let chat = session("s");
        chat.user("plain");
        chat.user("hi", state: { "key": 1 });
        expect chat.events[*].state_delta["key"].exists();
        expect !chat.events[*].state_delta["kye"].exists();
        expect chat.events[*].state_delta["kye"].exists();
    }

    case too_large {
        let chat = session("s", state: { "n": (u128::MAX) });
    }
}

#[test]
fn a_skip_is_not_a_pass() {
    let mut store = backends::inmemory();
    store.profile.capabilities.remove(&Capability::State);
    let verdict = Entry::new(chat(), &store).run();
    assert_eq!(verdict.skipped.as_deref(), Some("needs the capability `state`"));
    assert!(!verdict.passed());
    assert!(!Entry::new(chat(), &backends::inmemory()).mode(Mode::Reopen).run().passed());
}

#[test]
fn an_error_is_not_a_missing_session() {
    let store = layered(|_, _| Outcome::Error(Error::new(ErrorKind::NotFound, "no such table")));
    assert_eq!(places(absent(), &store)[0], "refused error.not_found");
}

/// Its appends never end, and never block.
struct Sleeper;

impl Store for Sleeper {
    async fn create_session(&self, _: &SessionKey, _: &JsonMap) -> Result<Session> {
        Ok(Session::default())
    }
    async fn get_session(&self, _: &SessionKey, _: &Window) -> Result<Option<Session>> {
        Ok(None)
    }
    async fn delete_session(&self, _: &SessionKey) -> Result<()> {
        Ok(())
    }
    async fn append_event(&self, _: &SessionKey, _: &Event) -> Result<()> {
        std::future::pending().await
    }
}

#[test]
fn a_store_that_does_not_open_fails() {
    let store = Backend::builder("closed", |_| async {
        Err::<Sleeper, _>(Error::new(ErrorKind::Other, "no disk"))
    });
    let [diff] = &failures(absent(), &store.build())[..] else { panic!("not one failure") };
    assert_eq!(
        (diff.cause.as_str(), diff.explanation.as_str()),
        ("closed/open/lifecycle", "open failed: no disk")
    );
}

#[test]
fn a_fault_that_does_not_fire_fails() {
    let verdict = Entry::new(absent(), &backends::inmemory()).mode(Mode::FailAfter).run();
    assert_eq!(verdict.diffs[0].explanation, "fail_after never fired");
}

#[test]
fn a_case_that_observes_nothing_fails() {
    assert!(
        failures(sees_nothing(), &backends::inmemory())[0].explanation.contains("observed nothing")
    );
}

#[test]
fn expectations_are_checked_on_the_reference() {
    let texts: Vec<String> = failures(expects_wrongly(), &backends::inmemory())
        .into_iter()
        .map(|d| d.explanation)
        .collect();
    assert_eq!(
        texts[..3],
        [
            "on the reference, `fails: conflict` found already_exists",
            "on the reference, `expect ….events.len() == 1` found 0",
            r#"on the reference, `expect ….state["absent"] != 1` found nothing"#,
        ]
    );
    assert!(
        texts[3].contains("<s") && texts[3].contains(">t") && !texts[3].contains('\u{1b}'),
        "{}",
        texts[3]
    );
}

#[test]
fn a_path_through_every_item_exists_only_if_one_has_it() {
    let steps: Vec<_> =
        failures(misspells_a_key(), &backends::inmemory()).iter().map(|d| d.step).collect();
    assert_eq!(steps, [6]);
}

#[test]
fn an_integer_past_64_bits_refuses_the_case() {
    assert!(
        failures(too_large(), &backends::inmemory())[0].explanation.contains("no exact JSON form")
    );
}

#[test]
fn a_refused_write_must_change_nothing() {
    let store = layered(|inner, op| match (inner(op), op) {
        (_, Op::AppendEvent { .. }) => Outcome::Error(Error::new(ErrorKind::Invalid, "too late")),
        (outcome, _) => outcome,
    });
    let found = places(chat(), &store);
    assert!(
        found[0] == "refused error.invalid" && found.contains(&"extra events[0]".to_owned()),
        "{found:?}"
    );
}

fn assert_stopped_at_the_append(store: &Backend, kind: DiffKind, text: &str) {
    let diff = failures(chat(), store).pop().unwrap();
    assert_eq!((diff.kind, diff.step), (kind, 2));
    assert!(
        diff.location.ends_with("no_false_green.rs:15") && diff.explanation.contains(text),
        "{diff}"
    );
}

#[test]
fn a_call_that_hangs_fails_at_its_step() {
    let mut sleeper = Backend::builder("sleeper", |_| async { Ok(Sleeper) }).build();
    sleeper.profile.capabilities.insert(Capability::State);
    assert_stopped_at_the_append(&sleeper, DiffKind::Hang, "did not return within 300ms");

    let (release, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let blocker = layered(move |inner, op| {
        if matches!(op, Op::AppendEvent { .. }) {
            held.lock().unwrap().recv().ok();
        }
        inner(op)
    });
    assert_stopped_at_the_append(&blocker, DiffKind::Hang, "did not return within 300ms");
    drop(release);
}

#[test]
fn a_call_that_panics_fails_at_its_step() {
    let store = layered(|inner, op| {
        if matches!(op, Op::AppendEvent { .. }) { panic!("out of ink") } else { inner(op) }
    });
    assert_stopped_at_the_append(&store, DiffKind::Panic, "out of ink");
}
