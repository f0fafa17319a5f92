use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::mark::digest;
use crate::contract::text::visible;
use crate::contract::{Event, SessionKey, Timestamp};

/// Where an event or a gap lies in its source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The file, or `<database>#<table>/<id>`.
    pub file: String,
    /// The line on which it starts, counted from 1.
    pub line: u32,
    /// The byte at which it starts, counted after decompression.
    pub offset: u64,
    /// Its size.
    pub bytes: u64,
}

/// Why a part of a source is not in the store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// The store did not take it. A later run can fill this gap, and no other.
    WriteFailed,
    /// It was written during a pause.
    Paused,
    /// It repeats what was written during a pause, in a file that has since been rewritten.
    Withheld,
    /// It cannot be read.
    Damaged,
    /// The file shrank or changed, so whatever had not been read yet is gone.
    Rewritten,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A part of a source that is not in the store. An event tagged `capture_gap` stands in its place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    /// The id of that event.
    pub id: String,
    /// The session that lacks it.
    pub session: SessionKey,
    /// Why.
    pub reason: Reason,
    /// The cause in words.
    pub detail: String,
    /// How many records it covers, where that is known.
    pub records: usize,
    /// Where it starts, and its size.
    pub source: Position,
}

impl Gap {
    /// `identity` is the same each time that this gap is found.
    pub(super) fn new(reason: Reason, identity: &[&[u8]], source: Position, detail: &str) -> Self {
        let id = format!("gap-{reason}-{:016x}", digest(identity));
        Self {
            id,
            session: SessionKey::default(),
            reason,
            detail: detail.to_owned(),
            records: 0,
            source,
        }
    }

    pub(super) fn event(&self, timestamp: Timestamp) -> Event {
        let Self { reason, detail, records, .. } = self;
        let mut event = self.note("capture_gap", self.id.clone(), timestamp);
        let about = json!({ "reason": reason, "detail": detail, "records": records });
        event.extensions.insert("capture_gap".to_owned(), about);
        event
    }

    pub(super) fn filled_event(&self, timestamp: Timestamp) -> Event {
        let note = self.note("capture_gap_filled", format!("{}-filled", self.id), timestamp);
        Event { parent_id: self.id.clone(), ..note }
    }

    fn note(&self, tag: &str, id: String, timestamp: Timestamp) -> Event {
        let (author, tag) = ("replay".to_owned(), tag.to_owned());
        let mut event = Event { id, timestamp, author, tag, ..Event::from_role("system", vec![]) };
        self.source.put_in(&mut event);
        event
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { source: Position { file, line, bytes, .. }, reason, detail, .. } = self;
        let records = match self.records {
            0 => String::new(),
            1 => ", 1 record".to_owned(),
            count => format!(", {count} records"),
        };
        f.write_str(&visible(&format!("{file}:{line}: {bytes} bytes{records}: {reason}: {detail}")))
    }
}

impl Position {
    pub(super) fn put_in(&self, event: &mut Event) {
        event.extensions.insert("source".to_owned(), json!(self));
    }

    pub(super) fn of(event: &Event) -> Option<Self> {
        Self::deserialize(event.extensions.get("source")?).ok()
    }

    /// Grows to cover a later position as well.
    pub(super) fn extend(&mut self, later: &Self) {
        self.bytes = if self.file == later.file {
            self.bytes.max((later.offset + later.bytes).saturating_sub(self.offset))
        } else {
            self.bytes + later.bytes
        };
    }
}
