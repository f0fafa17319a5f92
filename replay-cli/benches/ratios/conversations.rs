//! Generated transcripts in three formats.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::{Value, json};

pub const MB: u64 = 1_000_000;

/// The records of one turn: a question, a tool call, its result and an answer.
pub type Turn = fn(&mut fastrand::Rng) -> Vec<Value>;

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

pub fn claude(rng: &mut fastrand::Rng) -> Vec<Value> {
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

pub fn codex(rng: &mut fastrand::Rng) -> Vec<Value> {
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

pub fn openai(rng: &mut fastrand::Rng) -> Vec<Value> {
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

pub fn generate(path: &Path, bytes: u64, turn: Turn) {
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
