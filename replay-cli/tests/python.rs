//! The `replay` command on adapters. It needs `python3`.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

const REPLAY: &str = env!("CARGO_BIN_EXE_replay");

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Runs the entries that `filter` selects on one adapter, and gives the exit code and the report.
fn run(command: &[&str], filter: &str) -> (Option<i32>, Value) {
    let (scratch, temporary) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let report = scratch.path().join("report.json");
    let adapter = format!("wire={}", shlex::try_join(command.iter().copied()).unwrap());
    let output = Command::new(REPLAY)
        .args(["run", filter, "--adapter", &adapter, "--report"])
        .arg(&report)
        .env("PYTHONPATH", in_repository("adapters/python/src"))
        .env("TMPDIR", temporary.path())
        .output()
        .unwrap();
    assert_eq!(fs::read_dir(temporary.path()).unwrap().count(), 0, "files were left behind");
    (output.status.code(), serde_json::from_slice(&fs::read(report).unwrap()).unwrap())
}

fn run_python(file: &Path, class: &str, filter: &str) -> (Option<i32>, Value) {
    let store = format!("{}:{class}", file.display());
    run(&["python3", "-B", "-m", "replay_adapter", &store], filter)
}

#[track_caller]
fn assert_passed((code, report): (Option<i32>, Value)) {
    assert_eq!(code, Some(0), "{:#}\n{}", report["findings"], report["error"]);
    assert_ne!(report["totals"]["passed"], 0);
}

#[test]
fn sqlite_passes_the_suite_over_the_wire() {
    assert_passed(run(&[REPLAY, "serve", "sqlite"], "wire::"));
}

#[test]
fn the_example_passes_the_suite() {
    let example = in_repository("adapters/python/example/store.py");
    assert_passed(run_python(&example, "Example", "wire::"));
}

#[test]
fn a_bug_planted_in_the_example_is_one_finding() {
    let copy = tempfile::tempdir().unwrap();
    let example = in_repository("adapters/python/example");
    fs::copy(example.join("store.py"), copy.path().join("store.py")).unwrap();
    let tables = fs::read_to_string(example.join("tables.py")).unwrap();
    // `after` becomes exclusive for events.
    let planted =
        tables.replace("AND time >= ?", "AND time {'>' if 'events' in source else '>='} ?");
    assert_ne!(planted, tables);
    fs::write(copy.path().join("tables.py"), planted).unwrap();

    let (code, report) = run_python(&copy.path().join("store.py"), "Example", "::clean");
    assert_eq!(code, Some(1));
    let findings = report["findings"].as_array().unwrap();
    let causes: Vec<_> = findings.iter().map(|finding| &finding["cause"]).collect();
    assert_eq!(causes, ["wire/get_session(after)/missing/events[*]"]);
}

#[test]
fn the_manuals_adapter_passes_the_suite() {
    let manual = fs::read_to_string(in_repository("docs/protocol.md")).unwrap();
    let code = manual.split_once("```python\n").unwrap().1.split_once("```").unwrap().0;
    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join("my_store.py"), code).unwrap();
    assert_passed(run_python(&scratch.path().join("my_store.py"), "MyStore", "wire::"));
}
