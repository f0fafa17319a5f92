//! A source, a store that fails on demand, and a clock that only the test moves.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use replay_runtime::backends::inmemory;
use replay_runtime::capture::{Capture, Destination, Home, Options, Report};
use replay_runtime::contract::{
    Clock, Connection, Error, ErrorKind, Event, LocalFuture, Op, Outcome, Session, SessionKey,
    Setup, UserKey,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::written::texts;

#[derive(Clone, Copy)]
pub enum Failure {
    BeforeCommit,
    AfterCommit,
}

type Script = Box<dyn FnMut(&Event) -> Option<Failure> + Send>;

/// The reference, with a script that decides the fate of each append.
struct Flaky {
    store: Arc<dyn Connection>,
    script: Mutex<Script>,
}

impl Connection for Flaky {
    fn call<'a>(&'a self, op: &'a Op) -> LocalFuture<'a, Outcome> {
        Box::pin(async move {
            let Op::AppendEvent { event, .. } = op else { return self.store.call(op).await };
            let failure = self.script.lock().unwrap()(event);
            match failure {
                None => return self.store.call(op).await,
                Some(Failure::AfterCommit) => drop(self.store.call(op).await),
                Some(Failure::BeforeCommit) => {}
            }
            Outcome::Error(Error::new(ErrorKind::Unavailable, "no answer"))
        })
    }
}

pub struct Rig {
    pub folder: TempDir,
    /// The captured folder.
    pub root: PathBuf,
    /// The file in it that `append` writes to.
    pub file: PathBuf,
    pub home: Home,
    pub clock: Clock,
    flaky: Arc<Flaky>,
}

impl Rig {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap().join("logs");
        fs::create_dir(&root).unwrap();
        let home = Home::at(&folder.path().join("state")).unwrap();
        let clock = Clock::injected(Clock::system().now());
        Self { file: root.join("s.jsonl"), folder, root, home, clock, flaky: empty_store() }
    }

    pub fn replace_store(&mut self) {
        self.flaky = empty_store();
    }

    pub fn append(&self, bytes: impl AsRef<[u8]>) {
        let mut file = File::options().create(true).append(true).open(&self.file).unwrap();
        file.write_all(bytes.as_ref()).unwrap();
    }

    pub fn fail(&self, script: impl FnMut(&Event) -> Option<Failure> + Send + 'static) {
        *self.flaky.script.lock().unwrap() = Box::new(script);
    }

    pub fn start_at(&self, source: &Path) -> Capture {
        let store = Destination::connected("flaky", inmemory().profile, self.flaky.clone());
        let options = Options { home: self.home.clone(), format: None, clock: self.clock.clone() };
        Capture::new(source, store.unwrap(), options).unwrap()
    }

    pub fn start(&self) -> Capture {
        self.start_at(&self.root)
    }

    /// One pass of a new run.
    pub fn pass(&self) -> Report {
        self.start().pass().unwrap()
    }

    pub fn pause(&self) {
        self.home.pause(Some(&self.root)).unwrap();
    }

    pub fn resume(&self) {
        self.home.resume(Some(&self.root)).unwrap();
    }

    pub fn sessions(&self) -> Vec<Session> {
        let call = |op: Op| pollster::block_on(self.flaky.store.call(&op));
        let mut sessions = Vec::new();
        for app in ["claude-code", "codex", "opencode", "openai-chat"] {
            let listed = call(Op::ListSessions { owner: UserKey::new(app, "user"), page: None });
            let Outcome::Sessions(mut listed) = listed else { panic!("{listed:?}") };
            listed.sort_by(|a, b| a.id.cmp(&b.id));
            for Session { app, user, id, .. } in listed {
                let key = SessionKey { app, user, id };
                let Outcome::Session(session) = call(Op::get(key)) else { panic!() };
                sessions.extend(session);
            }
        }
        sessions
    }

    pub fn events(&self) -> Vec<Event> {
        self.sessions().into_iter().flat_map(|session| session.events).collect()
    }

    /// The stored texts, with each gap as its reason in brackets.
    pub fn heard(&self) -> Vec<String> {
        let show = |event: &Event| match &event.tag[..] {
            "capture_gap" => format!("[{}]", gap(event)["reason"].as_str().unwrap()),
            "capture_gap_filled" => "[filled]".to_owned(),
            _ => texts(std::slice::from_ref(event)).concat(),
        };
        self.events().iter().map(show).filter(|text| !text.is_empty()).collect()
    }

    /// Capture's own files, each with its content.
    pub fn own_files(&self) -> Vec<(PathBuf, String)> {
        let found = walkdir::WalkDir::new(self.folder.path().join("state")).into_iter().flatten();
        let files = found.filter(|it| it.file_type().is_file()).map(|it| it.into_path());
        files.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
    }

    /// All that the store and capture's own files hold.
    pub fn all_kept(&self) -> String {
        json!([self.sessions(), self.own_files()]).to_string()
    }
}

fn empty_store() -> Arc<Flaky> {
    let store = pollster::block_on(inmemory().provider.connect(&Setup::default())).unwrap();
    Arc::new(Flaky { store, script: Mutex::new(Box::new(|_| None)) })
}

pub fn gap(event: &Event) -> &Value {
    &event.extensions["capture_gap"]
}
