//! Random operations over few names, so that they meet.

use fastrand::Rng;
use replay_runtime::contract::{
    Boundary, Event, JsonMap, Memory, MemoryKind, MemoryPatch, MemoryQuery, Op, Page, Scope,
    SessionKey, SummaryRequest, Timestamp, TrackEvent, Window,
};
use serde_json::{Value, json};

pub struct Operations {
    rng: Rng,
    names: Vec<String>,
}

/// Names that careless storage takes for one another.
fn lookalikes(rng: &mut Rng) -> Vec<[String; 2]> {
    let long: String = std::iter::repeat_with(|| rng.alphanumeric()).take(5000).collect();
    let pairs = [
        ["a", "A"],
        ["e", "é"],
        ["é", "e\u{301}"],
        ["a", "a "],
        ["a", "a\0"],
        ["a\0b", "a\0c"],
        ["a%", "ab"],
        ["a_", "a*"],
        ["a", "a:a"],
        ["a", "a\",\"a"],
        ["1", "1.0"],
        ["'; --", "\\?"],
        ["😀", "😁"],
        [&format!("{long}a"), &format!("{long}b")],
    ];
    pairs.iter().map(|pair| pair.map(str::to_owned)).collect()
}

impl Operations {
    pub fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let pairs = lookalikes(&mut rng);
        Self { rng, names: pairs[seed as usize % pairs.len()].to_vec() }
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.rng.bool().then(|| make(self))
    }

    fn name(&mut self) -> String {
        match self.rng.u8(..100) {
            0 => String::new(),
            roll => self.names[usize::from(roll > 80)].clone(),
        }
    }

    fn state_key(&mut self) -> String {
        self.pick(&["", "", "app:", "user:", "temp:", "app:temp:"]).to_owned() + &self.name()
    }

    fn value(&mut self) -> Value {
        let values = [json!(null), json!(u64::MAX), json!(0.1 + 0.2), json!("\0"), json!([{}, []])];
        self.pick(&values)
    }

    fn values(&mut self) -> JsonMap {
        (0..self.rng.u8(..3)).map(|_| (self.state_key(), self.value())).collect()
    }

    fn time(&mut self) -> Timestamp {
        Timestamp::from_nanos(self.pick(&[i64::MIN, -1, 0, 1 << 60, (1 << 60) + 1, i64::MAX]))
    }

    fn count(&mut self) -> usize {
        self.pick(&[0, 1, 1, 2, 3, usize::MAX])
    }

    fn page(&mut self) -> Option<Page> {
        self.maybe(|this| Page { offset: this.count(), limit: this.count() })
    }

    fn window(&mut self) -> Window {
        Window { after: self.maybe(Self::time), recent: self.maybe(Self::count), page: self.page() }
    }

    fn filter_key(&mut self) -> String {
        self.pick(&["", "a", "a/b", "a/", "ab", "A", "/", "a/b/\0", "a%"]).to_owned()
    }

    fn event_id(&mut self) -> String {
        format!("{}{}", self.name(), self.rng.u8(..5))
    }

    fn event(&mut self) -> Event {
        let id = self.event_id();
        if self.rng.u8(..3) == 0 {
            return Event { id, ..Event::user("the same again") };
        }
        Event {
            id,
            timestamp: self.time(),
            filter_key: self.filter_key(),
            state_delta: self.values(),
            partial: self.rng.u8(..8) == 0,
            ..Event::assistant(self.name())
        }
    }

    fn topics(&mut self) -> Vec<String> {
        self.maybe(Self::name).into_iter().collect()
    }

    fn memory(&mut self) -> Memory {
        let memory = Memory { text: self.name(), topics: self.topics(), ..Memory::default() };
        match self.rng.u8(..10) {
            0 => Memory { kind: MemoryKind::Episode, ..memory },
            1 => Memory { event_time: Some(self.time()), ..memory },
            2 => Memory { participants: self.topics(), ..memory },
            3 => Memory { location: self.name(), ..memory },
            4 => Memory { metadata: self.values(), ..memory },
            5 => Memory { id: self.name(), user: self.name(), score: Some(0.5), ..memory },
            _ => memory,
        }
    }

    fn patch(&mut self) -> MemoryPatch {
        let memory = self.memory();
        MemoryPatch {
            text: self.maybe(|_| memory.text),
            topics: self.maybe(|_| memory.topics),
            kind: self.maybe(|_| memory.kind),
            event_time: memory.event_time,
            participants: self.maybe(|_| memory.participants),
            location: self.maybe(|_| memory.location),
            metadata: self.maybe(|_| memory.metadata),
        }
    }

    /// The next operation. `memory_ids` are the ones that the reference has given out.
    pub fn next(&mut self, memory_ids: &[String]) -> Op {
        let session = SessionKey::new(self.name(), self.name(), self.name());
        let owner = session.owner();
        let scope = Scope { app: self.name(), user: self.maybe(Self::name) };
        let id = self.rng.choice(memory_ids).cloned().unwrap_or("unknown".to_owned());
        match self.rng.u8(..100) {
            0..9 => Op::CreateSession { session, state: self.values() },
            9..17 => Op::GetSession { session, window: self.window() },
            17..21 => Op::get(session),
            21 => Op::DeleteSession { session },
            22..40 => Op::AppendEvent { session, event: self.event() },
            40..43 => Op::SetState { session, values: self.values() },
            43..46 => Op::DeleteState { session, keys: vec![self.state_key()] },
            46 => Op::ClearState { session },
            47..49 => Op::SetSharedState { scope, values: self.values() },
            49..51 => Op::DeleteSharedState { scope, keys: vec![self.name()] },
            51..53 => Op::ListSharedState { scope },
            53..58 => Op::ListSessions { owner, page: self.page() },
            58..70 => {
                let last_event_id = self.maybe(Self::event_id).unwrap_or_default();
                let request = SummaryRequest {
                    filter_key: self.filter_key(),
                    text: self.name(),
                    topics: self.topics(),
                    boundary: Boundary { last_event_id, cutoff: self.time() },
                    force: self.rng.bool(),
                };
                Op::Summarize { session, request }
            }
            70..72 => Op::GetSummary { session, filter_key: self.filter_key() },
            72..76 => Op::GetContext { session, filter_key: self.filter_key() },
            76..81 => {
                let (id, track, timestamp) = (self.event_id(), self.name(), self.time());
                let event = TrackEvent { id, track, timestamp, payload: self.value() };
                Op::AppendTrack { session, event }
            }
            81..84 => Op::ReadTrack { session, track: self.name(), window: self.window() },
            84..91 => Op::AddMemory { owner, memory: self.memory() },
            91..94 => Op::UpdateMemory { owner, id, patch: self.patch() },
            94 => Op::DeleteMemory { owner, id },
            95 => Op::ClearMemories { owner },
            96..99 => Op::ListMemories { owner },
            _ => {
                let (text, limit) = (self.name(), self.maybe(Self::count));
                Op::SearchMemories {
                    owner,
                    query: MemoryQuery { text, limit, ..Default::default() },
                }
            }
        }
    }
}
