use serde_json::{Value, json};

use crate::support::in_repository;

#[test]
fn the_published_schema_is_current() {
    let path = in_repository("docs/schemas/protocol.v1.json");
    let current = format!("{:#}\n", replay_runtime::protocol::schema());
    if std::env::var_os("UPDATE_SCHEMAS").is_some() {
        std::fs::write(&path, &current).unwrap();
    }
    let published = std::fs::read_to_string(path).unwrap();
    assert!(published == current, "run this test with UPDATE_SCHEMAS=1");
}

#[test]
fn the_schema_accepts_the_manuals_lines_and_refuses_wrong_ones() {
    let schema = jsonschema::validator_for(&replay_runtime::protocol::schema()).unwrap();
    let lines = manual_exchange();
    assert!(lines.len() >= 10);
    for (_, line) in lines {
        assert!(schema.is_valid(&line), "{line}");
    }
    for wrong in [
        json!({ "jsonrpc": "2.0", "id": 1 }),
        json!({ "jsonrpc": "2.0", "id": 1, "result": { "session": { "evnts": [] } } }),
        json!({ "jsonrpc": "2.0", "id": 1, "method": "close", "params": {} }),
    ] {
        assert!(!schema.is_valid(&wrong), "{wrong}");
    }
}

/// The lines of the manual's example, each with whether the harness sends it.
pub fn manual_exchange() -> Vec<(bool, Value)> {
    let manual = std::fs::read_to_string(in_repository("docs/protocol.md")).unwrap();
    let lines = manual.lines().filter_map(|line| line.split_once(' '));
    let messages = lines.filter(|(arrow, _)| ["-->", "<--"].contains(arrow));
    messages.map(|(arrow, json)| (arrow == "-->", serde_json::from_str(json).unwrap())).collect()
}
