//! Import and capture against plain parsing and inserting, on generated transcripts.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use replay_runtime::capture::{Capture, Home, Options, Report};
use replay_runtime::contract::Clock;
use replay_runtime::import::transcript::load;
use serde_json::{Value, json};

use crate::measure::{ratio, time};

const MB: u64 = 1_000_000;

/// The records of one turn: a question, a tool call, its result and an answer.
type Turn = fn(&mut fastrand::Rng) -> Vec<Value>;

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("chat.jsonl");
    for (name, turn) in [("Claude Code", claude as Turn), ("Codex", codex), ("OpenAI chat", openai)]
    {
        generate(&path, 50 * MB, turn);
        let label = format!("import of {name} / parsing to Values, 50 MB");
        ratio(&label, 2.0, 5, || time(|| load(&path, None).unwrap()), || time(|| parse(&path)));
        let label = format!("capture of {name} / parsing and a bare insert, 50 MB");
        ratio(
            &label,
            2.0,
            5,
            || in_scratch(|to| drop(capture(&path, to))),
            || in_scratch(|to| insert(&path, to)),
        );
    }
    memory(&path);
    idle();
}

fn prose(rng: &mut fastrand::Rng, most_words: usize) -> String {
    let words = [
        "the",
        "session",
        "store",
        "returns",
        "\"quoted\"",
        "fn main()",
        "line\n",
        "é",
        "src/lib.rs",
    ];
    (0..rng.usize(1..most_words))
        .map(|_| words[rng.usize(..words.len())])
        .collect::<Vec<_>>()
        .join(" ")
}

fn id(rng: &mut fastrand::Rng) -> String {
    format!("{:032x}", rng.u128(..))
}

fn claude(rng: &mut fastrand::Rng) -> Vec<Value> {
    let (call, usage) =
        (id(rng), json!({ "input_tokens": 6, "output_tokens": 90, "service_tier": "standard" }));
    let contents = [
        ("user", json!(prose(rng, 60))),
        (
            "assistant",
            json!([{ "type": "tool_use", "id": call, "name": "Bash", "input": { "command": prose(rng, 20) } }]),
        ),
        (
            "user",
            json!([{ "type": "tool_result", "tool_use_id": call, "content": prose(rng, 800) }]),
        ),
        ("assistant", json!([{ "type": "text", "text": prose(rng, 150) }])),
    ];
    let records = contents.map(|(role, content)| {
        let message = match role {
            "user" => json!({ "role": role, "content": content }),
            _ => json!({ "role": role, "content": content, "id": id(rng), "model": "model", "usage": usage }),
        };
        json!({ "type": role, "uuid": id(rng), "parentUuid": id(rng), "sessionId": "session",
            "timestamp": "2026-05-17T22:35:31.887Z", "isSidechain": false, "userType": "external",
            "cwd": "/home/user/project", "version": "2.1.0", "gitBranch": "main", "message": message })
    });
    records.into()
}

fn codex(rng: &mut fastrand::Rng) -> Vec<Value> {
    let (call, answer, arguments) =
        (id(rng), prose(rng, 150), json!({ "cmd": prose(rng, 20) }).to_string());
    let message = |role, text: &str| json!({ "type": "message", "role": role, "content": [{ "type": "input_text", "text": text }] });
    let records = [
        ("response_item", message("user", &prose(rng, 60))),
        (
            "response_item",
            json!({ "type": "function_call", "name": "shell", "call_id": call, "arguments": arguments }),
        ),
        (
            "response_item",
            json!({ "type": "function_call_output", "call_id": call, "output": prose(rng, 800) }),
        ),
        ("event_msg", json!({ "type": "agent_message", "message": answer })),
        ("response_item", message("assistant", &answer)),
    ];
    records.map(|(kind, payload)| json!({ "timestamp": "2026-05-17T22:35:31.887Z", "type": kind, "payload": payload })).into()
}

fn openai(rng: &mut fastrand::Rng) -> Vec<Value> {
    let turn = |_| {
        let (call, arguments) = (id(rng), json!({ "query": prose(rng, 20) }).to_string());
        let function = json!({ "name": "search", "arguments": arguments });
        [
            json!({ "role": "user", "content": prose(rng, 60) }),
            json!({ "role": "assistant", "tool_calls": [{ "id": call, "type": "function", "function": function }] }),
            json!({ "role": "tool", "tool_call_id": call, "content": prose(rng, 800) }),
            json!({ "role": "assistant", "content": prose(rng, 150) }),
        ]
    };
    vec![json!({ "messages": (0..8).flat_map(turn).collect::<Vec<_>>() })]
}

fn generate(path: &Path, bytes: u64, turn: Turn) {
    let (mut out, mut rng) =
        (BufWriter::new(File::create(path).unwrap()), fastrand::Rng::with_seed(1));
    let mut written = 0;
    while written < bytes {
        for line in turn(&mut rng).iter().map(Value::to_string) {
            writeln!(out, "{line}").unwrap();
            written += line.len() as u64 + 1;
        }
    }
    out.into_inner().unwrap().sync_all().unwrap();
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

fn memory(path: &Path) {
    let [small, large] = [100 * MB, 1000 * MB].map(|bytes| {
        generate(path, bytes, claude);
        peak_kilobytes(path)
    });
    let label = "capture's peak memory, 1 GB / 100 MB";
    match small.zip(large) {
        Some((small, large)) => {
            println!("{label:<68} {:>6.2}  ({large} kB against {small} kB)", large / small)
        }
        None => println!("{label}: not measured, because there is no /proc"),
    }
}

/// A follower stays alive after its first pass, so its high-water mark can be read.
fn peak_kilobytes(source: &Path) -> Option<f64> {
    let scratch = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_replay"));
    command.arg("capture").arg(source).args([
        "--into",
        "sqlite:store.db",
        "--follow",
        "--state",
        ".",
    ]);
    let mut child = command.current_dir(scratch.path()).stderr(Stdio::piped()).spawn().unwrap();
    let mut said = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut said).unwrap();
    let status = fs::read_to_string(format!("/proc/{}/status", child.id()));
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(said.starts_with("events stored"), "{said}");
    status.ok()?.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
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
