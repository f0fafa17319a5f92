//! `replay capture` and `replay dump`, as real processes on a real SQLite file.
#![cfg(unix)]

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStderr, Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

const CAPTURE: [&str; 4] = ["capture", ".", "--into", "sqlite:store.db"];

/// A captured folder that also holds the store and capture's own files.
struct Folder(TempDir);

/// A process that gets SIGKILL when it is dropped.
struct Follower(Child, BufReader<ChildStderr>);

impl Drop for Follower {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

impl Follower {
    fn wait_for(&mut self, text: &str) {
        let mut lines = (&mut self.1).lines().map(Result::unwrap);
        assert!(lines.any(|line| line.contains(text)), "it ended before it said {text:?}");
    }
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_replay"));
        command.args(arguments).current_dir(self.0.path()).env("REPLAY_STATE", "state");
        command
    }

    #[track_caller]
    fn run(&self, arguments: &[&str], code: i32) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        let text = String::from_utf8([stdout, stderr].concat()).unwrap();
        assert_eq!(status.code(), Some(code), "{arguments:?}: {text}");
        text
    }

    fn follow(&self) -> Follower {
        let mut child =
            self.command(&CAPTURE).arg("--follow").stderr(Stdio::piped()).spawn().unwrap();
        let log = BufReader::new(child.stderr.take().unwrap());
        Follower(child, log)
    }

    fn append(&self, bytes: impl AsRef<[u8]>) {
        let mut file =
            File::options().create(true).append(true).open(self.path("s.jsonl")).unwrap();
        file.write_all(bytes.as_ref()).unwrap();
    }

    fn events(&self) -> Vec<Value> {
        let session: Value =
            serde_json::from_str(&self.run(&["dump", "sqlite:store.db"], 0)).unwrap();
        session["events"].as_array().unwrap().clone()
    }

    /// The stored texts, and the tags of the events that have none.
    fn heard(&self) -> Vec<String> {
        let show = |event: &Value| {
            event["parts"][0]["text"].as_str().or(event["tag"].as_str()).map(str::to_owned)
        };
        self.events().iter().filter_map(show).collect()
    }

    fn sql(&self, statements: &str) {
        rusqlite::Connection::open(self.path("store.db"))
            .unwrap()
            .execute_batch(statements)
            .unwrap();
    }

    /// All that Replay has created.
    fn created(&self) -> Vec<PathBuf> {
        fn walk(folder: &Path, found: &mut Vec<PathBuf>) {
            for path in fs::read_dir(folder).into_iter().flatten().map(|it| it.unwrap().path()) {
                walk(&path, found);
                found.push(path);
            }
        }
        let mut found = Vec::new();
        walk(self.0.path(), &mut found);
        found.retain(|path| !path.ends_with("s.jsonl"));
        found
    }
}

fn said(text: &str) -> String {
    format!("{}\n", json!({ "type": "user", "sessionId": "s", "message": { "content": text } }))
}

fn refuse(text: &str) -> String {
    format!(
        "CREATE TRIGGER refuse BEFORE INSERT ON replay_kept_events WHEN new.body LIKE '%{text}%'
         BEGIN SELECT RAISE(ABORT, 'not today'); END"
    )
}

#[test]
fn a_capture_is_private_repeatable_and_leaves_its_source_alone() {
    let (folder, source) = (Folder::new(), said("a") + "{\"broken\n" + &said("b") + "{\"half");
    folder.append(&source);
    let first = folder.run(&CAPTURE, 0);
    assert!(
        first.contains("s.jsonl:2: 8 bytes: damaged") && first.contains("events stored: 2"),
        "{first}"
    );
    assert!(folder.run(&CAPTURE, 0).contains("events stored: 0"));
    assert_eq!(folder.heard(), ["a", "capture_gap", "b"]);

    let status = folder.run(&["capture", "status"], 0);
    let progress =
        format!("position {}, lag 6 bytes\n  writes: 0 pending\n  gaps: 1", source.len() - 6);
    assert!(status.contains(&progress), "{status}");
    assert_eq!(fs::read_to_string(folder.path("s.jsonl")).unwrap(), source);
    for path in folder.created() {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{path:?}");
    }
}

#[test]
fn mistakes_are_refused_and_create_no_store() {
    let folder = Folder::new();
    let missing = folder.run(&["capture", "typo.jsonl", "--into", "sqlite:store.db"], 2);
    assert!(missing.contains("typo.jsonl: there is no such file"), "{missing}");
    folder.run(&["dump", "sqlite:store.db"], 2);
    folder.run(&["capture", "pause", "typo"], 2);
    folder.run(&["capture", ".", "--into", "inmemory"], 2);
    assert_eq!(folder.created(), [] as [PathBuf; 0]);
    folder.append("{\"level\":\"info\"}\n");
    assert!(folder.run(&CAPTURE, 2).contains("no record in a known format"));
}

#[test]
fn a_follower_obeys_a_pause_from_another_process() {
    let folder = Folder::new();
    folder.append(said("a"));
    let mut follower = folder.follow();
    follower.wait_for("events stored: 1");
    folder.run(&["capture", "pause"], 0);
    folder.append(said("SECRET"));
    follower.wait_for("paused");
    folder.run(&["capture", "resume"], 0);
    folder.append(said("b"));
    follower.wait_for("events stored: 1");
    assert_eq!(folder.heard(), ["a", "capture_gap", "b"]);
}

#[test]
fn a_run_that_leaves_a_write_gap_fails_and_a_later_one_fills_it() {
    let folder = Folder::new();
    folder.append(said("a"));
    folder.run(&CAPTURE, 0);
    folder.sql(&refuse("unwelcome"));
    folder.append(said("unwelcome") + &said("b"));
    folder.follow().wait_for("2 pending, after 0 of 5 retries");

    // Moves on to the last retry, in place of waiting half a minute for it.
    let cursor = folder.created().into_iter().find(|path| path.ends_with("cursor.json")).unwrap();
    let mut saved: Value = serde_json::from_slice(&fs::read(&cursor).unwrap()).unwrap();
    saved["content"]["pending"]["retries"] = json!(4);
    saved["content"]["pending"]["due"] = json!("2020-01-01T00:00:00Z");
    fs::write(&cursor, saved.to_string()).unwrap();

    assert!(folder.run(&CAPTURE, 1).contains("write_failed"));
    folder.run(&CAPTURE, 1);
    folder.sql("DROP TRIGGER refuse");
    assert!(folder.run(&CAPTURE, 0).contains("gaps filled: 1"));
    assert_eq!(folder.heard(), ["a", "capture_gap", "b", "unwelcome", "capture_gap_filled"]);
}

#[test]
fn sigkill_at_any_moment_loses_nothing_repeats_nothing_and_leaks_nothing() {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(7));
    let text = |number: usize| format!("<{number:06}>");
    let length = said(&text(0)).len();
    let source: String = (0..24_000).map(|number| said(&text(number))).collect();
    let (mut written, mut pauses) = (length, Vec::new());
    folder.append(&source[..written]);
    folder.run(&CAPTURE, 0);
    let store = rusqlite::Connection::open(folder.path("store.db")).unwrap();
    let count = || {
        store.query_row("SELECT count(*) FROM replay_kept_events", [], |row| row.get::<_, i64>(0))
    };
    let mut append = |most: usize, rng: &mut fastrand::Rng| {
        let range = written
            ..(written + rng.usize(most / 2..most) * length + rng.usize(..length))
                .min(source.len());
        folder.append(&source[range.clone()]);
        written = range.end;
        range
    };
    for round in 0..14 {
        let stored = count().unwrap();
        let mut followers: Vec<_> = (0..rng.usize(1..3)).map(|_| folder.follow()).collect();
        let is_refusing = round % 7 == 3;
        if is_refusing {
            folder.sql(&refuse(""));
        }
        append(if round % 4 == 0 { 4000 } else { 60 }, &mut rng);
        if rng.bool() {
            folder.run(&["capture", "pause"], 0);
            let start = append(6, &mut rng).start;
            if !is_refusing && rng.bool() {
                followers = vec![folder.follow()];
            }
            pauses.push(start..append(6, &mut rng).end);
            folder.run(&["capture", "resume"], 0);
        }
        if is_refusing {
            followers[0].wait_for("pending");
            drop(followers);
            folder.sql("DROP TRIGGER refuse");
        } else if round % 4 != 2 {
            // The kill follows a commit as closely as it can, before the position is saved.
            while count().unwrap() == stored {
                assert!(followers[0].0.try_wait().unwrap().is_none());
                std::thread::yield_now();
            }
        }
    }
    let last = written.div_ceil(length) + 1;
    folder.append(&source[written..last * length]);
    folder.run(&CAPTURE, 0);

    let is_paused = |number: &usize| {
        pauses
            .iter()
            .any(|pause| pause.start < (number + 1) * length - 1 && number * length < pause.end)
    };
    let (paused, kept): (Vec<_>, Vec<_>) = (0..last).partition(is_paused);
    let (gaps, heard): (Vec<_>, Vec<_>) =
        folder.heard().into_iter().partition(|it| it == "capture_gap");
    assert!(heard == kept.into_iter().map(text).collect::<Vec<_>>());
    assert_eq!(gaps.len(), pauses.len());
    assert!(pauses.len() > 2);
    for bytes in folder.created().into_iter().filter_map(|path| fs::read(path).ok()) {
        let on_disk = String::from_utf8_lossy(&bytes);
        assert!(!paused.iter().any(|number| on_disk.contains(&text(*number))));
    }
}
