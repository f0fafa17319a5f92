//! Turns a link's calls into rows of the flight log. No value of a user's passes through here.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::observed::Observed;
use super::watch::Site;
use crate::contract::{Error, Op, Outcome, SessionKey};
use crate::faults::Mode;
use crate::flight::{Component, Kind, Log, Note};
use crate::process::lock;

const SIGKILL: i32 = 9;

pub struct Tap {
    pub log: Log,
    backend: String,
    /// The steps that have sent a write, or had one struck. Another write from one is a retry.
    tried: Mutex<HashSet<usize>>,
    /// Sessions by first appearance, which tells them apart without their ids.
    sessions: Mutex<HashMap<SessionKey, usize>>,
    /// The last call found the adapter's process gone.
    is_down: AtomicBool,
}

impl Tap {
    pub fn new(log: Log, backend: &str) -> Self {
        let (tried, sessions, is_down) = Default::default();
        Self { log, backend: backend.to_owned(), tried, sessions, is_down }
    }

    fn record(&self, site: &Site, note: Note) {
        let note = note.fact("backend", &*self.backend).fact("step", site.step);
        self.log.record(note.by(site.branch.as_deref()));
    }

    /// Records how a call ended, and the exit of the process if that is why it failed.
    fn record_result(&self, site: &Site, note: Note, error: Option<&Error>) {
        self.record(
            site,
            match error {
                Some(error) => {
                    note.ok(false).fact("error", error.kind.to_string()).hiding("message")
                }
                None => note,
            },
        );
        let exit = error.and_then(|error| exit_in(&error.message));
        if !self.is_down.swap(exit.is_some(), Ordering::Relaxed)
            && let Some((how, number)) = exit
        {
            self.record(site, process_exit("died").ok(false).fact(how, number));
        }
    }

    pub fn call(&self, call: &Observed) {
        let Observed { op, site, .. } = call;
        let is_retry = op.is_write() && !lock(&self.tried).insert(site.step);
        let kind = if is_retry { Kind::Retry } else { Kind::Step };
        let mut note =
            Note::new(Component::Backend, kind, op.name()).lasting(call.timing.duration());
        if let Some(key) = op.session() {
            let mut sessions = lock(&self.sessions);
            let number = sessions.get(key).copied().unwrap_or_else(|| {
                let next = sessions.len() + 1;
                sessions.insert(key.clone(), next);
                next
            });
            note = note.fact("session", number);
        }
        if let Some(count) = returned(&call.outcome) {
            note = note.fact("returned", count);
        }
        self.record_result(site, describe(note, op), call.outcome.error());
    }

    pub fn snapshot(&self, site: &Site, reads: &[Observed]) {
        let count: usize = reads.iter().filter_map(|read| returned(&read.outcome)).sum();
        let note = Note::new(Component::Backend, Kind::Snapshot, "snapshot")
            .lasting(reads.iter().map(|read| read.timing.duration()).sum())
            .fact("reads", reads.len())
            .fact("returned", count);
        self.record_result(site, note, reads.iter().find_map(|read| read.outcome.error()));
    }

    pub fn lifecycle(
        &self,
        site: &Site,
        action: &'static str,
        took: Duration,
        error: Option<&Error>,
    ) {
        let note = Note::new(Component::Backend, Kind::Lifecycle, action).lasting(took);
        self.record_result(site, note, error);
    }

    pub fn fault(&self, site: &Site, operation: &'static str, mode: Mode, took: Duration) {
        lock(&self.tried).insert(site.step);
        let note = Note::new(Component::Fault, Kind::Fault, mode.name()).lasting(took);
        self.record(site, note.fact("operation", operation));
        if mode == Mode::Crash {
            self.is_down.store(true, Ordering::Relaxed);
            self.record(site, process_exit("killed").fact("signal", SIGKILL));
        }
    }

    pub fn panic(&self, site: &Site, operation: &'static str, took: Duration) {
        let note = Note::new(Component::Backend, Kind::Step, operation).lasting(took);
        self.record(site, note.ok(false).fact("error", "panic").hiding("message"));
    }

    pub fn hang(&self, site: &Site, operation: &'static str, timeout: Duration) {
        let note = Note::new(Component::Backend, Kind::Hang, operation).lasting(timeout);
        self.record(site, note.ok(false));
    }
}

fn process_exit(how: &'static str) -> Note<'static> {
    Note::new(Component::Adapter, Kind::ProcessExit, how)
}

/// The exit code or the signal in the wire client's message about a process that has ended.
fn exit_in(message: &str) -> Option<(&'static str, i32)> {
    let (_, status) = message.strip_prefix("the adapter `")?.split_once("` exited (")?;
    let (how, rest) = status.split_once(": ")?;
    let number = rest.split([' ', ')']).next()?.parse().ok()?;
    Some((if how == "signal" { "signal" } else { "exit_code" }, number))
}

/// Names what an operation carries, and counts its keys.
fn describe<'a>(note: Note<'a>, op: &Op) -> Note<'a> {
    let note = note.hiding_keys(op.state_changes().count());
    match op {
        Op::AppendEvent { event, .. } => note
            .fact("parts", event.parts.len())
            .hiding("content")
            .hiding_keys(event.extensions.len()),
        Op::AppendTrack { .. } | Op::Summarize { .. } => note.hiding("content"),
        Op::AddMemory { memory, .. } => note.hiding("content").hiding_keys(memory.metadata.len()),
        Op::UpdateMemory { patch, .. } => {
            note.hiding("content").hiding_keys(patch.metadata.as_ref().map_or(0, |keys| keys.len()))
        }
        Op::SearchMemories { .. } => note.hiding("query"),
        _ => note,
    }
}

/// How many events, sessions, keys or memories an answer holds.
fn returned(outcome: &Outcome) -> Option<usize> {
    Some(match outcome {
        Outcome::Session(session) => session.as_ref()?.events.len(),
        Outcome::Context(context) => context.as_ref()?.events.len(),
        Outcome::Sessions(sessions) => sessions.len(),
        Outcome::State(state) => state.len(),
        Outcome::Track(events) => events.len(),
        Outcome::Memories(memories) => memories.len(),
        _ => return None,
    })
}
