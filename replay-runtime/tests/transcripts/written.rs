//! Writing small transcripts, and reading what was made of them.

use std::fs;
use std::path::{Path, PathBuf};

use replay_runtime::Case;
use replay_runtime::backends::inmemory;
use replay_runtime::contract::{Event, Op, Outcome, Part, Session, Setup};
use replay_runtime::import::transcript::{Import, load};
use serde_json::{Value, json};

pub fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// A line of Claude Code in which the user says `text`.
pub fn said(text: &str) -> String {
    let message = json!({ "role": "user", "content": text });
    let id: String = text.chars().take(24).filter(char::is_ascii_alphanumeric).collect();
    lines(&[json!({ "type": "user", "sessionId": "s", "uuid": id, "message": message })])
}

pub fn import(bytes: impl AsRef<[u8]>) -> Result<Import, String> {
    let folder = tempfile::tempdir().unwrap();
    load(&write(folder.path(), "chat.jsonl", bytes), None)
}

/// The session that a case leaves on the reference, which must accept its every step.
pub fn replayed(case: &Case) -> Session {
    case.validate().unwrap();
    pollster::block_on(async {
        let store = inmemory().provider.connect(&Setup::default()).await.unwrap();
        for op in case.ops() {
            assert_eq!(store.call(op).await.error(), None, "{}", op.name());
        }
        let key = case.ops().next().unwrap().session().unwrap().clone();
        let Outcome::Session(Some(session)) = store.call(&Op::get(key)).await else { panic!() };
        let appends = case.ops().filter(|op| matches!(op, Op::AppendEvent { .. }));
        assert_eq!(session.events.len(), appends.count(), "an event id repeats");
        session
    })
}

pub fn texts(events: &[Event]) -> Vec<&str> {
    let parts = events.iter().flat_map(|event| &event.parts);
    parts
        .filter_map(|part| if let Part::Text(text) = part { Some(&text[..]) } else { None })
        .collect()
}

/// Each event as `[id, parent, role, parts]`.
pub fn outline(events: &[Event]) -> Value {
    events.iter().map(|event| json!([event.id, event.parent_id, event.role, event.parts])).collect()
}
