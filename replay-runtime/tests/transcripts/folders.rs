//! Finding the transcripts in a folder.

use pretty_assertions::assert_eq;
use replay_runtime::import::transcript::{Format, load, recognises};
use serde_json::json;

use crate::written::{lines, replayed, said, texts, write};

#[test]
fn a_folder_gives_each_conversation_once_and_names_what_it_passes_over() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("logs");
    let helper = json!({ "type": "user", "sessionId": "s", "uuid": "main", "isSidechain": true,
        "agentId": "7", "message": { "content": "helper" } });
    let message = json!({ "role": "user", "content": "chat" });
    write(&root, "s/subagents/agent-7.jsonl", lines(&[helper]));
    let transcripts = [
        write(&root, "a-b.txt", format!("{message}\n")),
        write(&root, "a_b.json", format!("{message}\n")),
        write(&root, "s.jsonl", said("main")),
    ];
    let others = [
        write(&root, "case.json", format!("{:#}", json!({ "steps": [{ "event": message }] }))),
        write(&root, "empty.jsonl", ""),
        write(&root, "notes.md", format!("For example:\n{message}\n")),
        write(&root, "server.jsonl", "{\"level\":\"info\"}\n"),
    ];

    let import = load(&root, None).unwrap();
    let names: Vec<_> = import.cases.iter().map(|case| case.name()).collect();
    assert_eq!(names, ["transcript::logs::a_b", "transcript::logs::a_b_2", "transcript::logs::s"]);
    let events = replayed(&import.cases[2]).events;
    assert_eq!(texts(&events), ["main", "helper"]);
    assert_eq!([&events[0].branch, &events[1].branch], ["", "agent-7"]);
    assert_eq!(import.skipped, others);
    assert_eq!(import.gaps.len(), 1);
    assert!(import.gaps[0].to_string().contains("server.jsonl:1: 17 bytes: no record in a known"));

    assert!(transcripts.iter().all(|path| recognises(path)));
    assert!(!others.iter().chain([&root]).any(|path| recognises(path)));
    assert_eq!(load(&root, Some(Format::ClaudeCode)).unwrap().cases.len(), 1);
    assert!(load(&root, Some(Format::Codex)).unwrap_err().contains("no codex transcript"));
}

#[test]
fn a_named_format_reads_a_file_that_does_not_show_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let path = write(
        folder.path(),
        "x",
        lines(&[json!({ "type": "user", "message": { "content": "hi" } })]),
    );
    assert!(load(&path, None).is_err());
    let import = load(&path, Some(Format::ClaudeCode)).unwrap();
    assert_eq!(texts(&replayed(&import.cases[0]).events), ["hi"]);
}

#[test]
fn a_malformed_case_beside_a_transcript_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let load = || replay_runtime::import::load(folder.path()).map(|loaded| loaded.cases.len());
    write(folder.path(), "s.jsonl", said("main"));
    write(folder.path(), "settings.json", "{}");
    write(folder.path(), ".old/case.json", r#"{"steps": 1}"#);
    #[cfg(unix)]
    std::os::unix::fs::symlink("nowhere", folder.path().join("latest")).unwrap();
    assert_eq!(load(), Ok(1));
    write(folder.path(), "case.json", r#"{"schema": "replay.case.v1", "name": "b", "step": []}"#);
    assert!(load().unwrap_err().contains("case.json"));
}
