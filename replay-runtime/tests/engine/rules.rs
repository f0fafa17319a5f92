use std::time::Duration;

use replay_runtime::contract::{Rule, Tolerance};
use replay_runtime::{DiffKind, Entry, replay_case};
use serde_json::json;

use crate::stores::{editing, failures, places};

replay_case! {
    case lenient {
        let chat = session("s", state: { "any": 1, "near": 10, "filled": "x", "typed": 1, "set": [1, 2, 3], "strict": 1 });
        let other = session("t", state: { "any": 1 });
        chat.user("hi");
        allow_diff chat.state["any"]: ignore, reason: "cached";
        allow_diff chat.state["near"]: within(0.5), reason: "rounded";
        allow_diff chat.state["filled"]: not_empty, reason: "made up";
        allow_diff chat.state["typed"]: same_type, reason: "a counter";
        allow_diff chat.state["set"]: unordered, reason: "a set";
        allow_diff chat.events[*].timestamp: within(1ms), reason: "coarse";
        allow_diff chat.state["strict"]: ignore, on: "another", reason: "elsewhere";
    }

    case contradictory {
        let chat = session("s", state: { "any": 1 });
        allow_diff chat.state["any"]: ignore, reason: "cached";
        expect chat.state["any"] == 1;
    }
}

#[test]
fn each_rule_excuses_what_it_names_and_no_more() {
    let table = [
        ("any", json!("other"), true),
        ("near", json!(10.5), true),
        ("near", json!(10.6), false),
        ("near", json!("10"), false),
        ("filled", json!("y"), true),
        ("filled", json!(""), false),
        ("filled", json!(null), false),
        ("typed", json!(99), true),
        ("typed", json!("1"), false),
        ("set", json!([3, 1, 2]), true),
        ("set", json!([3, 1]), false),
        ("strict", json!(2), false),
    ];
    for (key, value, is_allowed) in table {
        let shown = format!("{key}: {value}");
        let store = editing(move |session| {
            if session.id == "s" {
                session.state[key] = value.clone()
            }
        });
        let verdict = Entry::new(lenient(), &store).run();
        assert_eq!(verdict.passed(), is_allowed, "{shown}");
        assert!(!verdict.diffs.is_empty(), "an allowed difference stays in the verdict: {shown}");
    }
}

#[test]
fn a_time_may_be_off_by_its_limit() {
    let late = |by: u64| {
        editing(move |s| {
            s.events.iter_mut().for_each(|e| e.timestamp = e.timestamp + Duration::from_micros(by))
        })
    };
    assert_eq!(Entry::new(lenient(), &late(1000)).run().diffs[0].explanation, "coarse");
    assert_eq!(places(lenient(), &late(1000)), [""; 0]);
    assert_eq!(places(lenient(), &late(1001)), ["changed events[0].timestamp"]);
}

#[test]
fn a_rule_covers_its_own_session_and_a_profiles_covers_all() {
    let mut store = editing(|session| session.state["any"] = json!(2));
    assert_eq!(failures(lenient(), &store)[0].session_id.as_deref(), Some("t"));
    store.profile.rules.push(Rule::new("state[*]", Tolerance::SameType, "counters"));
    assert_eq!(places(lenient(), &store), [""; 0]);
}

#[test]
fn a_rule_does_not_excuse_an_expectation() {
    let store = editing(|session| session.state["any"] = json!(2));
    assert_eq!(failures(contradictory(), &store)[0].kind, DiffKind::Expectation);
}

#[test]
fn a_profile_with_a_path_that_no_record_has_is_refused() {
    let mut store = editing(|_| {});
    store.profile.rules.push(Rule::new("events[*].time", Tolerance::Ignore, "typo"));
    assert!(
        failures(lenient(), &store)[0]
            .explanation
            .contains("no record has the path `events[*].time`")
    );
}
