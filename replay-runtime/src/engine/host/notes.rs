//! A test's own tool calls, hooks and markers, in the log that its store's calls go to.

use std::time::Instant;

use serde_json::Value;

use super::{Host, HostConnection};
use crate::flight::{Component, Kind, Log, Note};

impl Host {
    /// Records every call from now on in `log`, with each connection's name as its agent.
    ///
    /// # Panics
    /// If the host has a log already.
    #[track_caller]
    pub fn record(self, log: Log) -> Self {
        assert!(self.0.link.record(log), "this host has a flight log already");
        self
    }
}

/// Without [`Host::record`], these do their work and record nothing.
impl HostConnection {
    /// Awaits `work`, and records it as a call of the tool `name` with the safe fields of `data`.
    pub async fn tool_call<T, E>(
        &self,
        name: &'static str,
        data: &Value,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        self.timed(Note::new(Component::Harness, Kind::ToolCall, name).with(data), work).await
    }

    /// Awaits `work`, and records it as the hook `name`.
    pub async fn hook<T, E>(
        &self,
        name: &'static str,
        data: &Value,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        self.timed(Note::new(Component::Harness, Kind::Hook, name).with(data), work).await
    }

    /// Records whether agents met as they should. A failure goes to the summary, and stops nothing.
    pub fn marker(&self, name: &'static str, ok: bool, data: &Value) {
        self.note(Note::new(Component::Harness, Kind::Marker, name).with(data).ok(ok));
    }

    async fn timed<T, E>(
        &self,
        note: Note<'_>,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        let began = Instant::now();
        let result = work.await;
        self.note(note.ok(result.is_ok()).lasting(began.elapsed()));
        result
    }

    fn note(&self, note: Note) {
        if let Some(tap) = self.host.0.link.tap() {
            tap.log.record(note.by(Some(&self.name)));
        }
    }
}
