use std::sync::Arc;

use replay_runtime::contract::dialect::SameEventId;
use replay_runtime::contract::{
    Connection, Dialect, Error, ErrorKind, LocalFuture, Op, Outcome, Provider, Result, Setup,
};
use replay_runtime::explore::Explorer;
use replay_runtime::{Backend, Entry, backends, replay_case};
use serde_json::json;

use crate::stores::{layered, places};

/// Follows one dialect, whichever its profile states.
struct Following(Dialect);

impl Provider for Following {
    fn connect<'a>(&'a self, setup: &'a Setup) -> LocalFuture<'a, Result<Arc<dyn Connection>>> {
        let mut setup = setup.clone();
        setup.dialect = self.0;
        Box::pin(async move { backends::inmemory().provider.connect(&setup).await })
    }
}

fn store(follows: Dialect, states: Dialect) -> Backend {
    let mut store = Backend::new("other", backends::inmemory().profile, Following(follows));
    store.profile.dialect = states;
    store
}

const CHOICES: &[(&str, &str)] = &[
    ("same_event_id", "refused"),
    ("same_event_id", "appended"),
    ("same_event_id", "overwritten"),
    ("same_event_id", "appended_unless_equal"),
    ("create_existing", "returns_old"),
    ("create_existing", "replaces"),
    ("create_existing", "merges_state"),
    ("append_to_missing", "ignored"),
    ("append_to_missing", "creates"),
    ("partial_events", "stored"),
    ("partial_delta", "applied"),
    ("null_in_delta", "deletes"),
    ("shared_keys", "kept"),
    ("temp_keys", "stored"),
    ("event_order", "timestamp"),
    ("window_start", "user_turn"),
    ("list_order", "oldest_first"),
    ("list_events", "with"),
    ("updated_time", "last_event"),
];

#[test]
fn a_store_is_held_to_the_dialect_that_it_states() {
    for (switch, value) in CHOICES {
        let dialect: Dialect = serde_json::from_value(json!({ *switch: value })).unwrap();
        let honest = Explorer::new(&store(dialect, dialect)).scripts(40).run();
        assert!(honest.discoveries.is_empty(), "{switch}: {value}: {}", honest.discoveries[0].diff);
        let unstated = Explorer::new(&store(dialect, Dialect::default()))
            .run_while(|_, found| found.is_empty());
        assert!(!unstated.discoveries.is_empty(), "{switch}: {value} passes for the default");
    }
}

#[test]
fn what_a_profile_leaves_open_raises_no_alarm() {
    let profiles = [
        json!({ "injected_clock": false }),
        json!({ "own_ranking": true }),
        json!({ "dialect": { "time_precision": "second", "event_order": "timestamp" } }),
        json!({ "dialect": { "time_precision": "not_kept" } }),
        json!({ "unsupported_fields": ["events[*].id", "memories[*].topics", "summaries", "tracks"] }),
    ];
    for changes in profiles {
        let mut profile = json!(backends::inmemory().profile);
        profile.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let mut store = backends::inmemory();
        store.profile = serde_json::from_value(profile).unwrap();
        let found = Explorer::new(&store).scripts(150).run().discoveries;
        assert!(found.is_empty(), "{changes}: {}", found[0].diff);
    }
}

replay_case! {
    case repeats_are_ignored {
        let chat = session("s");
        let first = chat.user("hi");
        chat.resend(first);
        expect chat.events.len() == 1;
    }

    case repeats_are_appended {
        requires same_event_id: appended;
        let chat = session("s");
        let first = chat.user("hi");
        chat.resend(first);
        expect chat.events.len() == 2;
    }

    case forgets_to_require {
        let chat = session("s");
        let first = chat.user("hi");
        chat.resend(first);
        expect chat.events.len() == 2;
    }

    case long_id {
        let chat = session("a rather long id");
        chat.user("hi");
    }

    case holds_nul {
        let chat = session("s");
        chat.user("a\0b");
        chat.user("plain");
        expect chat.events.len() == 2;
    }
}

fn appending() -> Backend {
    let dialect = Dialect { same_event_id: SameEventId::Appended, ..Dialect::default() };
    store(dialect, dialect)
}

#[test]
fn an_expectation_that_a_dialect_rules_out_is_set_aside() {
    let verdict = Entry::new(repeats_are_ignored(), &appending()).run();
    verdict.assert_passed();
    assert!(verdict.notes[0].contains("set aside for this backend"), "{:?}", verdict.notes);
}

#[test]
fn an_expectation_must_hold_under_the_default_and_what_is_required() {
    assert_eq!(places(forgets_to_require(), &appending()), ["expectation "]);
    Entry::new(repeats_are_appended(), &appending()).run().assert_passed();
    Entry::new(repeats_are_appended(), &backends::inmemory()).run().assert_passed();
    let skipped =
        Entry::new(repeats_are_appended(), &store(Dialect::default(), Dialect::default()))
            .run()
            .skipped;
    assert_eq!(skipped.as_deref(), Some("requires same_event_id: appended, and other has ignored"));
}

#[test]
fn only_a_stated_refusal_passes() {
    let mut store = layered(|inner, op| match json!(op).to_string().contains("\\u0000") {
        true => Outcome::Error(Error::new(ErrorKind::Invalid, "NUL")),
        false => inner(op),
    });
    assert_eq!(places(holds_nul(), &store), ["refused error.invalid"]);
    store.profile.dialect.refused.nul = true;
    assert_eq!(places(holds_nul(), &store), [""; 0]);
}

#[test]
fn what_a_store_has_accepted_it_must_give_back() {
    let mut store = layered(|inner, op| match op.is_write() {
        true => inner(op),
        false => Outcome::Error(Error::new(ErrorKind::Invalid, "too long")),
    });
    store.profile.dialect.refused.ids_over = Some(10);
    assert_eq!(places(long_id(), &store), ["refused error.invalid"]);
}

#[test]
fn a_stale_write_is_read_for_and_retried() {
    let has_read = std::sync::atomic::AtomicBool::new(false);
    let mut store = layered(move |inner, op| {
        let was_read = has_read.swap(!op.is_write(), std::sync::atomic::Ordering::SeqCst);
        match op {
            Op::AppendEvent { .. } if !was_read => {
                Outcome::Error(Error::new(ErrorKind::Conflict, "stale"))
            }
            _ => inner(op),
        }
    });
    assert_eq!(places(holds_nul(), &store)[0], "refused error.conflict");
    store.profile.dialect.stale_write = replay_runtime::contract::dialect::StaleWrite::MayConflict;
    assert_eq!(places(holds_nul(), &store), [""; 0]);
}
