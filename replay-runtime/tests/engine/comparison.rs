use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use replay_runtime::contract::{Op, Outcome, Part, Timestamp};
use replay_runtime::{DiffKind, replay_case};
use serde_json::{Value, json};

use crate::stores::{editing, failures, layered, places};

replay_case! {
    case cancelled_appends {
        let chat = session("s");
        for i in 0..20 { chat.user(i.to_string(), fault: cancel); }
    }

    case fifty {
        let chat = session("s");
        for i in 0..50 { chat.user(format!("message {i}")); }
        expect chat.events.len() == 50;
        chat.get(recent: 40);
    }

    case values {
        let chat = session("s", state: { "one": 1, "big": 9007199254740993, "none": null, "list": [] });
        chat.user("a".repeat(100_000) + "\u{200b}end");
    }

    case everything {
        let chat = session("s", state: { "a": { "b": [1, 1, "x", true], "c": 2.5 } });
        chat.user("hi", state: { "user:k": [[0]] }, extensions: { "e": "f" }, tag: "t", branch: "b", filter_key: "a/b");
        chat.thinking("hm", signature: "sig", invocation_id: "i", parent_id: "p", long_running_tool_ids: ["x", "y"]);
        chat.bytes("image/png", b"\xff\x00");
        let call = chat.tool_call("t", { "q": 1 }, actions: { "escalate": true, "transfer_to_agent": "z" });
        chat.tool_result(call, [1, 2], is_error: true, response: {
            "model": "m", "usage": { "input_tokens": 3 }, "done": true, "error": { "code": "c" },
        });
        chat.summarize(text: "sum", topics: ["u", "v"]);
        chat.track("t", { "p": "q" });
        let ann = user("ann");
        ann.add_memory("m", topics: ["x"], kind: episode, event_time: 5s, participants: ["p"], location: "l", metadata: { "k": 1 });
    }
}

#[test]
fn one_event_dropped_from_fifty_is_one_difference_at_that_event() {
    let store = editing(|session| {
        session.events.retain(|event| event.parts != [Part::Text("message 25".into())])
    });
    let [diff] = &failures(fifty(), &store)[..] else { panic!("not one difference") };
    assert_eq!(
        (diff.kind, diff.path.as_str(), diff.event_index),
        (DiffKind::Missing, "events[25]", Some(25))
    );
    assert_eq!(diff.baseline["parts"], json!([{ "text": "message 25" }]));
    assert_eq!(diff.cause, "wrong/get_session/missing/events[*]");
    assert_eq!(diff.session_id.as_deref(), Some("s"));
    let line = |place: &str| {
        include_str!("comparison.rs")
            .lines()
            .nth(place.rsplit(':').next().unwrap().parse::<usize>().unwrap() - 1)
    };
    assert!(line(&diff.location).unwrap().contains("expect chat.events.len()"));
    assert!(line(diff.written_at.as_ref().unwrap()).unwrap().contains("chat.user(format!"));
}

#[test]
fn a_swap_is_one_move_and_a_copy_is_one_duplicate() {
    let whole = |edit: fn(&mut Vec<_>)| {
        editing(move |session| {
            if session.events.len() == 50 {
                edit(&mut session.events)
            }
        })
    };
    assert_eq!(places(fifty(), &whole(|events| events.swap(10, 11))), ["moved events[10]"]);
    assert_eq!(
        places(fifty(), &whole(|events| events.insert(8, events[7].clone()))),
        ["duplicated events[8]"]
    );
}

#[test]
fn a_list_without_ids_is_aligned_by_content() {
    let mut store = editing(|session| {
        session.events.retain(|event| event.parts != [Part::Text("message 25".into())]);
        session.events.iter_mut().for_each(|event| event.id.clear());
    });
    store.profile.unsupported_fields.push("events[*].id".parse().unwrap());
    assert_eq!(failures(fifty(), &store)[0].path, "events[25]");
    assert!(failures(fifty(), &store).iter().all(|diff| diff.kind == DiffKind::Missing));
}

#[test]
fn numbers_compare_by_exact_value() {
    let setting = |key: &'static str, value: Value| {
        editing(move |session| session.state[key] = value.clone())
    };
    assert_eq!(places(values(), &setting("one", json!(1.0))), [""; 0]);
    assert_eq!(
        places(values(), &setting("big", json!(9007199254740992.0))),
        [r#"changed state["big"]"#]
    );
    assert_eq!(places(values(), &setting("one", json!("1"))), [r#"changed state["one"]"#]);
}

#[test]
fn missing_null_and_empty_are_three_things() {
    assert_eq!(
        places(values(), &editing(|s| drop(s.state.remove("none")))),
        [r#"missing state["none"]"#]
    );
    assert_eq!(
        places(values(), &editing(|s| s.state["list"] = Value::Null)),
        [r#"changed state["list"]"#]
    );
    assert_eq!(
        places(values(), &editing(|s| s.state["list"] = json!({}))),
        [r#"changed state["list"]"#]
    );
}

#[test]
fn a_long_text_is_shown_around_its_invisible_difference() {
    let store =
        editing(|session| session.events[0].parts = vec![Part::Text("a".repeat(100_000) + "end")]);
    let shown = failures(values(), &store)[0].to_string();
    assert!(
        shown.contains(r"aaa\u{200b}end") && shown.contains("aaaend") && shown.len() < 1000,
        "{shown}"
    );
}

#[test]
fn clock_times_lie_within_their_call_and_creation_never_moves() {
    let shifted =
        editing(|session| session.updated_at = session.updated_at + Duration::from_secs(3600));
    assert_eq!(places(values(), &shifted), ["clock updated_at"]);
    let mut creeping =
        editing(|session| session.created_at = session.created_at + Duration::from_micros(1));
    (creeping.profile.injected_clock, creeping.profile.clock_tolerance) =
        (false, Duration::from_secs(60));
    let [diff] = &failures(values(), &creeping)[..] else { panic!("not one difference") };
    assert!(diff.path == "created_at" && diff.explanation.contains("an earlier read"), "{diff}");
}

/// Every leaf under `value`, as a JSON pointer and as a path. `keys` says that its keys are a user's.
fn leaves(
    value: &Value,
    pointer: String,
    path: String,
    keys: u8,
    found: &mut Vec<(String, String)>,
) {
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                leaves(item, format!("{pointer}/{index}"), format!("{path}[{index}]"), keys, found);
            }
        }
        Value::Object(entries) => {
            for (key, item) in entries {
                let json = [
                    "state",
                    "state_delta",
                    "extensions",
                    "arguments",
                    "value",
                    "payload",
                    "metadata",
                ];
                let (step, keys) = match keys {
                    0 if json.contains(&key.as_str()) => (format!(".{key}"), u8::MAX),
                    0 => (format!(".{key}"), u8::from(key == "summaries" || key == "tracks")),
                    _ => (format!("[{key:?}]"), keys - 1),
                };
                leaves(item, format!("{pointer}/{key}"), format!("{path}{step}"), keys, found);
            }
        }
        _ => found.push((pointer, path.trim_start_matches('.').to_owned())),
    }
}

fn changed(leaf: &Value, path: &str) -> Value {
    match leaf {
        Value::Bool(flag) => json!(!flag),
        Value::Number(number) => json!(number.as_f64().unwrap() as u64 + 1),
        _ if path.ends_with("kind") => json!("fact"),
        _ if path.ends_with("data") => json!("AAAA"),
        other => match other.as_str().unwrap().parse::<Timestamp>() {
            Ok(time) => json!(time + Duration::from_secs(1)),
            Err(_) => json!(format!("{}!", other.as_str().unwrap())),
        },
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_changed_leaf_is_reported_at_its_path(choice: prop::sample::Index, in_memory in prop::bool::weighted(0.2)) {
        let target = std::sync::Arc::new(std::sync::Mutex::new(String::new()));
        let chosen = target.clone();
        let store = layered(move |inner, op| {
            let (root, path) = match op {
                Op::GetSession { .. } if !in_memory => ("/session", ""),
                Op::ListMemories { .. } if in_memory => ("/memories", "memories"),
                _ => return inner(op),
            };
            let (mut outcome, mut found) = (json!(inner(op)), Vec::new());
            leaves(outcome.pointer(root).unwrap(), root.to_owned(), path.to_owned(), 0, &mut found);
            let (pointer, path) = choice.get(&found);
            let leaf = outcome.pointer_mut(pointer).unwrap();
            *leaf = changed(leaf, path);
            chosen.lock().unwrap().clone_from(path);
            serde_json::from_value::<Outcome>(outcome).unwrap()
        });
        let paths: Vec<String> = failures(everything(), &store).into_iter().map(|diff| diff.path).collect();
        prop_assert_eq!(paths, [target.lock().unwrap().clone()]);
    }
}

#[test]
fn a_cancelled_write_that_landed_out_of_order_has_still_landed() {
    let mut store = editing(|session| session.events.reverse());
    store.profile.unsupported_fields.push("updated_at".parse().unwrap());
    let found = failures(cancelled_appends(), &store);
    assert!(found.iter().all(|diff| diff.kind == DiffKind::Moved), "{}", found[0]);
}
