use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::payload::Payload;
use super::row::{Component, Kind, Row, milliseconds};
use super::secrets::{REDACTED, Secrets};
use super::summary::{Summary, Tally};
use crate::contract::Clock;
use crate::process::lock;

const MAIN: &str = "main";
const RUN: &str = "run";
const MAX_NAME: usize = 48;

/// Writes one run's log and summary. Dropping it finishes them, as when a test panics.
pub struct Recorder(Arc<Tape>);

struct Tape {
    run_id: String,
    path: PathBuf,
    started: Instant,
    state: Mutex<State>,
}

struct State {
    /// Gone once the run is finished, or a write has failed.
    file: Option<File>,
    error: Option<io::Error>,
    line: Vec<u8>,
    tally: Tally,
    command: String,
    allowed: Arc<[String]>,
}

/// Records rows under one correlation id and one agent. It is cheap to clone and to send.
#[derive(Clone)]
pub struct Log {
    tape: Arc<Tape>,
    correlation_id: Arc<str>,
    agent: Option<Arc<str>>,
}

/// A row that is yet to be recorded.
#[must_use]
pub struct Note<'a> {
    component: Component,
    kind: Kind,
    name: &'static str,
    ok: bool,
    duration: Duration,
    agent: Option<&'a str>,
    data: Option<&'a Value>,
    payload: Payload,
}

impl<'a> Note<'a> {
    /// A success that took no time. `name` is a literal of lower-case letters, `_` and `.`, so
    /// that no data can pass for one. Any other name is redacted.
    pub fn new(component: Component, kind: Kind, name: &'static str) -> Self {
        let (duration, mut payload) = (Duration::ZERO, Payload::default());
        let is_plain = (1..=MAX_NAME).contains(&name.len())
            && name.bytes().all(|byte| byte.is_ascii_lowercase() || b"_.".contains(&byte));
        payload.redacted_keys += usize::from(!is_plain);
        let name = if is_plain { name } else { REDACTED };
        Self { component, kind, name, ok: true, duration, agent: None, data: None, payload }
    }

    /// Says whether it succeeded.
    pub fn ok(self, ok: bool) -> Self {
        Self { ok, ..self }
    }

    /// Says how long it took.
    pub fn lasting(self, duration: Duration) -> Self {
        Self { duration, ..self }
    }

    /// Adds data, of which only the safe fields are written.
    pub fn with(self, data: &'a Value) -> Self {
        Self { data: Some(data), ..self }
    }

    pub(crate) fn by(self, agent: Option<&'a str>) -> Self {
        Self { agent, ..self }
    }

    /// Adds a field that holds nothing of a user's.
    pub(crate) fn fact(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.payload.fields.insert(name.to_owned(), value.into());
        self
    }

    /// Says that the event had this field, and leaves its value out.
    pub(crate) fn hiding(mut self, name: &'static str) -> Self {
        self.payload.redacted.push(name.into());
        self.fact(name, REDACTED)
    }

    pub(crate) fn hiding_keys(mut self, count: usize) -> Self {
        self.payload.redacted_keys += count;
        self
    }
}

impl Recorder {
    /// Starts a new log in `folder`, which is made if need be. Other logs there stay as they are.
    pub fn create(folder: impl AsRef<Path>) -> io::Result<Self> {
        let folder = folder.as_ref();
        let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
        let run_id = format!("{now}-{:012x}", fastrand::u64(..) >> 16);
        let path = folder.join(format!("{run_id}.jsonl"));
        let file = fs::create_dir_all(folder)
            .and_then(|()| File::options().append(true).create_new(true).open(&path))
            .map_err(|cause| unwritable(folder, &cause))?;
        let state = State {
            file: Some(file),
            error: None,
            line: Vec::new(),
            tally: Tally::default(),
            command: std::env::args_os().next().unwrap_or_default().display().to_string(),
            allowed: Arc::new([]),
        };
        let tape = Tape { run_id, path, started: Instant::now(), state: Mutex::new(state) };
        let recorder = Self(Arc::new(tape));
        let start = Note::new(Component::Harness, Kind::RunStarted, RUN);
        recorder.log(RUN).record(start.fact("version", env!("CARGO_PKG_VERSION")));
        Ok(recorder)
    }

    /// Sets the command that the summary gives for replaying the run. The default is this program.
    pub fn replayed_by(self, command: &str) -> Self {
        lock(&self.0.state).command = Secrets::of_environment().scrub(command);
        self
    }

    /// Declares these payload fields safe, text included. Credentials are still redacted.
    pub fn allow(self, fields: &[&str]) -> Self {
        {
            let allowed = &mut lock(&self.0.state).allowed;
            *allowed = allowed.iter().cloned().chain(fields.iter().map(|&f| f.into())).collect();
        }
        self
    }

    /// The log's file. The summary's name ends in `.summary.json` in place of `.jsonl`.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// A handle for the rows of one test or entry. Its name is written as it is.
    pub fn log(&self, correlation_id: &str) -> Log {
        let correlation_id = if correlation_id.trim().is_empty() { RUN } else { correlation_id };
        Log { tape: self.0.clone(), correlation_id: correlation_id.into(), agent: None }
    }

    /// Ends the log and writes the summary. It fails if any row could not be written.
    pub fn finish(&self) -> io::Result<Summary> {
        let Tape { run_id, path, started, state } = &*self.0;
        let mut state = lock(state);
        let end = Note::new(Component::Harness, Kind::RunFinished, RUN).lasting(started.elapsed());
        self.log(RUN).write(&mut state, end);
        state.file = None;
        if let Some(cause) = &state.error {
            return Err(unwritable(path, cause));
        }
        let summary = state.tally.summary(run_id, &state.command);
        let path = path.with_extension("summary.json");
        fs::write(&path, serde_json::to_string_pretty(&summary)? + "\n")
            .map_err(|cause| unwritable(&path, &cause))?;
        Ok(summary)
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        if lock(&self.0.state).file.is_some() {
            let _ = self.finish();
        }
    }
}

fn unwritable(path: &Path, cause: &io::Error) -> io::Error {
    let message = format!("the flight log cannot be written to {}: {cause}", path.display());
    io::Error::new(cause.kind(), message)
}

impl Log {
    /// The same log for one agent. Its name is written as it is.
    pub fn agent(&self, name: &str) -> Self {
        Self { agent: Some(name.into()), ..self.clone() }
    }

    /// Appends a row. A failure to write never stops the run: [`Recorder::finish`] reports it.
    pub fn record(&self, mut note: Note) {
        if let Some(data) = note.data {
            let allowed = lock(&self.tape.state).allowed.clone();
            note.payload.admit(data, &allowed);
        }
        self.write(&mut lock(&self.tape.state), note);
    }

    fn write(&self, state: &mut State, note: Note) {
        let Some(file) = &mut state.file else { return };
        let agent = note.agent.or(self.agent.as_deref()).filter(|name| !name.trim().is_empty());
        let row = Row {
            schema: Row::SCHEMA.into(),
            run_id: Cow::Borrowed(&self.tape.run_id),
            seq: state.tally.rows + 1,
            time: Clock::system().now(),
            correlation_id: Cow::Borrowed(&self.correlation_id),
            agent: agent.unwrap_or(MAIN).into(),
            component: note.component,
            kind: note.kind,
            name: note.name.into(),
            ok: note.ok,
            duration_ms: milliseconds(note.duration),
            payload: note.payload.fields,
            redacted: note.payload.redacted,
            redacted_keys: note.payload.redacted_keys,
        };
        state.line.clear();
        serde_json::to_writer(&mut state.line, &row).expect("a row has a JSON form");
        state.line.push(b'\n');
        // Each row goes to the system at once, so that a killed process loses none.
        match file.write_all(&state.line) {
            Ok(()) => state.tally.add(&row, note.name, note.duration),
            Err(cause) => (state.file, state.error) = (None, Some(cause)),
        }
    }
}
