use serde::{Deserialize, Serialize};

use super::gap::{Gap, Position};
use crate::contract::{Event, JsonMap, Op, SessionKey, Timestamp};
use crate::import::transcript::Format;
use crate::import::transcript::entry::Entry;
use crate::script::DEFAULT_USER;

/// Large enough to spread the cost of a sync, and small enough to keep memory flat.
const MAX_OPS: usize = 2000;
pub const MAX_BYTES: u64 = 2 << 20;

/// The writes for a stretch of one source.
#[derive(Default, Serialize, Deserialize)]
pub struct Batch {
    pub ops: Vec<Op>,
    pub gaps: Vec<Gap>,
    /// How many of the source's records it holds.
    pub records: usize,
    /// The types in them that no reader knows.
    pub unknown: Vec<String>,
    bytes: u64,
}

pub fn session_key(format: Format, conversation: &str) -> SessionKey {
    SessionKey::new(format.name(), DEFAULT_USER, conversation)
}

/// Appends an event to a session that may not exist yet.
pub fn append(ops: &mut Vec<Op>, session: SessionKey, event: Event) {
    if ops.last().and_then(Op::session) != Some(&session) {
        ops.push(create(&session));
    }
    ops.push(Op::AppendEvent { session, event });
}

pub fn create(session: &SessionKey) -> Op {
    Op::CreateSession { session: session.clone(), state: JsonMap::new() }
}

impl Batch {
    pub fn is_full(&self) -> bool {
        self.ops.len() >= MAX_OPS || self.bytes >= MAX_BYTES
    }

    /// `content` is a digest of the record.
    pub fn add(&mut self, session: SessionKey, entry: Entry, source: &Position, content: u64) {
        let Entry { mut event, compaction, unknown } = entry;
        event.id = format!("{}@{}-{content:016x}", event.id, source.offset);
        source.put_in(&mut event);
        self.unknown.extend(unknown.into_iter().map(|kind| format!("{} {kind}", session.app)));
        let summary = compaction.map(|compaction| compaction.op(&session, &event));
        append(&mut self.ops, session, event);
        self.ops.extend(summary);
        self.records += 1;
        self.bytes += source.bytes;
    }

    pub fn add_gap(&mut self, session: SessionKey, gap: Gap, time: Timestamp) {
        append(&mut self.ops, session.clone(), gap.event(time));
        self.gaps.push(Gap { session, ..gap });
    }
}
