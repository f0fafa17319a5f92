//! Other people's recordings, which the project does not hold.
//!
//! Run with `REPLAY_SAMPLES=<the folder that holds transcripts/> cargo test ... -- --ignored`.

use std::path::PathBuf;

use pretty_assertions::assert_eq;
use replay_runtime::contract::{Part, Session};
use replay_runtime::import::transcript::load;
use serde_json::{Value, json};

use crate::written::{replayed, texts};

fn sample(name: &str) -> PathBuf {
    let folder = std::env::var_os("REPLAY_SAMPLES").expect("REPLAY_SAMPLES names the samples");
    PathBuf::from(folder).join("transcripts").join(name)
}

fn sessions(name: &str) -> Vec<Session> {
    let import = load(&sample(name), None).unwrap();
    assert_eq!((import.gaps, import.unknown), Default::default());
    import.cases.iter().map(replayed).collect()
}

fn records(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(sample(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
#[ignore = "needs REPLAY_SAMPLES"]
fn the_whole_folder_replays() {
    assert_eq!(sessions("").len(), 3 + 3 + 2 + 12);
}

#[test]
#[ignore = "needs REPLAY_SAMPLES"]
fn claude_code() {
    for name in ["compaction", "resumed", "tool-call"].map(|it| format!("claude-code/{it}.jsonl")) {
        let (events, records) = (sessions(&name).remove(0).events, records(&name));
        assert_eq!(events.len(), records.len());
        for (event, record) in events.iter().zip(&records).filter(|it| it.1["uuid"].is_string()) {
            assert_eq!(event.id.trim_end_matches("#2"), record["uuid"]);
            assert_eq!(event.timestamp, record["timestamp"].as_str().unwrap().parse().unwrap());
            let content = &record["message"]["content"];
            if let Some(text) = content.as_str().or(content[0]["text"].as_str()) {
                assert_eq!(event.parts, [Part::Text(text.into())]);
            }
        }
    }
    let events = sessions("claude-code/tool-call.jsonl").remove(0).events;
    assert_eq!(
        json!(events[7].response.usage),
        json!({ "input_tokens": 6, "output_tokens": 90, "cached_tokens": 17797 })
    );
    assert_eq!(json!(events[7].parts)[0]["tool_call"]["arguments"]["command"], "echo hello");
    let result = &json!(events[8].parts)[0]["tool_result"];
    assert_eq!((&result["name"], &result["value"]), (&json!("Bash"), &json!("hello")));
    assert_eq!(events[8].parent_id, events[7].id);
    let summary = &sessions("claude-code/compaction.jsonl")[0].summaries[""];
    assert_eq!(summary.text, records("claude-code/compaction.jsonl")[16]["message"]["content"]);
}

#[test]
#[ignore = "needs REPLAY_SAMPLES"]
fn codex() {
    for (name, reply, summaries) in [
        ("compaction", "ok", 1),
        ("paginated", "The capital of France is Paris.", 0),
        ("tool-call", "done", 0),
    ] {
        let name = format!("codex/{name}.jsonl");
        let (session, records) = (sessions(&name).remove(0), records(&name));
        assert_eq!(session.id, records[0]["payload"]["id"]);
        assert_eq!((session.events.len(), session.summaries.len()), (records.len(), summaries));
        assert_eq!(texts(&session.events).into_iter().filter(|text| *text == reply).count(), 1);
    }
    let events = sessions("codex/tool-call.jsonl").remove(0).events;
    assert_eq!(json!(events[11].parts)[0]["tool_call"]["arguments"]["cmd"], "echo hello");
    assert_eq!(json!(events[13].parts)[0]["tool_result"]["name"], "exec_command");
}

#[test]
#[ignore = "needs REPLAY_SAMPLES"]
fn opencode() {
    let [large, small] = &sessions("opencode")[..] else { panic!("there are two sessions") };
    assert_eq!(texts(&small.events), ["Hello", "Found 2 files."]);
    assert_eq!(json!(small.events[5].parts)[0]["tool_result"]["value"], "a.txt\nb.txt\n");
    assert_eq!(
        texts(&large.events),
        ["Step 1", "Command failed with exit code 1.", "Step 2", "Ok"]
    );
    assert_eq!(large.events[3].response.error.code, "MessageAbortedError");
}

#[test]
#[ignore = "needs REPLAY_SAMPLES"]
fn openai_chat() {
    let name = "openai-chat/airline.jsonl";
    let events: Vec<_> = sessions(name).into_iter().flat_map(|session| session.events).collect();
    let messages =
        records(name).into_iter().flat_map(|it| it["messages"].as_array().unwrap().clone());
    assert_eq!(events.len(), 378);
    for (index, (event, message)) in events.iter().zip(messages).enumerate() {
        assert_eq!(event.role, message["role"]);
        match &event.parts[0] {
            Part::Text(text) => assert_eq!(*text, message["content"]),
            Part::ToolCall(call) => {
                assert_eq!(call.name, message["tool_calls"][0]["function"]["name"])
            }
            Part::ToolResult(result) => {
                assert_eq!(
                    (&result.value, &event.parent_id),
                    (&message["content"], &events[index - 1].id)
                );
            }
            other => panic!("{other:?}"),
        }
    }
}
