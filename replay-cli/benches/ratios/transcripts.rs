//! Import and capture against plain parsing and inserting, on generated transcripts.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use replay_runtime::capture::{Capture, Home, Options, Report};
use replay_runtime::contract::Clock;
use replay_runtime::import::transcript::load;
use serde_json::{Value, json};

use crate::command::REPLAY;
use crate::conversations::{MB, Turn, claude, codex, generate, openai};
use crate::measure::{ratio, time};

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chat.jsonl");
    for (name, turn) in [("Claude Code", claude as Turn), ("Codex", codex), ("OpenAI chat", openai)]
    {
        generate(&path, 50 * MB, turn);
        let label = format!("import of {name} / parsing to Values, 50 MB");
        ratio(&label, 2.0, 5, || time(|| load(&path, None).unwrap()), || time(|| parse(&path)));
        let bare = || in_scratch(|to| insert(&path, to));
        let label = format!("Capture on {name} / parsing and a bare insert, 50 MB");
        ratio(&label, 2.0, 5, || in_scratch(|to| drop(capture(&path, to))), bare);
        let label = format!("replay capture on {name} / the same");
        ratio(&label, 2.0, 5, || in_scratch(|to| capture_by_command(&path, to)), bare);
    }
    idle();
}

fn records(path: &Path) -> impl Iterator<Item = (Value, String)> {
    let lines = BufReader::new(File::open(path).unwrap()).lines().map(Result::unwrap);
    lines.map(|line| (serde_json::from_str(&line).unwrap(), line))
}

/// It keeps the values, as an import keeps its cases.
fn parse(path: &Path) -> Vec<Value> {
    records(path).map(|(value, _)| value).collect()
}

fn in_scratch(work: impl FnOnce(&Path)) -> Duration {
    let scratch = tempfile::tempdir().unwrap();
    time(|| work(scratch.path()))
}

fn capture(source: &Path, scratch: &Path) -> Report {
    let url = format!("sqlite:{}", scratch.join("store.db").display());
    let options =
        Options { home: Home::at(scratch).unwrap(), format: None, clock: Clock::system() };
    let report = Capture::into_url(source, &url, options).unwrap().pass().unwrap();
    assert!(report.is_success() && report.gaps.is_empty() && report.transcripts == 1);
    report
}

fn capture_by_command(source: &Path, scratch: &Path) {
    let mut command = Command::new(REPLAY);
    command.arg("capture").arg(source).args(["--into", "sqlite:store.db", "--state", "."]);
    assert!(command.current_dir(scratch).output().unwrap().status.success());
}

/// Each line as a row with no index, synced in batches of the size that capture uses.
fn insert(source: &Path, scratch: &Path) {
    let database = rusqlite::Connection::open(scratch.join("bare.db")).unwrap();
    let schema = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE events (body TEXT); BEGIN";
    database.execute_batch(schema).unwrap();
    let (mut statement, mut batched) =
        (database.prepare("INSERT INTO events VALUES (?1)").unwrap(), 0);
    for (value, line) in records(source) {
        std::hint::black_box(value);
        statement.execute([&line]).unwrap();
        batched += line.len();
        if batched >= 2 << 20 {
            database.execute_batch("COMMIT; BEGIN").unwrap();
            batched = 0;
        }
    }
    database.execute_batch("COMMIT").unwrap();
}

fn idle() {
    let (tree, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    for number in 0..5000 {
        let message = json!({ "id": format!("m{number}"), "role": "user", "time": { "created": number + 1 } });
        let files = [
            (format!("message/s/m{number}.json"), message),
            (format!("part/m{number}/p.json"), json!({ "type": "text", "text": "hello" })),
        ];
        for (name, record) in files {
            let path = tree.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, record.to_string()).unwrap();
        }
    }
    assert_eq!(capture(tree.path(), scratch.path()).parsed, 10_000);
    let mut parsed = 0;
    let elapsed = time(|| parsed = capture(tree.path(), scratch.path()).parsed);
    let label = "files parsed by an idle pass over 10,000 handled ones";
    println!(
        "{label:<68} {parsed:>6}  (target 0; {elapsed:.2?}){}",
        if parsed == 0 { "" } else { "  MISSED" }
    );
}
