//! Single operations, drawn so that they meet what the script has written before.

use std::time::Duration;

use super::values::{FILTER_KEYS, Values};
use crate::contract::{
    Boundary, Event, Memory, MemoryKind, MemoryPatch, MemoryQuery, Op, Page, Scope, SessionKey,
    SummaryRequest, Timestamp, TrackEvent, UserKey, Window,
};
use crate::script::{Call, EPOCH, Stamps};

/// A group of operations. A script leaves some groups out, so that the rest meet more often.
#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Events,
    Sessions,
    State,
    SharedState,
    Windows,
    Summaries,
    Tracks,
    Memories,
}

impl Topic {
    pub const ALL: [Self; 8] = [
        Self::Events,
        Self::Sessions,
        Self::State,
        Self::SharedState,
        Self::Windows,
        Self::Summaries,
        Self::Tracks,
        Self::Memories,
    ];
}

/// What a script has written so far.
#[derive(Clone, Default)]
pub struct Written {
    events: Vec<(SessionKey, Event)>,
    times: Vec<Timestamp>,
    /// Each memory under the name of the call that added it.
    memories: Vec<(String, UserKey, Memory)>,
}

impl Written {
    pub fn forget_memories_since(&mut self, before: &Self) {
        self.memories.truncate(before.memories.len());
    }
}

pub struct Operations {
    pub values: Values,
    pub sessions: Vec<SessionKey>,
    pub written: Written,
    pub has_state: bool,
    stamps: Stamps,
    /// The percentage of times that tie, step back or lie close together.
    odd_times: u8,
    serial: usize,
}

impl Operations {
    pub fn new(mut values: Values, has_state: bool) -> Self {
        let (sessions, odd_times) = (values.sessions(), values.pick(&[0, 30, 90]));
        Self {
            values,
            sessions,
            written: Written::default(),
            has_state,
            stamps: Stamps::default(),
            odd_times,
            serial: 0,
        }
    }

    pub fn session(&mut self) -> SessionKey {
        // The first is used most, so that one session gets a history.
        if self.values.chance(50) {
            self.sessions[0].clone()
        } else {
            self.values.pick(&self.sessions)
        }
    }

    pub fn create(&mut self, session: SessionKey) -> Op {
        let state = self.values.maybe(if self.has_state { 35 } else { 0 }, Values::state);
        Op::CreateSession { session, state: state.unwrap_or_default() }
    }

    pub fn call(&mut self, topic: Topic) -> Call {
        let session = self.session();
        let (owner, choice) = (session.owner(), self.values.rng.u8(..10));
        let scope = Scope {
            app: session.app.clone(),
            user: self.values.maybe(50, |_| session.user.clone()),
        };
        let values = &mut self.values;
        let op = match (topic, choice) {
            (Topic::Sessions, 0..3) => Op::DeleteSession { session },
            (Topic::Sessions, 3..6) => self.create(session),
            (Topic::Sessions, _) => {
                let page =
                    values.maybe(40, |values| Page { offset: 0, limit: values.rng.usize(1..3) });
                Op::ListSessions { owner, page }
            }
            (Topic::State, 0..5) => Op::SetState { session, values: values.state() },
            (Topic::State, 5..7) => {
                Op::DeleteState { session, keys: values.several(2, Values::state_key) }
            }
            (Topic::State, 7) => Op::ClearState { session },
            (Topic::SharedState, 0..6) => Op::SetSharedState { scope, values: values.object(2) },
            (Topic::SharedState, 6..8) => {
                Op::DeleteSharedState { scope, keys: values.several(2, Values::key) }
            }
            (Topic::SharedState, _) => Op::ListSharedState { scope },
            (Topic::Windows, 0..5) => Op::GetSession { session, window: self.window() },
            (Topic::Summaries, 0..4) => self.summarize(session),
            (Topic::Summaries, 4) => {
                Op::GetSummary { session, filter_key: values.pick(FILTER_KEYS).to_owned() }
            }
            (Topic::Summaries, 5..7) => {
                Op::GetContext { session, filter_key: values.pick(FILTER_KEYS).to_owned() }
            }
            (Topic::Tracks, 0..7) => self.track(session),
            (Topic::Tracks, _) => {
                Op::ReadTrack { session, track: values.key(), window: self.window() }
            }
            (Topic::Memories, _) => return self.memory_call(owner, choice),
            (Topic::Events, 0) => Op::get(session),
            _ => self.append(session),
        };
        op.into()
    }

    fn stamp(&mut self) -> (String, Timestamp) {
        let (id, mut time) = self.stamps.next();
        if self.values.chance(self.odd_times) {
            let last = self.written.times.last().copied().unwrap_or(time);
            let nanos = Duration::from_nanos;
            let odd = [
                last,
                last,
                last + nanos(1),
                last + nanos(1000),
                last + nanos(1_000_000),
                last - nanos(5_000_000_000),
            ];
            // Before 1970, at it, and past 2038.
            let far =
                [-86_400_000_000_001, 0, 4_102_444_800_123_456_789].map(Timestamp::from_nanos);
            time =
                if self.values.chance(8) { self.values.pick(&far) } else { self.values.pick(&odd) };
        }
        self.written.times.push(time);
        (id, time)
    }

    /// An event with no surprises, for filling a session.
    pub fn plain_append(&mut self, session: SessionKey) -> Op {
        let (id, timestamp) = self.stamps.next();
        Op::AppendEvent { session, event: Event { id, timestamp, ..Event::user("x") } }
    }

    pub fn append(&mut self, session: SessionKey) -> Op {
        let (id, timestamp) = self.stamp();
        let values = &mut self.values;
        let mut event = Event { id, timestamp, ..values.event() };
        if self.has_state && values.chance(45) {
            event.state_delta = values.state();
        }
        match (values.rng.u8(..25), values.any(&self.written.events)) {
            (0 | 1, Some((session, event))) => return Op::AppendEvent { session, event },
            (2 | 3, Some((_, earlier))) => event.id = earlier.id,
            (4, _) => event.id = values.key(),
            _ => {}
        }
        self.written.events.push((session.clone(), event.clone()));
        Op::AppendEvent { session, event }
    }

    pub fn track(&mut self, session: SessionKey) -> Op {
        let (id, timestamp) = self.stamp();
        Op::AppendTrack {
            session,
            event: TrackEvent {
                id,
                timestamp,
                track: self.values.key(),
                payload: self.values.json(2),
            },
        }
    }

    pub fn window(&mut self) -> Window {
        let values = &mut self.values;
        let after = values.any(&self.written.times).filter(|_| values.chance(45));
        let after = after.map(|time| time + Duration::from_nanos(values.pick(&[0, 0, 0, 1])));
        let page = values.maybe(25, |values| Page {
            offset: values.rng.usize(..3),
            limit: values.rng.usize(..4),
        });
        Window { after, recent: values.maybe(50, |values| values.rng.usize(..4)), page }
    }

    fn summarize(&mut self, session: SessionKey) -> Op {
        let values = &mut self.values;
        let own: Vec<&Event> = self
            .written
            .events
            .iter()
            .filter(|(to, _)| *to == session)
            .map(|(_, event)| event)
            .collect();
        let through = values.any(&own).filter(|_| values.chance(45));
        let boundary = through
            .map(|event| Boundary { last_event_id: event.id.clone(), cutoff: event.timestamp });
        let request = SummaryRequest {
            filter_key: values.pick(FILTER_KEYS).to_owned(),
            text: values.maybe(70, Values::text).unwrap_or_default(),
            topics: values.maybe(30, |values| values.several(2, Values::text)).unwrap_or_default(),
            boundary: boundary.unwrap_or_default(),
            force: values.chance(35),
        };
        Op::Summarize { session, request }
    }

    /// Text that no other memory of the script has.
    pub fn unique_text(&mut self) -> String {
        self.serial += 1;
        format!("{} {}", self.values.words(), self.serial)
    }

    fn event_time(values: &mut Values) -> Timestamp {
        EPOCH + Duration::from_secs(86_400) * values.rng.u32(..3)
    }

    fn details(&mut self) -> MemoryPatch {
        let values = &mut self.values;
        MemoryPatch {
            text: None,
            topics: values.maybe(40, |values| values.several(2, Values::text)),
            kind: values.maybe(40, |values| {
                values.pick(&[MemoryKind::Episode, MemoryKind::Episode, MemoryKind::Fact])
            }),
            event_time: values.maybe(40, Self::event_time),
            participants: values.maybe(25, |values| values.several(2, Values::text)),
            location: values.maybe(25, Values::text),
            metadata: values.maybe(30, |values| {
                let mut metadata = values.object(1);
                // Some stores let metadata overwrite their own columns.
                let field = values.pick(&["user_id", "user", "app", "id"]);
                metadata.extend(values.maybe(30, |values| {
                    (field.to_owned(), values.pick(&self.sessions).user.into())
                }));
                metadata
            }),
        }
    }

    pub fn add_memory(&mut self, owner: UserKey) -> Call {
        let details = self.details();
        let mut memory = Memory {
            text: if self.values.chance(25) { self.values.text() } else { self.values.words() },
            topics: details.topics.unwrap_or_default(),
            kind: details.kind.unwrap_or_default(),
            event_time: details.event_time,
            participants: details.participants.unwrap_or_default(),
            location: details.location.unwrap_or_default(),
            metadata: details.metadata.unwrap_or_default(),
            ..Memory::default()
        };
        match (self.values.rng.u8(..8), self.values.any(&self.written.memories)) {
            (0, Some((.., earlier))) => memory = earlier,
            (1, Some((.., earlier))) => memory.text = earlier.text,
            _ => {}
        }
        self.serial += 1;
        let name = format!("${}", self.serial);
        self.written.memories.push((name.clone(), owner.clone(), memory.clone()));
        Call { bind: Some(name), ..Op::AddMemory { owner, memory }.into() }
    }

    fn memory_call(&mut self, someone: UserKey, choice: u8) -> Call {
        let Some((id, own, memory)) =
            self.values.any(&self.written.memories).filter(|_| choice >= 4)
        else {
            return self.add_memory(someone);
        };
        let owner = if self.values.chance(85) { own } else { someone };
        let op = match choice {
            4 | 5 => {
                // An update that made two memories the same would leave it open which a repeat means.
                let patch = match self.values.chance(30) {
                    true => MemoryPatch {
                        topics: Some(self.values.several(2, Values::words)),
                        ..MemoryPatch::default()
                    },
                    false => MemoryPatch { text: Some(self.unique_text()), ..self.details() },
                };
                Op::UpdateMemory { owner, id, patch }
            }
            6 => Op::DeleteMemory { owner, id },
            7 if self.values.chance(40) => Op::ClearMemories { owner },
            7 => Op::ListMemories { owner },
            _ => {
                let values = &mut self.values;
                let query = MemoryQuery {
                    text: if values.chance(50) { memory.text } else { values.words() },
                    kind: values
                        .maybe(25, |values| values.pick(&[MemoryKind::Episode, MemoryKind::Fact])),
                    from: values.maybe(20, Self::event_time),
                    until: values.maybe(20, Self::event_time),
                    limit: values.maybe(35, |values| values.rng.usize(..3)),
                };
                Op::SearchMemories { owner, query }
            }
        };
        op.into()
    }
}
