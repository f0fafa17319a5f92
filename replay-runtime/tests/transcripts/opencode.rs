//! OpenCode's tree and database.

use std::path::Path;

use pretty_assertions::assert_eq;
use replay_runtime::contract::Session;
use replay_runtime::import::transcript::{load, recognises};
use serde_json::{Value, json};

use crate::written::{outline, replayed, texts, write};

/// Each record with its kind, owner and id. The ids of the messages have wrapped around.
pub fn records() -> Vec<(&'static str, &'static str, &'static str, Value)> {
    let tool =
        |state: Value| json!({ "type": "tool", "tool": "bash", "callID": "c", "state": state });
    vec![
        ("session", "project", "ses", json!({ "title": "Trip" })),
        ("message", "ses", "msg_z", json!({ "role": "user", "time": { "created": 1000 } })),
        ("part", "msg_z", "prt_1", json!({ "type": "text", "text": "list" })),
        ("part", "msg_z", "prt_2", json!({ "type": "file", "url": "data:text/plain;base64,aGk=" })),
        (
            "message",
            "ses",
            "msg_a",
            json!({ "role": "assistant", "parentID": "msg_z", "modelID": "m",
            "time": { "created": 2000, "completed": 2500 }, "tokens": { "input": 1, "output": 2, "cache": { "read": 3 } } }),
        ),
        ("part", "msg_a", "prt_3", json!({ "type": "reasoning", "text": "hm" })),
        (
            "part",
            "msg_a",
            "prt_4",
            tool(json!({ "status": "error", "input": { "n": 1 }, "error": "denied" })),
        ),
        ("part", "msg_a", "prt_5", tool(json!({ "status": "running", "input": { "n": 2 } }))),
        (
            "message",
            "ses",
            "msg_b",
            json!({ "role": "assistant", "summary": true, "time": { "created": 3000 } }),
        ),
        ("part", "msg_b", "prt_6", json!({ "type": "text", "text": "In short" })),
    ]
}

pub fn write_tree(root: &Path) {
    for (kind, owner, id, mut record) in records() {
        record["id"] = json!(id);
        write(root, &format!("{kind}/{owner}/{id}.json"), format!("{record:#}"));
    }
}

#[cfg(feature = "sqlite")]
pub fn write_database(path: &Path) -> rusqlite::Connection {
    let database = rusqlite::Connection::open(path).unwrap();
    let schema = "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
        CREATE TABLE session (id TEXT PRIMARY KEY, project_id TEXT, title TEXT, time_updated INTEGER);
        CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, data TEXT, time_updated INTEGER);
        CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data TEXT, time_updated INTEGER);";
    database.execute_batch(schema).unwrap();
    for (kind, owner, id, record) in records() {
        let data = record["title"].as_str().map_or(record.to_string(), str::to_owned);
        let insert = format!("INSERT INTO {kind} VALUES (?1, ?2, ?3, 1)");
        database.execute(&insert, [id, owner, &data]).unwrap();
    }
    database
}

fn check(session: &Session) {
    assert_eq!(session.id, "ses");
    assert_eq!(
        outline(&session.events),
        json!([
            ["ses", "", "system", []],
            ["msg_z", "", "user", []],
            ["prt_1", "msg_z", "user", [{ "text": "list" }]],
            ["prt_2", "msg_z", "user", [{ "bytes": { "media_type": "text/plain", "data": "aGk=" } }]],
            ["msg_a", "msg_z", "assistant", []],
            ["prt_3", "msg_a", "assistant", [{ "thinking": { "text": "hm" } }]],
            ["prt_4", "msg_a", "assistant", [{ "tool_call": { "id": "c", "name": "bash", "arguments": { "n": 1 } } }]],
            ["prt_4-result", "prt_4", "tool", [{ "tool_result": { "call_id": "c", "name": "bash", "value": "denied", "is_error": true } }]],
            ["prt_5", "msg_a", "assistant", [{ "tool_call": { "id": "c", "name": "bash", "arguments": { "n": 2 } } }]],
            ["msg_b", "", "assistant", []],
            ["prt_6", "msg_b", "assistant", [{ "text": "In short" }]],
        ])
    );
    assert_eq!(session.events[0].extensions["record"]["title"], "Trip");
    assert_eq!(
        json!(session.events[4].response),
        json!({ "model": "m", "done": true,
        "usage": { "input_tokens": 1, "output_tokens": 2, "cached_tokens": 3 } })
    );
    assert_eq!(session.summaries[""].text, "In short");
}

#[test]
fn a_tree_is_read_by_time() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("storage");
    write_tree(&root);
    assert!(recognises(&root));
    let import = load(folder.path(), None).unwrap();
    assert_eq!((import.cases.len(), import.gaps.len(), import.unknown.len()), (1, 0, 0));
    check(&replayed(&import.cases[0]));
}

#[test]
fn damaged_files_are_gaps_and_a_lost_message_keeps_its_parts() {
    let folder = tempfile::tempdir().unwrap();
    write_tree(folder.path());
    write(folder.path(), "message/ses/msg_z.json", [0; 40]);
    write(folder.path(), "part/msg_a/prt_3.json", "");
    write(folder.path(), "part/msg_a/prt_4.json", "{\n \"type\": \"te");
    let import = load(folder.path(), None).unwrap();
    let gaps = import.gaps.iter().map(|gap| gap.to_string().rsplit('/').next().unwrap().to_owned());
    assert_eq!(
        gaps.collect::<Vec<_>>(),
        [
            "prt_3.json:1: 0 bytes: it is empty",
            "prt_4.json:1: 14 bytes: the record is cut short",
            "msg_z.json:1: 40 bytes: zero bytes in place of JSON",
        ]
    );
    assert_eq!(texts(&replayed(&import.cases[0]).events), ["In short", "list"]);
}

#[cfg(feature = "sqlite")]
#[test]
fn a_database_gives_the_same_and_is_left_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("open code?#%20.db");
    let writer = write_database(&path);
    check(&replayed(&load(&path, None).unwrap().cases[0]));

    drop(writer);
    let before = std::fs::read(&path).unwrap();
    assert!(recognises(&path));
    check(&replayed(&load(folder.path(), None).unwrap().cases[0]));
    assert!(std::fs::read(&path).unwrap() == before);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[cfg(not(feature = "sqlite"))]
#[test]
fn a_database_names_the_feature_that_it_needs() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(folder.path(), "opencode.db", "SQLite format 3\0");
    assert!(load(&path, None).unwrap_err().contains("feature `sqlite`"));
}
