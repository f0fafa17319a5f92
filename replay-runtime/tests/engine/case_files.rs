use replay_runtime::{Case, Entry, backends, import};

fn load(text: &str) -> Result<Case, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("case.json"), text).unwrap();
    let prefix = format!("{}/", folder.path().display());
    import::load(folder.path())
        .map(|mut loaded| loaded.cases.remove(0))
        .map_err(|cause| cause.replace(&prefix, ""))
}

fn own(step: &str) -> String {
    format!(
        "{{ \"schema\": \"replay.case.v1\", \"name\": \"n\", \"steps\": [\n{{ \"create_session\": {{ \"session\": \"s\" }} }},\n{step}\n] }}"
    )
}

fn peer(steps: &str, rest: &str) -> String {
    let header = r#""name": "n", "app_name": "a", "user_id": "u", "session_id": "s""#;
    format!("{{ {header}, \"steps\": [\n{{ \"type\": \"create_session\" }},\n{steps}\n]{rest} }}")
}

#[test]
fn a_short_case_gets_default_keys_ids_and_times() {
    let steps = r#"{ "append_event": { "session": "s", "event": { "parts": [{ "text": "hi" }] } }, "fault": "fail_after" },
        { "expect": { "of": { "read": { "get_session": { "session": "s" } } }, "path": "events[*].id", "test": { "eq": ["e99999999"] } } }"#;
    let case = load(&own(steps)).unwrap();
    Entry::new(case.clone(), &backends::inmemory()).run().assert_passed();
    assert_eq!(load(&format!("\u{feff}{}", own(steps).replace('\n', "\r\n"))).unwrap(), case);
}

#[test]
fn a_day_is_24_hours() {
    assert_eq!(
        load(&own(r#"{ "wait": "2d" }"#)).unwrap(),
        load(&own(r#"{ "wait": "48h" }"#)).unwrap()
    );
}

#[test]
fn a_malformed_file_is_refused_with_its_file_step_and_cause() {
    let table = [
        (own(r#"{ "apend_event": {} }"#), "unknown variant `apend_event`"),
        (own(r#"{ "append_event": { "session": "s" } }"#), "missing field `event`"),
        (
            own(r#"{ "append_event": { "session": "s", "event": { "tag": 1 } } }"#),
            "append_event.event.tag: invalid type",
        ),
        (
            own(r#"{ "set_state": { "session": "s", "values": { "n": 18446744073709551616 } } }"#),
            "outside i64 and u64",
        ),
        (
            own(r#"{ "set_state": { "session": "s", "values": { "n": 1, "n": 2 } } }"#),
            "appears twice",
        ),
        (
            own(r#"{ "get_session": { "session": "s" }, "fault": "cancel" }"#),
            "faults strike writes",
        ),
        (
            own(r#"{ "expect": { "of": { "result": "r" }, "test": { "exists": true } } }"#),
            "no earlier step binds",
        ),
        (
            own(
                r#"{ "expect": { "of": { "read": { "get_session": { "session": "s" } } }, "path": "evnts", "test": { "exists": false } } }"#,
            ),
            "`evnts`",
        ),
        (own(r#"{ "parallel": [] }"#), "2 to 256 branches"),
        (
            own(&format!("{{ \"set_state\": {}1{} }}", "[".repeat(500), "]".repeat(500))),
            "recursion limit",
        ),
        (
            own(&format!("{{ \"set_state\": {}1{} }}", "[".repeat(120), "]".repeat(120))),
            "more than 100 deep",
        ),
        (own(r#"{ "wait": "1 month" }"#), "is no duration"),
        (peer(r#"{ "type": "append_evnt" }"#, ""), "no step of the type \"append_evnt\""),
        (peer(r#"{ "type": "append_event" }"#, ""), "`event` is missing"),
        (peer(r#"{ "type": "delete_memory", "memory": { "ref": "m9" } }"#, ""), "the alias \"m9\""),
    ];
    for (text, cause) in table {
        let message = load(&text).unwrap_err();
        assert!(
            message.starts_with("case.json:3: step 2: ") && message.contains(cause),
            "{message}"
        );
    }
    assert!(load(&own("").replace("v1", "v2")).unwrap_err().starts_with("case.json: "));
    assert!(
        load(r#"{ "schema": "replay.case.v2" }"#)
            .unwrap_err()
            .contains("this version reads replay.case.v1")
    );
}

#[test]
fn a_peer_case_keeps_its_tools_branches_checks_and_rules() {
    let steps = r#"
        { "type": "append_event", "event": { "role": "assistant", "tool_calls": [{ "id": "c", "name": "t", "arguments": { "q": 1 } }],
          "extensions": { "x": 1 }, "actions": { "skip_summarization": true } } },
        { "type": "append_event", "event": { "role": "tool", "content": "done", "tool_id": "c", "tool_name": "t" } },
        { "type": "concurrent_events", "concurrent": [
            { "type": "append_event", "event": { "content": "a" } },
            { "type": "add_memory", "memory": { "op": "add", "content": "m" } } ] }"#;
    let checks = |count: usize| {
        format!(
            r#", "verify": {{ "events_count": {count}, "memories_count": 1, "no_duplicate_events": true }},
        "allowed_diffs": [{{ "section": "memory", "path": "$.memories[*].score", "backend_a": "inmemory", "backend_b": "sqlite", "reason": "r" }}]"#
        )
    };
    let case = load(&peer(steps, &checks(3))).unwrap();
    let source = case.to_rust().unwrap();
    for part in [
        r#""call_id": "c""#,
        r#""arguments": { "q": 1 }"#,
        "skip_summarization",
        "parallel {",
        r#"memories[*].score: ignore, on: ["sqlite"]"#,
    ] {
        assert!(source.contains(part), "{part} is not in {source}");
    }
    Entry::new(case, &backends::inmemory()).run().assert_passed();
    assert!(
        !Entry::new(load(&peer(steps, &checks(4))).unwrap(), &backends::inmemory()).run().passed()
    );
}
