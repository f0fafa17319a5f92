//! The JSON Lines formats, record by record.

use pretty_assertions::assert_eq;
use replay_runtime::import::transcript::Format;
use serde_json::{Value, json};

use crate::written::{import, lines, outline, replayed, texts};

fn claude(kind: &str, id: &str, parent: Option<&str>, more: Value) -> Value {
    let mut record = json!({ "type": kind, "uuid": id, "parentUuid": parent, "sessionId": "s1" });
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

fn saying(content: Value) -> Value {
    json!({ "message": { "content": content } })
}

#[test]
fn claude_code_messages_become_parts_and_the_rest_is_kept() {
    let picture = json!({ "type": "base64", "media_type": "image/png", "data": "AAEC" });
    let reply = json!({ "timestamp": "2026-03-01T10:00:00.5Z", "cwd": "/app", "message": {
        "id": "msg_1", "model": "m", "stop_reason": "tool_use",
        "usage": { "input_tokens": 7, "output_tokens": 8, "cache_read_input_tokens": 9 },
        "content": [
            { "type": "thinking", "thinking": "hm", "signature": "sig" },
            { "type": "tool_use", "id": "t1", "name": "Bash", "input": { "command": "ls" } },
            { "type": "hologram", "depth": 3 },
        ],
    }});
    let result =
        json!([{ "type": "tool_result", "tool_use_id": "t1", "content": "no", "is_error": true }]);
    let import = import(lines(&[
        json!({ "type": "file-history-snapshot", "snapshot": {} }),
        claude(
            "user",
            "a",
            None,
            saying(
                json!([{ "type": "text", "text": "see" }, { "type": "image", "source": picture }]),
            ),
        ),
        claude("assistant", "b", Some("a"), reply),
        claude("user", "c", Some("b"), saying(result)),
        claude("user", "c", Some("gone"), saying(json!("same uuid"))),
        json!({ "type": "telemetry", "n": 1 }),
    ]))
    .unwrap();
    let session = replayed(&import.cases[0]);
    assert_eq!((import.cases.len(), &session.id[..]), (1, "s1"));
    assert_eq!(
        outline(&session.events),
        json!([
            ["line-1", "", "system", []],
            ["a", "", "user", [{ "text": "see" }, { "bytes": { "media_type": "image/png", "data": "AAEC" } }]],
            ["b", "a", "assistant", [
                { "thinking": { "text": "hm", "signature": "sig" } },
                { "tool_call": { "id": "t1", "name": "Bash", "arguments": { "command": "ls" } } },
            ]],
            ["c", "b", "tool", [{ "tool_result": { "call_id": "t1", "name": "Bash", "value": "no", "is_error": true } }]],
            ["c#2", "gone", "user", [{ "text": "same uuid" }]],
            ["line-6", "", "system", []],
        ])
    );
    let reply = &session.events[2];
    assert_eq!(
        json!(reply.response),
        json!({ "model": "m", "finish_reason": "tool_use",
        "usage": { "input_tokens": 7, "output_tokens": 8, "cached_tokens": 9 } })
    );
    assert_eq!(reply.timestamp.to_string(), "2026-03-01T10:00:00.5Z");
    assert_eq!(reply.invocation_id, "msg_1");
    assert_eq!(reply.extensions["record"]["cwd"], "/app");
    assert_eq!(
        reply.extensions["record"]["message"]["content"][2],
        json!({ "type": "hologram", "depth": 3 })
    );
    assert_eq!(session.events[5].extensions["record"], json!({ "n": 1 }));
    assert_eq!(
        json!(import.unknown),
        json!({ "claude-code block \"hologram\"": 1, "claude-code record \"telemetry\"": 1 })
    );
}

#[test]
fn both_kinds_of_claude_code_compaction_become_summaries() {
    let old = [
        json!({ "type": "summary", "summary": "So far", "leafUuid": "a" }),
        claude("user", "a", None, saying(json!("one"))),
        claude("user", "b", Some("a"), saying(json!("two"))),
    ];
    let new = [
        claude(
            "system",
            "c",
            None,
            json!({ "subtype": "compact_boundary", "logicalParentUuid": "b" }),
        ),
        claude(
            "user",
            "d",
            Some("c"),
            json!({ "isCompactSummary": true, "message": { "content": "All of it" } }),
        ),
    ];
    for (text, summary, last) in
        [(lines(&old), "So far", "a"), (lines(&old) + &lines(&new), "All of it", "d")]
    {
        let session = replayed(&import(text).unwrap().cases[0]);
        let stored = &session.summaries[""];
        assert_eq!((&stored.text[..], &stored.boundary.last_event_id[..]), (summary, last));
    }
}

fn codex_items() -> [Value; 6] {
    [
        json!({ "type": "message", "role": "user", "content": [{ "type": "input_text", "text": "hi" }] }),
        json!({ "type": "reasoning", "summary": [{ "type": "summary_text", "text": "plan" }], "encrypted_content": "x" }),
        json!({ "type": "function_call", "id": "f", "name": "shell", "call_id": "c1", "arguments": "{\"n\":1}" }),
        json!({ "type": "custom_tool_call", "id": "g", "name": "patch", "call_id": "c2", "input": "{}" }),
        json!({ "type": "custom_tool_call_output", "call_id": "c2", "output": "done" }),
        json!({ "type": "function_call_output", "call_id": "c1", "output": "1" }),
    ]
}

#[test]
fn three_generations_of_codex_give_the_same_messages() {
    let envelope = |kind: &str, payload: Value| json!({ "timestamp": "2026-01-01T00:00:00Z", "type": kind, "payload": payload });
    let enveloped = |echo: Value| {
        let mut records = vec![
            envelope("session_meta", json!({ "id": "own" })),
            envelope("session_meta", json!({ "id": "parent" })),
            envelope("event_msg", echo),
        ];
        records.extend(codex_items().map(|item| envelope("response_item", item)));
        records.push(envelope(
            "compacted",
            json!({ "message": "" , "replacement_history": [{ "encrypted_content": "sealed" }] }),
        ));
        lines(&records)
    };
    let header = json!({ "id": "own", "timestamp": "2025-06-01T00:00:00Z", "instructions": null });
    let generations = [
        (lines(&[header, json!({ "record_type": "state" })]) + &lines(&codex_items()), None),
        (enveloped(json!({ "type": "user_message", "message": "hi" })), Some("sealed")),
        (
            enveloped(
                json!({ "type": "item_completed", "item": { "content": [{ "text": "hi" }] } }),
            ),
            Some("sealed"),
        ),
    ];
    for (text, summary) in generations {
        let import = import(text).unwrap();
        let session = replayed(&import.cases[0]);
        assert_eq!((import.cases.len(), &session.id[..], import.unknown.len()), (1, "own", 0));
        let spoken = session.events.iter().filter(|event| !event.parts.is_empty());
        let spoken: Value =
            spoken.map(|event| json!([event.role, event.parent_id, event.parts])).collect();
        assert_eq!(
            spoken,
            json!([
                ["user", "", [{ "text": "hi" }]],
                ["assistant", "", [{ "thinking": { "text": "plan", "signature": "x" } }]],
                ["assistant", "", [{ "tool_call": { "id": "c1", "name": "shell", "arguments": { "n": 1 } } }]],
                ["assistant", "", [{ "tool_call": { "id": "c2", "name": "patch", "arguments": "{}" } }]],
                ["tool", "g", [{ "tool_result": { "call_id": "c2", "name": "patch", "value": "done" } }]],
                ["tool", "f", [{ "tool_result": { "call_id": "c1", "name": "shell", "value": "1" } }]],
            ])
        );
        assert_eq!(session.summaries.get("").map(|it| &it.text[..]), summary);
    }
}

#[test]
fn chat_messages_read_the_same_in_every_layout() {
    let call = |name: &str, arguments: &str| json!([{ "id": "c", "type": "function", "function": { "name": name, "arguments": arguments } }]);
    let picture =
        json!({ "type": "image_url", "image_url": { "url": "data:image/gif;base64,R0lG" } });
    let messages = [
        json!({ "role": "user", "content": [{ "type": "text", "text": "go" }, picture] }),
        json!({ "role": "assistant", "content": null, "tool_calls": call("first", "{\"a\":[1]}") }),
        json!({ "role": "tool", "tool_call_id": "c", "content": "one" }),
        json!({ "role": "assistant", "tool_calls": call("second", "{\"a\":") }),
        json!({ "role": "tool", "tool_call_id": "c", "content": "two" }),
    ];
    let (list, object) = (json!(messages), json!({ "id": 1, "messages": messages, "model": "m" }));
    let one_a_line = format!("[\n{}\n]", lines(&messages).trim_end().replace('\n', ",\n"));
    let layouts = [
        lines(&messages),
        one_a_line,
        list.to_string(),
        format!("{list:#}"),
        object.to_string(),
        format!("{object:#}"),
        format!("{:#}", json!([object])),
    ];
    for text in layouts {
        let import = import(&text).unwrap();
        assert_eq!((import.cases.len(), import.gaps.len()), (1, 0), "{text}");
        let events = replayed(&import.cases[0]).events;
        assert_eq!(
            outline(&events),
            json!([
                ["message-1", "", "user", [{ "text": "go" }, { "bytes": { "media_type": "image/gif", "data": "R0lG" } }]],
                ["message-2", "", "assistant", [{ "tool_call": { "id": "c", "name": "first", "arguments": { "a": [1] } } }]],
                ["message-3", "message-2", "tool", [{ "tool_result": { "call_id": "c", "name": "first", "value": "one" } }]],
                ["message-4", "", "assistant", [{ "tool_call": { "id": "c", "name": "second", "arguments": "{\"a\":" } }]],
                ["message-5", "message-4", "tool", [{ "tool_result": { "call_id": "c", "name": "second", "value": "two" } }]],
            ])
        );
        let beside = text.contains("model").then(|| json!({ "id": 1, "model": "m" }));
        assert_eq!(events[0].extensions.get("conversation"), beside.as_ref());
    }
}

#[test]
fn each_list_of_chat_messages_is_a_conversation() {
    let chat = |text: &str| json!({ "messages": [{ "role": "user", "content": text }] });
    for text in [lines(&[chat("a"), chat("b")]), json!([chat("a"), chat("b")]).to_string()] {
        let cases = import(text).unwrap().cases;
        let heard: Vec<_> =
            cases.iter().map(|case| texts(&replayed(case).events).concat()).collect();
        assert_eq!(heard, ["a", "b"]);
        assert_ne!(cases[0].name(), cases[1].name());
    }
}

#[test]
fn formats_are_named() {
    for name in ["claude-code", "codex", "opencode", "openai-chat"] {
        assert_eq!(name.parse::<Format>().unwrap().to_string(), name);
    }
    assert!("gemini".parse::<Format>().unwrap_err().contains("there are claude-code, codex"));
}
