//! Capturing OpenCode, whose records are rewritten in place.

use std::time::Duration;

use pretty_assertions::assert_eq;
use serde_json::{Value, json};

use crate::opencode::write_tree;
use crate::rig::Rig;
use crate::written::write;

fn text(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

fn part(rig: &Rig, name: &str, record: Value) {
    write(&rig.root, &format!("part/msg_a/{name}.json"), record.to_string());
}

fn captured_tree() -> Rig {
    let rig = Rig::new();
    write_tree(&rig.root);
    let report = rig.pass();
    assert_eq!((report.parsed, report.stored, report.unfinished), (10, 10, 1));
    rig
}

fn sources(rig: &Rig) -> Vec<String> {
    rig.events().iter().map(|event| event.id.split('@').next().unwrap().to_owned()).collect()
}

#[test]
fn a_tool_is_stored_once_it_ends_and_nothing_is_parsed_twice() {
    let rig = captured_tree();
    let first = [
        "ses",
        "msg_z",
        "prt_1",
        "prt_2",
        "msg_a",
        "prt_3",
        "prt_4",
        "prt_4-result",
        "msg_b",
        "prt_6",
    ];
    assert_eq!(sources(&rig), first);
    assert_eq!(rig.pass().parsed, 0);

    let mut tool = json!({ "type": "tool", "tool": "bash", "state": { "status": "completed", "output": "ok" } });
    part(&rig, "prt_5", tool.clone());
    assert_eq!(rig.pass().parsed, 1);
    tool["state"]["time"] = json!({ "compacted": 9 });
    part(&rig, "prt_5", tool);
    rig.pass();
    assert_eq!(sources(&rig)[10..], ["prt_5", "prt_5-result"]);
    assert_eq!(rig.events()[10].role, "assistant");
}

#[test]
fn a_half_written_file_waits_and_becomes_a_gap_only_if_it_stays_so() {
    let rig = captured_tree();
    write(&rig.root, "message/ses/msg_c.json", "{\"role\":\"us");
    write(&rig.root, "part/msg_c/prt_7.json", text("next").to_string());
    write(&rig.root, "part/msg_a/prt_8.json", [0; 9]);
    assert_eq!(rig.pass().stored, 0);
    write(&rig.root, "message/ses/msg_c.json", json!({ "role": "user" }).to_string());
    rig.pass();
    assert_eq!(rig.heard(), ["list", "In short", "next"]);
    assert_eq!(rig.events().pop().unwrap().role, "user");

    rig.clock.advance(Duration::from_secs(120));
    rig.pass();
    part(&rig, "prt_8", text("mended"));
    rig.pass();
    assert_eq!(rig.heard()[3..], ["[damaged]", "mended"]);
}

#[test]
fn streamed_text_is_stored_when_it_ends() {
    let (rig, path) = (captured_tree(), "part/msg_b/prt_7.json");
    let start = rig.clock.now().nanos() / 1_000_000;
    for (said, time) in
        [("He", json!({ "start": start })), ("Hello", json!({ "start": start, "end": start }))]
    {
        write(&rig.root, path, json!({ "type": "text", "text": said, "time": time }).to_string());
        rig.pass();
    }
    assert_eq!(rig.heard(), ["list", "In short", "Hello"]);
}

#[test]
fn a_file_that_was_written_during_a_pause_stays_out_for_good() {
    let rig = captured_tree();
    part(&rig, "prt_7", text("before"));
    rig.pause();
    part(
        &rig,
        "prt_5",
        json!({ "type": "tool", "state": { "status": "running", "input": "SECRET" } }),
    );
    part(&rig, "prt_8", text("SECRET"));
    rig.pass();
    rig.resume();
    part(
        &rig,
        "prt_5",
        json!({ "type": "tool", "state": { "status": "completed", "input": "SECRET" } }),
    );
    rig.pass();
    part(&rig, "prt_9", text("after"));
    assert_eq!(rig.pass().unfinished, 0);
    assert_eq!(rig.heard(), ["list", "In short", "before", "[paused]", "after"]);
    assert!(!rig.all_kept().contains("SECRET"));
}

#[cfg(feature = "sqlite")]
#[test]
fn a_live_database_is_followed_and_repeats_nothing_of_the_tree_that_it_replaced() {
    let rig = Rig::new();
    write_tree(&rig.root.join("storage"));
    rig.pass();
    let database = crate::opencode::write_database(&rig.root.join("opencode.db"));
    let insert = |id: &str, said: &str| {
        let row = "INSERT INTO part VALUES (?1, 'msg_a', ?2, 2)";
        database.execute(row, [id, &text(said).to_string()]).unwrap();
    };
    insert("prt_7", "before");
    rig.pass();
    rig.pause();
    insert("prt_8", "SECRET");
    rig.pass();
    rig.resume();
    rig.pass();
    insert("prt_9", "after");
    assert_eq!(rig.pass().parsed, 1);
    assert_eq!(rig.heard(), ["list", "In short", "before", "[paused]", "after"]);
    assert_eq!(rig.events().len(), 13);
    assert!(!rig.all_kept().contains("SECRET"));
}
